"""What an eavesdropper on an interview sees: the opening, the questions and the answers."""

from collections.abc import Iterator

from reticent.auditing.attacks.own_predictor import own_predictors
from reticent.data.dataset import Dataset
from reticent.data.draws import user_keys
from reticent.data.ratings import Ratings
from reticent.data.variants import by_work
from reticent.interview.model import Model, parts_of
from reticent.interview.opening import USUAL_CHOICES, Openings, simulate_choices
from reticent.interview.parts import ModelParts
from reticent.interview.simulation import final, model_rounds
from reticent.metrics.attackers import ALL_ATTACKERS
from reticent.metrics.outcome import Observation

CATEGORIES, FAVOURITES = USUAL_CHOICES


def observe_interviews(model: Model, data: Dataset, seed: int) -> Iterator[Observation]:
    """Each user takes the interview from their ratings: without its opening, and then with it."""
    parts = parts_of(model)
    catalogue, ratings = parts.catalogue, _ratings_for(parts, data)
    ways: dict[str, Openings | None] = {"answers alone": None}
    offers = [f"up to {CATEGORIES} categories"] * bool(catalogue.offered)
    offers += [f"up to {FAVOURITES} favourites"] * bool(len(catalogue.searchable))
    if offers:
        keys, counts = user_keys(data.users), (CATEGORIES, FAVOURITES)
        openings = simulate_choices(keys, ratings, parts.schema, catalogue, counts, seed)
        ways[f"answers after {' and '.join(offers)}"] = openings
    for name, way in ways.items():
        heard = final(model_rounds(parts, ratings, parts.settings.length, way, data.scale))
        predictors = own_predictors(parts.interviewer, heard)
        yield Observation(heard.features(parts.schema.scale), ALL_ATTACKERS, name, predictors)


def _ratings_for(parts: ModelParts, data: Dataset) -> Ratings:
    """The data's ratings by the model's item rows, without the items that it lacks."""
    rows = parts.catalogue.items.rows(data.items)
    known = data.ratings.keep(rows[data.ratings.items] >= 0)
    shape = known.n_users, parts.schema.n_items
    ratings = Ratings.from_triples(known.users(), rows[known.items], known.values, shape)
    return by_work(ratings, parts.catalogue.works, parts.schema.n_items)
