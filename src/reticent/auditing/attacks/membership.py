"""Tell from a model file whether a person was in its training data (Homer et al. 2008).

Nobody is known to be missing from the real model's data, so a shadow of it is attacked instead. The
users are cut in three: members, who train the shadow; outsiders, who train nothing; and the
attacker's own users. The attacker fits each table of the file on its own users. What a table has
beyond that fit came from the members, so it correlates with what is unusual in a member's history.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import StandardScaler, normalize

from reticent.arrays import Floats, Ints, Sparse
from reticent.auditing.context import Attack, AuditContext, SkippedError
from reticent.auditing.findings import Finding, auc_in_words
from reticent.auditing.model_tables import ItemTable, ModelTables, read_tables
from reticent.auditing.shadow import about_guarantee, advice, judged, remedy, train_shadow
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.interview.model import parts_of
from reticent.interview.parts import ModelParts
from reticent.metrics import linear_models
from reticent.metrics.attackers import LINEAR, Attacker
from reticent.metrics.outcome import Outcome, attack_features
from reticent.progress import stage
from reticent.threads import blocks, in_order, single_threaded_blas

MOST_USERS = 60_000
MOST_RATINGS = 3_000_000
MOST_TARGETS = 1000
MOST_ITEMS = 8000
MOST_LINK_USERS = 2000
BANDS = 4
"""Items are cut into bands by popularity, since a member moves a rare item's row most."""
TASTES = 20
FEWEST_FACTORS = 4
"""A table with fewer columns holds separate figures, and one with more holds factors."""
MOST_FACTORS = 128


@dataclass(frozen=True)
class Membership:
    outcome: Outcome
    """The AUC of telling members from outsiders. The control shuffles who is which."""
    caught: float
    """The share of members found while wrongly accusing one outsider in a hundred, or 0 if
    there are fewer outsiders than that."""
    shadow_users: int


def run(context: AuditContext) -> Iterator[Finding]:
    assert context.model
    model = parts_of(context.model)
    active = context.source.ratings.per_user() > 0
    if active.sum() < (needed := 3 * model.settings.min_users):
        raise SkippedError(f"Training a shadow of the model needs at least {needed} users.")
    sample = context.sample("The membership attack", active, MOST_USERS, MOST_RATINGS)
    members = thirds(sample)[0]
    with stage("Telling members from outsiders"):
        shadow = train_shadow(sample.take_users(members), model.settings)
        outcome = infer_membership(shadow, sample, context.settings.seed, context.added_attackers)
    outcome = judged(outcome, model)
    rate = outcome.tail and outcome.tail.true_positive_rate
    context.results["membership"] = Membership(outcome, rate.value if rate else 0.0, len(members))
    context.check_limit("max_membership", "the AUC of membership", outcome)
    yield Finding.of(
        outcome,
        leak="The model's file shows who was in its training data",
        clear="No attacker told who was in the model's training data",
        harm="can be shown to be in the model's training data, by someone who knows their history",
        detail=f"{auc_in_words(outcome, 'a member and an outsider')} The attacker must know their "
        f"whole histories. This was measured on a shadow model of {len(members):,} users, and a "
        f"model of more users usually shows less. {about_guarantee(model)}",
        remedy=remedy(model),
        advice=advice(outcome, model),
        population=int(active.sum()),
    )


def thirds(data: Dataset) -> list[Ints]:
    """The members, the outsiders and the attacker's own users."""
    return [np.arange(start, len(data.users), 3) for start in range(3)]


