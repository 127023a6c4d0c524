"""The part of a model that the browser needs, as one safetensors file."""

import json
from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from reticent.arrays import Array, Ints, Mask, Sparse
from reticent.data.scale import Scale
from reticent.errors import ReticentError
from reticent.interview import hand_off, preview
from reticent.interview.methods import METHODS
from reticent.interview.parts import ModelParts
from reticent.interview.targets import target_spans
from reticent.metrics.top_k import top
from reticent.ranking import ranker, reasons, rerank, signals, weights
from reticent.ranking.evidence import Evidence
from reticent.ranking.search import text_words

FORMAT = 3
MAX_ITEMS = 20_000
MOST_RATING_BUTTONS = 11
_TWINS = {"reticent.interview.mixture": "mixture", "reticent.interview.trees": "tree"}
ENGINES = {name: _TWINS[each.module] for name, each in METHODS.items() if each.module in _TWINS}

# Arrays leave the model only by name, so that a new predictor can't slip into a page.
_ARRAYS = {
    "mixture": """
        profiled askable seen_rates like_rates seen_loadings like_loadings means rating_loadings
        thumbs spread shares centres precision seen_noise candidates chances correlations
        n_general goal_centres goal_loadings boosts penalties favourite_loadings category_loadings
        category_lifts content_vectors content_loadings""",
    "tree": "items signs children shares tastes ranked like_rates like_factors sources",
}
_PREDICTORS = {
    "mixture": """
        target_means target_spreads target_loadings opened_target_spreads opened_target_loadings
        history_lengths history_calibration""",
    "tree": "exposures deviations shifts",
}
# Past the limit, rows are renumbered. These arrays hold item rows, and those have one row per item.
_ITEM_ROWS = {
    "profiled",
    "items",
    "ranked",
    "sources",
    "searchable",
    "ranker.items",
    "hand_off.items",
}
_PER_ITEM = {"mixture": "content_vectors", "tree": "like_rates"}
_SHARED_PER_ITEM = {"available", "ranker.like_rates", "ranker.vectors", "ranker.newness"}


def bundle(parts: ModelParts, *, exposure: bool, pictures: bool) -> bytes:
    settings = parts.settings
    schema = parts.schema
    catalogue = parts.catalogue
    method = settings.method
    if method not in ENGINES:
        raise ReticentError(
            f"The method {method!r} does not run in a browser. Use the API of `reticent serve`, "
            f"or train with one of: {', '.join(ENGINES)}."
        )
    engine = ENGINES[method]
    spans = target_spans(schema.attributes if exposure else {})
    named = _named(parts)
    arrays = _arrays(
        parts, named, f"{_ARRAYS[engine]} {_PREDICTORS[engine] if spans else ''}".split()
    )
    rows: Ints = np.arange(schema.n_items)
    if is_cut(parts):
        rows, arrays = _renumbered(arrays, named, {_PER_ITEM[engine], *_SHARED_PER_ITEM})
    arrays |= _text_arrays(parts.ranker.text[rows])
    arrays["works"] = rows.searchsorted(_works(parts)[rows]).astype(np.int32)

    def column(values: Sequence[str]) -> list[str]:
        return [values[row] if named[row] else "" for row in rows.tolist()] if values else []

    header = {
        "format": FORMAT,
        "id": parts.id,
        "engine": engine,
        "list_length": preview.LIST_LENGTH,
        "length_varies": engine == "tree" or settings.stop_early is not None,
        "stop_early": settings.stop_early,
        "min_answers": preview.MIN_ANSWERS,
        "has_wall": parts.has_wall,
        "ranking": _ranking_constants(parts),
        "events": dict(parts.events),
        "categories": catalogue.categories,
        "offered": catalogue.offered,
        "clustered": catalogue.clustered,
        "protect": bool(settings.protect),
        "config": parts.interviewer.config.model_dump(by_alias=True),
        "questions": settings.questions,
        "per_screen": settings.per_screen,
        "stars": settings.stars,
        "ratings": _rating_buttons(schema.scale) if settings.stars else [],
        "scale": {
            "low": schema.scale.low,
            "high": schema.scale.high,
            "like_above": schema.scale.like_above,
            "implicit": schema.scale.implicit,
        },
        "attributes": [
            {"name": name, "classes": schema.attributes[name], "start": at.start, "stop": at.stop}
            for name, at in spans.items()
        ],
        "items": column(catalogue.items.ids),
        "titles": column(catalogue.titles),
        "pictures": column(catalogue.pictures) if pictures else [],
        "links": column(catalogue.links),
        "prices": column(catalogue.prices),
        "texts": [" ".join(text_words(text)) for text in column(catalogue.texts)],
        "item_categories": schema.categories[rows].tolil().rows.tolist(),
    }
    packed = {name: _packed(array) for name, array in arrays.items()}
    return safetensors.numpy.save(packed, {"reticent": json.dumps(header, separators=(",", ":"))})


