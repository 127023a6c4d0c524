"""Where real people skipped, or finished early."""

from collections.abc import Sequence

from reticent.cli.output import print_table, say
from reticent.interview.model import Model
from reticent.interview.outcomes import ModelCounts

MOST_ROWS = 10


def print_drop_outs(models: Sequence[ModelCounts], trained: Model) -> None:
    say("\nAmong those who shared their answers (--json has every row):\n")
    print_table(
        ["Model", "Interviews", "Finished early", "Questions skipped"],
        (
            [
                it.model[:40],
                f"{it.interviews:,}",
                _share(it.finished_early, it.interviews),
                _share(it.skipped, it.shown),
            ]
            for it in models[:MOST_ROWS]
        ),
    )
    questions = [(it, counts.model) for counts in models for it in counts.questions]
    questions.sort(key=lambda pair: -pair[0].skipped - pair[0].finished_early)
    known = set(trained.items)
    rows = [
        [
            trained.title(it.item) if it.item in known else it.item[:40],
            model[:40],
            f"{it.shown:,}",
            _share(it.skipped, it.shown),
            _share(it.finished_early, it.shown),
        ]
        for it, model in questions[:MOST_ROWS]
        if it.skipped or it.finished_early
    ]
    if rows:
        say()
        print_table(["Question", "Model", "Shown", "Skipped", "Finished here"], rows, "ll")
    say()


def _share(count: int, total: int) -> str:
    return f"{count:,} ({count / max(total, 1):.0%})"