def infer_membership(
    shadow: ModelParts, data: Dataset, seed: int, added: Mapping[str, Attacker]
) -> Outcome:
    """The users must be in random order, and the shadow trained on the first of their `thirds`."""
    members, outsiders, own = thirds(data)
    targets = np.concatenate([members[:MOST_TARGETS], outsiders[:MOST_TARGETS]])
    lengths = data.ratings.per_user()[targets]
    with single_threaded_blas():
        signals = _signals(read_tables(shadow, data), data, own, targets)
    features = StandardScaler().fit_transform(np.column_stack([*signals, np.log(lengths)]))
    secret = Attribute("membership", np.isin(targets, members) * 1.0, ("outsider", "member"))
    attackers = {**LINEAR, **added}
    outcome = attack_features(sp.csr_array(features), secret, lengths, attackers, seed, ["member"])
    assert outcome, "a shadow has more users than a class needs"
    return outcome


def _signals(tables: ModelTables, data: Dataset, own: Ints, targets: Ints) -> list[Floats]:
    """Columns with a row per target: each table of the file, against each view of a history."""
    items = np.argsort(-data.ratings.per_item(), kind="stable")[:MOST_ITEMS]
    views = [
        _View(matrix[own][:, items], matrix[targets][:, items]) for matrix in _matrices(data, own)
    ]
    raters = views[0].totals
    # What the attacker can work out for each item, which a table of figures may follow.
    counts = np.column_stack([view.totals for view in views]).astype(np.float64)
    known = np.column_stack([counts, np.sqrt(np.abs(counts)), counts / (raters[:, None] + 5)])
    position = np.full(len(data.items), -1)
    position[items] = np.arange(len(items))

    def of_view(view: _View) -> list[Floats]:
        signals = []
        for table in tables.items.values():
            kept = position[table.items] >= 0
            table = ItemTable(position[table.items[kept]], table.values[kept])
            if len(table.items) < BANDS:
                continue
            bands = _bands(raters[table.items])
            if table.values.shape[1] >= FEWEST_FACTORS:
                signals += view.against_factors(table, bands, raters)
            else:
                signals += view.against_figures(table, bands, known)
        for links in tables.links.values():
            signals += view.against_links(links[items][:, items])
        return signals

    return [signal for signals in in_order(of_view, views) for signal in signals]


def _matrices(data: Dataset, own: Ints) -> list[Sparse]:
    """Users × items: what they rated, what they liked, and how far each rating is from usual."""
    ratings = data.ratings
    matrices = [ratings.matrix()]
    if data.graded:
        matrices.append(ratings.matrix(ratings.values))
    if not data.scale.implicit:
        matrices.append(ratings.matrix(data.scale.liked(ratings.values).astype(np.float32)))
        known = ratings.take_users(own)
        mean = known.values.mean()
        item_means = mean + linear_models.item_biases(known, known.values - mean)
        residuals = ratings.values - item_means[ratings.items]
        residuals -= linear_models.per_rating(
            ratings, linear_models.user_biases(ratings, residuals)
        )
        matrices.append(ratings.matrix(residuals))
    return matrices


