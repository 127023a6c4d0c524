"""The arguments of `protect`, checked before any slow work."""

from dataclasses import dataclass

from reticent.auditing.settings import AuditSettings
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError, listing
from reticent.release.generalisation import TIME_UNITS
from reticent.release.secret import Secret
from reticent.straddlers.crossings import Crossings

SEARCH_SEED = 1
"""Not the closing audit's, so that the choice is not judged on the folds that it was made on."""


@dataclass(frozen=True, eq=False)
class ProtectSettings:
    limits: AuditSettings
    """Limits and domains mean here what they mean in an audit."""
    remove_only: bool
    times: str
    keep_ids: bool
    secret: Secret

    def __post_init__(self) -> None:
        if self.times not in (choices := ("drop", *TIME_UNITS)):
            raise ReticentError(
                f"times (--times) can't be {self.times!r:.60}. Choose from: {listing(choices)}."
            )

    def crossings(self, data: Dataset) -> Crossings:
        limits = self.limits
        return Crossings(
            data, width=limits.width, min_crowd=limits.crowd, domain_column=limits.domain_column
        )
