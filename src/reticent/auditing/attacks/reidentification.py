"""Find a person's record from a few things known about them (Narayanan and Shmatikov 2008)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.auditing.context import Attack, AuditContext, SkippedError
from reticent.auditing.findings import SYNTHESIZE, Curves, Finding, Mitigation, ResultTable
from reticent.auditing.record_linkage import Background, Facts, Linker, days_of
from reticent.auditing.settings import MAX_UNIQUE, AuditSettings
from reticent.data.dataset import Dataset
from reticent.data.draws import draw, draw_per_rating
from reticent.metrics.estimate import Estimate, proportion
from reticent.metrics.linear_models import user_sums
from reticent.metrics.outcome import Outcome
from reticent.metrics.release import Release
from reticent.progress import stage, with_progress

KNOWN_ITEMS = (2, 4, 8)
LIMIT_ITEMS = 4
DAYS_OFF = 14
WRONG_ONE_IN = 4
FEWEST_TARGETS = 500
MOST_TARGETS = 60_000
POSTINGS_PER_FACT = 20_000_000
STEADY_TRIALS = 3000
MOST_DRAWS = 3
MOST_TARGETS_FOR_CURVES = 2000
"""Exact knowledge of `LIMIT_ITEMS` is tried on all targets, and any other on this many."""
RISK_DRAWS = 5
CONFIDENT = 0.9


@dataclass(frozen=True)
class Knowledge:
    items: int
    """At most: of someone with a shorter history, the attacker knows all of it."""
    ratings: bool = False
    dates: bool = False
    noisy: bool = False
    """Ratings are off by up to a step, dates by up to 14 days, and one item in four is wrong."""

    @property
    def details(self) -> str:
        known = [name for name in ("ratings", "dates") if getattr(self, name)]
        return f"with {' and '.join(known)}" if known else "alone"


@dataclass(frozen=True)
class Match:
    knowledge: Knowledge
    unique: Outcome
    """The share of people whose own record the attacker names. A tie is broken at random. The
    control scores each named record against another person."""
    claimed: float
    """The share for whom the attacker is also 90% sure, though they may not be in the data."""
    false_claims: float
    """How often the attacker is as sure of someone else, once the person's records are out."""
    items_known: float
    """The mean over targets, which short histories make less than `knowledge.items`."""


