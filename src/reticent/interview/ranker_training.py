"""Fit the ranker: its tables on every user, and its weights on some who are held out from those.

Each held-out user keeps a fifth of their ratings back, and gives the rest in several ways, from one
favourite to a whole history. The weights are those that best find what they kept back.

Private training calls `keep_back` and `examples_of` on real users, so a user's examples must
depend on no other user. `private/steps.py` has the rules.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.catalogue import Catalogue
from reticent.data.draws import draw, draw_per_rating
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.shards import add
from reticent.data.train_set import Shard, TrainSet
from reticent.interview.interviewer import Interviewer
from reticent.interview.opening import USUAL_CHOICES, Openings, simulate_choices
from reticent.interview.parts import ModelParts
from reticent.interview.simulation import final, model_rounds
from reticent.interview.transcripts import Transcripts
from reticent.metrics.top_k import top
from reticent.progress import stage
from reticent.ranking.evidence import Evidence
from reticent.ranking.ranker import (
    NO_INTERVIEW,
    InterviewSignal,
    Ranker,
    newness_of,
    position_of,
    query_of,
)
from reticent.ranking.signals import Items, Query, Signal
from reticent.ranking.tables import count_raters, exact_tables, paired_items, sum_users
from reticent.ranking.text import unit_vectors
from reticent.ranking.weights import Example, fit_weights, usual_weights
from reticent.threads import blocks, in_order

KEPT_BACK = 0.2
# Users are held out until they have kept back about this many likes, counting 20 each at most.
WANTED_LIKES = 5000
MOST_COUNTED = 20
MAX_HELD_OUT = 0.25
# The fit learns only of items that it sees, so it needs those that other weights would pick too.
# Each entry is a number of rivals, and the factors on the draft's weights under which they lead.
RIVALS: tuple[tuple[int, dict[Signal, float]], ...] = (
    (50, {}),
    (40, {Signal.POPULARITY: 0.1, Signal.INTERVIEW: 0.1, Signal.RARE_LIKE_TEXT: 2.0}),
)
# With fewer, a ranking is mostly Python, and threads only fight over its lock.
MIN_ITEMS_FOR_THREADS = 20_000
_PURPOSE = "ranker"


class HeldOut(NamedTuple):
    """Users who kept a like back, in order of their keys."""

    keys: Ints
    given: Ratings
    strengths: Floats
    """Of each given rating."""
    wanted: Ratings
    """The likes that they kept back."""
    share: float
    """The odds that a like is kept back, over the share of users who kept any back."""


def held_out_share(train_set: TrainSet, seed: int) -> float:
    likes = train_set.shards.sum(_count_wanted, train_set.scale, seed)
    return min(WANTED_LIKES / max(likes, 1), MAX_HELD_OUT)


def held_out_users(train_set: TrainSet, share: float, seed: int) -> TrainSet:
    return train_set.part(0, share, _PURPOSE, seed)


def fit_ranker(
    train_set: TrainSet, share: float, interviewer: Interviewer, catalogue: Catalogue
) -> Ranker:
    """If the interviewer remembers the held-out users, its signal looks better than it is."""
    settings = interviewer.settings
    seed = settings.seed
    with stage("Fitting the ranker", 3) as advance:
        raters = count_raters(train_set)
        items = paired_items(raters, settings.min_group)
        sums = sum_users(train_set.without_part(0, share, _PURPOSE, seed), items)
        tables = exact_tables(sums, items, raters, settings.min_group)
        vectors = unit_vectors(train_set.item_vectors, train_set.n_items)
        works = np.arange(len(raters)) if catalogue.works is None else catalogue.works
        newness = newness_of((raters == 0) & (works == np.arange(len(works))), len(works))
        schema = train_set.schema
        draft = Ranker.of(tables, usual_weights(tables), vectors, newness, catalogue, schema)
        advance()

        held_out = held_out_users(train_set, share, seed)
        weights = weights_for(ModelParts(interviewer, catalogue, draft), held_out)
        advance()

        sums = add(sums, sum_users(held_out, items))
        tables = exact_tables(sums, items, raters, settings.min_group)
    return replace(draft, tables=tables, weights=weights)


def weights_for(draft: ModelParts, users: TrainSet) -> Floats:
    """Fitted on these users, whom the draft's tables should not have seen. They are gathered."""
    held_out = keep_back(users, draft.settings.seed)
    weights = fit_weights(examples_of(draft, held_out), draft.ranker.weights, held_out.share)
    return weights.astype(np.float32).astype(float)


def keep_back(users: TrainSet, seed: int) -> HeldOut:
    keys, ratings, strengths = zip(*users.shards.gather(_contents), strict=True)
    everyone = Ratings.stacked(ratings)
    all_keys = np.concatenate(keys)
    back = draw_per_rating(all_keys, everyone, _PURPOSE, seed) < KEPT_BACK
    wanted = everyone.keep(back & users.scale.liked(everyone.values))
    useful = np.flatnonzero(wanted.per_user())
    useful = useful[np.argsort(all_keys[useful])]
    weighted = replace(everyone, values=np.concatenate(strengths))
    return HeldOut(
        all_keys[useful],
        everyone.keep(~back).take_users(useful),
        weighted.keep(~back).take_users(useful).values,
        wanted.take_users(useful),
        KEPT_BACK * len(all_keys) / max(len(useful), 1),
    )


