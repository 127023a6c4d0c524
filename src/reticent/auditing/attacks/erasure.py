"""Subtract two versions of a model file, to recover the people who are in only one of them.

That happens whenever a model is trained again after someone joins, or asks to be erased. Most rows
of a table then change by one common rule, and the rows of those people's items break it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import StandardScaler

from reticent.arrays import Floats, Ints, Mask
from reticent.auditing.context import Attack, AuditContext, SkippedError
from reticent.auditing.findings import Finding, ResultTable
from reticent.auditing.model_tables import ModelTables, read_tables
from reticent.auditing.shadow import about_guarantee, advice, judged, remedy, train_shadow
from reticent.data.attribute import Attribute
from reticent.data.dataset import Dataset
from reticent.interview.model import parts_of
from reticent.interview.parts import ModelParts
from reticent.metrics.estimate import proportion
from reticent.metrics.leak import cross_predict
from reticent.metrics.outcome import Outcome
from reticent.progress import stage
from reticent.ranking.evidence import Evidence
from reticent.threads import single_threaded_blas

MOST_USERS = 20_000
MOST_RATINGS = 150_000
MOST_ITEMS = 20_000
MOST_COLUMNS = 128
FEWEST_ERASED = 4
ERASED_RATINGS = 150
"""Where histories are short, more people are erased, to have about this many ratings to score."""
LISTED_PEOPLE = 10
TRIMMINGS = 6
EXACT_WITHIN = 0.1


@dataclass(frozen=True)
class Erasure:
    outcome: Outcome
    """The share of the erased people's items that come back, in as many guesses as they had
    items. The baseline guesses the most rated items, and the control shuffles the changes."""
    erased: int
    attributes: Mapping[str, bool]
    """Whether each comes back: the erased people's count in each class, or their total."""


