"""Bring an older model file up to the newest format, a step at a time."""

import json
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from reticent.arrays import Array, Floats, Ints
from reticent.data.event_kinds import USUAL
from reticent.data.stored import stored_floats, stored_ints
from reticent.interview.hand_off import HandOff
from reticent.interview.interviewer import implementation_of
from reticent.ranking.tables import Tables
from reticent.ranking.weights import usual_weights

Contents: TypeAlias = tuple[dict[str, Any], dict[str, Array]]


def migrated(header: dict[str, Any], arrays: dict[str, Array], format: int) -> Contents:
    for start, step in _STEPS.items():
        if format <= start:
            header, arrays = step(header, arrays)
    return header, arrays


def _from_format_1(header: dict[str, Any], arrays: dict[str, Array]) -> Contents:
    """It had no config and no opening, and left the length to the defaults of its day."""
    from reticent.interview import format_1  # it imports every method

    settings = header["recipe"]
    scale = header["scale"]
    is_mixture = settings["method"] == "mixture"
    tree = settings["method"] in ("treemulti", "fmf", "treemean", "treesingle")
    config = format_1.MIXTURE if is_mixture else format_1.TREE if tree else format_1.LIST
    per_screen = settings["per_screen"] or (6 if scale["low"] == scale["high"] and not tree else 1)
    questions = settings["questions"] or (6 if tree else 10 if per_screen == 1 else 3)
    # It doesn't say which items are sensitive, and its budget doesn't cover favourites.
    listed = np.ones(_count_items(arrays), bool)
    listed &= not (settings["protect"] or settings["sensitive"])
    searchable = np.flatnonzero(listed & (arrays.get("available", listed) != 0))
    opening: dict[str, Array] = {
        "searchable": searchable,
        "memberships": np.empty((0, 2), np.int32),
    }
    own = _of_method(arrays)
    added = _mixture_opening(own, len(listed)) if is_mixture else _no_associations(own)
    opening |= {f"method.{name}": table for name, table in added.items()}
    return {
        "id": header["id"],
        "settings": settings | {"questions": questions, "per_screen": per_screen},
        "config": config.model_dump(by_alias=True),
        "scale": scale,
        "attributes": header["attributes"],
        "categories": [],
        "offered": [],
    }, arrays | opening


def _mixture_opening(own: dict[str, Array], n_items: int) -> dict[str, Array]:
    """Tables that change nothing that format 1 could do, and read a favourite much like a like."""
    prototypes, state = stored_floats(own, "centres", None, None).shape
    rates = stored_floats(own, "like_rates", None)
    loadings = stored_floats(own, "like_loadings", len(rates), state)
    return {
        "opened_target_spreads": own["target_spreads"],
        "opened_target_loadings": own["target_loadings"],
        "n_general": np.array(own["candidates"].size),
        "favourite_loadings": (loadings - rates @ loadings / (rates.sum() or 1)).astype(np.float16),
        "category_loadings": np.zeros((0, state)),
        "category_lifts": np.zeros((0, prototypes)),
        "link_sources": own["candidates"],
        "content_vectors": np.zeros((n_items, 0)),
        "content_loadings": np.zeros((2, 1, state)),
    }


def _no_associations(own: dict[str, Array]) -> dict[str, Array]:
    return {
        "sources": np.empty(0, np.int32),
        "raised": np.empty((0, 0), np.int32),
        "rises": np.empty((0, 0), np.float32),
        "shifts": np.empty((0, *own["exposures"].shape[1:]), np.float32),
    }


def _from_format_2(header: dict[str, Any], arrays: dict[str, Array]) -> Contents:
    """Each method ranked by rules of its own. What those knew of items becomes a ranker."""
    method = header["settings"]["method"]
    own = _of_method(arrays)
    n_items = _count_items(arrays)
    vectors: Floats = np.zeros((n_items, 0))
    if method == "mixture":
        tables = _mixture_tables(own, n_items)
        vectors = stored_floats(own, "content_vectors", n_items, None)
        own["content_loadings"] = stored_floats(own, "content_loadings", 2, None, None)[1]
        own["history_lengths"] = np.zeros(0)
        own["history_calibration"] = np.zeros((3, 2, 0, own["target_means"].size))
        items = tables.items
        by_likes = stored_floats(own, "like_loadings", len(items), None)
        mean = stored_floats(own, "vector_mean", None)
        by_vector = stored_floats(own, "vector_loadings", len(mean), by_likes.shape[1]).T
    else:
        tables = _association_tables(own, n_items)
        by_likes = stored_floats(own, "like_factors", None, None)[:-1]
        items = stored_ints(own, "ranked", range(n_items), None)[: len(by_likes)]
        mean, by_vector = _vector_by_profile(own)
    hand_off = _hand_off(items, tables.like_rates[items], by_likes, by_vector, mean)
    ranker = tables.arrays() | {"weights": usual_weights(tables), "vectors": vectors}
    ranker["newness"] = np.zeros(n_items)
    arrays = {name: array for name, array in arrays.items() if not name.startswith("method.")}
    arrays |= {f"method.{name}": array for name, array in own.items() if name not in _RULES}
    arrays |= {f"ranker.{name}": array for name, array in ranker.items()}
    arrays |= {f"hand_off.{name}": array for name, array in hand_off.items()}
    names = header["categories"]
    defaults = implementation_of(method).Config().model_dump(by_alias=True)
    header = header | {
        "config": _still_used(header["config"], defaults),
        # A cluster is named after three of its items.
        "clustered": bool(names) and all(str(name).count(" · ") >= 2 for name in names),
        "events": USUAL,
    }
    return header, arrays


