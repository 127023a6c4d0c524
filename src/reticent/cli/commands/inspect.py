"""`reticent inspect`."""

from typing import TYPE_CHECKING

from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, print_json, print_table, say

if TYPE_CHECKING:
    from reticent.data.summary import AttributeSummary, DataSummary

_CLASSES_SHOWN = 4


@reads_data
def command(source: DataOptions, json: JsonFlag = False) -> None:
    """Show what was read, and what was merged, dropped or left out."""
    from reticent.data.summary import summarise

    data = source.read(quiet=True)
    summary = summarise(data)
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
    for origin in summary.sources:
        say(f"Read {origin.role} from {origin.name}")
    say()
    for sentence in (*summary.notes, *data.examples):
        say(sentence)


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
