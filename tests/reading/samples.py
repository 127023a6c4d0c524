"""One small log, and ways to look at what was read."""

import pytest

import reticent

CLEAN = """user,item,rating,time
ann,Up,4.5,1700000000
ann,Amélie,3,1700000060
bob,Up,2,1700000120
bob,007,5,1700000180
cy,Amélie,0.5,1700000240
"""
ROWS = [line.split(",") for line in CLEAN.splitlines()[1:]]
RATED = {(user, item): float(rating) for user, item, rating, _ in ROWS}
TIMES = {(user, item): float(time) for user, item, _, time in ROWS}


def by_pair(data, values):
    pairs = zip(data.ratings.users(), data.ratings.items, values.tolist(), strict=True)
    return {(data.users[user], data.items[item]): value for user, item, value in pairs}


def rated(data):
    return by_pair(data, data.ratings.values)


def times(data):
    return by_pair(data, data.ratings.times)


def assert_is_clean(data):
    assert rated(data) == RATED
    assert times(data) == TIMES
    assert data.users.ids == ("cy", "ann", "bob")


def labels(data, name):
    attribute = data.attributes[name]
    return {
        user: attribute.classes[int(value)] if attribute.classes else value
        for user, value in zip(data.users, attribute.values.tolist(), strict=True)
        if value == value
    }


def noted(data):
    return "\n".join(data.notes)


def refusal(*arguments, **options):
    with pytest.raises(reticent.ReticentError) as caught:
        reticent.read(*arguments, **options)
    return str(caught.value)
