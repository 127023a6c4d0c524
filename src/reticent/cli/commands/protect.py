"""reticent protect"""

from dataclasses import fields
from pathlib import Path
from textwrap import TextWrapper
from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli import flags
from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json, print_table, printable, say
from reticent.straddlers.defaults import MIN_CROWD, WIDTH

if TYPE_CHECKING:
    from reticent.release.results import AttackChange, ReleaseSummary


@reads_data
def command(
    inputs: DataOptions,
    output: Annotated[Path, Option("-o", "--output", help="The release, as .csv or .parquet.")],
    hide: Annotated[list[str] | None, Option(hidden=True)] = None,
    max_auc: Annotated[float | None, Option(hidden=True)] = None,
    remove_only: Annotated[
        bool, Option("--remove-only", help="Leave ratings out, but never change a value.")
    ] = False,
    max_unique: Annotated[
        float,
        Option(help="The largest share of users that four known ratings may single out. 1 is any."),
    ] = 0.1,
    min_crowd: flags.MinCrowd = MIN_CROWD,
    domain_column: flags.DomainColumn = None,
    width: flags.Width = WIDTH,
    times: Annotated[str, Option(help="drop, or cut times to the year, month or day.")] = "drop",
    keep_ids: Annotated[bool, Option("--keep-ids", help="Keep the users' ids.")] = False,
    key: Annotated[
        Path | None, Option(help="Also write a private table of new ids and old ones.")
    ] = None,
    seed: Annotated[
        int | None, Option(help="Repeat a release exactly. Keep the seed secret.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Write a copy of the ratings that is safer to hand over, and audit it."""
    from reticent.data.writing import check_destinations
    from reticent.release.protect import protect
    from reticent.release.results import ReleaseSummary

    check_destinations(output, key, inputs.paths)
    result = protect(
        inputs.read(),
        hide=hide or (),
        max_auc=max_auc,
        remove_only=remove_only,
        max_unique=max_unique,
        min_crowd=min_crowd,
        domain_column=domain_column,
        width=width,
        times=times,
        keep_ids=keep_ids,
        seed=seed,
    )
    result.save(output, key=key)
    note(f"Wrote the release to {output}.")
    if key:
        note(f"Wrote the key to {key}. It undoes the new ids, so don't hand it over.")
    if json:
        print_json({part.name: getattr(result, part.name) for part in fields(ReleaseSummary)})
    else:
        print_protection(result)


def print_protection(result: "ReleaseSummary") -> None:
    attacks = [_row(f"{name} (AUC)", auc, ".3f") for name, auc in result.attributes.items()]
    attacks += [
        _row("Singled out by four ratings", result.unique, ".1%"),
        ["Exposed straddlers", "", result.straddlers.before, result.straddlers.after],
    ]
    print_table(["Attack", "Blind guess", "Before", "After"], attacks)
    measures = {"NDCG@10": result.usefulness.ndcg, "RMSE": result.usefulness.rmse}
    if rows := [
        [name, *(f"{e.value:.3f}" for e in (m.baseline, m.source, m.release)), f"{m.ratio}"]
        for name, m in measures.items()
        if m
    ]:
        say()
        print_table(["Usefulness", "Baseline", "Before", "After", "After / before"], rows)
    bullet = TextWrapper(96, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
    for heading, sentences in (("Done", result.notes), ("Still exposed", result.remaining)):
        if sentences:
            say(f"\n{heading}")
        for sentence in sentences:
            say(bullet.fill(printable(sentence)))


def _row(attack: str, change: "AttackChange", spec: str) -> list[object]:
    figures = (format(figure, spec) if figure else "" for figure in (change.before, change.after))
    return [attack, format(change.baseline, spec), *figures]
