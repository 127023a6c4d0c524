"""Who was in a private model, to an attacker who knows everything else.

Usage: python benchmarks/informed_membership.py ml-1m [--epsilon 8] [--trainings 4]

The attacker has the model file and every real rating, and lacks only which half of the suspects
were in. They undo the post-processing of `ranking/private_tables.py` to get back three noisy sums:
links, tastes and counts. Each is linear in who was in, with Gaussian noise, so what it has beyond
the known users is regressed on what each suspect would add.

It follows the steps for star ratings. A stronger attack may exist: only the guarantee is a limit.
"""

import argparse
import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.stats import bootstrap, norm
from yardstick import real_data

import reticent
from reticent.data.attribute import Attribute
from reticent.interview.model import parts_of
from reticent.interview.private.steps import SHARES
from reticent.metrics.auc import attribute_auc
from reticent.metrics.estimate import Estimate
from reticent.metrics.outcome import FALSE_POSITIVE_RATE
from reticent.privacy.spending import release_cost
from reticent.privacy.synthesis import summary
from reticent.privacy.synthesis.accountant import Accountant
from reticent.privacy.synthesis.copies import user_columns
from reticent.privacy.synthesis.estimates import TASTE_GROWTH
from reticent.privacy.synthesis.scales import public_scale
from reticent.privacy.synthesis.steps import Coding, Step, shares
from reticent.ranking.private_tables import LINK_THRESHOLD, likely_pairs
from reticent.ranking.tables import DEGREE_SMOOTHING

SUSPECTS = 1000
# The chance that a suspect is in.
PRIOR = 0.5
# In deviations of noise. A pair that is further off was probably never counted.
MAX_RESIDUAL = 4
# Guesses at what the file leaves out: the last taste's strength, and how tastes were shrunk.
WEAKEST_TASTE = 0.62
PRIOR_VARIANCES = np.geomspace(1e-3, 3, 9)
# For regressing tastes on histories. The penalty is per paired item, in variances of noise.
RIDGE_PENALTY = 0.04
ACTIVITY_SCALE = 0.1
# Tastes decide how users are clipped, and clipping bears on tastes.
TASTE_ROUNDS = 2


class Evidence(NamedTuple):
    """The normal equations for the suspects' membership. Those of independent sums add up."""

    gradient: np.ndarray
    information: np.ndarray

    def scores(self):
        """The posterior mean of each suspect's membership, less the prior."""
        prior_precision = np.eye(len(self.gradient)) / (PRIOR * (1 - PRIOR))
        return np.linalg.solve(self.information + prior_precision, self.gradient)


class Knowledge:
    """All that the attacker has. Items are those of the model's tables."""

    def __init__(self, model, data, suspects):
        parts = parts_of(model)
        self.ranker = parts.ranker
        self.tables = parts.ranker.tables
        self.deviation = accountant_of(model.guarantee, data).deviation
        self.suspects = suspects
        self.presence = np.ones(len(data.users))
        self.presence[suspects] = PRIOR
        self.n_users = self.presence.sum()

        works = parts.catalogue.work_rows(data.items.ids)
        rated = rated_works(data.ratings, works, len(parts.catalogue.items))
        self.rated = rated[:, self.tables.items]
        self.added_counts = clipped(rated)[:, self.tables.items]
        self.expected_counts = self.presence @ self.added_counts

        # The scales give the noisy counts up to a factor, which the known users settle.
        degrees = self.tables.scales.astype(float) ** -2
        factor = (self.expected_counts + DEGREE_SMOOTHING).sum() / degrees.sum()
        self.counts = factor * degrees - DEGREE_SMOOTHING
        self.factors = self.tables.tastes.astype(float) * np.sqrt(self.tables.eigenvalues)

        capped = np.minimum(self.counts, summary.FULL_SIGNAL * self.deviation(Step.ITEM_COUNTS))
        self.item_weights = (capped / capped.max()) ** summary.MODEL_REACH.focus
        self.weighted = clipped(self.rated * self.item_weights)


