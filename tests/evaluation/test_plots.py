import re
from xml.etree import ElementTree

from reticent.html.plots import Series, line_plot
from reticent.metrics.estimate import Estimate

HOSTILE = ["<script>", r"$\x$", "東京物語"]


def plot(description="A plot"):
    series = [Series(label, [1, 2], [Estimate(1, 0, 2), Estimate(2, 1, 3)]) for label in HOSTILE]
    return line_plot(series, description, x_label="x", y_label="y")


def test_labels_stay_text():
    drawing = ElementTree.fromstring(plot('"><b>'))
    assert set(HOSTILE) <= set(drawing.itertext())
    assert drawing.get("aria-label") == '"><b>'


def test_plots_repeat_exactly_and_share_no_ids():
    assert plot() == plot()
    first, second = (set(re.findall(' id="(.*?)"', plot(name))) for name in ("one", "two"))
    assert first
    assert not first & second
