from functools import cache

import pytest
from trees.planted import world

import reticent


@pytest.fixture(scope="session")
def planted():
    return world()[0]


@pytest.fixture(scope="session")
def trained(planted):
    """A model of the planted world, trained once for each set of arguments."""
    return cache(lambda **settings: reticent.train(planted, **{"questions": 3, **settings}))
