"""Freshly fitted arrays, at the precision of a model file."""

from collections.abc import Mapping

import numpy as np

from reticent.arrays import Array


def packed(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Round now, so that saving a model never changes it."""
    return {
        name: np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else np.int32)
        for name, array in arrays.items()
    }
