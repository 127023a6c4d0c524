"""What a question or a choice would bring, and what it would give away."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.interview.parts import ModelParts
from reticent.metrics.top_k import top
from reticent.ranking.evidence import Evidence
from reticent.ranking.rerank import eligible_items

LIST_LENGTH = 10
# One question's gain is a poor guide at first, when any like makes the list look settled.
MIN_ANSWERS = 3


class Effects(NamedTuple):
    """As `Preview` defines them."""

    gain: float
    leak: dict[str, float]
    leak_by_answer: dict[str, dict[str, float]]


def of_question(
    parts: ModelParts, evidence: Evidence, item: int, available: Mask | None
) -> Effects:
    outcomes = {
        answer.kind.name.lower(): (chance, evidence.with_answers({item: answer}))
        for answer, chance in parts.answer_probabilities(evidence, item).items()
    }
    return _effects(parts, evidence, outcomes, available, item)


def of_favourite(
    parts: ModelParts, evidence: Evidence, item: int, available: Mask | None
) -> Effects:
    named = replace(evidence, favourites=tuple(sorted({*evidence.favourites, item})))
    return _effects(parts, evidence, {"favourite": (1, named)}, available, item)


def of_category(
    parts: ModelParts, evidence: Evidence, category: int, available: Mask | None
) -> Effects:
    picked = replace(evidence, categories=tuple(sorted({*evidence.categories, category})))
    return _effects(parts, evidence, {"category": (1, picked)}, available)


def stops_early(
    parts: ModelParts, evidence: Evidence, screen: list[int], available: Mask | None
) -> bool:
    """Whether the operator would rather end the interview than show this screen."""
    least = parts.settings.stop_early
    answers = len(evidence.answers)
    if least is None or answers < MIN_ANSWERS or answers % parts.settings.per_screen:
        return False
    return sum(of_question(parts, evidence, item, available).gain for item in screen) < least


def _effects(
    parts: ModelParts,
    evidence: Evidence,
    outcomes: Mapping[str, tuple[float, Evidence]],
    available: Mask | None,
    item: int | None = None,
) -> Effects:
    now = parts.interviewer.believe(evidence)
    attributes = parts.schema.attributes
    others = eligible_items(evidence, available, parts.schema.n_items)
    if item is not None:  # or learning that it is liked would count as a gain
        others[item] = False
    old_list = top(_chances(parts, evidence, others), others, LIST_LENGTH)
    with_old_list = with_new_list = 0.0
    shifts = {}
    for outcome, (chance, after) in outcomes.items():
        then = parts.interviewer.believe(after)
        scores = _chances(parts, after, others)
        with_old_list += chance * scores[old_list].sum()
        with_new_list += chance * scores[top(scores, others, LIST_LENGTH)].sum()
        shifts[outcome] = {
            name: _shift(now.exposure(name), then.exposure(name), bool(classes))
            for name, classes in attributes.items()
        }
    gain = with_new_list / with_old_list - 1 if with_old_list else 0.0
    leak = {
        name: float(
            sum(chance * shifts[outcome][name] for outcome, (chance, _) in outcomes.items())
        )
        for name in attributes
    }
    return Effects(max(float(gain), 0.0), leak, shifts)


def _chances(parts: ModelParts, evidence: Evidence, eligible: Mask) -> Floats:
    odds, _ = parts.reranker.promoted(parts.rank(evidence).odds, evidence, eligible)
    return odds / (1 + odds)


def _shift(before: Floats, after: Floats, has_classes: bool) -> float:
    if has_classes:
        return float(np.abs(after - before).sum() / 2)
    return float(abs(after[0] - before[0]) / before[1]) if before[1] else 0.0
