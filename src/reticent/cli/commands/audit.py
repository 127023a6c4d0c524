"""reticent audit"""

from dataclasses import replace
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli import flags
from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json, print_table, printable, say
from reticent.errors import ReticentError
from reticent.files import check_writable

if TYPE_CHECKING:
    from reticent.auditing.results import Audit
    from reticent.data.dataset import Dataset

INDENT = " " * 14


@reads_data
def command(
    given: DataOptions,
    output: Annotated[Path | None, Option("-o", "--output", help="Write an HTML report.")] = None,
    risks: Annotated[Path | None, Option(help="Write each user's risk as CSV.")] = None,
    name_users: Annotated[
        bool, Option("--name-users", help="Name exposed straddlers in the report and JSON.")
    ] = False,
    model: Annotated[Path | None, Option(help="An interview model to attack too.")] = None,
    user_vectors: Annotated[
        Path | None, Option(help="Your recommender's vector for each user, to attack too.")
    ] = None,
    recommendations: Annotated[
        Path | None, Option(help="Your recommender's top-N list for each user, to attack too.")
    ] = None,
    source: Annotated[
        list[str] | None,
        Option(help="The original that DATA is a release of. Reading flags then apply to it."),
    ] = None,
    key: Annotated[
        Path | None, Option(help="A table of the release's user ids, then the source's.")
    ] = None,
    synthetic: Annotated[
        bool, Option("--synthetic", help="DATA has made-up users, and --source is behind it.")
    ] = False,
    synthetic_users: Annotated[
        str | None, Option(metavar="FILE", help="The attributes of those made-up users.")
    ] = None,
    control: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Ratings by real users whom the synthetic copy never saw."),
    ] = None,
    control_users: Annotated[
        str | None, Option(metavar="FILE", help="Their attributes, if --users lacks them.")
    ] = None,
    ledger: Annotated[
        Path | None,
        Option(metavar="FILE", help="A privacy ledger, for the annex and the suggested commands."),
    ] = None,
    attacks: Annotated[
        list[str] | None,
        Option(help="Run only these, such as attributes,reidentification,membership."),
    ] = None,
    attributes: Annotated[
        list[str] | None, Option(help="Infer only these, with commas between.")
    ] = None,
    max_auc: Annotated[
        float | None, Option(help="End with status 1 if an attribute leaks more than this.")
    ] = None,
    max_unique: Annotated[
        float | None,
        Option(help="End with status 1 if four known ratings single out a larger share of users."),
    ] = None,
    min_crowd: Annotated[
        int | None, Option(help="End with status 1 if fewer people straddle two domains.")
    ] = None,
    max_membership: Annotated[
        float | None,
        Option(help="End with status 1 if the model shows its members above this AUC."),
    ] = None,
    strict: Annotated[
        bool, Option("--strict", help="Hold the upper end of each interval to the limits.")
    ] = False,
    domain_column: Annotated[str | None, Option(help="The items' column of domains.")] = None,
    width: Annotated[int, Option(help="The fewest common items that link a straddler.")] = 5,
    seed: Annotated[int, Option(help="The same seed gives the same figures.")] = 0,
    json: JsonFlag = False,
) -> None:
    """Run every attack that the data allows, and say what it gives away."""
    from reticent.auditing.audit import audit

    original = replace(given, data=source) if source else given
    if synthetic_users and not synthetic:
        raise ReticentError("--synthetic-users is for a synthetic copy. Give --synthetic too.")
    if control_users and not control:
        raise ReticentError("--control-users describes the control. Give --control too.")
    handed_over = _plain_table(given, synthetic_users)
    held_out = replace(
        given, data=control or [], users=control_users or given.users, table=None, query=None
    )
    inputs = [*handed_over.paths, *original.paths, *held_out.paths]
    files = [*inputs, model, key, user_vectors, recommendations, ledger]
    for path in filter(None, (output, risks)):
        check_writable(path, filter(None, files))
    if output and risks and output.resolve() == risks.resolve():
        raise ReticentError(f"{output} is both the report and --risks. Name two files.")

    data = original.read()
    result = audit(
        _read_release(handed_over) if source else data,
        model=model,
        source=data if source else None,
        key=key,
        attacks=flags.split_commas(attacks) or None,
        attributes=flags.split_commas(attributes) or None,
        max_auc=max_auc,
        max_unique=max_unique,
        min_crowd=min_crowd,
        domain_column=domain_column,
        width=width,
        seed=seed,
        user_vectors=user_vectors,
        recommendations=recommendations,
        max_membership=max_membership,
        strict=strict,
        synthetic=synthetic,
        control=held_out.read(quiet=True) if control else None,
        ledger=ledger,
    )
    _write(result, output, risks, name_users)
    if json:
        shown = result if name_users else result.without_users()
        print_json({name: part for name, part in vars(shown).items() if name != "risks"})
    else:
        print_audit(result)
    result.check()


