"""What a `Model` is made of. It is apart from `Model` so that none of it is promised to users."""

import json
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np

from reticent.data.catalogue import Catalogue
from reticent.data.schema import Schema
from reticent.interview.interviewer import Interviewer
from reticent.interview.settings import Settings


@dataclass(frozen=True, eq=False)
class ModelParts:
    interviewer: Interviewer
    catalogue: Catalogue
    stored_id: str | None = None
    """A loaded model keeps the id that it was saved with."""

    @property
    def schema(self) -> Schema:
        return self.interviewer.schema

    @property
    def settings(self) -> Settings:
        return self.interviewer.settings

    @cached_property
    def id(self) -> str:
        if self.stored_id:
            return self.stored_id
        described = self.settings.model_dump(), self.interviewer.config.model_dump()
        digest = sha256(json.dumps([*described, self.catalogue.items.ids]).encode())
        for _, array in sorted(self.interviewer.arrays().items()):
            digest.update(np.ascontiguousarray(array).tobytes())
        return digest.hexdigest()[:16]
