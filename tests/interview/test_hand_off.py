"""From an interview to the team's own recommender."""

import numpy as np
import pytest
import scipy.sparse as sp
from implicit.cpu.als import AlternatingLeastSquares
from interview.people import interview, ratings_of
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits
from trees.planted import TASTE_ITEM, world

import reticent
from reticent.data.generated import demo_data


@pytest.mark.parametrize("method", ["mixture", "popular"])
@pytest.mark.slow
def test_the_vector_moves_towards_users_who_answer_alike(planted, method, tmp_path):
    vectors = np.where(world()[1][:, None], [3.0, 1.0], [-1.0, 1.0])
    some = dict(list(zip(planted.users, vectors, strict=True))[::2])
    reticent.train(planted, method=method, user_vectors=some).save(tmp_path / "m")
    start = reticent.load(tmp_path / "m").start()
    assert_allclose(start.vector, vectors[::2].mean(axis=0), atol=0.1)
    fan, other = (start.answer({str(TASTE_ITEM): reply}).vector for reply in ("like", "dislike"))
    assert other[0] < 0.7 < 1.8 < fan[0]
    assert_allclose([fan[1], other[1]], 1, atol=0.01)


@pytest.mark.slow
def test_the_vector_serves_als_better_than_the_answers_themselves():
    everyone = demo_data(2000)
    old = everyone.take_users(np.arange(1600))
    with threadpool_limits(1, "blas"):
        als = AlternatingLeastSquares(16, iterations=8, num_threads=1, random_state=0)
        als.fit(sp.csr_matrix(old.ratings.matrix()), show_progress=False)
    model = reticent.train(old, user_vectors=dict(zip(old.users, als.user_factors, strict=True)))

    hits = np.zeros(3)
    for user in range(1600, 2000):
        session = interview(model, everyone, user)
        asked = everyone.items.rows(session.answers)
        seen = np.zeros((1, len(everyone.items)), np.float32)
        seen[0, asked] = [reply != "unknown" for reply in session.answers.values()]
        recalculated = als.recalculate_user(0, sp.csr_matrix(seen))
        scores = np.array([session.vector, recalculated, model.start().vector]) @ als.item_factors.T
        scores[:, asked] = -np.inf
        theirs = everyone.items.rows(ratings_of(everyone, user))
        hits += np.isin(np.argsort(-scores)[:, :10], theirs).sum(axis=1)
    handed_off, from_answers, from_nothing = hits
    assert handed_off > 1.05 * from_answers
    assert handed_off > 1.2 * from_nothing
