"""The page of the hammock experiments."""

from collections.abc import Sequence

from markupsafe import Markup

from reticent.graph.experiments import ErrorGroup
from reticent.graph.hammocks import AtWidth
from reticent.report.page import render_page
from reticent.report.plots import Series, line_plot
from reticent.workflows.hammocks import HammockStudy

WIDTH = "Hammock width"


def render_hammocks(study: HammockStudy) -> str:
    found = study.experiments
    assert found is not None
    shapes, widths = found.shapes, [row.width for row in found.shapes]
    curves = [
        Series(f"Rated by {curve.raters:,}: {curve.title}", curve.ratings, curve.benefits)
        for curve in found.benefit_by_ratings
    ]
    reach = [
        Series("People", widths, [100 * row.reachable_people for row in shapes]),
        Series("Items", widths, [100 * row.reachable_items for row in shapes]),
    ]
    components = [Series("Components", widths, [row.components for row in shapes])]
    plots = {
        "width": _errors(found.error_by_width, "LikeMinds-style", WIDTH),
        "length": _errors(found.error_by_length, "Horting", "Hammocks on the path"),
        "components": line_plot(components, "Components", x_label=WIDTH, y_label="Components"),
        "reach": line_plot(reach, "Reach by width", x_label=WIDTH, y_label="Reached, %"),
        "benefit": line_plot(
            curves, "Benefit by ratings", x_label="Ratings given", y_label="Benefit, w / l²"
        ),
        "risk": _risk(shapes, "Risk by width"),
        "clubs": _risk(found.three_clubs, "Risk by width for three clubs"),
    }
    return render_page("hammocks.html", study=study, found=found, plots=plots)


def _errors(groups: Sequence[ErrorGroup], method: str, x_label: str) -> Markup | None:
    if not groups:
        return None
    x = [group.x for group in groups]
    lines = [
        Series(method, x, [group.error for group in groups]),
        Series("The item's mean", x, [group.baseline for group in groups]),
    ]
    return line_plot(lines, f"{method} error", x_label=x_label, y_label="Mean absolute error")


def _risk(rows: Sequence[AtWidth], description: str) -> Markup:
    risks = {row.width: risk for row in rows if (risk := row.figure("risk")) is not None}
    line = Series("Risk", list(risks), list(risks.values()))
    return line_plot([line], description, x_label=WIDTH, y_label="Risk, l(w) − l(w + 1)")