class States(NamedTuple):
    """The users' states in the step "rater states", as far as they can be rebuilt."""

    vectors: np.ndarray
    """Per user, weighted and clipped: the constant, their activity and their tastes."""
    residuals: np.ndarray
    """Items × tastes: what the file has beyond the known users, at variance 1."""
    absorbed: np.ndarray
    """Suspects × items: the part of each history that fitting the tastes has used up."""


def accountant_of(guarantee, data):
    """One that splits the budget as training did, which depends on public facts alone."""
    coding = Coding(
        rows=np.arange(len(data.items)),
        n_items=len(data.items),
        listed=data.listed is not None,
        scale=public_scale(data),
        cells=dict.fromkeys(user_columns(data, None), ()),
        later_shares=SHARES,
    )
    return Accountant(release_cost(guarantee.epsilon, guarantee.delta), shares(coding))


def rated_works(ratings, works, n_works):
    """Users × works, with a 1 where they rated any variant."""
    columns = works[ratings.items]
    named = columns >= 0
    rated = np.zeros((ratings.n_users, n_works), np.float32)
    rated[ratings.users()[named], columns[named]] = 1
    return rated


def clipped(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)


def link_evidence(known):
    """A pair that is no link is censored: its noisy count fell short of a known threshold."""
    first, second = counted_pairs(known)
    rated = sp.csc_array(known.rated)
    both = sp.csr_array(rated[:, first].multiply(rated[:, second]))
    added = sp.diags_array(np.maximum(both.sum(axis=1), 1) ** -0.5) @ both
    expected = known.presence @ added

    deviation = known.deviation("links")
    subtracted = explained_by_tastes(known, first, second, expected) + LINK_THRESHOLD * deviation
    excess, least_kept = link_excess(known, first, second)
    observed = (excess + subtracted - expected) / deviation
    threshold = (least_kept + subtracted - expected) / deviation

    # The score and the Fisher information of a censored Gaussian.
    inverse_mills = np.exp(norm.logpdf(threshold) - norm.logcdf(threshold))
    residuals = np.where(excess > 0, observed, -inverse_mills).clip(-MAX_RESIDUAL, MAX_RESIDUAL)
    information = norm.sf(threshold) + norm.pdf(threshold) * (threshold + inverse_mills)
    effects = added[known.suspects].toarray() / deviation
    return Evidence(effects @ residuals, (effects * information) @ effects.T)


def counted_pairs(known):
    """The file has all that they were chosen by."""
    items = known.tables.items
    counts = np.zeros(len(known.tables.like_rates))
    counts[items] = known.counts
    noisy = SimpleNamespace(items=items, counts=counts, factors=known.factors)
    return likely_pairs(noisy, known.ranker.text, known.ranker.vectors)


def explained_by_tastes(known, first, second, together):
    """What `private_tables` took off each pair's count."""
    factors = known.factors / known.tables.scales[:, None]
    by_taste = (factors[first] * factors[second]).sum(axis=1)
    by_chance = known.counts[first] * known.counts[second] / known.n_users
    explained = np.maximum(by_chance + by_taste, 0)
    return explained * (together @ explained) / (explained @ explained)


def link_excess(known, first, second):
    """Per pair: what was left of its count, and the least that either item would have kept."""
    kept = known.tables.link_strengths * (known.counts[:, None] + DEGREE_SMOOTHING)
    excess = np.zeros((len(kept), len(kept)))
    np.maximum.at(excess, (np.arange(len(kept))[:, None], known.tables.link_positions), kept)
    either_way = np.maximum(excess[first, second], excess[second, first])
    return either_way, np.minimum(kept[first, -1], kept[second, -1])