def print_audit(result: "Audit") -> None:
    say(_wrapped(result.summary))
    for finding in result.findings:
        say(f"\n{finding.grade:<{len(INDENT)}}{printable(finding.title)}")
        figures = finding.measurement
        if finding.verdict == "leak" and finding.outcome.metric == "share":
            figures += f". It exposes {finding.head_count}"
        if finding.before:
            figures += f". Before: {finding.figure_before}"
        say(_wrapped(figures, INDENT))
        if finding.verdict != "clear":
            say(_wrapped(f"{finding.detail} {finding.remedy}", INDENT))
    if result.commands:
        say(f"\n{_wrapped(result.about_commands)}")
    for suggested, check in zip(result.commands, result.checks, strict=True):
        say(f"\n  $ {printable(suggested)}\n  $ {printable(check)}")
    for table in result.fidelity.tables() if result.fidelity else ():
        say(f"\n{table.caption}")
        print_table(table.header, table.rows)
    if kept := result.usefulness:
        say()
        measures = {"NDCG@10": kept.ndcg, "RMSE": kept.rmse}
        print_table(
            ["Usefulness", "Baseline", "Source", "Release", "Release / source"],
            [
                [name, *(f"{e.value:.3f}" for e in (m.baseline, m.source, m.release)), f"{m.ratio}"]
                for name, m in measures.items()
                if m
            ],
        )
    say()
    for sentence in result.notes:
        say(_wrapped(sentence))
    for reason, attacks in result.skipped_by_reason.items():
        say(_wrapped(f"Skipped {attacks}: {reason}"))
    if result.annex.ledger:
        say(_wrapped(str(result.annex.ledger)))
    if result.limits and result.passed:
        say("Every stated limit holds.")


def _wrapped(text: str, indent: str = "") -> str:
    """A flag stays on one line."""
    return fill(
        printable(text), 96, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def _plain_table(given: DataOptions, users: str | None) -> DataOptions:
    """Side tables, columns and filters describe the original. What a row means holds for both."""
    shared = "implicit", "shared_items", "separate_items", "separate_users"
    categorical = given.categorical if users else ()
    flags = {name: getattr(given, name) for name in shared}
    return DataOptions(given.data, users=users, categorical=categorical, **flags)


def _read_release(options: DataOptions) -> "Dataset":
    try:
        return options.read()
    except ReticentError as error:
        raise ReticentError(
            f"{error} With --source, reading flags apply to the original, so the release must be "
            "a plain table of user, item and rating."
        ) from None


def _write(result: "Audit", output: Path | None, risks: Path | None, name_users: bool) -> None:
    if output:
        from reticent.auditing.report import write_report

        write_report(result, output, name_users=name_users)
        note(f"Wrote the report to {output}.")
    if risks:
        from reticent.data.writing import write_user_figures

        write_user_figures(risks, result.risks.users, result.risks.columns)
        note(f"Wrote each user's risk to {risks}. It names users, so keep it to yourself.")
