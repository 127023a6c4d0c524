from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from reticent import ReticentError
from reticent.data.generated import demo_data
from reticent.data.scale import Scale
from reticent.interview.simulation import Transcripts, simulate, transcripts

DATA = demo_data(users=200, seed=10)
USUAL = [DATA.items[row] for row in np.argsort(-DATA.ratings.per_item())]


@dataclass(frozen=True)
class Branching:
    """Two items a screen, which depend on the answers. It ends early after three dislikes."""

    given: dict = field(default_factory=dict)

    def start(self):
        return self

    @property
    def questions(self):
        replies = list(self.given.values())
        if len(replies) == 6 or replies.count("dislike") >= 3:
            return []
        return [item for item in USUAL[replies.count("unknown") :] if item not in self.given][:2]

    def answer(self, answers):
        return replace(self, given=self.given | answers)


def one_by_one(user, stars):
    span = DATA.ratings.span(user)
    rated = dict(
        zip(DATA.items.take(DATA.ratings.items[span]), DATA.ratings.values[span], strict=True)
    )
    words = {item: r if stars else "like" if r > 3 else "dislike" for item, r in rated.items()}
    session = Branching()
    while session.questions:
        session = session.answer({item: words.get(item, "unknown") for item in session.questions})
    return session.given


@pytest.mark.parametrize("stars", [False, True])
def test_shared_sessions_give_what_separate_interviews_give(stars):
    ends = [step for step in simulate(Branching(), DATA, stars=stars) if step.last]
    found = {user: step.session.given for step in ends for user in step.users}
    expected = [one_by_one(user, stars) for user in range(200)]
    assert found == dict(enumerate(expected))
    assert len(ends) == len({tuple(given.items()) for given in expected}) < 200

    matrix = transcripts(Branching(), DATA, stars=stars)
    shared = [[len(a.items() & b.items()) for b in expected] for a in expected]
    np.testing.assert_array_equal((matrix @ matrix.T).toarray(), shared)


def test_a_transcript_cut_short_holds_no_later_answer():
    recorded = Transcripts(DATA)
    for step in simulate(Branching(), DATA, stars=False):
        recorded.record(step)
    assert recorded.matrix(0).shape == (200, 0)
    assert recorded.matrix(1).shape == (200, 6)
    assert set(recorded.matrix(1).sum(axis=1)) == {2}


def test_continuous_ratings_share_columns():
    values = np.random.default_rng(0).uniform(-10, 10, len(DATA.ratings)).astype(np.float32)
    data = replace(DATA, ratings=replace(DATA.ratings, values=values), scale=Scale(-10, 10, 0))
    assert transcripts(Branching(), data, stars=True).shape[1] < 120


def test_a_session_that_changes_in_place_is_refused():
    class Mutable(Branching):
        def answer(self, answers):
            self.given.update(answers)
            return self

    with pytest.raises(ReticentError, match="must return a new session"):
        transcripts(Mutable(), DATA, stars=False)


def test_a_question_outside_the_catalogue_is_refused():
    class Lost(Branching):
        questions = ("no such film",)

    with pytest.raises(ReticentError, match="'no such film', which is not an item"):
        transcripts(Lost(), DATA, stars=False)
