from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reticent
from reticent.auditing.attacks.known_facts import Facts, Knowledge
from reticent.auditing.attacks.reidentification import Reidentifier, unique_share
from reticent.auditing.attacks.scoreboard import Clues, Postings, scoreboard
from reticent.data.ratings import Ratings
from reticent.data.scale import IMPLICIT
from reticent.metrics.release import Release

DAY = 86_400


def scoreboard_plain(postings, clues):
    starts, records, levels, days, owners = postings
    boards = []
    for target, items, firsts, lasts, gains in zip(*clues, strict=True):
        scores = np.zeros(len(owners))
        for fact in np.flatnonzero(items >= 0):
            at = slice(starts[items[fact]], starts[items[fact] + 1])
            on_time = (firsts[fact] <= days[at]) & (days[at] <= lasts[fact])
            scores[records[at]] += gains[fact, levels[at], on_time.astype(int)]
        runner_up, rival = np.sort(np.append(scores[owners != target], [0, 0]))[-2:]
        boards.append([scores[owners == target].max(initial=0), rival, runner_up, scores.std()])
    return np.array(boards)


@given(st.integers(0, 1000), st.integers(1, 12), st.integers(1, 6))
def test_kernel_equals_its_plain_twin(seed, records, items):
    rng = np.random.default_rng(seed)
    item, record = np.nonzero(rng.random((items, records)) < 0.6)
    postings = Postings(
        np.searchsorted(item, np.arange(items + 1)).astype(np.int32),
        record.astype(np.int32),
        rng.integers(3, size=len(item)).astype(np.uint8),
        rng.integers(9, size=len(item)).astype(np.int32),
        rng.integers(-1, 5, size=records),
    )
    first = rng.integers(9, size=(5, 4))
    gains = rng.random((5, 4, 3, 2)) * rng.integers(2, size=(5, 4, 3, 2))
    known = rng.integers(-1, items, size=(5, 4)).astype(np.int32)
    clues = Clues(np.arange(5), known, first, first + 3, gains)
    boards, _ = scoreboard(postings, clues)
    np.testing.assert_allclose(boards, scoreboard_plain(postings, clues), atol=1e-7)


@pytest.mark.parametrize("dates", [False, True])
@pytest.mark.parametrize("ratings", [False, True])
def test_exact_knowledge_of_unchanged_data_gives_plain_uniqueness(data, ratings, dates):
    release, knowledge = Release.in_place(data), Knowledge(2, ratings, dates)
    attacker = Reidentifier(release, seed=10)
    facts = Facts.about(data, attacker.targets, release.keys, 2, 10)
    values = data.ratings.matrix(data.ratings.values).toarray()
    days = data.ratings.matrix(data.ratings.times // DAY).toarray()
    fits = values[:, facts.items] > 0
    if ratings:
        fits &= values[:, facts.items] == facts.values
    if dates:
        fits &= days[:, facts.items] == facts.days
    expected = np.mean(fits.all(axis=2).sum(axis=0) == 1)
    assert attacker.match(knowledge).unique.attack.value == pytest.approx(expected)


def test_more_knowledge_finds_more_and_noise_finds_fewer(data):
    matches = Reidentifier(Release.in_place(data)).match_all()
    share = {match.knowledge: match.unique.attack.value for match in matches}
    assert len(share) == 24
    assert share[Knowledge(2)] < share[Knowledge(4)] < share[Knowledge(8)]
    assert share[Knowledge(4, True, noisy=True)] < share[Knowledge(4, True)]
    assert all(match.unique.control.value < 0.02 for match in matches)
    assert all(match.claimed <= match.unique.attack.value for match in matches)


def test_a_twin_hides_a_user(data):
    users = np.tile(np.arange(600), 2)
    owners = np.concatenate([np.arange(600), np.full(600, -1)])
    outcome = unique_share(Release(data, data.ratings.take_users(users), owners))
    assert outcome.attack.value == 0
    assert not outcome.found


def test_a_second_record_of_ones_own_does_not(data):
    users = np.tile(np.arange(600), 2)
    assert unique_share(Release(data, data.ratings.take_users(users), users)).attack.value > 0.99


def test_the_attacker_sees_through_flipped_ratings_and_shifted_dates(data):
    ratings = data.ratings
    disguised = replace(ratings, values=6 - ratings.values, times=ratings.times + 400 * DAY)
    plain, attacker = (Reidentifier(Release.in_place(data, r)) for r in (ratings, disguised))
    for knowledge in Knowledge(4, ratings=True), Knowledge(2, dates=True):
        assert attacker.match(knowledge).unique.attack == plain.match(knowledge).unique.attack


def test_only_knowledge_that_the_data_holds_is_tried(data):
    clicks = replace(data.ratings, values=np.ones(len(data.ratings), np.float32), times=None)
    attacker = Reidentifier(Release.in_place(replace(data, ratings=clicks, scale=IMPLICIT)))
    assert {match.knowledge.details for match in attacker.match_all()} == {"alone"}


def test_an_empty_release_singles_nobody_out(data):
    nothing = Ratings.from_triples(*np.empty((3, 0), int), data.ratings.shape)
    assert unique_share(Release.in_place(data, nothing)).attack.value == 0


@pytest.mark.parametrize("known", [2, 4, 8])
def test_a_quarter_of_noisy_items_is_wrong_however_few_are_known(data, known):
    facts = Facts.about(data, np.arange(600), Release.in_place(data).keys, 8, seed=10)
    wrong = facts.misremembered(data, seed=10).first(known).items != facts.first(known).items
    assert wrong.mean() == pytest.approx(0.25, abs=0.01)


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
    assert f"same knowledge finds {before.findings[0].figure}" in after.findings[0].detail
    assert after.findings[0].value < before.findings[0].value
    alone = next(m for m in before.reidentification if m.knowledge == Knowledge(4)).unique.attack
    assert "with ratings and dates" in before.findings[0].title
    assert f"(items alone: {alone.value:.1%})" in before.findings[0].title
