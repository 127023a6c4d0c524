"""Everything that training leaves behind."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np

from reticent.arrays import Mask
from reticent.interview.catalogue import Catalogue
from reticent.interview.method import Interviewer, Outline
from reticent.interview.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Trained:
    interviewer: Interviewer
    outline: Outline
    catalogue: Catalogue
    recipe: Recipe
    available: Mask | None = None
    stored_id: str | None = None
    """A loaded model keeps the id that it was saved with."""

    @cached_property
    def id(self) -> str:
        if self.stored_id:
            return self.stored_id
        digest = sha256(f"{self.recipe.model_dump_json()}{self.catalogue.items.ids}".encode())
        for _, array in sorted(self.interviewer.arrays().items()):
            digest.update(np.ascontiguousarray(array).tobytes())
        return digest.hexdigest()[:16]
