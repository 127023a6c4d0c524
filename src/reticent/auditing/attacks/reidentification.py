"""Find a person's record from a few things known about them (Narayanan and Shmatikov 2008).

A record gains log(1 + odds × L) from each known item that it holds. L is how much likelier that
item, rating and day are in the person's own record than in a random one, and the odds are those of
a known item being in their record at all. The attacker measures both on the release, and so sees
through ratings that were coarsened, dates that were shifted and histories that were thinned.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.auditing.attacks.known_facts import Facts, Knowledge, day_of
from reticent.auditing.attacks.scoreboard import NO_DAY, Clues, Postings, scoreboard
from reticent.data.ratings import Ratings
from reticent.metrics.outcome import Outcome
from reticent.metrics.release import Release
from reticent.progress import stage
from reticent.threads import blocks, in_order

KNOWN_ITEMS = (2, 4, 8)
LIMIT_ITEMS = 4
ECCENTRICITY = 1.5
MOST_LEVELS = 21
FEWEST_TARGETS, MOST_TARGETS = 500, 60_000
POSTINGS_PER_FACT = 20_000_000
CATCH_ALL_SHARE = 0.75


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
    items_known: float
    """The mean over targets, which short histories make less than `knowledge.items`."""


def unique_share(release: Release, seed: int = 0) -> Outcome:
    """What --max-unique limits: the share of users singled out by four of their ratings, known
    exactly, with the days if the release has times."""
    attacker = Reidentifier(release, seed)
    return attacker.match(attacker.limit_knowledge).unique


class Reidentifier:
    def __init__(self, release: Release, seed: int = 0) -> None:
        self._release, self._seed = release, seed
        ratings, original = release.ratings, release.original
        self.catch_alls = _catch_alls(ratings)
        if self.catch_alls.any():
            ratings = ratings.keep(~self.catch_alls[ratings.users()])
        self._raters = ratings.per_item()
        self._postings = _postings(ratings, release.owners)
        self._level_shares = np.bincount(self._postings.levels) / max(len(ratings), 1)
        # What can be known depends on the source alone, so that all its releases compare.
        self._has_ratings = not release.scale.implicit and bool(np.ptp(original.values))
        self._has_dates = original.times is not None
        self._longest = int(original.per_user().max())

        users = release.sample(original.per_user() > 0, seed, MOST_TARGETS)
        # A target costs as much as their items have raters, so popular items mean fewer targets.
        sample = original.take_users(users[:FEWEST_TARGETS])
        cost = np.average(self._raters[sample.items], weights=1 / sample.per_user()[sample.users()])
        affordable = int(POSTINGS_PER_FACT / max(cost, 1))
        self.targets: Ints = users[: max(affordable, FEWEST_TARGETS)]

    @property
    def limit_knowledge(self) -> Knowledge:
        return Knowledge(min(LIMIT_ITEMS, self._longest), self._has_ratings, self._has_dates)

    def match_all(self) -> list[Match]:
        """Every kind of knowledge that the data allows."""
        kinds = [
            Knowledge(items, ratings, dates, noisy)
            for noisy, dates, ratings, items in product(
                (False, True),
                sorted({False, self._has_dates}),
                sorted({False, self._has_ratings}),
                sorted({min(count, self._longest) for count in KNOWN_ITEMS}),
            )
        ]
        matches: dict[Knowledge, Match] = {}
        with stage("Re-identifying users", len(kinds)) as advance:
            for knowledge in kinds:
                if knowledge.dates and self._release.ratings.times is None:
                    undated = matches[replace(knowledge, dates=False)]
                    matches[knowledge] = replace(undated, knowledge=knowledge)
                else:
                    matches[knowledge] = self.match(knowledge)
                advance()
        return list(matches.values())

    def match(self, knowledge: Knowledge) -> Match:
        facts = (self._noisy_facts if knowledge.noisy else self._facts).first(knowledge.items)
        (own, rival, runner_up, spread), rivals = self._boards(facts, knowledge)
        best = np.where(own > rival, self.targets, np.where(rival > runner_up, rivals, -1))
        unique = Outcome.of_successes(
            attack=own > rival,
            control=best == np.roll(self.targets, 1),
            baseline=1 / self._release.original.n_users,
        )
        lead = ECCENTRICITY * spread
        claimed, false_claims = own - rival > lead, rival - runner_up > lead
        known = float((facts.items >= 0).sum() / len(self.targets))
        return Match(knowledge, unique, float(claimed.mean()), float(false_claims.mean()), known)

    def singled_out(self, draw: int = 0) -> Mask:
        """Per target, whether the knowledge of --max-unique finds them. Draws differ in facts."""
        facts = self._draw_facts(LIMIT_ITEMS, self._seed + draw)
        (own, rival, _, _), _ = self._boards(facts, self.limit_knowledge)
        return np.asarray(own > rival)

    @cached_property
    def _facts(self) -> Facts:
        return self._draw_facts(max(KNOWN_ITEMS), self._seed)

    @cached_property
    def _noisy_facts(self) -> Facts:
        return self._facts.misremembered(self._release.source, self._seed)

    def _draw_facts(self, count: int, seed: int) -> Facts:
        return Facts.about(self._release.source, self.targets, self._release.keys, count, seed)

    def _boards(self, facts: Facts, knowledge: Knowledge) -> tuple[Floats, Ints]:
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


def _catch_alls(ratings: Ratings) -> Mask:
    """Records, such as a crawler's, that hold most items and so fit whatever is known.

    They would tie with everyone and hide no one, since any attacker would set them aside.
    """
    lengths = ratings.per_user()
    most_items = CATCH_ALL_SHARE * np.count_nonzero(ratings.per_item())
    return np.asarray((lengths > most_items) & ((lengths > most_items / 2).mean() < 0.25))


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
