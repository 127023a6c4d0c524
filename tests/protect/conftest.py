import pytest

from reticent.auditing import history_attackers
from reticent.auditing.attacks import attributes
from reticent.threads import single_threaded_blas


@pytest.fixture(scope="module", autouse=True)
def short_training():
    """Each search trains dozens of attackers. A few trees and epochs find a planted leak."""
    with pytest.MonkeyPatch.context() as patch, single_threaded_blas():
        patch.setattr(history_attackers, "ROUNDS", 5)
        patch.setattr(attributes, "MOST_REPEATS", 1)
        yield
