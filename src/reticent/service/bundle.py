"""The part of a model that the browser needs, as one safetensors file."""

import json
from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from reticent.arrays import Array, Mask
from reticent.data.scale import Scale
from reticent.errors import ReticentError
from reticent.interview import preview, reasons
from reticent.interview.evidence import Evidence
from reticent.interview.methods import METHODS
from reticent.interview.parts import ModelParts
from reticent.interview.targets import target_spans
from reticent.kernels.ranking import top

FORMAT = 2
MAX_ITEMS = 20_000
MOST_RATING_BUTTONS = 11
_TWINS = {"reticent.interview.mixture": "mixture", "reticent.interview.trees": "tree"}
ENGINES = {name: _TWINS[each.module] for name, each in METHODS.items() if each.module in _TWINS}

# Arrays leave the model only by name, so that a new predictor can't slip into a page.
_ARRAYS = {
    "mixture": """
        profiled askable seen_rates like_rates seen_loadings like_loadings means rating_loadings
        thumbs spread shares centres precision seen_noise candidates chances correlations
        n_general goal_centres goal_loadings opened_goal_centres opened_goal_loadings boosts
        penalties favourite_loadings category_loadings category_lifts link_sources link_items
        link_strengths similar_items similar_penalties content_vectors content_loadings
        content_log_rates vector_mean vector_loadings""",
    "tree": """
        items signs children shares tastes vectors ranked like_rates like_factors sources raised
        rises lowered similarities""",
}
_PREDICTORS = {
    "mixture": """
        target_means target_spreads target_loadings opened_target_spreads opened_target_loadings""",
    "tree": "exposures deviations shifts",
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
    carried = _carried(parts)
    header = {
        "format": FORMAT,
        "id": parts.id,
        "engine": engine,
        "list_length": preview.LIST_LENGTH,
        "length_varies": engine == "tree" or settings.stop_early is not None,
        "stop_early": settings.stop_early,
        "min_answers": preview.MIN_ANSWERS,
        "max_unseen": parts.max_unseen,
        "reasons": {
            "most": reasons.MAX_REASONS,
            "least_effect": reasons.MIN_EFFECT,
            "max_score": reasons.MAX_SCORE,
        },
        "categories": [catalogue.categories[position] for position in catalogue.offered],
        "category_positions": catalogue.offered,
        "config": parts.interviewer.config.model_dump(),
        "questions": settings.questions,
        "per_screen": settings.per_screen,
        "stars": settings.stars,
        "ratings": _rating_buttons(schema.scale) if settings.stars else [],
        "scale": {"like_above": schema.scale.like_above, "implicit": schema.scale.implicit},
        "attributes": [
            {"name": name, "classes": schema.attributes[name], "start": at.start, "stop": at.stop}
            for name, at in spans.items()
        ],
        "items": _column(catalogue.items.ids, parts, carried),
        "titles": _column(catalogue.titles, parts, carried),
        "pictures": _column(catalogue.pictures, parts, carried) if pictures else [],
        "item_categories": schema.categories.tolil().rows.tolist(),
    }
    arrays = _arrays(
        parts, carried, f"{_ARRAYS[engine]} {_PREDICTORS[engine] if spans else ''}".split()
    )
    return safetensors.numpy.save(arrays, {"reticent": json.dumps(header, separators=(",", ":"))})


def _arrays(parts: ModelParts, carried: Mask, names: list[str]) -> dict[str, Array]:
    stored, works = parts.interviewer.arrays(), parts.catalogue.stock.works
    arrays = {name: np.asarray(stored[name], order="C") for name in names}
    available = carried if works is None else carried & works
    searchable = parts.catalogue.searchable.astype(np.int32)
    return {**arrays, "available": available, "searchable": searchable[carried[searchable]]}


def _carried(parts: ModelParts) -> Mask:
    """The rows that the page names: one per work, and past the limit the best known alone."""
    catalogue, rows = parts.catalogue, np.arange(parts.schema.n_items)
    carried = np.ones(len(rows), bool) if catalogue.works is None else catalogue.works == rows
    if carried.sum() <= MAX_ITEMS:
        return carried
    if catalogue.stock.works is not None:
        carried &= catalogue.stock.works
    return np.isin(rows, top(parts.interviewer.believe(Evidence()).scores(), carried, MAX_ITEMS))


def _column(values: Sequence[str], parts: ModelParts, carried: Mask) -> list[str]:
    """Each work's id, title or picture, which is that of a variant in stock."""
    shown = parts.catalogue.stock.substitutes
    return [values[shown.get(row, row)] if kept else "" for row, kept in enumerate(carried)]


def _rating_buttons(scale: Scale) -> list[float]:
    if 0 < len(scale.levels) <= MOST_RATING_BUTTONS:
        return list(scale.levels)
    return list(np.linspace(scale.low, scale.high, MOST_RATING_BUTTONS).tolist())
