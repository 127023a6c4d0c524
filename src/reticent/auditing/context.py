"""What the attacks of one audit are given, and where they leave their results."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.auditing.results import Limit
from reticent.auditing.settings import AuditSettings, flag
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.metrics.attackers import Attacker
from reticent.metrics.outcome import Outcome
from reticent.metrics.release import Release
from reticent.straddlers.crossings import Crossings


class SkippedError(Exception):
    """An attack can't run on this data. The message says why."""


@dataclass(frozen=True, eq=False)
class AuditContext:
    data: Dataset
    """What would be handed over. Without a source, it is its own source."""
    release: Release
    targets: Mapping[str, Any]
    """What else was given to attack, such as "model", by the name of its argument."""
    settings: AuditSettings
    added_attackers: Mapping[str, Attacker] = field(default_factory=dict)
    results: dict[str, Any] = field(default_factory=dict)
    """Values for the fields of `Audit` that hold one attack's figures."""
    limits: list[Limit] = field(default_factory=list)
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

    def check_limit(self, setting: str, subject: str, outcome: Outcome) -> None:
        """Hold a figure to an upper limit, if one was stated."""
        if (most := getattr(self.settings, setting)) is not None:
            value = outcome.attack.high if self.settings.strict else outcome.attack.value
            self.add_limit(
                setting, "the upper end for " * self.settings.strict + subject, value, value > most
            )

    def add_limit(self, setting: str, subject: str, value: float | None, broken: bool) -> None:
        if (limit := getattr(self.settings, setting)) is not None:
            self.limits.append(Limit(flag(setting), limit, subject, value, broken))

    def attributes(self) -> list[Attribute]:
        named = self.settings.attributes
        attributes = self.source.attributes_named(
            self.source.attributes if named is None else named
        )
        if not attributes:
            raise SkippedError("There is no usable attribute. Give a users file with --users.")
        return attributes

    def labelled(self) -> Mask:
        """The users who have any of the attributes that are attacked."""
        return np.asarray(np.any([attribute.labelled for attribute in self.attributes()], axis=0))

    def sample(
        self, work: str, among: Mask, most_users: int, most_ratings: float = np.inf
    ) -> Dataset:
        """Users of the source, in random order."""
        users = self.release.sample(among, self.settings.seed, most_users, most_ratings)
        if not len(users):
            raise SkippedError("None of the users that it would attack has a label.")
        self.note_sample(work, len(users), int(among.sum()))
        return self.source.take_users(users)

    def note_sample(self, work: str, users: int, candidates: int) -> None:
        if users < candidates:
            self.notes.append(f"{work} used a random sample of {users:,} of {candidates:,} users.")
