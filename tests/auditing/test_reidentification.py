from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent
from reticent.auditing.attacks.reidentification import (
    Knowledge,
    Reidentifier,
    TargetUsers,
    unique_share,
)
from reticent.auditing.record_linkage import Clues, Postings, RecordTerms, shortlist
from reticent.data.ratings import Ratings
from reticent.data.scale import IMPLICIT
from reticent.metrics.release import Release

DAY = 86_400


@pytest.fixture(scope="module")
def targets(data):
    return TargetUsers(data, seed=10)


def found(release, targets, knowledge):
    return Reidentifier(release, targets).match(knowledge).unique.attack.value


def shortest_that_fits(release, facts):
    """The share found by taking the shortest of the records that hold most of the known items."""
    holds = release.ratings.matrix().toarray()[:, facts.items] * (facts.items >= 0)
    scores = holds.sum(axis=2) - 1e-4 * release.ratings.per_user()[:, None]
    return np.mean(release.owners[scores.argmax(axis=0)] == facts.users)


def plain_likelihoods(postings, terms, clues, trial):
    likelihoods = np.zeros(len(terms.weights))
    for record in range(len(likelihoods)):
        likelihood = terms.tie_breaks[record + clues.tie_shifts[trial]]
        holds_any = False
        for fact, item in enumerate(clues.items[trial]):
            raters = range(postings.starts[item], postings.starts[item + 1]) if item >= 0 else []
            at = next((at for at in raters if postings.records[at] == record), None)
            if at is not None:
                holds_any = True
                day = postings.days[at]
                in_range = clues.first_days[trial, fact] <= day <= clues.last_days[trial, fact]
                ratio = clues.ratios[trial, fact, postings.levels[at], int(in_range)]
                likelihood *= terms.miss[record] + terms.weights[record] * ratio
            elif clues.expected[trial, fact]:
                rarer = clues.popularity[trial, fact] < terms.rarest[record]
                likelihood *= (terms.miss_rarer if rarer else terms.miss)[record]
        likelihoods[record] = likelihood * holds_any
    return likelihoods


@given(st.integers(0, 1000), st.integers(1, 12), st.integers(1, 6))
def test_kernel_equals_its_plain_twin(seed, records, items):
    rng = np.random.default_rng(seed)
    item, record = np.nonzero(rng.random((items, records)) < 0.6)
    postings = Postings(
        np.searchsorted(item, np.arange(items + 1)).astype(np.int32),
        record.astype(np.int32),
        rng.integers(3, size=len(item)).astype(np.uint8),
        rng.integers(9, size=len(item)).astype(np.int32),
    )
    weights, miss_rarer, miss = rng.random((3, records))
    rarest = rng.integers(9, size=records)
    terms = RecordTerms(weights, rarest, miss_rarer, miss, 1 + rng.random(2 * records))
    known = rng.integers(-1, items, size=(5, 4)).astype(np.int32)
    popularity, first = rng.integers(9, size=(2, 5, 4))
    expected = (known >= 0) & (rng.random((5, 4)) < 0.8)
    ratios = rng.random((5, 4, 3, 2))
    shifts = rng.integers(records + 1, size=5)
    clues = Clues(known, popularity, expected, first, first + 3, ratios, shifts)

    lists = shortlist(postings, terms, clues, 3)
    for trial in range(5):
        plain = np.append(plain_likelihoods(postings, terms, clues, trial), [0, 0, 0])
        np.testing.assert_allclose(lists.likelihoods[trial], np.sort(plain)[:-4:-1])
        np.testing.assert_allclose(lists.likelihoods[trial], plain[lists.records[trial]])