def run(context: AuditContext) -> Iterator[Finding]:
    assert context.model
    model = parts_of(context.model)
    active = context.source.ratings.per_user() > 0
    sample = context.sample("The erasure attack", active, MOST_USERS, MOST_RATINGS)
    users = len(sample.users)
    enough = int(np.searchsorted(sample.ratings.indptr, ERASED_RATINGS))
    erased = max(min(enough, users // 20), FEWEST_ERASED)
    # Scaled to the sample, so that the shadows describe the items that the model does.
    min_group = ceil(model.settings.min_group * users / active.sum())
    settings = model.settings.replace(min_group=min_group)
    if users < (needed := settings.min_users + erased):
        raise SkippedError(f"Training shadows of the model needs at least {needed} users.")
    rest = sample.take_users(np.arange(erased, users))
    with stage("Erasing a few users and subtracting the models"):
        before = train_shadow(sample, settings)
        after = train_shadow(rest, settings)
        changes = _changes(read_tables(before, sample), read_tables(after, sample), sample)
        histories = sample.ratings.take_users(np.arange(erased)).matrix().toarray() > 0
        rated = histories.any(axis=0)
        raters = rest.ratings.per_item()
        guessed = _guess_items(changes, rated, raters, context.settings.seed)
        order = np.random.default_rng(context.settings.seed).permutation(len(rated))
        shuffled = [column[order] for column in changes]
        by_chance = _guess_items(shuffled, rated, raters, context.settings.seed)

    popular = _top(raters, int(rated.sum()))
    outcome = Outcome(
        attack=proportion(guessed[rated]),
        control=proportion(by_chance[rated]),
        baseline=float(popular[rated].mean()),
        trials=int(rated.sum()),
        metric="accuracy",
    )
    outcome = judged(outcome, model)
    attributes = {
        attribute.name: _comes_back(attribute, erased, before, after)
        for attribute in sample.attributes.values()
        if attribute.labelled[:erased].any() and attribute.name in model.schema.attributes
    }
    context.results["erasure"] = Erasure(outcome, erased, attributes)
    recovered = ", ".join(name for name, found in attributes.items() if found)
    yield Finding.of(
        outcome,
        leak="Two versions of the model's file give away the history of whoever joined or left",
        clear="Subtracting two versions of the model's file did no better than guessing",
        detail=f"Shadows of the model were trained with and without {erased} people. Subtracting "
        f"the files named {outcome.attack.value:.0%} of the items that they rated, where guessing "
        f"the most rated items names {outcome.baseline:.0%}. "
        + (f"Their {recovered} came back too. " if recovered else "")
        + about_guarantee(model),
        remedy=remedy(model),
        advice=advice(outcome, model),
        population=int(active.sum()),
        evidence=list(_tables(histories, guessed, popular, attributes)),
    )


def _changes(before: ModelTables, after: ModelTables, data: Dataset) -> list[Floats]:
    """Columns with a row per item, on how its row of each table changed."""
    size = len(data.items)
    columns = []
    for name in sorted(before.items.keys() & after.items.keys()):
        old = before.items[name]
        new = after.items[name]
        items, in_old, in_new = np.intersect1d(old.items, new.items, return_indices=True)
        if not len(items):
            continue
        with single_threaded_blas():
            left = _beyond_common_rule(old.values[in_old], new.values[in_new])
        sizes = np.log(np.linalg.norm(left, axis=1) + 1e-9)
        change = np.full(size, sizes.min())
        change[items] = sizes
        dropped = np.zeros(size)
        dropped[np.setdiff1d(old.items, items)] = 1
        columns += [change, dropped]
    for name in sorted(before.links.keys() & after.links.keys()):
        difference = abs(before.links[name] - after.links[name])
        columns.append(np.log(difference.sum(axis=1) + 1e-9))
    return [column for column in columns if np.ptp(column)]


def _beyond_common_rule(old: Floats, new: Floats) -> Floats:
    """The residuals of a linear map from old rows to new, fitted on the half that it fits best.

    The map undoes a change in the number of users, and any rotation of factors.
    """
    predictors = np.column_stack([np.ones(len(old)), old[:, :MOST_COLUMNS]])
    new = new[:, :MOST_COLUMNS]
    # Rows that stand in for many items would fit any map.
    distinct = np.unique(predictors, axis=0, return_index=True)[1]
    fitting = distinct
    for _ in range(TRIMMINGS):
        left = new - predictors @ np.linalg.lstsq(predictors[fitting], new[fitting])[0]
        errors = np.linalg.norm(left[distinct], axis=1)
        fitting = distinct[errors <= np.median(errors)]
    return np.asarray(left)


def _guess_items(changes: list[Floats], rated: Mask, raters: Ints, seed: int) -> Mask:
    """As many guesses as there are rated items. Each comes from learning on other items."""
    # An item that nobody else rated is in the data only through the erased, so it is left out.
    candidates = np.flatnonzero(_top(raters, MOST_ITEMS) & (raters > 0))
    features = np.column_stack([np.log1p(raters), *changes])[candidates]
    secret = Attribute("rated", rated[candidates].astype(float), ("no", "yes"))
    features = sp.csr_array(StandardScaler().fit_transform(features))
    predictions = cross_predict(features, secret, seed=seed, folds=4)
    if predictions is None:
        raise SkippedError("A few users rate too few of the items, or too many, to score it on.")
    scores = np.full(len(rated), -1.0)
    scores[candidates] = predictions.guesses[:, 1]
    return _top(scores, int(rated.sum()))


def _top(scores: Floats | Ints, count: int) -> Mask:
    chosen = np.zeros(len(scores), bool)
    chosen[np.argsort(-scores, kind="stable")[:count]] = True
    return chosen


def _comes_back(attribute: Attribute, erased: int, before: ModelParts, after: ModelParts) -> bool:
    """A model's guess before any answer is a mean over its users, so two of them give a sum."""
    name = attribute.name
    if any(model.schema.attributes.get(name) != attribute.classes for model in (before, after)):
        return False
    values = attribute.values[:erased][attribute.labelled[:erased]]
    width = len(attribute.classes) or 1
    old, new = (
        model.interviewer.believe(Evidence()).exposure(name)[:width] for model in (before, after)
    )
    labelled = int(attribute.labelled.sum())
    recovered = labelled * old - (labelled - len(values)) * new
    if attribute.numeric:
        error = abs(recovered[0] - values.sum()) / np.nanstd(attribute.values)
    else:
        error = np.abs(recovered - np.bincount(values.astype(int), minlength=width)).max()
    return bool(error < EXACT_WITHIN)


def _tables(
    histories: Mask, guessed: Mask, popular: Mask, attributes: Mapping[str, bool]
) -> Iterator[ResultTable]:
    yield ResultTable(
        "How much of each history comes back",
        ["Erased person", "By subtracting", "By guessing popular items"],
        [
            [str(number), float(guessed[history].mean()), float(popular[history].mean())]
            for number, history in enumerate(histories[:LISTED_PEOPLE], 1)
        ],
        ".0%",
        "They were erased together, so the attacker learns their items and not whose each is. If "
        "one person is erased, all of the items are theirs.",
    )
    if attributes:
        yield ResultTable(
            "Which attributes come back",
            ["Attribute", "Comes back"],
            [[name, "yes" if found else "no"] for name, found in attributes.items()],
            note="Yes means that subtracting gave the erased people's exact count in each class, "
            "or their total. For one person, that is their own value.",
        )


ATTACK = Attack(
    run,
    method="Two shadow models are trained with the model's settings, one of them without a few "
    "users. The attacker subtracts every per-item table of the two files, and names as many items "
    "as those users rated. It learns what a rated item's change looks like from the other items. "
    "The blind guess names the most rated items, and the control shuffles the changes among items.",
    needs="model",
)
