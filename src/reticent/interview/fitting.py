"""The two steps that every kind of training shares: prepare the data once, then fit a model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.attribute import Attribute
from reticent.data.bots import find_bots
from reticent.data.catalogue import Catalogue, with_unrated
from reticent.data.categories import read_categories
from reticent.data.cohort import Cohort, ShardedDataset
from reticent.data.dataset import Dataset
from reticent.data.draws import user_keys
from reticent.data.ratings import Ratings
from reticent.data.sensitive import SENSITIVE, has_any, sensitive_items, with_secret
from reticent.data.variants import find_works
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.interview.methods import METHODS
from reticent.interview.offer import with_offer
from reticent.interview.parts import ModelParts
from reticent.interview.settings import Settings
from reticent.reading import read_item_list, read_vectors
from reticent.threads import single_threaded_blas


@dataclass(frozen=True, eq=False)
class TrainingData:
    source: ShardedDataset
    data: Dataset
    """That of `source`, over the whole catalogue."""
    attributes: list[Attribute]
    """Those that the model will expose, for every user."""
    catalogue: Catalogue
    sensitive: Mask
    bots: Mask
    """Per user, whether they are left out of `cohort` and of every test."""
    cohort: Cohort
    """The users to learn from. A held-out test narrows it."""


def prepare(source: ShardedDataset, settings: Settings) -> TrainingData:
    """Read the inputs that the settings name, and give each shard its part of them."""
    data = with_unrated(source.data)
    raters = np.pad(source.per_item(), (0, len(source.data.unrated.ids)))
    works = find_works(data, settings.variant_column, raters)
    categories, members = read_categories(data, settings.category_column)
    catalogue = replace(Catalogue.of(data), works=works, categories=categories)
    if settings.available is not None:
        available = catalogue.marked(read_item_list(settings.available))
        catalogue = replace(catalogue, available=available)

    names = [*(data.attributes if settings.attributes is None else settings.attributes)]
    names += settings.protect
    sensitive = sensitive_items(data, settings.sensitive)
    if works is not None:  # one sensitive variant makes its work so
        sensitive = np.isin(works, works[sensitive])
    if settings.sensitive:
        data = with_secret(data, source.per_user(has_any, sensitive), settings.sensitive)
        names.append(SENSITIVE)
    attributes = data.attributes_named(names)

    user_vectors = _vectors(settings.user_vectors, "user", data.users)
    cohort = source.cohort(attributes, user_vectors).over_works(works, len(data.items))
    # The limit depends on other users, so it would void a guarantee. Clipping does the job there.
    bots = np.zeros(len(data.users), bool)
    if settings.epsilon is None:
        bots = find_bots(source.per_user(Ratings.per_user), len(source.data.items))
    if bots.any():
        cohort = cohort.select(user_keys(data.users)[~bots])
    in_stock = catalogue.stock.works
    cohort = replace(
        cohort,
        schema=replace(cohort.schema, categories=members),
        askable=~sensitive if in_stock is None else in_stock & ~sensitive,
        item_vectors=_vectors(settings.item_vectors, "item", data.items),
    )
    return TrainingData(source, data, attributes, catalogue, sensitive, bots, cohort)


def fit(training: TrainingData, settings: Settings) -> ModelParts:
    if settings.epsilon is None:
        return fit_plainly(training, settings)
    from reticent.interview.private_training import fit_privately

    return fit_privately(training.source, settings, training.cohort.keys())


def fit_plainly(training: TrainingData, settings: Settings) -> ModelParts:
    cohort = training.cohort
    if (users := cohort.count_users()) < settings.min_users:
        raise ReticentError(
            f"Training needs at least {settings.min_users} users (20, and twice --min-group), "
            f"and has {users}."
        )
    settings = settings.resolved(cohort.schema)
    if settings.half_life is not None:
        cohort = cohort.decayed(settings.half_life)
    method = METHODS[settings.method].implementation
    with single_threaded_blas():
        catalogue, cohort = with_offer(training.catalogue, cohort, training.sensitive, settings)
        if settings.protect:
            from reticent.interview.budget import fit_within_budget

            return ModelParts(*fit_within_budget(cohort, catalogue, settings, method.Config()))
        return ModelParts(method.fit(cohort, settings, method.Config()), catalogue)


def _vectors(given: Any, role: str, ids: Vocabulary) -> Floats | None:
    return None if given is None else read_vectors(given, ids, role)
