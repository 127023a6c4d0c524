"""What an eavesdropper on an interview sees: the questions, and the answers."""

from reticent.arrays import Sparse
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.variants import by_work
from reticent.interview.model import Model, parts_of
from reticent.interview.simulation import final, model_rounds


def transcript_features(model: Model, data: Dataset) -> Sparse:
    """Users × answers, when each user takes the interview and answers from their ratings."""
    parts = parts_of(model)
    rows = parts.catalogue.items.rows(data.items)
    known = data.ratings.keep(rows[data.ratings.items] >= 0)
    shape = known.n_users, parts.schema.n_items
    ratings = Ratings.from_triples(known.users(), rows[known.items], known.values, shape)
    ratings = by_work(ratings, parts.catalogue.works, parts.schema.n_items)
    transcripts = final(model_rounds(parts, ratings, parts.settings.length, scale=data.scale))
    return transcripts.features(parts.schema.scale)