class TargetUsers:
    """The people to look for. They depend on the source alone, so that its releases compare."""

    def __init__(self, source: Dataset, seed: int = 0) -> None:
        self.source = Release.in_place(source)
        self._seed = seed
        self._drawn: list[Ints] = []
        ratings = source.ratings
        halves = draw(self.source.keys, "re-identification", seed) < 0.5
        self.background = Background(ratings, halves.astype(int))

        users = self.source.sample(ratings.per_user() > 0, seed, MOST_TARGETS)
        # A target costs as much as their items have raters, so popular items mean fewer targets.
        sample = ratings.take_users(users[:FEWEST_TARGETS])
        raters = user_sums(sample, self.background.popularity[sample.items]) / sample.per_user()
        self.users = users[: max(int(POSTINGS_PER_FACT / raters.mean()), FEWEST_TARGETS)]
        self._histories = ratings.take_users(self.users)
        self._days = days_of(self._histories)
        # On few people, the luck of which facts are known moves a share by points.
        self.draws = int(np.clip(STEADY_TRIALS // len(self.users), 1, MOST_DRAWS))

    @cached_property
    def limit_knowledge(self) -> Knowledge:
        """What --max-unique assumes: four ratings, with whatever the source holds of them."""
        ratings = self.source.ratings
        return Knowledge(
            items=min(LIMIT_ITEMS, int(ratings.per_user().max())),
            ratings=not self.source.scale.implicit and bool(np.ptp(ratings.values)),
            dates=ratings.times is not None,
        )

    def all_knowledge(self) -> list[Knowledge]:
        longest = int(self.source.ratings.per_user().max())
        kinds = product(
            (False, True),
            sorted({False, self.limit_knowledge.dates}),
            sorted({False, self.limit_knowledge.ratings}),
            sorted({min(count, longest) for count in KNOWN_ITEMS}),
        )
        return [Knowledge(items, ratings, dates, noisy) for noisy, dates, ratings, items in kinds]

    def facts(self, knowledge: Knowledge, draws: int) -> Facts:
        """A trial for each draw and target. Knowing more items adds to what fewer give."""
        while len(self._drawn) < draws:
            self._drawn.append(self._draw(len(self._drawn)))
        at = np.vstack(self._drawn[:draws])
        items = np.where(at >= 0, self._histories.items[at], -1)
        values = self._histories.values[at]
        days = self._days[at]
        if knowledge.noisy:
            items, values, days = self._misremembered(items, values, days)
        known = slice(knowledge.items)
        return Facts(
            np.tile(self.users, draws),
            items[:, known],
            values[:, known] if knowledge.ratings else None,
            days[:, known] if knowledge.dates else None,
        )

    def _draw(self, number: int) -> Ints:
        """Per target, where a few random ratings lie in the histories. A short one leaves -1."""
        histories = self._histories
        keys = self.source.keys[self.users]
        draws = draw_per_rating(keys, histories, f"known facts {number}", self._seed)
        shuffled = np.argsort(histories.users() + draws)
        positions = histories.indptr[:-1, None] + np.arange(max(KNOWN_ITEMS))
        real = positions < histories.indptr[1:, None]
        return np.where(real, shuffled[np.where(real, positions, 0)], -1)

    def _misremembered(
        self, items: Ints, values: Floats, days: Floats
    ) -> tuple[Ints, Floats, Floats]:
        rng = np.random.default_rng(self._seed)
        shape = items.shape
        scale = self.source.scale
        # The wrong place moves from trial to trial, so a quarter is wrong of any number known.
        wrong = (np.indices(shape).sum(axis=0) % WRONG_ONE_IN == 0) & (items >= 0)
        step = min(np.diff(scale.levels), default=(scale.high - scale.low) / 4)
        return (
            # A wrong item is drawn by popularity, as people mistake one known title for another.
            np.where(wrong, rng.choice(self.source.ratings.items, shape), items),
            np.clip(values + step * rng.integers(-1, 2, shape), scale.low, scale.high),
            days + rng.integers(-DAYS_OFF, DAYS_OFF + 1, shape),
        )


class Reidentifier:
    """The attack on one release of the targets' source."""

    def __init__(self, release: Release, targets: TargetUsers) -> None:
        self._targets = targets
        self._linker = Linker(release, targets.background)
        self._has_dates = release.ratings.times is not None

    def match_all(self) -> list[Match]:
        """Every kind of knowledge that the source allows."""
        matches: dict[Knowledge, Match] = {}
        for knowledge in with_progress("Re-identifying users", self._targets.all_knowledge()):
            match = matches.get(self._usable(knowledge)) or self.match(knowledge)
            matches[knowledge] = replace(match, knowledge=knowledge)
        return list(matches.values())

    def match(self, knowledge: Knowledge) -> Match:
        draws = self._targets.draws
        facts = self._targets.facts(self._usable(knowledge), draws)
        if knowledge.noisy or knowledge.items != self._targets.limit_knowledge.items:
            facts = facts.take(np.isin(facts.users, self._targets.users[:MOST_TARGETS_FOR_CURVES]))
        owners, likelihoods = self._linker.ranked(facts)
        own = owners == facts.users[:, None]
        control = owners[:, 0] == np.roll(facts.users, 1)
        people = self._targets.source.ratings.n_users
        unique = Outcome(
            attack=_share(own[:, 0], draws),
            control=_share(control, draws),
            baseline=1 / people,
            trials=len(facts.users) // draws,
        )
        # Even odds that the person is absent count as that many more records of ratio 1.
        sure = likelihoods[:, 0] > CONFIDENT * (likelihoods.sum(axis=1) + people)
        rivals = np.where(own, 0, likelihoods)
        sure_of_rival = rivals.max(axis=1) > CONFIDENT * (rivals.sum(axis=1) + people)
        return Match(
            knowledge,
            unique,
            claimed=float(np.mean(own[:, 0] & sure)),
            false_claims=float(sure_of_rival.mean()),
            items_known=float((facts.items >= 0).sum(axis=1).mean()),
        )

    def risks(self) -> Floats:
        """Per target, the share of draws in which the knowledge of --max-unique finds them."""
        facts = self._targets.facts(self._usable(self._targets.limit_knowledge), RISK_DRAWS)
        owners, _ = self._linker.ranked(facts)
        return np.asarray((owners[:, 0] == facts.users).reshape(RISK_DRAWS, -1).mean(axis=0))

    def _usable(self, knowledge: Knowledge) -> Knowledge:
        return replace(knowledge, dates=knowledge.dates and self._has_dates)


def unique_share(release: Release, targets: TargetUsers) -> Outcome:
    """What --max-unique limits: the share of users who are found by four of their ratings, known
    exactly, with the days if the release has times."""
    return Reidentifier(release, targets).match(targets.limit_knowledge).unique


def _share(successes: Mask, draws: int) -> Estimate:
    """The interval counts each person once, however many times they were tried."""
    people = len(successes) // draws
    interval = proportion(np.arange(people) < round(successes.sum() / draws))
    return replace(interval, value=float(successes.mean()))


def run(context: AuditContext) -> Iterator[Finding]:
    users = len(context.source.users)
    if users < 2:
        raise SkippedError("There is one user, and so nobody to be mistaken for.")
    with stage("Re-identifying users"):
        targets = TargetUsers(context.source, context.settings.seed)
        attacker = Reidentifier(context.release, targets)
        matches = attacker.match_all()
        context.risks["singled_out"] = np.full(users, np.nan)
        context.risks["singled_out"][targets.users] = attacker.risks()
    context.note_sample("As its targets, re-identification", len(targets.users), users)
    [limited] = (match for match in matches if match.knowledge == targets.limit_knowledge)
    context.results.update(unique=limited, reidentification=tuple(matches))
    context.check_limit("max_unique", "the share of users singled out", limited.unique)

    # The headline always uses the limit's knowledge, so that audits of one source compare.
    worst = max(matches, key=lambda match: match.unique.attack.value)
    [alone] = (match for match in matches if match.knowledge == Knowledge(limited.knowledge.items))
    yield _finding(
        limited,
        users,
        list(_comparisons(context, limited, worst)),
        aside="" if alone is limited else f" (items alone: {alone.unique.attack.value:.1%})",
        advice=_advice(limited.unique.attack, context.settings),
        evidence=list(_evidence(matches, limited.knowledge)),
    )
    if worst.unique.found and not limited.unique.found:
        yield replace(_finding(worst, users, [], advice=SYNTHESIZE), secret="more knowledge")


def _finding(
    match: Match,
    users: int,
    comparisons: Sequence[str],
    aside: str = "",
    advice: Mitigation | None = None,
    evidence: Sequence[ResultTable | Curves] = (),
) -> Finding:
    knowledge = match.knowledge
    share = match.unique.attack.value
    sentences = [
        f"Someone who knows {_in_words(knowledge)} finds the person's own record, and with it "
        f"their whole history, for {share:.1%} of users. A blind guess finds one in {users:,}."
    ]
    one = knowledge.items == 1
    facts = f"{knowledge.items} known {'item' if one else 'items'} {knowledge.details}"
    if knowledge.noisy:
        facts += ", known roughly"
    if match.items_known < 0.95 * knowledge.items:
        facts = f"Up to {facts}"
        sentences.append(
            f"Histories are short, so they know {match.items_known:.1f} items on average."
        )
    return Finding.of(
        match.unique,
        leak=f"{facts} {'singles' if one else 'single'} out {share:.1%} of users{aside}",
        clear=f"{facts}: no better than chance at finding a user",
        inconclusive=f"Not settled: how many users are singled out by {facts.lower()}",
        harm=f"can be singled out by someone who knows {_in_words(knowledge, whose='their')}",
        detail=" ".join([*sentences, *comparisons]),
        remedy="New ids don't stop this. Thinning the histories does, for this much knowledge and "
        "at a cost in usefulness. Only a synthetic copy comes with a guarantee.",
        advice=advice,
        population=users,
        evidence=evidence,
    )


def _comparisons(context: AuditContext, limited: Match, worst: Match) -> Iterator[str]:
    if limited.knowledge.dates and context.data.ratings.times is None:
        yield "The release has no dates to match."
    if worst.unique.attack.value - limited.unique.attack.value > 0.01:
        yield f"Knowing {_in_words(worst.knowledge)} finds {worst.unique.attack.value:.1%}."


def _evidence(matches: Sequence[Match], limited: Knowledge) -> Iterator[ResultTable | Curves]:
    rows: dict[str, list[Match]] = defaultdict(list)
    for match in matches:
        kind = "Noisy" if match.knowledge.noisy else "Exact"
        rows[f"{kind} items {match.knowledge.details}"].append(match)
    sizes = sorted({match.knowledge.items for match in matches})
    for kind in ["Exact", "Noisy"] * (len(sizes) > 1):
        lines = {
            name: {match.knowledge.items: match.unique.attack for match in row}
            for name, row in rows.items()
            if name.startswith(kind)
        }
        caption = f"With {kind.lower()} knowledge."
        yield Curves(caption, "Items known", "Users singled out", lines, percent=True)
    counts = [f"{count} items" for count in sizes]
    yield ResultTable(
        "Users singled out",
        ["Knowledge", *counts, "Claimed", "False claims"],
        [
            [name, *(match.unique.attack for match in row), row[-1].claimed, row[-1].false_claims]
            for name, row in rows.items()
        ],
        ".1%",
        f"--max-unique limits the figure for {_in_words(limited)}. The last two columns are for "
        f"{counts[-1]}. A match is claimed when it is right and the attacker is 90% sure. A false "
        "claim is one as sure, with the person's record taken out.",
    )


def _in_words(knowledge: Knowledge, whose: str = "a person's") -> str:
    details = "" if knowledge.details == "alone" else f" {knowledge.details}"
    roughly = ", roughly" if knowledge.noisy else ""
    return f"{knowledge.items} of {whose} items{details}{roughly}"


def _advice(share: Estimate, settings: AuditSettings) -> Mitigation:
    """Edits, until the stated limit and the usual one hold. Past that, they cost too much."""
    for limit in settings.max_unique, MAX_UNIQUE:
        if limit is not None and limit < (share.high if settings.strict else share.value):
            return Mitigation("protect", max_unique=limit)
    return SYNTHESIZE


ATTACK = Attack(
    run,
    method="The attacker knows a few items that a person rated, as a colleague or a public profile "
    "might, and names the record that is likeliest to have given them. A user is singled out when "
    "that is their own. Noisy knowledge is off by up to a rating step and 14 days, and one item in "
    "four is wrong. The control scores each match against another person.",
    limit="max_unique",
)