def rebuild_states(known):
    """A user's tastes are linear in their history, by directions that the file leaves out.

    So the file's sums of tastes are regressed on the known users' sums of histories.
    """
    sums = taste_sums(known)
    weights = state_weights(sums.shape[1])
    deviation = known.deviation(Step.RATER_STATES)
    top, paired = paired_histories(known)
    activity = np.log1p(known.rated @ known.item_weights**2)
    features = np.c_[paired, ACTIVITY_SCALE * activity]
    features -= known.presence @ features / known.n_users
    activity = (activity - activity.mean()) / activity.std()
    penalty = RIDGE_PENALTY * len(top) * deviation**2 * np.eye(features.shape[1])

    clipping = np.full(len(features), 1 / summary.OVERSHOOT)
    for _ in range(TASTE_ROUNDS):
        histories = known.weighted * (known.presence * clipping)[:, None]
        design = histories.T @ features
        # `estimate_items` takes each item out of its own raters' tastes.
        design[top, np.arange(len(top))] -= (histories[:, top] * paired).sum(axis=0)
        ridge = np.linalg.solve(design.T @ design + penalty, design.T)
        raw_sums = [
            unshrunk(known, column, deviation / weight, design, ridge)
            for column, weight in zip(sums.T, weights[2:], strict=True)
        ]
        raw_sums = np.transpose(raw_sums)
        directions = ridge @ raw_sums
        tastes = features @ directions
        vectors = np.c_[np.ones(len(tastes)), activity, tastes / tastes.std(axis=0)] * weights
        clipping = 1 / np.maximum(np.linalg.norm(vectors, axis=1), 1)

    residuals = raw_sums - design @ directions
    absorbed = known.weighted[known.suspects] @ design @ ridge
    return States(vectors * clipping[:, None], residuals / residuals.std(axis=0), absorbed)


def taste_sums(known):
    """Items × tastes, with the items weighted as they were when the noise was added."""
    eigenvalues = known.tables.eigenvalues
    factors = known.factors[:, eigenvalues > 1e-4 * eigenvalues[0]]  # the others were shrunk away
    return factors * (known.item_weights * known.n_users**0.5 / known.tables.scales)[:, None]


def state_weights(n_tastes):
    strengths = np.linspace(1, WEAKEST_TASTE, n_tastes)
    weights = summary.Projection.seen_weights.fget(SimpleNamespace(strengths=strengths))
    return weights[weights > 0]


def paired_histories(known):
    """The items that tastes are read from, and the users' weighted histories of them."""
    signals = known.counts / known.deviation(Step.ITEM_COUNTS)
    n_paired = np.clip((signals > summary.MODEL_REACH.paired_signal).sum(), *summary.PAIRED_RANGE)
    top = np.argsort(-known.counts)[:n_paired]
    weights = (known.counts.max() / known.counts[top]) ** summary.POPULARITY_DAMPING
    return top, clipped(known.rated[:, top] * weights)


def unshrunk(known, sums, deviation, design, ridge):
    """One taste's sums before empirical Bayes, under the prior that makes them likeliest."""
    shape = known.counts**TASTE_GROWTH * known.item_weights**2

    def loss(shrinkage):
        raw = sums / shrinkage
        residuals = raw - design @ (ridge @ raw)
        return np.log(residuals.std()) + np.log(shrinkage).mean()

    variances = PRIOR_VARIANCES[:, None] * shape
    return sums / min(variances / (variances + deviation**2), key=loss)


def taste_evidence(known, states):
    """A suspect adds the outer product of their history and their tastes."""
    histories = known.weighted[known.suspects]
    tastes = states.vectors[known.suspects, 2:] / known.deviation(Step.RATER_STATES)
    gradient = (histories @ states.residuals * tastes).sum(axis=1)
    overlaps = (histories - states.absorbed) @ histories.T
    return Evidence(gradient, overlaps * (tastes @ tastes.T))


