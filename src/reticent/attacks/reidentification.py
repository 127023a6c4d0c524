"""Find a person's record from a few things known about them (Narayanan and Shmatikov 2008).

A record gains log(1 + odds × L) from each known item that it holds. L is how much likelier that
item, rating and day are in the person's own record than in a random one, and the odds are those of
a known item being in their record at all. The attacker measures both on the release, and so sees
through ratings that were coarsened, dates that were shifted and histories that were thinned.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.attacks.known_facts import Facts, Knowledge, day_of
from reticent.attacks.outcome import Outcome
from reticent.data.ratings import Ratings
from reticent.execution.threads import blocks, in_order
from reticent.kernels.scoreboard import NO_DAY, Clues, Postings, scoreboard
from reticent.measures.release import Release
from reticent.progress import stage

KNOWN_ITEMS = (2, 4, 8)
LIMIT_ITEMS = 4
ECCENTRICITY = 1.5
MOST_LEVELS = 21
FEWEST_TARGETS, MOST_TARGETS = 500, 60_000
POSTINGS_PER_FACT = 20_000_000


@dataclass(frozen=True)
class Match:
    knowledge: Knowledge
    unique: Outcome
    """The share of people whose own record fits the facts better than anyone else's. The control
    scores each best match against another person."""
    claimed: float
    """The share whose record also leads the next by 1.5 standard deviations."""
    false_claims: float
    """How often some record leads by as much once the person's own is taken out."""


def unique_share(release: Release, seed: int = 0) -> Outcome:
    """What --max-unique limits: the share of users singled out by four of their ratings, known
    exactly, with the days if the release has times."""
    attacker = Reidentifier(release, seed)
    return attacker.match(attacker.limit_knowledge).unique


