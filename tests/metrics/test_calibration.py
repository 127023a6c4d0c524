import numpy as np
import pytest

from reticent.metrics.metrics import class_calibration, number_calibration


def test_overconfident_probabilities_show_as_such():
    rng = np.random.default_rng(0)
    stated = rng.choice([0.05, 0.95], 4000)
    truth = (rng.random(4000) > 0.25 + stated / 2).astype(float)
    truth[:1000] = np.nan
    claims = class_calibration(truth, np.column_stack([stated, 1 - stated]))
    assert [claim.stated for claim in claims] == pytest.approx([0.05, 0.95])
    assert [claim.observed.value for claim in claims] == pytest.approx([0.275, 0.725], abs=0.03)
    assert sum(claim.cases for claim in claims) == 3000


def test_only_the_true_spread_covers_as_stated():
    truth, means = np.random.default_rng(1).normal(30, 8, 4000), np.full(4000, 30.0)
    for claim in number_calibration(truth, means, np.full(4000, 8.0)):
        assert claim.observed.value == pytest.approx(claim.stated, abs=0.02)
    for claim in number_calibration(truth, means, np.full(4000, 4.0)):
        assert claim.observed.high < claim.stated