def is_cut(parts: ModelParts) -> bool:
    """Whether the catalogue is past the page's limit."""
    return len(np.unique(_works(parts))) > MAX_ITEMS


def _works(parts: ModelParts) -> Ints:
    """Per item, the row that stands for its work."""
    works = parts.catalogue.works
    return np.arange(parts.schema.n_items) if works is None else works


def _named(parts: ModelParts) -> Mask:
    """The items that the page names. Past the limit, those of the best available works."""
    works = _works(parts)
    if not is_cut(parts):
        return np.ones(len(works), bool)
    in_stock = parts.catalogue.stock.works
    eligible = works == np.arange(len(works)) if in_stock is None else in_stock
    return np.isin(works, top(parts.rank(Evidence()).odds, eligible, MAX_ITEMS))


def _arrays(parts: ModelParts, named: Mask, names: list[str]) -> dict[str, Array]:
    stored = parts.interviewer.arrays()
    in_stock = parts.catalogue.available
    arrays = {name: np.asarray(stored[name], order="C") for name in names}
    if "correlations" in arrays:  # they are symmetric
        arrays["correlations"] = np.triu(arrays["correlations"])
    arrays |= {f"ranker.{name}": array for name, array in parts.ranker.arrays().items()}
    if parts.hand_off:
        arrays |= {f"hand_off.{name}": array for name, array in parts.hand_off.arrays().items()}
    available = named if in_stock is None else named & in_stock
    searchable = parts.catalogue.searchable.astype(np.int32)
    return {**arrays, "available": available, "searchable": searchable[named[searchable]]}


def _text_arrays(text: Sparse) -> dict[str, Array]:
    """The words go as numbers, so that a page needs neither the texts nor Python's tokens."""
    return {
        "ranker.word_counts": np.diff(text.indptr).astype(np.int32),
        "ranker.words": np.unique(text.indices, return_inverse=True)[1].astype(np.int32),
        "ranker.word_weights": text.data.astype(np.float16),
    }


def _ranking_constants(parts: ModelParts) -> dict[str, object]:
    return {
        "like_counts": weights.LIKE_COUNTS,
        "filters": [signals.BROAD, signals.FINE],
        "mildest_dislike": ranker.MILDEST_DISLIKE,
        "like_support": signals.LIKE_SUPPORT,
        "correlation_weight": signals.CORRELATION_WEIGHT,
        "sharpness": hand_off.SHARPNESS,
        "rare_like_power": signals.RARE_LIKE_POWER,
        "new_item_popularity": signals.NEW_ITEM_POPULARITY,
        "rare_rate": signals.RARE_RATE,
        "max_reasons": reasons.MAX_REASONS,
        "min_effect": reasons.MIN_EFFECT,
        "has_quota": parts.reranker.has_quota,
        "category_picks": rerank.CATEGORY_PICKS,
        "outside_like_weight": rerank.OUTSIDE_LIKE_WEIGHT,
        "category_margin": rerank.CATEGORY_MARGIN,
        "caps_unseen": parts.reranker.caps_unseen,
        "max_unseen": rerank.MAX_UNSEEN,
        "obscure_rank": rerank.OBSCURE_RANK,
        "pool": rerank.POOL,
        "pool_per_category": rerank.POOL_PER_CATEGORY,
        "max_pooled_categories": rerank.MAX_POOLED_CATEGORIES,
        "coverage_smoothing": rerank.COVERAGE_SMOOTHING,
    }


def _renumbered(
    arrays: dict[str, Array], named: Mask, per_item: set[str]
) -> tuple[Ints, dict[str, Array]]:
    """The rows that are named or that the method refers to, and the arrays for those alone."""
    pointers = {name: arrays[name] for name in _ITEM_ROWS & arrays.keys()}
    rows = np.unique(np.concatenate([np.flatnonzero(named), *map(np.ravel, pointers.values())]))
    rows = rows[rows >= 0]
    moved = {
        name: np.where(old < 0, old, rows.searchsorted(old)).astype(np.int32)
        for name, old in pointers.items()
    }
    return rows, arrays | moved | {name: arrays[name][rows] for name in per_item}


def _packed(array: Array) -> Array:
    """The same numbers, in a form that gzips a tenth smaller."""
    if array.dtype == np.float16:  # all the low bytes, and then all the high ones
        return np.ascontiguousarray(np.moveaxis(array[..., None].view(np.uint8), -1, 0))
    if array.dtype == np.int32 and np.abs(array).max(initial=0) < 2**15:
        return array.astype(np.int16)
    return array


def _rating_buttons(scale: Scale) -> list[float]:
    if 0 < len(scale.levels) <= MOST_RATING_BUTTONS:
        return list(scale.levels)
    return list(np.linspace(scale.low, scale.high, MOST_RATING_BUTTONS).tolist())
