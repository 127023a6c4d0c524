"""What an interview brought, and what it gave away."""

from collections.abc import Sequence

from reticent.cli.output import print_table, say
from reticent.interview.results import Exposure, Recommendation
from reticent.interview.session import Session


def print_outcome(picks: Sequence[Recommendation], session: Session, start: Session) -> None:
    listed = (
        [
            rank,
            pick.title,
            pick.because[0] if pick.because else "many people like it" * (pick.score > 0),
        ]
        for rank, pick in enumerate(picks, 1)
    )
    print_table(["", "Recommended for you", "Because"], listed, "rll")
    before, after = start.exposure(), session.exposure()
    if not after:
        say("\nWhat your answers revealed was not measured: this model has no user attributes.")
        return
    say("\nWhat your answers revealed")
    rows = ([name, *_guesses(after[name], before[name])] for name in after)
    print_table(["Attribute", "Best guess now", "With no answers"], rows, "lll")


def _guesses(after: Exposure, before: Exposure) -> list[str]:
    if not after.probabilities:
        return [f"{guess.mean:.3g} ± {guess.std:.2g}" for guess in (after, before)]
    likeliest = max(after.probabilities, key=after.probabilities.__getitem__)
    return [f"{likeliest}, {guess.probabilities[likeliest]:.0%}" for guess in (after, before)]
