"""The two steps that every kind of training shares: prepare the data once, then fit a model."""

from dataclasses import dataclass, replace

from reticent.data.attribute import Attribute
from reticent.data.catalogue import Catalogue
from reticent.data.cohort import Cohort, ShardedDataset
from reticent.data.dataset import Dataset
from reticent.data.sensitive import SENSITIVE, has_any, sensitive_items, with_secret
from reticent.errors import ReticentError
from reticent.execution.threads import repeatable
from reticent.interview.methods import METHODS
from reticent.interview.parts import ModelParts
from reticent.interview.settings import Settings


@dataclass(frozen=True, eq=False)
class TrainingData:
    source: ShardedDataset
    attributes: list[Attribute]
    """Those that the model will expose, for every user of `source`."""
    catalogue: Catalogue
    cohort: Cohort
    """The users to learn from. A held-out test narrows it."""

    @property
    def data(self) -> Dataset:
        return self.source.data


def prepare(source: ShardedDataset, settings: Settings) -> TrainingData:
    """Read the inputs that the settings name, and give each shard its part of them."""
    from reticent.data.reading import read_item_list, read_user_vectors

    data, catalogue, vectors = source.data, Catalogue.of(source.data), None
    names = [*(data.attributes if settings.attributes is None else settings.attributes)]
    names += settings.protect
    askable = ~sensitive_items(data, settings.sensitive)
    if settings.sensitive:
        data = with_secret(data, source.per_user(has_any, ~askable), settings.sensitive)
        names.append(SENSITIVE)
    if settings.available is not None:
        available = catalogue.marked(read_item_list(settings.available))
        catalogue, askable = replace(catalogue, available=available), askable & available
    if settings.user_vectors is not None:
        vectors = read_user_vectors(settings.user_vectors, data.users)
    attributes = data.attributes_named(names)
    cohort = replace(source.cohort(attributes, vectors), askable=askable)
    return TrainingData(source, attributes, catalogue, cohort)


def fit(training: TrainingData, settings: Settings) -> ModelParts:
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
    with repeatable():
        if settings.protect:
            from reticent.interview.budget import fit_within_budget

            interviewer = fit_within_budget(cohort, settings, method.Config())
        else:
            interviewer = method.fit(cohort, settings, method.Config())
    return ModelParts(interviewer, training.catalogue)