@pytest.mark.parametrize("dates", [False, True])
@pytest.mark.parametrize("ratings", [False, True])
def test_on_unchanged_data_the_shortest_record_that_fits_is_named(data, targets, ratings, dates):
    knowledge = Knowledge(2, ratings, dates)
    facts = targets.facts(knowledge, targets.draws)
    values = data.ratings.matrix(data.ratings.values).toarray()
    days = data.ratings.matrix(data.ratings.times // DAY).toarray()
    fits = values[:, facts.items] > 0
    if ratings:
        fits &= values[:, facts.items] == facts.values
    if dates:
        fits &= days[:, facts.items] == facts.days
    lengths = np.where(fits.all(axis=2), data.ratings.per_user()[:, None], np.inf)
    shortest = lengths == lengths.min(axis=0)
    expected = np.mean(shortest[facts.users, np.arange(len(facts.users))] / shortest.sum(axis=0))
    assert found(targets.source, targets, knowledge) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("edit", ["popular items", "thinned", "split"])
def test_on_a_release_the_attacker_beats_taking_the_shortest(data, targets, edit):
    ratings = replace(data.ratings, times=None)
    rng = np.random.default_rng(10)
    owners = np.arange(600)
    if edit == "popular items":
        raters = ratings.per_item()[ratings.items]
        ratings = ratings.keep(raters > np.median(raters))
    elif edit == "thinned":
        ratings = ratings.keep(rng.random(len(ratings)) < 0.6)
    else:
        records = 3 * ratings.users() + rng.integers(3, size=len(ratings))
        shape = 1800, ratings.n_items
        ratings = Ratings.from_triples(records, ratings.items, ratings.values, shape)
        owners = owners.repeat(3)
    release = Release(data, ratings, owners)
    simple = shortest_that_fits(release, targets.facts(Knowledge(4), targets.draws))
    assert found(release, targets, Knowledge(4)) > simple > 0.03


def test_more_knowledge_finds_more_and_noise_finds_fewer(targets):
    matches = Reidentifier(targets.source, targets).match_all()
    share = {match.knowledge: match.unique.attack.value for match in matches}
    assert len(share) == 24
    assert share[Knowledge(2)] < share[Knowledge(4)] < share[Knowledge(8)]
    assert share[Knowledge(4, True, noisy=True)] < share[Knowledge(4, True)]
    assert all(match.unique.control.value < 0.02 for match in matches)
    assert all(match.claimed <= match.unique.attack.value for match in matches)
    [best_informed] = (match for match in matches if match.knowledge == Knowledge(8, True, True))
    assert best_informed.claimed > 0.99 > 0.01 > best_informed.false_claims


def test_noisy_knowledge_weighs_length_too(targets):
    knowledge = Knowledge(4, noisy=True)
    simple = shortest_that_fits(targets.source, targets.facts(knowledge, targets.draws))
    assert found(targets.source, targets, knowledge) > simple - 0.01


@pytest.mark.parametrize(("twins", "share"), [(np.full(600, -1), 0.5), (np.arange(600), 1)])
def test_a_twin_halves_the_risk_unless_it_is_ones_own_record(data, targets, twins, share):
    ratings = data.ratings.take_users(np.tile(np.arange(600), 2))
    release = Release(data, ratings, np.append(np.arange(600), twins))
    assert unique_share(release, targets).attack.value == pytest.approx(share, abs=0.04)


def test_the_attacker_sees_through_flipped_ratings_and_shifted_dates(data, targets):
    ratings = data.ratings
    disguised = replace(ratings, values=6 - ratings.values, times=ratings.times + 400 * DAY)
    for knowledge in Knowledge(4, ratings=True), Knowledge(2, dates=True):
        plain = found(targets.source, targets, knowledge)
        release = Release.in_place(data, disguised)
        assert found(release, targets, knowledge) == pytest.approx(plain, abs=0.02)


def test_only_knowledge_that_the_data_holds_is_tried(data):
    clicks = replace(data.ratings, values=np.ones(len(data.ratings), np.float32), times=None)
    kinds = TargetUsers(replace(data, ratings=clicks, scale=IMPLICIT)).all_knowledge()
    assert {knowledge.details for knowledge in kinds} == {"alone"}


def test_an_empty_release_singles_nobody_out(data, targets):
    nothing = Ratings.from_triples(*np.empty((3, 0), int), data.ratings.shape)
    assert unique_share(Release.in_place(data, nothing), targets).attack.value == 0


@pytest.mark.parametrize("users", [2, 3, 7])
def test_a_handful_of_users_can_be_attacked(data, users):
    few = data.take_users(np.arange(users))
    thinned = Release.in_place(few, few.ratings.keep(few.ratings.items % 5 > 0))
    assert unique_share(thinned, TargetUsers(few)).attack.value > 0.5


@pytest.mark.parametrize("known", [2, 4, 8])
def test_a_quarter_of_noisy_items_is_wrong_however_few_are_known(targets, known):
    exact, noisy = (targets.facts(Knowledge(known, noisy=noisy), 1) for noisy in (False, True))
    assert np.mean(exact.items != noisy.items) == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(("long_ones", "title"), [(0, "2 known items"), (1, "Up to 4 known items")])
def test_no_more_items_are_claimed_than_people_have(data, long_ones, title):
    users = data.ratings.users()
    kept = (np.arange(len(users)) - data.ratings.indptr[users] < 2) | (users < long_ones)
    short = replace(data, ratings=data.ratings.keep(kept))
    assert reticent.audit(short, attacks="reidentification").findings[0].title.startswith(title)


def test_a_release_is_attacked_with_the_same_knowledge_as_its_source(data):
    undated = replace(data, ratings=replace(data.ratings, times=None))
    before = reticent.audit(data, attacks="reidentification")
    after = reticent.audit(undated, source=data, attacks="reidentification")
    assert before.unique.knowledge == after.unique.knowledge == Knowledge(4, True, True)
    assert after.findings[0].before == before.findings[0].outcome
    assert after.findings[0].value < before.findings[0].value
    alone = next(m for m in before.reidentification if m.knowledge == Knowledge(4)).unique.attack
    assert "with ratings and dates" in before.findings[0].title
    assert f"(items alone: {alone.value:.1%})" in before.findings[0].title
