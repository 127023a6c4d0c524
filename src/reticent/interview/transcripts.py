"""What many users were asked and what they answered, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Mask, Sparse
from reticent.data.scale import MOST_LEVELS, Scale
from reticent.interview.opening import Openings
from reticent.ranking.evidence import Answer, Evidence, Kind

NO_ITEM = -1
# On a continuous scale no two users would give the same rating, so attackers see this many grades.
STAR_GRADES = 11


@dataclass(frozen=True, eq=False)
class Transcripts:
    """Each array is users × answers. Where a user was asked less, the item is NO_ITEM."""

    items: Ints
    kinds: Ints
    ratings: Floats
    """NaN unless the answer was a rating."""
    screens: Ints
    """The screen that each answer was given on, from 1."""
    favourites: Ints
    categories: Ints
    """These two are as in `Openings`."""

    @classmethod
    def from_openings(cls, openings: Openings) -> Self:
        """Before any answer."""
        nothing = np.empty((len(openings.favourites), 0), np.int64)
        return cls(nothing, nothing, nothing.astype(float), nothing, *openings)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """The users of all the parts."""

        def stack(name: str, fill: float) -> Ints:
            tables = [getattr(part, name) for part in parts]
            width = max(table.shape[1] for table in tables)
            padded = (
                np.pad(t, [(0, 0), (0, width - t.shape[1])], constant_values=fill) for t in tables
            )
            return np.concatenate(list(padded))

        ratings = stack("ratings", np.nan).astype(float)
        opening = stack("favourites", -1), stack("categories", -1)
        return cls(
            stack("items", NO_ITEM), stack("kinds", 0), ratings, stack("screens", 0), *opening
        )

    @property
    def openings(self) -> Openings:
        return Openings(self.favourites, self.categories)

    @property
    def has_opening(self) -> Mask:
        return np.asarray((np.hstack(self.openings) >= 0).any(axis=1))

    @property
    def has_corner(self) -> Mask:
        """Who gave an opening or a like."""
        return np.asarray(self.has_opening | (self.kinds == Kind.LIKE).any(axis=1))

    def __len__(self) -> int:
        return len(self.items)

    def take(self, users: Ints | slice) -> "Transcripts":
        return Transcripts(*(table[users] for table in vars(self).values()))

    def extended(self, later: "Transcripts") -> "Transcripts":
        """With the same users' later answers."""
        return Transcripts(
            *map(np.hstack, zip(vars(self).values(), vars(later).values(), strict=True))
        )

    def answers(self, user: int, screen: int | None = None) -> dict[int, Answer]:
        """One user's answers, on all screens or on one."""
        rows = (t[user].tolist() for t in (self.items, self.kinds, self.ratings, self.screens))
        return {
            item: Answer(Kind(kind), None if np.isnan(rating) else rating)
            for item, kind, rating, given_on in zip(*rows, strict=True)
            if item != NO_ITEM and screen in (None, given_on)
        }

    def evidence(self, user: int) -> Evidence:
        favourites, categories = (
            tuple(sorted(row[row >= 0].tolist())) for row in self.openings.take(user)
        )
        return Evidence(self.answers(user), {}, favourites, categories)

    def asked(self, screens: float = np.inf) -> Mask:
        """Where the first screens hold a question."""
        return np.asarray((self.items != NO_ITEM) & (self.screens <= screens))

    def features(self, scale: Scale, screens: float = np.inf) -> Sparse:
        """What an eavesdropper sees of the opening and the first screens, as a 0 or 1 per user."""
        if scale.levels:
            grades = np.searchsorted(scale.levels, self.ratings)
        else:
            grades = np.round(
                (STAR_GRADES - 1) * (self.ratings - scale.low) / (scale.high - scale.low)
            )
        replies = np.where(np.isnan(self.ratings), self.kinds, len(Kind) + grades).astype(np.int64)
        pairs = self.items * (len(Kind) + MOST_LEVELS + 1) + replies
        # The choices of the opening get the negative codes.
        chosen = np.c_[2 * self.favourites + 1, 2 * self.categories + 2]
        pairs = np.c_[pairs, -chosen]
        asked = np.c_[self.asked(screens), chosen > 0]
        used, columns = np.unique(pairs[asked], return_inverse=True)
        cells = np.nonzero(asked)[0].astype(np.int32), columns.astype(np.int32)
        return sp.csr_array((np.ones(len(columns), np.float32), cells), (len(self), len(used)))
