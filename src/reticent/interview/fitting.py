"""What `train` and `evaluate` share: prepare the sharded ratings, and fit a method."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reticent.arrays import Floats, Ints, Mask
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
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.interview.hand_off import fit_hand_off
from reticent.interview.interviewer import Interviewer, implementation_of
from reticent.interview.mixture.training import MixtureTrainer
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


def prepare(source: ShardedDataset, settings: Settings) -> TrainingInputs:
    """Read the inputs that the settings name, and give each shard its part of them."""
    data = with_unrated(source.data)
    raters = np.pad(source.per_item(), (0, len(source.data.unrated.ids)))
    works = find_works(data, settings.variant_column, raters)
    categories, members = read_categories(data, settings.category_column)
    catalogue = replace(Catalogue.of(data), works=works, categories=categories)
    if settings.epsilon is None:  # a private model names only what its guarantee covers
        unlisted = True if data.listed is None else ~data.listed
        catalogue = replace(catalogue, rare=unlisted & (raters < settings.min_group))
    if settings.available is not None:
        catalogue = catalogue.limited_to(read_item_list(settings.available))

    names = [*(data.attributes if settings.attributes is None else settings.attributes)]
    names += settings.protect
    sensitive = sensitive_items(data, settings.sensitive)
    if works is not None:  # one sensitive variant makes its work so
        sensitive = np.isin(works, works[sensitive])
    if settings.sensitive:
        catalogue = replace(catalogue, sensitive=sensitive)
        data = with_secret(data, source.per_user(has_any, sensitive), settings.sensitive)
        names.append(SENSITIVE)
    attributes = data.attributes_named(names)

    user_vectors = _vectors(settings.user_vectors, "user", data.users)
    train_set = source.train_set(attributes, user_vectors).over_works(works, len(data.items))
    # The limit depends on other users, so it would void a guarantee. Clipping does the job there.
    bots = np.zeros(len(data.users), bool)
    if settings.epsilon is None:
        bots = find_bots(source.per_user(Ratings.per_user), len(source.data.items))
    if bots.any():
        train_set = train_set.select(user_keys(data.users)[~bots])
    in_stock = catalogue.stock.works
    train_set = replace(
        train_set,
        schema=replace(train_set.schema, categories=members),
        askable=~sensitive if in_stock is None else in_stock & ~sensitive,
        item_vectors=_vectors(settings.item_vectors, "item", data.items),
    )
    return TrainingInputs(source, data, attributes, catalogue, sensitive, bots, train_set)


def fit_interviewer(
    train_set: TrainSet, catalogue: Catalogue, settings: Settings
) -> tuple[Interviewer, Catalogue, object]:
    """Also returns the catalogue, whose opening a leak budget may narrow, and any trainer."""
    method = implementation_of(settings.method)
    config: Any = method.Config()
    if settings.protect:
        from reticent.interview.leak_budget import fit_within_budget, penalized_trainer

        penalized = penalized_trainer(train_set, settings, config)
        return *fit_within_budget(penalized, train_set, catalogue, settings), penalized
    if settings.method == "mixture":
        trainer = MixtureTrainer(train_set, settings, config)
        return trainer.fit(penalty=0), catalogue, trainer
    return method.fit(train_set, settings, config), catalogue, None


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
        interviewer, catalogue, trainer = fit_interviewer(train_set, catalogue, settings)
        draft = interviewer
        if isinstance(trainer, MixtureTrainer):  # its small prototypes remember their users
            draft = trainer.without(held_out_users(train_set, held_out, settings.seed), interviewer)
        ranker = fit_ranker(train_set, held_out, draft, catalogue)
        hand_off = None
        if settings.user_vectors is not None:
            hand_off = fit_hand_off(train_set, ranker.tables.items, settings.min_group)
    return ModelParts(interviewer, catalogue, ranker, event_strengths(training), hand_off=hand_off)


def event_strengths(training: TrainingInputs) -> dict[str, float]:
    """As training counted them: beside the strongest kind that the log has."""
    strongest = training.train_set.shards.gather(_strongest)[0] or 1
    stated = {event_key(kind): strength for kind, strength in training.data.strengths.items()}
    return {
        kind: round(min(max(strength / strongest, -1), 1), 6)
        for kind, strength in (USUAL | stated).items()
    }


def _strongest(shard: Shard) -> float | None:
    return shard.strongest


def _vectors(given: Any, role: str, ids: Vocabulary) -> Floats | None:
    return None if given is None else read_vectors(given, ids, role)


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
