"""Plots as inline SVG, in one theme that holds up in grey and for colour-blind readers."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from reticent.metrics.estimate import Estimate

PAPER = "#ffffff"
INK = "#1c2430"
MUTED = "#56606e"
RULE = "#dfe3e8"
# Okabe and Ito's palette without its yellow, then three of Tol's.
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#332288", "#999933", "#882255"),
)
MARKERS = "os^Dv<>PXh"
LEGEND_ROW = 0.2  # inches
# The page's style sheet defines these, so that plots follow its dark theme.
_CSS_VARIABLES = {PAPER: "paper", INK: "ink", MUTED: "muted", RULE: "rule"} | {
    colour: f"series-{index}" for index, colour in enumerate(COLOURS)
}

_THEME: dict[Any, Any] = {
    "axes.edgecolor": MUTED,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.formatter.useoffset": False,
    "axes.facecolor": "none",
    "figure.facecolor": "none",
    "font.size": 10,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "svg.fonttype": "none",
    "text.color": INK,
    "text.parse_math": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


@dataclass(frozen=True)
class Series:
    """Points joined in the order given. Estimates get a band for their interval."""

    label: str
    x: Sequence[float]
    y: Sequence[float | Estimate]


@contextmanager
def canvas(width: float = 4.8, height: float = 3.2) -> Iterator[Axes]:
    """Themed axes, sized in inches. Draw, and call `to_svg`, inside the block."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_THEME)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser supplies the font
        yield Figure((width, height), layout="constrained").add_subplot()


def to_svg(axes: Axes, description: str) -> Markup:
    """The description is read out in place of the plot. Give each plot of a page its own."""
    text = io.StringIO()
    unstamped = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with matplotlib.rc_context({"svg.hashsalt": description}):
        axes.figure.figure.savefig(text, format="svg", metadata=unstamped)
    # Group ids would collide between the plots of a page.
    drawing = re.sub('<g id="[^"]*"', "<g", text.getvalue().partition("<svg")[2])
    drawing = re.sub(r"<[^>]*>", _follow_theme, drawing)
    return Markup('<svg role="img" aria-label="{}"').format(description) + Markup(drawing)


def line_plot(
    series: Sequence[Series],
    description: str,
    *,
    x_label: str,
    y_label: str,
    y_max: float | None = None,
    marks: tuple[str, Sequence[float]] = ("", ()),
) -> Markup:
    """The y axis covers at least 0 to `y_max`. `marks` are named vertical lines."""
    with canvas(height=2.8) as axes:
        for index, line in enumerate(series):
            draw_series(axes, line, index)
        if y_max:
            axes.update_datalim([(0, 0), (0, y_max)], updatex=False)
            axes.autoscale_view()
        if marks[1]:
            transform = axes.get_xaxis_transform()
            axes.vlines(marks[1], 0, 1, MUTED, "dashed", label=marks[0], transform=transform, lw=1)
        if all(float(x).is_integer() for line in series for x in line.x):
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set(xlabel=x_label, ylabel=y_label)
        add_legend(axes)
        return to_svg(axes, description)


def draw_series(axes: Axes, series: Series, index: int) -> None:
    """Draw in the theme's index-th colour and marker."""
    colour = COLOURS[index % len(COLOURS)]
    marker = MARKERS[index % len(MARKERS)]
    values = [y.value if isinstance(y, Estimate) else y for y in series.y]
    axes.plot(series.x, values, label=series.label, color=colour, marker=marker)
    bands = [y for y in series.y if isinstance(y, Estimate)]
    if len(bands) == len(values):
        lows = [y.low for y in bands]
        highs = [y.high for y in bands]
        axes.fill_between(series.x, lows, highs, color=colour, alpha=0.1, linewidth=0)


def add_legend(axes: Axes) -> None:
    """Under the plot, where it hides no data. A lone line needs none."""
    lines, labels = axes.get_legend_handles_labels()
    if len(lines) > 1:
        labels = [_shortened(label) for label in labels]
        columns = max(1, min(4, 56 // (max(map(len, labels)) + 6)))
        figure = axes.figure.figure
        figure.set_figheight(figure.get_figheight() + LEGEND_ROW * -(-len(lines) // columns))
        figure.legend(lines, labels, loc="outside lower center", ncols=columns)


def _follow_theme(tag: re.Match[str]) -> str:
    markup = tag[0]
    for colour, name in _CSS_VARIABLES.items():
        markup = markup.replace(f": {colour}", f": var(--{name})")
    return markup


def _shortened(label: str) -> str:
    return label if len(label) <= 36 else f"{label[:35]}…"
