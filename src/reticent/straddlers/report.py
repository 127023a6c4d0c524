"""The page of the hammock experiments."""

from collections.abc import Sequence
from datetime import UTC, datetime

from markupsafe import Markup

from reticent.data.dataset import Provenance
from reticent.html.page import render_page
from reticent.html.plots import Series, line_plot
from reticent.straddlers.experiments import CLUBS_SPLIT, BenefitCurve, ErrorGroup, HammockStudy
from reticent.straddlers.hammocks import GraphStats

WIDTH = "Hammock width (shared items)"


def render_hammocks(study: HammockStudy, sources: Sequence[Provenance] = ()) -> str:
    found = study.experiments
    assert found is not None
    shapes = found.shapes
    widths = [row.width for row in found.shapes]
    reach = [
        Series("People", widths, [100 * row.reachable_people for row in shapes]),
        Series("Items", widths, [100 * row.reachable_items for row in shapes]),
    ]
    components = [Series("Components", widths, [row.components for row in shapes])]
    clubs = found.three_clubs
    peak = max(row.risk or 0 for row in clubs)
    largest = [Series("Largest component", [r.width for r in clubs], [r.giant for r in clubs])]
    plots = {
        "width": _errors(found.error_by_width, "LikeMinds", WIDTH),
        "length": _errors(found.error_by_length, "Horting", "Path length (hammocks)"),
        "components": line_plot(components, "Components", x_label=WIDTH, y_label="Components"),
        "reach": _by_width(reach, "Reach by width", "Reached (%)", study.splits, 100),
        "benefits": _benefits(found.benefit_by_ratings),
        "risk": _risk(shapes, "Risk by width", study.splits, peak),
        "club_risk": _risk(clubs, "Risk by width for three clubs", [CLUBS_SPLIT], peak),
        "club_reach": _by_width(
            largest, "The split of three clubs", "People", [CLUBS_SPLIT], clubs[0].giant
        ),
    }
    return render_page(
        "straddlers/templates/hammocks.html",
        study=study,
        found=found,
        plots=plots,
        sources=sources,
        date=datetime.now(UTC).date().isoformat(),
    )


def _benefits(curves: Sequence[BenefitCurve]) -> list[Markup]:
    """A plot each, since two items often have the very same curve."""
    highest = max((benefit for curve in curves for benefit in curve.benefits), default=None)
    return [
        line_plot(
            [Series("Benefit", curve.ratings, curve.benefits)],
            f"Benefit by ratings given, item {number}",
            x_label="Ratings given by the newcomer",
            y_label="Benefit, w / l²",
            y_max=highest,
        )
        for number, curve in enumerate(curves, 1)
    ]


def _errors(groups: Sequence[ErrorGroup], method: str, x_label: str) -> Markup | None:
    if not groups:
        return None
    x = [group.x for group in groups]
    lines = [
        Series(method, x, [group.error for group in groups]),
        Series("The item's mean", x, [group.baseline for group in groups]),
    ]
    return line_plot(lines, f"{method} error", x_label=x_label, y_label="Error (rating points)")


def _risk(
    rows: Sequence[GraphStats], description: str, splits: Sequence[int], y_max: float
) -> Markup:
    risks = {row.width: risk for row in rows if (risk := row.figure("risk")) is not None}
    line = Series("Risk", list(risks), list(risks.values()))
    return _by_width([line], description, "Risk (hammocks)", splits, y_max)


def _by_width(
    series: Sequence[Series], description: str, y_label: str, splits: Sequence[int], y_max: float
) -> Markup:
    marks = "Last width before a split", splits
    return line_plot(series, description, x_label=WIDTH, y_label=y_label, y_max=y_max, marks=marks)
