from functools import cache

import pytest
from trees.planted import fit, train_set_of, world


@pytest.fixture(scope="session")
def planted():
    return world()[0]


@pytest.fixture(scope="session")
def fitted(planted):
    """Each method on the planted world, trained once for each plan."""
    return cache(lambda method, **changes: fit(train_set_of(planted), method, **changes))
