"""`reticent inspect`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, print_json, print_table, printable, say

if TYPE_CHECKING:
    from reticent.data.summary import AttributeSummary, CatalogueSummary, DataSummary

_CLASSES_SHOWN = 4
_CATEGORIES_SHOWN = 12
_VARIANTS_SHOWN = 4
_SOURCES_SHOWN = 9
_EXAMPLES_SHOWN = 50


@reads_data
def command(
    inputs: DataOptions,
    category_column: Annotated[str | None, Option(metavar="COLUMN", help="As for train.")] = None,
    variant_column: Annotated[str | None, Option(metavar="COLUMN", help="As for train.")] = None,
    json: JsonFlag = False,
) -> None:
    """Show what was read, and what was merged, dropped or left out."""
    from reticent.data.summary import summarise

    data = inputs.read(quiet=True)
    summary = summarise(data, category_column, variant_column)
    if json:
        print_json(summary)
        return
    say(f"{summary.ratings:,} ratings by {summary.users:,} users on {summary.items:,} items\n")
    print_table(["Figure", "Value"], _figures(summary), "ll")
    if summary.attributes:
        say()
        rows = [
            (name, f"{one.labelled:,}", _values(one)) for name, one in summary.attributes.items()
        ]
        print_table(["Attribute", "Users", "Values"], rows, "lrl")
    say()
    _print_catalogue(summary.catalogue)
    say()
    read = [f"Read {origin.role} from {origin.name}" for origin in summary.sources]
    say("\n".join(_first(read, _SOURCES_SHOWN)))
    say()
    for sentence in (*summary.notes, *_first(data.examples, _EXAMPLES_SHOWN)):
        say(sentence)


def _print_catalogue(catalogue: "CatalogueSummary") -> None:
    print_table(["Most rated", "Title"], catalogue.titles.items(), "ll")
    say()
    categories = [f"{name} ({count:,})" for name, count in catalogue.categories.items()]
    shown = ", ".join(_first(categories, _CATEGORIES_SHOWN)) or "none; see --category-column"
    say(printable(f"Categories: {shown}"))
    if not catalogue.variants:
        say("No items are merged as variants; see --variant-column.")
        return
    items = catalogue.works + catalogue.variants
    say(f"Variants are merged, which makes {catalogue.works:,} works of {items:,} items, as in:")
    for work in catalogue.merged:
        variants = [f"{title} [{item}]" for item, title in work.items()]
        say(printable("  " + ", ".join(_first(variants, _VARIANTS_SHOWN))))


def _first(texts: Sequence[str], most: int) -> list[str]:
    rest = [f"and {len(texts) - most:,} more"] if len(texts) > most else []
    return [*texts[:most], *rest]


def _figures(summary: "DataSummary") -> list[tuple[str, object]]:
    rows: list[tuple[str, object]] = [("Scale", "implicit: seen means liked")]
    if summary.graded:
        rows = [("Scale", "events, each counted by its strength")]
    if summary.scale:
        rows = [
            ("Scale", "{:g} to {:g}".format(*summary.scale)),
            ("Mean rating", summary.mean),
            ("Likes", f"{summary.liked_share:.1%} of ratings, those above {summary.like_above:g}"),
        ]
    return [
        *rows,
        *([("Guests", f"{summary.guests:,} of the users")] if summary.guests else []),
        ("Ratings per user", summary.per_user),
        ("Ratings per item", summary.per_item),
        ("Times", " to ".join(summary.times or ["none"])),
        ("Items with a title", f"{summary.titled_items:,}"),
    ]


def _values(attribute: "AttributeSummary") -> str:
    if attribute.classes is None:
        return str(attribute.numbers)
    commonest = sorted(attribute.classes.items(), key=lambda entry: -entry[1])
    shown = ", ".join(f"{name} ({count:,})" for name, count in commonest[:_CLASSES_SHOWN])
    others = len(commonest) - _CLASSES_SHOWN
    return f"{shown} and {others} more classes" if others > 0 else shown
