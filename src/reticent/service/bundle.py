"""The part of a model that the browser needs, as one safetensors file."""

import json

import numpy as np
import safetensors.numpy

from reticent.arrays import Array
from reticent.data.scale import Scale
from reticent.errors import ReticentError
from reticent.interview import preview
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.recipe import TREES
from reticent.interview.targets import target_spans
from reticent.interview.trained import Trained

FORMAT = 1
MOST_RATING_BUTTONS = 11
ENGINES = {"mixture": "mixture"} | dict.fromkeys(TREES, "tree")

# Arrays leave the model only by name, so that a new predictor can't slip into a page.
_ARRAYS = {
    "mixture": """
        profiled askable seen_rates like_rates seen_loadings like_loadings means rating_loadings
        thumbs spread shares centres precision seen_noise candidates chances correlations
        goal_centres goal_loadings boosts penalties link_items link_strengths vector_mean
        vector_loadings""",
    "tree": "items signs children shares tastes vectors ranked like_rates like_factors",
}
_PREDICTORS = {
    "mixture": "target_means target_spreads target_loadings",
    "tree": "exposures deviations",
}


def bundle(trained: Trained, *, exposure: bool, pictures: bool) -> bytes:
    method, outline, catalogue = trained.recipe.method, trained.outline, trained.catalogue
    if method not in ENGINES:
        raise ReticentError(
            f"The method {method!r} does not run in a browser. Use the API of `reticent serve`, "
            f"or train with one of: {', '.join(ENGINES)}."
        )
    engine, spans = ENGINES[method], target_spans(outline.attributes if exposure else {})
    header = {
        "format": FORMAT,
        "id": trained.id,
        "engine": engine,
        "constants": {"LIST_LENGTH": preview.LIST_LENGTH},
        "config": trained.interviewer.config.model_dump()
        if isinstance(trained.interviewer, Mixture)
        else {},
        "questions": outline.questions,
        "per_screen": outline.per_screen,
        "stars": outline.stars,
        "ratings": _rating_buttons(outline.scale) if outline.stars else [],
        "scale": {"like_above": outline.scale.like_above, "implicit": outline.scale.implicit},
        "attributes": [
            {"name": name, "classes": outline.attributes[name], "start": at.start, "stop": at.stop}
            for name, at in spans.items()
        ],
        "items": catalogue.items.ids,
        "titles": list(catalogue.titles),
        "pictures": list(catalogue.pictures) if pictures else [],
    }
    arrays = _arrays(trained, f"{_ARRAYS[engine]} {_PREDICTORS[engine] if spans else ''}".split())
    return safetensors.numpy.save(arrays, {"reticent": json.dumps(header, separators=(",", ":"))})


def _arrays(trained: Trained, names: list[str]) -> dict[str, Array]:
    stored, available = trained.interviewer.arrays(), trained.available
    everything = np.ones(trained.outline.n_items, bool)
    arrays = {name: np.asarray(stored[name], order="C") for name in names}
    return {**arrays, "available": everything if available is None else available}


def _rating_buttons(scale: Scale) -> list[float]:
    if 0 < len(scale.levels) <= MOST_RATING_BUTTONS:
        return list(scale.levels)
    return list(np.linspace(scale.low, scale.high, MOST_RATING_BUTTONS).tolist())
