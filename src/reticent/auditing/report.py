"""The audit as one page."""

from markupsafe import Markup
from matplotlib.ticker import NullLocator, PercentFormatter

from reticent.auditing.findings import Curves
from reticent.auditing.results import Audit
from reticent.errors import ReticentError
from reticent.files import PathLike, check_writable
from reticent.html.page import render_page, write_page
from reticent.html.plots import MUTED, Series, add_legend, canvas, draw_series, to_svg


def write_report(audit: Audit, path: PathLike, *, name_users: bool = False) -> None:
    """Write the result of `reticent.audit` as one HTML file that loads nothing else.

    Args:
        audit: What `reticent.audit` returned.
        path: The file to write. One that is already there is replaced whole or not at all.
        name_users: List the exposed straddlers, and let only the file's owner read it. Otherwise
            the page holds no user's id and nothing from any one history.

    Returns:
        Nothing.

    Raises:
        ReticentError: `path` can't be written, or is one of the audit's inputs.

    Example:
        >>> result = reticent.audit(reticent.read("ratings.csv"), attacks=["straddlers"])
        >>> reticent.write_report(result, "report.html")
    """
    if not isinstance(audit, Audit):
        raise ReticentError("Give the result of reticent.audit(...).")
    check_writable(path, (given.name for given in audit.subject.inputs))
    page = render_page(
        "auditing/templates/audit.html",
        audit=audit if name_users else audit.without_users(),
        name_users=name_users,
        draw=_draw,
    )
    write_page(path, page, private=name_users)


def _draw(curves: Curves) -> Markup:
    with canvas() as axes:
        for index, (label, points) in enumerate(curves.lines.items()):
            draw_series(axes, Series(label, list(points), list(points.values())), index)
        for (label, level), style in zip(curves.levels.items(), (":", "--", "-."), strict=False):
            axes.axhline(level, label=label, color=MUTED, linestyle=style, linewidth=1)
        axes.set(xscale="log", xlabel=curves.x_label, ylabel=curves.y_label)
        counts = sorted({count for points in curves.lines.values() for count in points})
        axes.set_xticks(counts, map(str, counts))
        axes.xaxis.set_minor_locator(NullLocator())
        if curves.percent:
            axes.set_ylim(-0.02, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        add_legend(axes)
        return to_svg(axes, curves.caption)
