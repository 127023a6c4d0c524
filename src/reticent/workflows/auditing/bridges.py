"""The sections that look for people who bridge domains."""

import numpy as np

from reticent.attacks.outcome import Outcome, success_rate
from reticent.attacks.probing import probe
from reticent.graph.straddlers import Straddler, find_straddlers
from reticent.progress import stage
from reticent.workflows.auditing.examination import Examination, SkippedError


def find_exposed(exam: Examination) -> tuple[tuple[Straddler, ...], int | None]:
    """The exposed straddlers, and the smallest crowd on any bridge."""
    with stage("Looking for straddlers"):
        found = find_straddlers(exam.crossings)
    if found.too_small:
        exam.notes.append(
            f"Domains with under {found.min_crowd} users at home were not checked for straddlers: "
            f"{len(found.too_small):,}."
        )
    crowds = exam.risks["straddler_crowd"] = np.full(len(exam.source.users), np.nan)
    for straddler in reversed(found.straddlers):
        owner = exam.release.owners[exam.data.users.row(straddler.user)]
        if owner >= 0:
            crowds[owner] = straddler.crowd
    return found.straddlers, min((bridge.crowd for bridge in found.bridges), default=None)


def probe_bridges(exam: Examination) -> Outcome:
    """The share of the people on small bridges whom a persona's lead describes.

    The control scores the same leads against everyone else.
    """
    crossings, users = exam.crossings, exam.data.users
    on_a_small_bridge = np.zeros(len(users), bool)
    for pair in crossings.crossed_pairs():
        if len(crossings.crowd(*pair)) < crossings.min_crowd:
            on_a_small_bridge[crossings.crossers(*pair)] = True
    trials = int(on_a_small_bridge.sum())
    if not trials:
        raise SkippedError("No small crowd joins two domains, so there is no bridge to find.")

    described = np.zeros(len(users), bool)
    for lead in probe(crossings).leads:
        described[users.rows(lead.fits)] |= len(lead.fits) < crossings.min_crowd
    attack, control = (
        success_rate(int(described[people].sum()), max(int(people.sum()), 1))
        for people in (on_a_small_bridge, ~on_a_small_bridge)
    )
    return Outcome(attack, control, float(described.mean()), trials)
