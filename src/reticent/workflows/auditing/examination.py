"""The state of one audit: what it looks at, and what its sections have to say on the side."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from reticent.arrays import Floats, Mask
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.graph.crossings import Crossings
from reticent.interview.model import Model
from reticent.measures.release import Release
from reticent.workflows.auditing.settings import AuditSettings

T = TypeVar("T")


class SkippedError(Exception):
    """An attack can't run on this data. The message says why."""


@dataclass(frozen=True, eq=False)
class Examination:
    data: Dataset
    """What would be handed over. Without a source, it is its own source."""
    release: Release
    model: Model | None
    settings: AuditSettings
    skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    risks: dict[str, Floats] = field(default_factory=dict)

    @property
    def source(self) -> Dataset:
        return self.release.source

    @property
    def is_release(self) -> bool:
        return self.data is not self.source

    @cached_property
    def crossings(self) -> Crossings:
        """Of what is handed over, with the domains that the source states."""
        data, source = self.data, self.source
        if self.is_release:
            rows = source.items.rows(data.items).tolist()
            columns = {
                name: [cells[row] if row >= 0 else "" for row in rows]
                for name, cells in source.item_columns.items()
            }
            data = replace(data, item_columns={**data.item_columns, **columns})
        width, crowd, column = self.settings.width, self.settings.crowd, self.settings.domain_column
        return Crossings(data, width=width, min_crowd=crowd, domain_column=column)

    def run(self, attack: str, section: Callable[["Examination"], T]) -> T | None:
        try:
            if attack not in self.settings.attacks:
                raise SkippedError("It was left out of --attacks.")
            return section(self)
        except SkippedError as reason:
            self.skipped[attack] = str(reason)
            return None

    def attributes(self) -> list[Attribute]:
        named = self.settings.attributes
        attributes = self.source.attributes_named(
            self.source.attributes if named is None else named
        )
        if not attributes:
            raise SkippedError("There is no usable attribute. Give a users file with --users.")
        return attributes

    def sample(self, work: str, among: Mask, most_users: int, most_ratings: int) -> Dataset:
        """Users of the source, in random order."""
        users = self.release.sample(among, self.settings.seed, most_users, most_ratings)
        self.note_sample(work, len(users), int(among.sum()))
        return self.source.take_users(users)

    def note_sample(self, work: str, users: int, candidates: int) -> None:
        if users < candidates:
            self.notes.append(f"{work} used a random sample of {users:,} of {candidates:,} users.")