def examples_of(draft: ModelParts, users: HeldOut, ask: bool = True) -> list[Example]:
    """Half of the users give an opening, which is cut short at random. `ask` adds the questions."""
    if not len(users.keys):
        return []
    settings = draft.settings
    rates = draft.ranker.tables.like_rates
    choices = simulate_choices(
        users.keys, users.given, draft.schema, draft.catalogue, USUAL_CHOICES, settings.seed, rates
    )
    openings = Openings(
        _cut_short(choices.favourites, [0, 1, 1, 2, 3, 3, 3, 3], users.keys, "favourites"),
        _cut_short(choices.categories, [0, 0, 0, 1, 3, 3], users.keys, "categories"),
    )
    opens = draw(users.keys, "opens", settings.seed)[:, None] < 0.5
    before_questions = Openings(*(np.where(opens, chosen, -1) for chosen in openings))

    def interviewed(block: slice) -> Transcripts:
        rows = np.arange(block.start, block.stop)
        given = users.given.take_users(rows)
        return final(model_rounds(draft, given, settings.questions, before_questions.take(rows)))

    turns = [Transcripts.from_openings(openings)]
    if ask:
        turns.append(Transcripts.stacked(list(in_order(interviewed, blocks(len(opens), 256)))))

    def of_user(user: int) -> list[Example]:
        return list(_stages(draft, users, user, [turn.evidence(user) for turn in turns]))

    each = in_order if draft.schema.n_items >= MIN_ITEMS_FOR_THREADS else map
    return [example for made in each(of_user, range(len(users.keys))) for example in made]


def _stages(
    draft: ModelParts, users: HeldOut, user: int, turns: list[Evidence]
) -> Iterator[Example]:
    """The opening alone, the questions, some more likes after either, and the whole history."""
    ranker = draft.ranker
    span = users.given.span(user)
    seen = users.given.items[span].astype(np.int64)
    liked = draft.schema.scale.liked(users.given.values[span])
    history = Items(seen[liked], users.strengths[span][liked].astype(float))
    wanted = np.zeros(draft.schema.n_items, bool)
    wanted[users.wanted.items[users.wanted.span(user)]] = True
    n_wanted = int(users.wanted.per_user()[user])
    # What they rated and did not give is no rival: an interview can't know that it is seen.
    is_rival = np.ones(len(wanted), bool)
    is_rival[seen] = False

    def example(
        likes: Items, evidence: Evidence, interview: InterviewSignal, dislikes: Items | None = None
    ) -> Example:
        position = position_of(likes, interview)
        query = query_of(likes, evidence, interview)
        rivals = _rivals(ranker, query, position @ ranker.weights, is_rival)
        aversion = None
        if dislikes is not None and len(dislikes.rows):
            aversion = ranker.signals.aversion(likes, dislikes)[rivals]
        signals = ranker.signals.at(query, rivals)
        return Example(position, signals, wanted[rivals], n_wanted, aversion)

    rng = np.random.default_rng(users.keys[user])
    for turn, evidence in enumerate(turns):
        likes, dislikes = ranker.opinions(evidence)
        interview = draft.interview(evidence)
        yield example(likes, evidence, interview, dislikes)
        more = rng.permutation(len(history.rows))[: int(3 * 20 ** rng.random())]
        if len(more) and (turn == 0 or rng.random() < 0.5):
            yield example(_joined(likes, history, more), evidence, interview)
    if len(history.rows):
        yield example(history, Evidence(), NO_INTERVIEW)


def _rivals(ranker: Ranker, query: Query, weights: Floats, eligible: Mask) -> Ints:
    left = eligible.copy()
    found = []
    for count, factors in RIVALS:
        tried = weights.copy()
        tried[list(factors)] *= list(factors.values())
        found.append(top(ranker.signals.sums(query, tried), left, count))
        left[found[-1]] = False
    return np.concatenate(found)


def _joined(likes: Items, history: Items, chosen: Ints) -> Items:
    rows, firsts = np.unique(np.r_[likes.rows, history.rows[chosen]], return_index=True)
    return Items(rows, np.r_[likes.strengths, history.strengths[chosen]][firsts])


def _cut_short(chosen: Ints, lengths: list[int], keys: Ints, purpose: str) -> Ints:
    kept = np.take(lengths, (draw(keys, purpose, 0) * len(lengths)).astype(int))
    return np.where(np.arange(chosen.shape[1]) < kept[:, None], chosen, -1)


def _count_wanted(shard: Shard, scale: Scale, seed: int) -> int:
    ratings = shard.ratings
    back = draw_per_rating(shard.keys, ratings, _PURPOSE, seed) < KEPT_BACK
    wanted = ratings.keep(back & scale.liked(ratings.values))
    return int(np.minimum(wanted.per_user(), MOST_COUNTED).sum())


def _contents(shard: Shard) -> tuple[Ints, Ratings, Floats]:
    return shard.keys, shard.ratings, shard.strengths()
