"""reticent hammocks"""

from pathlib import Path
from typing import Annotated

from typer import Option

from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json, print_table, say

_COLUMNS = {
    "width": ("width", ""),
    "edges": ("edges", ",.0f"),
    "components": ("components", ","),
    "giant": ("largest", ","),
    "reachable_people": ("people", ".1%"),
    "reachable_items": ("items", ".1%"),
    "mean_path": ("mean path", ".4f"),
    "benefit": ("benefit", ".2f"),
    "risk": ("risk", "z.4f"),
}


@reads_data
def command(
    inputs: DataOptions,
    widths: Annotated[
        str | None,
        Option(metavar="1,5,16-20", help="[default: a few, with those where the graph splits]"),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Run the experiments, and plot them as HTML."
        ),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """The graph of users at each hammock width, with benefit and risk."""
    from reticent.files import check_writable
    from reticent.straddlers.experiments import hammocks, parse_widths

    wanted = None if widths is None else parse_widths(widths)
    if output:
        check_writable(output, inputs.paths)
    data = inputs.read()
    study = hammocks(data, widths=wanted, with_experiments=output is not None)
    if output:
        from reticent.html.page import write_page
        from reticent.straddlers.report import render_hammocks

        write_page(output, render_hammocks(study, data.sources))
        note(f"Wrote {output}.")
    if json:
        return print_json(study)

    rows = [
        [_cell(row.figure(name), spec) for name, (_, spec) in _COLUMNS.items()]
        for row in study.widths
    ]
    print_table([header for header, _ in _COLUMNS.values()], rows, "r")
    say("\nPeople and items are the shares that the largest component reaches.")
    if study.sampled:
        say("With this many users, figures with a 95% interval come from samples.")
    if study.splits:
        last = ", ".join(map(str, study.splits))
        say(f"A group breaks away past width {last}. See who holds it on: reticent straddlers")
    return None


def _cell(figure: object, spec: str) -> str:
    return "-" if figure is None else format(figure, spec)
