"""reticent update"""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from reticent.cli import flags
from reticent.cli.output import JsonFlag, print_json, printable, say
from reticent.errors import ReticentError, listing
from reticent.files import check_writable
from reticent.reading.options import ITEM_OPTIONS, ReadArguments

if TYPE_CHECKING:
    from reticent.data.catalogue import Catalogue


@flags.takes_flags(option for option in fields(ReadArguments) if option.name in ITEM_OPTIONS)
def command(
    model: flags.ModelFile,
    items: Annotated[str, Option(metavar="FILE", help="The whole catalogue, as it is now.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="NEW", help="The file to write. The default is MODEL."),
    ] = None,
    available: flags.Available = None,
    json: JsonFlag = False,
    **options: Any,
) -> None:
    """Add, rename and retire a model's items. It reads no one's data, and spends no budget."""
    from reticent.interview.model import load, parts_of
    from reticent.reading.locations import local_files

    in_place = output is None
    output = output or model
    check_writable(output, [path for it in (items, available) if it for path in local_files(it)])
    options["exclude_items"] = flags.split_commas(options["exclude_items"])
    old = load(model)
    new = old.update(items, available=available, read_options=options)
    before = parts_of(old).catalogue
    changes = _changes(before, parts_of(new).catalogue)
    current = len(before.items) - len(_retired(before))
    if in_place and 2 * len(changes["retired"]) > current:
        raise ReticentError(
            f"That would retire {len(changes['retired']):,} of the model's {current:,} items, so "
            "the file may be cut short or another shop's. If it is right, name the output with -o."
        )
    new.save(output)
    if json:
        print_json({"model": str(output), "id": new.id, **changes})
        return
    for change, changed in changes.items():
        if changed:
            titles = printable(listing(map(new.title, changed), 3))
            say(f"{change.capitalize()} {len(changed):,}: {titles}")
    say(f"Saved {output}." + (" Its guarantee holds, and nothing was spent." * bool(new.guarantee)))


def _changes(old: "Catalogue", new: "Catalogue") -> dict[str, list[str]]:
    retired_before = _retired(old)
    retired_now = _retired(new)
    titles = zip(old.items, old.titles, new.titles, strict=False)
    return {
        "added": list(new.items.ids[len(old.items) :]),
        "renamed": [item for item, before, now in titles if before != now],
        "retired": [item for item in retired_now if item not in retired_before],
        "restored": [item for item in retired_before if item not in retired_now],
    }


def _retired(catalogue: "Catalogue") -> dict[str, None]:
    """An ordered set."""
    rows = () if catalogue.retired is None else catalogue.retired.nonzero()[0].tolist()
    return dict.fromkeys(catalogue.items[row] for row in rows)
