import re
from xml.etree import ElementTree

from reticent.measures.estimate import Estimate
from reticent.report.plots import Series, bar_plot, line_plot

HOSTILE = ["<script>", r"$\x$", "東京物語"]


def plot(description="A plot"):
    series = [Series(label, [1, 2], [Estimate(1, 0, 2), Estimate(2, 1, 3)]) for label in HOSTILE]
    return line_plot(series, description, x_label="x", y_label="y", baseline=("Chance", 0.5))


def test_labels_stay_text():
    bars = bar_plot(dict.fromkeys(HOSTILE, 1.0), '"><b>', x_label="x")
    for svg in plot('"><b>'), bars:
        drawing = ElementTree.fromstring(svg)
        assert set(HOSTILE) <= set(drawing.itertext())
        assert drawing.get("aria-label") == '"><b>'


def test_plots_repeat_exactly_and_share_no_ids():
    assert plot() == plot()
    first, second = (set(re.findall(' id="(.*?)"', plot(name))) for name in ("one", "two"))
    assert first
    assert not first & second
