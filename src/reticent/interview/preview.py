"""The expected gain and leak of a question, as averages over its possible answers."""

import numpy as np

from reticent.arrays import Floats, Mask
from reticent.interview.evidence import Evidence
from reticent.interview.interviewer import Interviewer
from reticent.kernels.ranking import top

LIST_LENGTH = 10


def expected_effects(
    interviewer: Interviewer, evidence: Evidence, item: int, eligible: Mask
) -> tuple[float, dict[str, float]]:
    """The gain, and the leak per attribute, as `Preview` defines them."""
    now, attributes = interviewer.believe(evidence), interviewer.schema.attributes
    # The item itself is left out, or learning that it is liked would count as a gain.
    others = eligible & (np.arange(len(eligible)) != item)
    old_list = top(np.maximum(now.scores(), 0), others, LIST_LENGTH)
    with_old_list = with_new_list = 0.0
    leak = dict.fromkeys(attributes, 0.0)
    for answer, chance in now.answer_probabilities(item).items():
        then = interviewer.believe(evidence.with_answers({item: answer}))
        scores = np.maximum(then.scores(), 0)
        with_old_list += chance * scores[old_list].sum()
        with_new_list += chance * scores[top(scores, others, LIST_LENGTH)].sum()
        for name, classes in attributes.items():
            leak[name] += chance * _shift(now.exposure(name), then.exposure(name), bool(classes))
    gain = with_new_list / with_old_list - 1 if with_old_list else 0.0
    return max(float(gain), 0.0), leak


def _shift(before: Floats, after: Floats, has_classes: bool) -> float:
    if has_classes:
        return float(np.abs(after - before).sum() / 2)
    return float(abs(after[0] - before[0]) / before[1]) if before[1] else 0.0
