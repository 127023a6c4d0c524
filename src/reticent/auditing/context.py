"""What an attack is, what it is given, and where it leaves its results."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.auditing.findings import Finding
from reticent.auditing.settings import AuditSettings
from reticent.auditing.synthetic import SyntheticComparison
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.interview.model import Model
from reticent.metrics.attackers import Attacker
from reticent.metrics.outcome import Outcome
from reticent.metrics.release import Release
from reticent.options import flag
from reticent.straddlers.crossings import Crossings


class SkippedError(Exception):
    """An attack can't run on this data. The message goes into the report, so it quotes no data."""


@dataclass(frozen=True)
class Limit:
    """One figure that a stated limit applies to."""

    flag: str
    limit: float
    subject: str
    value: float | None
    """None if there is no crowd to count, because nobody straddles."""
    broken: bool

    def __str__(self) -> str:
        return f"{self.flag} {self.limit:g}: {self.subject} is {self.value:.4g}"


@dataclass(frozen=True, eq=False)
class AuditContext:
    data: Dataset
    """What would be handed over. Without a source, it is its own source."""
    release: Release
    settings: AuditSettings
    added_attackers: Mapping[str, Attacker] = field(default_factory=dict)
    comparison: SyntheticComparison | None = None
    """If `data` is a synthetic copy. Its records are nobody's, so `release` is then the source."""

    # What else was given to attack, by the name of its argument.
    model: Model | None = None
    user_vectors: Floats | None = None
    recommendations: Mapping[str, list[str]] | None = None

    # What the attacks leave, beside their findings.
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
        return self.data is not self.source and not self.settings.synthetic

    def of_source(self) -> "AuditContext":
        """For the same attacks on the source of a release. What they leave is not kept."""
        release = Release.in_place(self.source)
        return AuditContext(self.source, release, self.settings, self.added_attackers)

    @cached_property
    def crossings(self) -> Crossings:
        """Of what is handed over, with the domains that the source states."""
        data = self.data
        if self.is_release:
            rows = self.source.items.rows(data.items).tolist()
            columns = {
                name: [cells[row] if row >= 0 else "" for row in rows]
                for name, cells in self.source.item_columns.items()
            }
            data = replace(data, item_columns={**data.item_columns, **columns})
        return Crossings(
            data,
            width=self.settings.width,
            min_crowd=self.settings.crowd,
            domain_column=self.settings.domain_column,
        )

    def check_limit(self, setting: str, subject: str, outcome: Outcome) -> None:
        """Hold a figure to an upper limit, if one was stated."""
        if (most := getattr(self.settings, setting)) is None:
            return
        value = outcome.attack.value
        if self.settings.strict:
            value = outcome.attack.high
            subject = f"the upper end for {subject}"
        self.add_limit(setting, subject, value, value > most)

    def add_limit(self, setting: str, subject: str, value: float | None, broken: bool) -> None:
        if (limit := getattr(self.settings, setting)) is not None:
            self.limits.append(Limit(flag(setting), limit, subject, value, broken))

    def attributes(self) -> list[Attribute]:
        """Those of the source that are to be attacked."""
        named = self.settings.attributes
        names = self.source.attributes if named is None else named
        if not names:
            raise SkippedError("There is no usable attribute. Give a users file with --users.")
        return self.source.attributes_named(names)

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


@dataclass(frozen=True)
class Attack:
    """A module of `attacks/` defines one as `ATTACK`. The module's name is the attack's."""

    run: Callable[[AuditContext], Iterable[Finding]]
    """Raises `SkippedError` if the data does not allow the attack."""
    method: str
    """How it works, for the reader of a report."""
    limit: str | None = None
    """The setting that it checks its figures against, with `AuditContext.check_limit`."""
    needs: str | None = None
    """The argument of `audit` without which there is nothing to attack."""
    on_request: bool = False
    """Whether it runs only when `needs` is given. Otherwise it is not listed as skipped."""
    synthetic: bool = False
    """Whether it is for `--synthetic` alone. An attack with `needs` runs on either kind of data."""