class Reidentifier:
    def __init__(self, release: Release, seed: int = 0) -> None:
        self._release, self._seed = release, seed
        ratings, original = release.ratings, release.original
        self._raters = ratings.per_item()
        self._postings = _postings(ratings, release.owners)
        self._level_shares = np.bincount(self._postings.levels) / max(len(ratings), 1)
        self._has_ratings = len(self._level_shares) > 1 and not release.source.scale.implicit
        self._has_dates = ratings.times is not None and original.times is not None

        users = release.sample(original.per_user() > 0, seed, MOST_TARGETS)
        # A target costs as much as their items have raters, so popular items mean fewer targets.
        sample = original.take_users(users[:FEWEST_TARGETS])
        cost = np.average(self._raters[sample.items], weights=1 / sample.per_user()[sample.users()])
        affordable = int(POSTINGS_PER_FACT / max(cost, 1))
        self.targets: Ints = users[: max(affordable, FEWEST_TARGETS)]

    @property
    def limit_knowledge(self) -> Knowledge:
        return Knowledge(LIMIT_ITEMS, self._has_ratings, self._has_dates)

    def match_all(self) -> list[Match]:
        """Every kind of knowledge that the data allows."""
        kinds = [
            Knowledge(items, ratings, dates, noisy)
            for noisy, dates, ratings, items in product(
                (False, True),
                sorted({False, self._has_dates}),
                sorted({False, self._has_ratings}),
                KNOWN_ITEMS,
            )
        ]
        matches = []
        with stage("Re-identifying users", len(kinds)) as advance:
            for knowledge in kinds:
                matches.append(self.match(knowledge))
                advance()
        return matches

    def match(self, knowledge: Knowledge) -> Match:
        (own, rival, runner_up, spread), rivals = self._boards(knowledge, self._seed)
        best = np.where(own > rival, self.targets, np.where(rival > runner_up, rivals, -1))
        unique = Outcome.of_successes(
            attack=own > rival,
            control=best == np.roll(self.targets, 1),
            baseline=1 / self._release.original.n_users,
        )
        lead = ECCENTRICITY * spread
        claimed, false_claims = own - rival > lead, rival - runner_up > lead
        return Match(knowledge, unique, float(claimed.mean()), float(false_claims.mean()))

    def singled_out(self, draw: int = 0) -> Mask:
        """Per target, whether the knowledge of --max-unique finds them. Draws differ in facts."""
        (own, rival, _, _), _ = self._boards(self.limit_knowledge, self._seed + draw)
        return np.asarray(own > rival)

    def _boards(self, knowledge: Knowledge, seed: int) -> tuple[Floats, Ints]:
        release = self._release
        facts = Facts.about(release.source, self.targets, release.keys, knowledge, seed)
        clues = self._weigh(facts, knowledge)
        parts = in_order(
            lambda block: scoreboard(self._postings, Clues._make(part[block] for part in clues)),
            blocks(len(self.targets), 256),
        )
        boards, rivals = map(np.concatenate, zip(*parts, strict=True))
        return boards.T, rivals

    def _weigh(self, facts: Facts, knowledge: Knowledge) -> Clues:
        postings = self._postings
        fact, at = self._own_postings(facts.items)
        kept = np.clip(len(fact) / (facts.items >= 0).sum(), 0.01, 0.99)
        rarity = len(postings.owners) / np.maximum(self._raters[facts.items], 1)
        ratios = np.ones((*facts.items.shape, max(len(self._level_shares), 1), 2))
        ratios *= (kept / (1 - kept) * rarity)[..., None, None]
        if knowledge.ratings and len(fact):
            known = _levels(facts.values.ravel())
            ratios *= self._rating_ratios(known, fact, at)[known].reshape(*ratios.shape[:3], 1)

        dated = np.isfinite(facts.days) & knowledge.dates
        days = np.where(dated, facts.days, 0).astype(np.int64)
        comparable = dated.ravel()[fact] & (postings.days[at] != NO_DAY)
        early = late = 0
        if comparable.any():
            known_days, own_days = days.ravel()[fact][comparable], postings.days[at][comparable]
            early, late, ratio = _day_window(known_days, own_days)
            ratios[dated] *= ratio
        return Clues(self.targets, facts.items, days + early, days + late, np.log1p(ratios))

    def _rating_ratios(self, known: Ints, fact: Ints, at: Ints) -> Floats:
        """P(released level | known level, own record) / P(released level)."""
        pairs = np.zeros((known.max() + 1, len(self._level_shares)))
        np.add.at(pairs, (known[fact], self._postings.levels[at]), 1)
        given_known = pairs / np.maximum(pairs.sum(axis=1, keepdims=True), 1)
        return np.asarray(given_known / np.maximum(self._level_shares, 1e-9))

    def _own_postings(self, items: Ints) -> tuple[Ints, Ints]:
        """The facts, by flat index, that their target's records hold, and the postings that do."""
        cells, at = self._targets_postings
        sought = np.where(items >= 0, self.targets[:, None] * len(self._raters) + items, -1)
        found = np.searchsorted(cells, sought.ravel())
        fact = np.flatnonzero(np.append(cells, -2)[found] == sought.ravel())
        return fact, at[found[fact]]

    @cached_property
    def _targets_postings(self) -> tuple[Ints, Ints]:
        """Each distinct owner × items + item that the targets hold, and a posting of it."""
        postings = self._postings
        at = np.flatnonzero(np.isin(postings.owners, self.targets)[postings.records])
        items = np.searchsorted(postings.starts, at, side="right") - 1
        cells = postings.owners[postings.records[at]] * len(self._raters) + items
        cells, first = np.unique(cells, return_index=True)
        return cells, at[first]


def _day_window(known: Ints, own: Ints) -> tuple[int, int, Floats]:
    """The gaps that hold nearly all of people's own days, and the ratios outside and inside."""
    early, late = np.quantile(own - known, [0.005, 0.995], method="nearest")
    gaps = np.stack([own - known, np.roll(own, len(own) // 2) - known])
    own_share, by_chance = ((early <= gaps) & (gaps <= late)).mean(axis=1)
    by_chance = np.clip(by_chance, 1e-4, 1 - 1e-4)
    return (
        int(early),
        int(late),
        np.array([(1 - own_share) / (1 - by_chance), own_share / by_chance]),
    )


def _postings(ratings: Ratings, owners: Ints) -> Postings:
    by_item = ratings.matrix(np.arange(len(ratings), dtype=np.int32)).tocsc()
    days = np.full(len(ratings), NO_DAY, np.int32)
    if ratings.times is not None:
        days[:] = np.nan_to_num(day_of(ratings.times), nan=NO_DAY)
    levels = _levels(ratings.values)[by_item.data]
    return Postings(
        by_item.indptr, by_item.indices, levels, days[by_item.data], owners.astype(np.int64)
    )


def _levels(values: Floats) -> Ints:
    """Number the distinct values, or on a fine scale, equally full bands of them."""
    edges = np.unique(values)
    if len(edges) > MOST_LEVELS:
        edges = np.unique(np.quantile(values, np.linspace(0, 1, MOST_LEVELS, endpoint=False)))
    return (np.searchsorted(edges, values, side="right") - 1).astype(np.uint8)
