"""From freshly fitted arrays to a method, by the road that a loaded model takes."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from reticent.arrays import Array
from reticent.data.cohort import Cohort
from reticent.interview.method import Interviewer, Plan

Method = TypeVar("Method", bound=Interviewer)


def packed(kind: type[Method], arrays: Mapping[str, Array], cohort: Cohort, plan: Plan) -> Method:
    """Round to the precision of a model file now, so that saving a model never changes it."""
    rounded = {
        name: np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else np.int32)
        for name, array in arrays.items()
    }
    return kind.from_arrays(rounded, plan.outline(cohort))
