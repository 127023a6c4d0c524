"""Record a private run's releases, and hand the same ones to a run on other data."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest.mock import patch

import numpy as np

from reticent.privacy.synthesis import copies
from reticent.privacy.synthesis.accountant import UNIT, Accountant

SECRET = b"the same draws in every run"


@dataclass
class Run:
    exact: dict = field(default_factory=dict)
    released: dict = field(default_factory=dict)
    deviations: dict = field(default_factory=dict)


@contextmanager
def watched(replayed=None):
    """Note each step's exact sums, in users. With `replayed`, release what that run released."""
    run = Run()

    def watching(name):
        real = getattr(Accountant, name)

        def release(accountant, step, sums, *more):
            run.exact[step], run.deviations[step] = sums / UNIT, accountant.deviation(step)
            if replayed is None:
                run.released[step] = real(accountant, step, sums, *more)
            elif name == "noisy":
                run.released[step] = replayed.released[step]
            else:  # another user may bring keys of their own, which shifts the others
                earlier = replayed.released[step]
                run.released[step] = np.zeros(len(sums))
                run.released[step][_common(sums / UNIT)] = earlier[_common(replayed.exact[step])]
            return run.released[step].copy()

        return patch.object(Accountant, name, release)

    same_draws = patch.object(copies, "new_secret", lambda: SECRET)
    with watching("noisy"), watching("above_threshold"), same_draws:
        yield run


def _common(sums):
    """The test data has no key that one user moves across this line."""
    return sums > 2
