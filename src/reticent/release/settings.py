"""The arguments of `protect`, checked before any slow work."""

from dataclasses import dataclass

from reticent.auditing.settings import AuditSettings
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.errors import ReticentError, listing
from reticent.metrics.leak import MIN_CLASS
from reticent.release.generalisation import TIME_UNITS
from reticent.release.groups import comparable
from reticent.release.secret import Secret
from reticent.straddlers.crossings import Crossings

SEARCH_SEED = 1
"""Not the closing audit's, so that the choice is not judged on the folds that it was made on."""


@dataclass(frozen=True, eq=False)
class ProtectSettings:
    hidden: tuple[Attribute, ...]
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
        if self.limits.max_auc is not None and not self.hidden:
            raise ReticentError("--max-auc limits the hidden attributes. Name one with --hide.")
        for attribute in self.hidden:
            if not comparable(attribute):
                raise ReticentError(
                    f"Can't hide {attribute.name!r}: that takes two groups of at least {MIN_CLASS} "
                    "labelled users each. Give more labels, or leave it out of --hide."
                )

    def crossings(self, data: Dataset) -> Crossings:
        limits = self.limits
        return Crossings(
            data, width=limits.width, min_crowd=limits.crowd, domain_column=limits.domain_column
        )
