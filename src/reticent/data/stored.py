"""Arrays on their way into a model file, and out of one that may be damaged."""

from collections.abc import Mapping

import numpy as np

from reticent.arrays import Array, Floats, Ints


def as_stored(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Round to the precision of a model file at once, so that saving a model never changes it."""
    return {
        name: np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else np.int32)
        for name, array in arrays.items()
    }


def stored_floats(arrays: Mapping[str, Array], name: str, *shape: int | None) -> Floats:
    """Finite numbers as float64. A length of None may be anything."""
    array = _shaped(arrays, name, shape, "f")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds numbers that are not finite")
    return array.astype(np.float64)


def stored_ints(arrays: Mapping[str, Array], name: str, allowed: range, *shape: int | None) -> Ints:
    array = _shaped(arrays, name, shape, "iub").astype(np.int64)
    if array.size and not allowed.start <= array.min() <= array.max() < allowed.stop:
        raise ValueError(f"{name} holds numbers outside {allowed}")
    return array


def _shaped(
    arrays: Mapping[str, Array], name: str, shape: tuple[int | None, ...], kinds: str
) -> Array:
    array = arrays[name]
    fits = array.ndim == len(shape) and all(
        wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    )
    if not fits or array.dtype.kind not in kinds:
        raise ValueError(f"{name} has the wrong shape or type")
    return array
