"""The audit as one page."""

from collections import defaultdict
from collections.abc import Sequence

from markupsafe import Markup
from matplotlib.ticker import NullLocator, PercentFormatter

from reticent.attacks.attributes import Inference
from reticent.attacks.reidentification import KNOWN_ITEMS, Match
from reticent.errors import ReticentError
from reticent.files import PathLike, check_writable
from reticent.report.page import render_page, write_page
from reticent.report.plots import MUTED, Series, add_legend, canvas, draw_series, to_svg
from reticent.workflows.auditing.results import Audit


def write_report(audit: Audit, path: PathLike, *, name_users: bool = False) -> None:
    """Write the result of `reticent.audit` as one HTML file.

    With `name_users`, it lists the exposed straddlers, and only its owner can read it.
    """
    if not isinstance(audit, Audit):
        raise ReticentError("Give the result of reticent.audit(...).")
    check_writable(path, (given.name for given in audit.subject.inputs))
    write_page(path, render_audit(audit, name_users=name_users), private=name_users)


def render_audit(audit: Audit, *, name_users: bool = False) -> str:
    """Without `name_users`, the page holds no user's id and nothing from any one history."""
    rows: dict[tuple[bool, str], list[Match]] = defaultdict(list)
    for match in audit.reidentification:
        rows[match.knowledge.noisy, match.knowledge.details].append(match)
    bridges = {straddler.domains: straddler.crowd for straddler in audit.straddlers}
    return render_page(
        "audit.html",
        audit=audit,
        name_users=name_users,
        known_columns=[f"{count} items" for count in KNOWN_ITEMS],
        match_rows=rows,
        bridges=bridges,
        attribute_plots={
            name: _by_ratings(name, inference)
            for name, inference in audit.attributes.items()
            if len(inference.by_ratings) > 1
        },
        match_plots={
            noisy: _singled_out([row for key, row in rows.items() if key[0] == noisy], noisy)
            for noisy in sorted({noisy for noisy, _ in rows})
        },
    )


def _by_ratings(name: str, inference: Inference) -> Markup:
    lengths = list(inference.by_ratings)
    with canvas(height=3.1) as axes:
        draw_series(axes, Series("A few ratings", lengths, list(inference.by_ratings.values())), 0)
        axes.axhline(inference.auc, label="The whole history", color="C1", linestyle=":")
        axes.axhline(0.5, label="A blind guess", color=MUTED, linestyle="--", linewidth=1)
        axes.set(xscale="log", xlabel="Ratings seen per user", ylabel="AUC", ylim=(0.48, 1.02))
        axes.set_xticks(lengths, map(str, lengths))
        axes.xaxis.set_minor_locator(NullLocator())
        add_legend(axes)
        return to_svg(axes, f"The AUC of {name} by the number of ratings seen")


def _singled_out(rows: Sequence[Sequence[Match]], noisy: bool) -> Markup:
    with canvas() as axes:
        for index, row in enumerate(rows):
            shares = [match.unique.attack for match in row]
            draw_series(
                axes, Series(f"Items {row[0].knowledge.details}", KNOWN_ITEMS, shares), index
            )
        axes.set(xlabel="Items known", ylabel="Users singled out", ylim=(-0.02, 1.02))
        axes.set_xticks(KNOWN_ITEMS)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        add_legend(axes)
        return to_svg(axes, f"Users singled out by {'noisy' if noisy else 'exact'} knowledge")
