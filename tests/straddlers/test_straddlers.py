import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from straddlers.planted import from_grid, grids, shops, two_shops, write_csv

from benchmarks.power_law import power_law_data
from reticent.straddlers import bridges as straddlers
from reticent.straddlers.bridges import find_straddlers
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.incidence import count_minority, majority_labels


def plain_reach(rated, domains, user, domain):
    others = (domains.homes == domain) & (np.arange(len(rated)) != user)
    return (rated[others] & rated[user] & (domains.of_item == domain)).sum(axis=1).max(initial=0)


@given(grids(), st.integers(1, 4))
def test_crowds_and_widths_equal_the_definition(stars, width):
    names = [f"d{item % 3}" for item in range(stars.shape[1])]
    crossings = Crossings(from_grid(stars, names), width=width, min_crowd=2)
    domains, rated = crossings.domains, stars > 0
    found = {bridge.domains: bridge for bridge in find_straddlers(crossings).bridges}
    for pair in zip(*np.triu_indices(len(domains.names), 1), strict=True):
        both = np.all([rated[:, domains.of_item == d].any(axis=1) for d in pair], axis=0)
        reaches = [[plain_reach(rated, domains, u, d) for d in pair] for u in np.flatnonzero(both)]
        bridge = found.get(tuple(domains.names[d] for d in pair))
        assert (bridge.crowd if bridge else 0) == sum(max(two) >= width for two in reaches)
        for step in bridge.by_width if bridge else ():
            assert step.crowd == sum(max(two) >= step.width for two in reaches)
            assert step.holding == sum(min(two) >= step.width for two in reaches)


@given(grids())
def test_votes_equal_plain_counting(stars):
    ratings, labels = from_grid(stars).ratings, np.arange(stars.shape[1], dtype=np.int32) % 5 - 1
    weights, penalties = 1.0 + np.arange(len(labels)) % 3, np.array([0.5, 0, 0.25, 0.125])
    counts = (stars > 0) * weights @ (labels[:, None] == np.arange(4))
    scores = np.where(counts > 0, counts - counts.sum(axis=1)[:, None] * penalties, -np.inf)
    winners = majority_labels(ratings, labels, weights, penalties)
    assert (winners == np.where(counts.any(axis=1), scores.argmax(axis=1), -1)).all()
    others = ((stars > 0) & (labels >= 0) & (labels != winners[:, None])).sum(axis=1)
    assert (count_minority(ratings.indptr, ratings.items, labels, winners) == others).all()


@pytest.mark.parametrize("stated", [True, False])
@pytest.mark.parametrize("seed", range(10, 15))
def test_four_unequal_domains_and_a_straddler_with_one_rating(stated, seed):
    stars, shop = shops([(900, 400), (200, 100), (40, 30), (14, 20)], np.random.default_rng(seed))
    first = np.searchsorted(shop, range(4))
    stars[[0, 1, 2, 900, 901], :8] = [[4], [4], [4], [0], [0]]
    stars[[900, 901], first[1] : first[1] + 8] = 4
    stars[0, first[1] : first[1] + 7] = 5
    stars[1, first[3]] = 5
    stars[900, first[2] : first[2] + 3] = 5
    found = find_straddlers(Crossings(from_grid(stars, map(str, shop) if stated else None)))
    assert [domain.users for domain in found.domains] == [900, 200, 40, 14]
    assert [(one.user, one.width, one.crowd, len(one.items)) for one in found.straddlers] == [
        ("0", 7, 1, 7),
        ("900", 3, 1, 3),
        ("1", 1, 1, 1),
    ]


@pytest.mark.parametrize(("carriers", "exposed"), [(0, 0), (1, 1), (9, 9), (10, 0)])
def test_a_crowd_of_ten_is_not_exposed(carriers, exposed):
    found = find_straddlers(Crossings(from_grid(*two_shops(carriers))))
    assert len(found.straddlers) == exposed
    assert sum(bridge.crowd for bridge in found.bridges) == carriers


@pytest.mark.parametrize("shape", [(60_000, 600, 2000), (60_000, 20_000, 8000)])
def test_one_domain_raises_no_alarm(shape):
    data = power_law_data(*shape, seed=10)
    vars(data)["ratings"] = data.ratings.keep(data.ratings.items > 0)  # all have rated the first
    assert len(find_straddlers(Crossings(data)).domains) == 1


@pytest.mark.parametrize("stars", [np.eye(30, dtype=int), np.ones((30, 1), int), [[4, 2]]])
def test_data_with_no_structure_has_no_straddlers(stars):
    assert not find_straddlers(Crossings(from_grid(stars))).straddlers


def test_a_large_crowd_stays_exact_while_its_widths_are_sampled(monkeypatch):
    stars = np.random.default_rng(10).random((400, 60)) < 0.2
    crossings = Crossings(from_grid(stars, "ab" * 30))
    [exact] = find_straddlers(crossings).bridges
    monkeypatch.setattr(straddlers, "MAX_EXACT_USERS", 100)
    monkeypatch.setattr(straddlers, "SAMPLED_CROSSERS", 100)
    [sampled] = find_straddlers(crossings).bridges
    assert (sampled.crowd, sampled.sampled, exact.sampled) == (exact.crowd, 100, None)
    low, high = next(step for step in sampled.by_width if step.width == 5).crowd_interval
    assert low < exact.crowd < high


def test_a_domain_with_too_few_users_is_named_as_unchecked(cli, tmp_path):
    run = cli("straddlers", *write_csv(from_grid(*two_shops(2)), tmp_path), "--min-crowd", 50)
    assert "Not checked, as fewer than 50 users are at home there: 'b'" in run.err


@pytest.mark.parametrize(
    ("flag", "value", "named"),
    [
        ("--width", 0, "width"),
        ("--min-crowd", 1, "--min-crowd"),
        ("--domain-column", "aisle", "'aisle'"),
        ("--attribute", "height", "'height'"),
    ],
)
def test_bad_flags_are_named(cli, tmp_path, flag, value, named):
    run = cli("straddlers", *write_csv(from_grid(*two_shops(2)), tmp_path), flag, value)
    assert (run.status, run.out) == (2, "")
    assert named in run.err


@pytest.mark.parametrize("stated", [True, False])
def test_merged_shops(cli, real_data, stated):
    folder = real_data / "merged-shops"
    items = ["--items", folder / "domains.csv"] if stated else []
    found = cli("straddlers", folder / "ratings.csv", *items, "--json").json["straddlers"]
    assert [(one["user"], one["width"], one["crowd"]) for one in found] == [
        ("216", 17, 4),
        ("1149", 14, 4),
        ("1367", 11, 4),
        ("700", 6, 4),
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["ml-100k"],
        ["ml-1m"],
        ["book-crossing"],
        ["douban/douban_book/ratings.dat", "douban/douban_music/ratings.dat"],
    ],
)
@pytest.mark.slow
def test_no_alarm_on_real_data(cli, real_data, names):
    found = cli("straddlers", *(real_data / name for name in names), "--json").json
    assert (len(found["domains"]), found["straddlers"]) == (len(names), [])


def test_the_branches_of_a_treelike_log_are_not_domains():
    rng, stars = np.random.default_rng(10), np.zeros((1500, 1501), np.int8)
    for user in range(1500):
        stars[user, [user + 1, rng.integers(user + 1)]] = 4
    assert len(Crossings(from_grid(stars)).domains.names) == 1
