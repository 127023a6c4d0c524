"""The part of a model that the browser needs, as one safetensors file."""

import json

import numpy as np
import safetensors.numpy

from reticent.arrays import Array
from reticent.data.scale import Scale
from reticent.errors import ReticentError
from reticent.interview import preview
from reticent.interview.methods import METHODS
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.parts import ModelParts
from reticent.interview.targets import target_spans

FORMAT = 1
MOST_RATING_BUTTONS = 11
_TWINS = {"reticent.interview.mixture": "mixture", "reticent.interview.trees": "tree"}
ENGINES = {name: _TWINS[each.module] for name, each in METHODS.items() if each.module in _TWINS}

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


def bundle(parts: ModelParts, *, exposure: bool, pictures: bool) -> bytes:
    settings, schema, catalogue = parts.settings, parts.schema, parts.catalogue
    method = settings.method
    if method not in ENGINES:
        raise ReticentError(
            f"The method {method!r} does not run in a browser. Use the API of `reticent serve`, "
            f"or train with one of: {', '.join(ENGINES)}."
        )
    engine, spans = ENGINES[method], target_spans(schema.attributes if exposure else {})
    header = {
        "format": FORMAT,
        "id": parts.id,
        "engine": engine,
        "constants": {"LIST_LENGTH": preview.LIST_LENGTH},
        "config": parts.interviewer.config.model_dump()
        if isinstance(parts.interviewer, Mixture)
        else {},
        "questions": settings.questions,
        "per_screen": settings.per_screen,
        "stars": settings.stars,
        "ratings": _rating_buttons(schema.scale) if settings.stars else [],
        "scale": {"like_above": schema.scale.like_above, "implicit": schema.scale.implicit},
        "attributes": [
            {"name": name, "classes": schema.attributes[name], "start": at.start, "stop": at.stop}
            for name, at in spans.items()
        ],
        "items": catalogue.items.ids,
        "titles": list(catalogue.titles),
        "pictures": list(catalogue.pictures) if pictures else [],
    }
    arrays = _arrays(parts, f"{_ARRAYS[engine]} {_PREDICTORS[engine] if spans else ''}".split())
    return safetensors.numpy.save(arrays, {"reticent": json.dumps(header, separators=(",", ":"))})


def _arrays(parts: ModelParts, names: list[str]) -> dict[str, Array]:
    stored, available = parts.interviewer.arrays(), parts.catalogue.available
    everything = np.ones(parts.schema.n_items, bool)
    arrays = {name: np.asarray(stored[name], order="C") for name in names}
    return {**arrays, "available": everything if available is None else available}


def _rating_buttons(scale: Scale) -> list[float]:
    if 0 < len(scale.levels) <= MOST_RATING_BUTTONS:
        return list(scale.levels)
    return list(np.linspace(scale.low, scale.high, MOST_RATING_BUTTONS).tolist())
