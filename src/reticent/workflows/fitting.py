"""From a data set and checked settings to a model."""

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.data.attribute import Attribute
from reticent.data.cohort import Cohort, Recency
from reticent.data.dataset import Dataset
from reticent.data.sensitive import SENSITIVE, sensitive_items, with_sensitive_attribute
from reticent.errors import ReticentError
from reticent.execution.threads import repeatable
from reticent.interview.catalogue import Catalogue
from reticent.interview.method import Plan
from reticent.interview.methods import fit_method
from reticent.interview.model import Model
from reticent.interview.trained import Trained
from reticent.workflows.settings import TrainSettings

MIN_USERS = 20


def fit(data: Dataset, settings: TrainSettings) -> Model:
    check_enough(data, settings)
    times = data.ratings.times
    weighting = recency(
        np.nan if times is None else np.fmax.reduce(times, initial=np.nan), settings
    )
    cohort = Cohort.of(
        data, attributes_for(data, settings), user_vectors(data, settings), weighting
    )
    return fit_cohort(data, cohort, settings)


def fit_cohort(data: Dataset, cohort: Cohort, settings: TrainSettings) -> Model:
    """Only the items of `data` are used, so the ratings may be elsewhere."""
    catalogue = Catalogue.of(data)
    available = available_items(catalogue, settings)
    outline = settings.outline(len(data.items), data.scale, cohort.attributes)
    protected = {name.casefold() for name in settings.protect}
    askable = ~sensitive_items(data, settings.sensitive)
    plan = Plan(
        method=settings.method,
        questions=outline.questions,
        per_screen=outline.per_screen,
        stars=outline.stars,
        min_group=settings.min_group,
        seed=settings.seed,
        askable=askable if available is None else askable & available,
        loss=settings.loss,
        protect=tuple(name for name in cohort.attributes if name.casefold() in protected),
    )
    with repeatable():
        if plan.protect:
            from reticent.interview.budget import fit_within_budget

            interviewer = fit_within_budget(cohort, plan, settings.max_auc)
        else:
            interviewer = fit_method(cohort, plan)
    return Model(Trained(interviewer, outline, catalogue, settings.recipe(), available))


def attributes_for(data: Dataset, settings: TrainSettings) -> list[Attribute]:
    """The attributes that a model trained with these settings exposes, `sensitive` included."""
    return exposed_attributes(with_sensitive_attribute(data, settings.sensitive), settings)


def exposed_attributes(data: Dataset, settings: TrainSettings) -> list[Attribute]:
    """For data that already has the attribute `sensitive`, if any items are."""
    chosen = data.attributes if settings.attributes is None else settings.attributes
    marked = [SENSITIVE] if settings.sensitive else []
    return data.attributes_named([*chosen, *settings.protect, *marked])


def check_enough(data: Dataset, settings: TrainSettings) -> None:
    if not isinstance(data, Dataset):
        raise ReticentError("Give the Dataset that reticent.read(...) returns.")
    needed = max(MIN_USERS, 2 * settings.min_group)
    if len(data.users) < needed:
        raise ReticentError(
            f"Training needs at least {needed} users ({MIN_USERS}, and twice --min-group), "
            f"and has {len(data.users)}."
        )
    if settings.answers == "stars" and data.scale.implicit:
        raise ReticentError("This data has no ratings to learn stars from. Use --answers thumbs.")


def available_items(catalogue: Catalogue, settings: TrainSettings) -> Mask | None:
    if settings.available is None:
        return None
    from reticent.data.reading import read_item_list

    return catalogue.marked(read_item_list(settings.available))


def user_vectors(data: Dataset, settings: TrainSettings) -> Floats:
    if settings.user_vectors is None:
        return np.empty((len(data.users), 0), np.float32)
    from reticent.data.reading import read_user_vectors

    return read_user_vectors(settings.user_vectors, data.users)


def recency(latest: float, settings: TrainSettings) -> Recency | None:
    """`latest` is the time of the newest rating, or NaN."""
    if settings.half_life is None:
        return None
    if np.isnan(latest):
        raise ReticentError("--half-life needs a time for each rating, and this data has none.")
    return Recency(settings.half_life, latest)