@dataclass(frozen=True, eq=False)
class _View:
    """One way to read histories, as users × items. Each method gives signals for the targets."""

    own: Sparse
    targets: Sparse

    @cached_property
    def totals(self) -> Floats:
        return np.asarray(self.own.sum(axis=0))

    def against_factors(self, table: ItemTable, bands: Floats, raters: Floats) -> list[Floats]:
        """A file may scale each item's factors as it likes, so only their directions are used."""
        factors = normalize(_narrowed(table.values)).astype(np.float32)
        own = self.own[:, table.items]
        targets = self.targets[:, table.items]
        states, loadings = _regress(own, targets, factors)
        if not states.shape[1]:
            return []
        fitted = normalize(loadings)
        weights = np.sqrt(raters[table.items, None] + 1)
        rotation = np.linalg.lstsq(factors * weights, fitted * weights)[0]
        beyond_fit = normalize(factors @ rotation) - fitted
        terms = targets.toarray() - own.mean(axis=0) - states @ loadings.T
        terms *= states @ beyond_fit.T
        return list(_z_scores(terms @ bands, np.square(terms) @ bands).T)

    def against_figures(self, table: ItemTable, bands: Floats, known: Floats) -> list[Floats]:
        beyond_fit = np.zeros((self.own.shape[1], table.values.shape[1]), np.float32)
        for band in bands.T > 0:
            items = table.items[band]
            predictors = np.column_stack([np.ones(len(items)), known[items]])
            values = table.values[band]
            left = values - predictors @ np.linalg.lstsq(predictors, values)[0]
            beyond_fit[items] = left / (left.std(axis=0) + 1e-6)
        _, targets = self._residuals
        return list(_z_scores(targets @ beyond_fit, np.square(targets) @ beyond_fit**2).T)

    def against_links(self, links: Sparse) -> list[Floats]:
        """A link is evidence where the attacker's users would not have led to it."""
        links = links.tocoo()
        if not links.nnz:
            return []
        own, targets = self._residuals
        by_item = np.ascontiguousarray(own.T)
        usual = [
            np.einsum("ij,ij->i", by_item[links.row[block]], by_item[links.col[block]])
            for block in blocks(links.nnz, 1024)
        ]
        by_item = np.ascontiguousarray(targets.T)
        squares = np.square(by_item)
        signals = []
        for weights in np.ones(links.nnz), links.data, np.concatenate(usual) / len(own):
            matrix = sp.csr_array((weights.astype(np.float32), links.coords), links.shape)
            sums = np.einsum("iu,iu->u", matrix @ by_item, by_item)
            variances = np.einsum("iu,iu->u", matrix.power(2) @ squares, squares)
            signals.append(_z_scores(sums, variances))
        return signals

    @cached_property
    def _residuals(self) -> tuple[Floats, Floats]:
        """What taste does not explain, in each item's deviations: of own users, and of targets."""
        tastes = linear_models.svd_factors(normalize(self.own), TASTES, np.random.default_rng(0))
        sample = self.own[:MOST_LINK_USERS]
        rows = sp.vstack([sample, self.targets], format="csr")
        states, loadings = _regress(self.own, rows, tastes)
        residuals = rows.toarray() - self.own.mean(axis=0) - states @ loadings.T
        own, targets = np.split(residuals, [sample.shape[0]])
        residuals /= np.sqrt(np.square(own).mean(axis=0) + 3 / len(own))
        return own, targets


def _regress(own: Sparse, others: Sparse, factors: Floats) -> tuple[Floats, Floats]:
    """The others' states along the factors, and each item's loadings on those among `own`."""
    states = own @ factors
    mean = states.mean(axis=0)
    states -= mean
    variances, axes = np.linalg.eigh(states.T @ states / len(states))
    kept = variances > 1e-5 * variances.max() + 1e-12
    whitening = axes[:, kept] / np.sqrt(variances[kept])
    loadings = own.T @ (states @ whitening) / len(states)
    return (others @ factors - mean) @ whitening, loadings


def _narrowed(values: Floats) -> Floats:
    if values.shape[1] <= MOST_FACTORS:
        return values
    _, axes = np.linalg.eigh(values.T @ values)
    return np.asarray(values @ axes[:, -MOST_FACTORS:])


def _bands(raters: Floats) -> Floats:
    """Items × bands, with a 1 in each item's band. The bands are equally full."""
    ranks = np.argsort(np.argsort(raters, kind="stable"))
    return np.asarray(np.eye(BANDS, dtype=np.float32)[ranks * BANDS // len(ranks)])


def _z_scores(sums: Floats, squares: Floats) -> Floats:
    """Each sum over its own spread, so that long and short histories compare."""
    return np.asarray(sums / np.sqrt(squares + 1e-12))


ATTACK = Attack(
    run,
    method="Nobody is known to be absent from the model's training data, so a shadow model is "
    "trained with its settings on a third of the users, and attacked in its place. The attacker "
    "fits every per-item table of the file on another third, and looks for a person's history in "
    "what is left over. The control shuffles who is a member.",
    limit="max_membership",
    needs="model",
)
