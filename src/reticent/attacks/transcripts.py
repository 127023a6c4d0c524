"""What an eavesdropper on an interview sees: the questions, and the answers."""

from dataclasses import replace

from reticent.arrays import Sparse
from reticent.data.dataset import Dataset
from reticent.data.vocabulary import Vocabulary
from reticent.interview.model import Model, parts_of
from reticent.interview.simulation import transcripts


def transcript_features(model: Model, data: Dataset) -> Sparse:
    """Users × answers, when each user takes the interview and answers from their ratings."""
    # The model may ask about an item that nobody here has rated.
    items = Vocabulary(dict.fromkeys([*data.items, *model.items]))
    data = replace(data, items=items, ratings=replace(data.ratings, n_items=len(items)))
    return transcripts(model, data, stars=parts_of(model).outline.stars)