def _mixture_tables(own: dict[str, Array], n_items: int) -> Tables:
    """The state has about unit variance, so its loadings are a root of the likes' covariance."""
    items = stored_ints(own, "profiled", range(n_items), None)
    rates = stored_floats(own, "like_rates", len(items)).clip(1e-9)
    loadings = stored_floats(own, "like_loadings", len(items), None)
    tastes, roots, _ = np.linalg.svd(np.sqrt(rates)[:, None] * loadings, full_matrices=False)
    positions = range(len(items))
    sources = stored_ints(own, "link_sources", positions, None)
    linked = stored_ints(own, "link_items", positions, len(sources), None)
    strengths = stored_floats(own, "link_strengths", *linked.shape)
    like_rates = np.full(n_items, rates.min(initial=1) / 2)
    like_rates[items] = rates
    links = (_at_rows(table, sources, len(items)) for table in (linked, strengths))
    return Tables(like_rates, items, rates**-0.5, tastes, roots**2, *links)


def _association_tables(own: dict[str, Array], n_items: int) -> Tables:
    rates = stored_floats(own, "like_rates", n_items)
    items = stored_ints(own, "sources", range(n_items), None)
    raised = stored_ints(own, "raised", range(n_items), len(items), None)
    rises = stored_floats(own, "rises", *raised.shape)
    linked = _at_rows(np.arange(len(items)), items, n_items)[raised]
    rates = np.where(rates < 0, rates[rates > 0].min(initial=1) / 2, rates)
    no_tastes = np.zeros((len(items), 0)), np.zeros(0)
    return Tables(rates, items, np.ones(len(items)), *no_tastes, linked, rises)


def _vector_by_profile(own: dict[str, Array]) -> tuple[Floats, Floats]:
    """The mean vector, and its slope on the profile of likes. A list's last row is its mean."""
    profiles = stored_floats(own, "tastes", None, None)
    vectors = stored_floats(own, "vectors", None, None)
    is_tree = len(vectors) == len(profiles)
    mean = vectors[0] if is_tree else vectors[len(profiles) :].sum(axis=0)
    changes = vectors - mean if is_tree else vectors[:-1]
    return mean, np.linalg.pinv(profiles, rtol=1e-3) @ changes


def _hand_off(
    items: Ints, rates: Floats, by_likes: Floats, by_vector: Floats, mean: Floats
) -> dict[str, Array]:
    """Like rates and the vector were both linear in one state, so the one gives the other."""
    if not len(mean):
        return {}
    loadings = np.linalg.pinv(rates[:, None] * by_likes, rtol=1e-3).T @ by_vector
    return HandOff(items, loadings, mean - rates @ loadings, mean).arrays()


def _at_rows(table: Floats | Ints, rows: Ints, count: int) -> Any:
    placed = np.zeros((count, *table.shape[1:]), table.dtype)
    placed[rows] = table
    return placed


def _still_used(config: Any, current: Any) -> Any:
    if not isinstance(current, dict):
        return config
    return {name: _still_used(config[name], value) for name, value in current.items()}


def _of_method(arrays: dict[str, Array]) -> dict[str, Array]:
    named = (name for name in arrays if name.startswith("method."))
    return {name.removeprefix("method."): arrays[name] for name in named}


def _count_items(arrays: dict[str, Array]) -> int:
    return len(json.loads(arrays["items"].tobytes())["ids"])


# The arrays that only format 2's rules read.
_RULES = {
    *("link_sources", "link_items", "link_strengths", "similar_items", "similar_penalties"),
    *("opened_goal_centres", "opened_goal_loadings", "content_log_rates"),
    *("raised", "rises", "lowered", "similarities"),
    *("vector_mean", "vector_loadings", "vectors"),
}
_STEPS: dict[int, Callable[..., Contents]] = {1: _from_format_1, 2: _from_format_2}
