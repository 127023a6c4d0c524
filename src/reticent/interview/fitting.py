"""What `train` and `evaluate` share: prepare the sharded ratings, and fit a method."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.data.attribute import Attribute
from reticent.data.catalogue import Catalogue, with_unrated
from reticent.data.categories import read_categories
from reticent.data.dataset import Dataset
from reticent.data.draws import user_keys
from reticent.data.event_kinds import USUAL, event_key
from reticent.data.ratings import Ratings
from reticent.data.sensitive import SENSITIVE, has_any, sensitive_items, with_secret
from reticent.data.train_set import Shard, ShardedDataset, TrainSet
from reticent.data.variants import find_works
from reticent.errors import ReticentError
from reticent.interview.hand_off import fit_hand_off
from reticent.interview.interviewer import Interviewer, implementation_of
from reticent.interview.opening import choose_opening
from reticent.interview.parts import ModelParts
from reticent.interview.ranker_training import fit_ranker, held_out_share, held_out_users
from reticent.interview.settings import Settings
from reticent.reading.lists import read_item_list, read_vectors
from reticent.threads import single_threaded_blas

# In MovieLens the longest history is at most 2.6 times the 99th percentile.
OUTLIER_FACTOR = 3
# In a shop most histories are so short that a keen customer would be an outlier.
PLAUSIBLE_LENGTH = 2000


@dataclass(frozen=True, eq=False)
class TrainingInputs:
    """What `prepare` returns. `evaluate` fits many models on one of these."""

    source: ShardedDataset
    """The ratings as they were read."""
    data: Dataset
    """That of `source`, over the whole catalogue."""
    attributes: list[Attribute]
    """Those that the model will expose, for every user."""
    catalogue: Catalogue
    sensitive: Mask
    bots: Mask
    """Per user, whether they are left out of `train_set` and of every test."""
    train_set: TrainSet
    """The users to learn from. A held-out test narrows it."""


class PreparedItems(NamedTuple):
    catalogue: Catalogue
    categories: Sparse
    """Items × categories, as in `Schema`."""
    sensitive: Mask
    vectors: Floats | None


class FittedMethod(NamedTuple):
    interviewer: Interviewer
    catalogue: Catalogue
    """A leak budget may have narrowed its opening."""
    without: Callable[[TrainSet], Interviewer]
    """The interviewer, as if it had not been trained on some users, where that is cheap."""


def prepare(sharded: ShardedDataset, settings: Settings) -> TrainingInputs:
    """Read the inputs that the settings name, and give each shard its part of them."""
    data = with_unrated(sharded.data)
    raters = np.pad(sharded.per_item(), (0, len(sharded.data.unrated.ids)))
    items = prepare_items(data, raters, settings)
    catalogue = items.catalogue
    sensitive = items.sensitive

    names = [*(data.attributes if settings.attributes is None else settings.attributes)]
    names += settings.protect
    if settings.sensitive:
        data = with_secret(data, sharded.per_user(has_any, sensitive), settings.sensitive)
        names.append(SENSITIVE)
    attributes = data.attributes_named(names)

    user_vectors = None
    if settings.user_vectors is not None:
        user_vectors = read_vectors(settings.user_vectors, data.users, "user")
    train_set = sharded.train_set(attributes, user_vectors)
    train_set = train_set.over_works(catalogue.works, len(data.items))
    # The limit depends on other users, so it would void a guarantee. Clipping does the job there.
    bots = np.zeros(len(data.users), bool)
    if settings.epsilon is None:
        bots = find_bots(sharded.per_user(Ratings.per_user), len(sharded.data.items))
    if bots.any():
        train_set = train_set.select(user_keys(data.users)[~bots])
    in_stock = catalogue.stock.works
    train_set = replace(
        train_set,
        schema=replace(train_set.schema, categories=items.categories),
        askable=~sensitive if in_stock is None else in_stock & ~sensitive,
        item_vectors=items.vectors,
    )
    return TrainingInputs(sharded, data, attributes, catalogue, sensitive, bots, train_set)


def prepare_items(data: Dataset, raters: Ints, settings: Settings) -> PreparedItems:
    """The part of `prepare` that reads the items. Of the users, it sees only `raters` per item."""
    works = find_works(data, settings.variant_column, raters)
    names, categories = read_categories(data, settings.category_column)
    catalogue = replace(Catalogue.of(data), works=works, categories=names)
    if settings.epsilon is None:  # a private model names only what its guarantee covers
        unlisted = True if data.listed is None else ~data.listed
        catalogue = replace(catalogue, rare=unlisted & (raters < settings.min_group))
    if settings.available is not None:
        catalogue = catalogue.limited_to(read_item_list(settings.available))
    sensitive = sensitive_items(data, settings.sensitive)
    if works is not None:  # one sensitive variant makes its work so
        sensitive = np.isin(works, works[sensitive])
    if settings.sensitive:
        catalogue = replace(catalogue, sensitive=sensitive)
    vectors = None
    if settings.item_vectors is not None:
        vectors = read_vectors(settings.item_vectors, data.items, "item")
    return PreparedItems(catalogue, categories, sensitive, vectors)


def fit_interviewer(train_set: TrainSet, catalogue: Catalogue, settings: Settings) -> FittedMethod:
    method = implementation_of(settings.method)
    config = method.Config()
    trainer: Any
    if settings.protect:
        from reticent.interview.leak_budget import fit_within_budget, penalized_trainer

        trainer = penalized_trainer(train_set, settings, config)
        interviewer, catalogue = fit_within_budget(trainer, train_set, catalogue, settings)
    elif hasattr(method, "PenalizedTrainer"):
        trainer = method.PenalizedTrainer(train_set, settings, config)
        interviewer = trainer.fit(penalty=0)
    else:
        interviewer = method.fit(train_set, settings, config)
        return FittedMethod(interviewer, catalogue, lambda users: interviewer)
    return FittedMethod(interviewer, catalogue, lambda users: trainer.without(users, interviewer))


def fit_exact(training: TrainingInputs, settings: Settings) -> ModelParts:
    """Fit the method to the users themselves, with no differential privacy."""
    train_set = training.train_set
    if (users := train_set.count_users()) < settings.min_users:
        raise ReticentError(
            f"Training needs at least {settings.min_users} users (20, and twice --min-group), "
            f"and has {users}."
        )
    settings = settings.resolved(train_set.schema)
    if settings.half_life is not None:
        train_set = train_set.decayed(settings.half_life)
    with single_threaded_blas():
        catalogue, train_set = choose_opening(
            training.catalogue, train_set, training.sensitive, settings
        )
        held_out = held_out_share(train_set, settings.seed)
        interviewer, catalogue, without = fit_interviewer(train_set, catalogue, settings)
        # An interviewer that remembers these users would earn too much weight in the ranker.
        draft = without(held_out_users(train_set, held_out, settings.seed))
        ranker = fit_ranker(train_set, held_out, draft, catalogue)
        hand_off = None
        if settings.user_vectors is not None:
            hand_off = fit_hand_off(train_set, ranker.tables.items, settings.min_group)
    return ModelParts(interviewer, catalogue, ranker, event_strengths(training), hand_off=hand_off)


def event_strengths(training: TrainingInputs) -> dict[str, float]:
    """The strength of each kind of event, as a share of the strongest in the log."""
    strongest = training.train_set.shards.gather(_strongest)[0] or 1
    stated = {event_key(kind): strength for kind, strength in training.data.strengths.items()}
    return {
        kind: round(min(max(strength / strongest, -1), 1), 6)
        for kind, strength in (USUAL | stated).items()
    }


def _strongest(shard: Shard) -> float | None:
    return shard.strongest


def find_bots(lengths: Ints, n_items: int) -> Mask:
    """Users with far more ratings than anyone else: crawlers, test accounts and shared logins.

    One such user can outweigh all others on rare items.
    """
    longest = np.sort(lengths)[-max(len(lengths) // 100, 5) :]
    limit = max(OUTLIER_FACTOR * longest.min(initial=n_items), min(PLAUSIBLE_LENGTH, n_items // 2))
    bots = np.asarray(lengths > limit)
    if count := np.count_nonzero(bots):
        logging.getLogger("reticent").warning(
            "Training leaves out %s with more than %s ratings, which is far more than the others "
            "have and looks like a bot.",
            "1 user" if count == 1 else f"{count:,} users",
            f"{limit:,}",
        )
    return bots