def count_evidence(known, states):
    """The file's counts pool two steps: the item counts, and the constant of the raters' states."""
    by_state = known.weighted * states.vectors[:, :1] / known.item_weights
    direct = known.expected_counts
    unit = known.presence @ by_state @ direct / (direct @ direct)
    direct_precision = known.deviation(Step.ITEM_COUNTS) ** -2
    state_precisions = (unit * known.item_weights / known.deviation(Step.RATER_STATES)) ** 2
    precisions = direct_precision + state_precisions
    added = known.added_counts * direct_precision + by_state / unit * state_precisions
    added /= precisions
    expected = known.presence @ added

    # The counts' unit, their offset and the mix of the two steps are known only roughly.
    whitening = np.sqrt(precisions)
    nuisance, _ = np.linalg.qr(np.c_[expected, direct, np.ones(len(direct))] * whitening[:, None])

    def cleaned(rows):
        rows = rows * whitening
        return rows - rows @ nuisance @ nuisance.T

    residuals = cleaned(known.counts - expected)
    effects = cleaned(added[known.suspects])
    return Evidence(effects @ residuals / residuals.var(), effects @ effects.T / residuals.var())


def attack(model, data, suspects):
    """Each suspect's score, by each signal alone and by all three."""
    known = Knowledge(model, data, suspects)
    states = rebuild_states(known)
    evidence = {
        "links": link_evidence(known),
        "tastes": taste_evidence(known, states),
        "counts": count_evidence(known, states),
    }
    evidence["all"] = Evidence(*map(sum, zip(*evidence.values(), strict=True)))
    return {signal: each.scores() for signal, each in evidence.items()}


def published_model(data, epsilon):
    """Saved and loaded, so that the attacker has no more than the file."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "model.reticent"
        reticent.train(data, epsilon=epsilon).save(path)
        return reticent.load(path)


def auc(members, scores):
    secret = Attribute("membership", members.astype(float), ("outsider", "member"))
    return attribute_auc(secret, scores)


def share_found(members, scores):
    """Of the members, at `FALSE_POSITIVE_RATE`. The threshold is resampled too."""

    def share(inside, outside):
        return np.mean(inside > np.quantile(outside, 1 - FALSE_POSITIVE_RATE))

    groups = scores[members], scores[~members]
    resampled = bootstrap(groups, share, n_resamples=1000, method="percentile", random_state=0)
    return Estimate(share(*groups), *resampled.confidence_interval)


def report(members, runs, guarantee):
    members = np.tile(members, len(runs))
    pooled = {signal: np.concatenate([run[signal] for run in runs]) for signal in runs[0]}
    shuffled = np.random.default_rng(0).permutation(members)
    found = share_found(members, pooled["all"])
    for signal, scores in pooled.items():
        print(f"AUC by {signal}: {auc(members, scores)}")
    print(f"AUC with shuffled labels: {auc(shuffled, pooled['all'])}")
    print(f"Members found at {FALSE_POSITIVE_RATE:.0%} false positives: {found:.1%}")
    print(f"ε = {guarantee.epsilon:g} holds any attacker to an AUC of {guarantee.max_auc:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data")
    parser.add_argument("--epsilon", type=float, default=8)
    parser.add_argument("--trainings", type=int, default=4)
    chosen = parser.parse_args()
    logging.disable()
    data = real_data(chosen.data)
    n_outsiders = round((1 - PRIOR) * SUSPECTS)
    members = np.arange(SUSPECTS) >= n_outsiders
    runs = []
    for training in range(1, chosen.trainings + 1):
        order = np.random.default_rng(training).permutation(len(data.users))
        model = published_model(data.take_users(order[n_outsiders:]), chosen.epsilon)
        runs.append(attack(model, data, order[:SUSPECTS]))
        print(f"Training {training}: AUC {auc(members, runs[-1]['all'])}", flush=True)
    report(members, runs, model.guarantee)


if __name__ == "__main__":
    main()
