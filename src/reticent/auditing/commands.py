"""The commands that findings suggest, merged so that one does not undo another."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from reticent.auditing.findings import Finding

SYNTHETIC_COPY = "For a guarantee, hand over a synthetic copy: reticent synthesize."
_LISTS = ("--protect",)
_LIMITS = ("--max-auc", "--epsilon")


def with_merged_commands(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Findings whose commands write the same file all get one command, with all of their flags."""
    flags: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        if " -o " in finding.command:
            words = shlex.split(finding.command)[3:]
            for flag, value in zip(words[::2], words[1::2], strict=True):
                flags[_program(finding)][flag].append(value)
    merged = {program: f"{program} {_joined(each)}" for program, each in flags.items()}
    return tuple(replace(f, command=merged.get(_program(f), f.command)) for f in findings)


def _program(finding: Finding) -> str:
    """Such as `reticent protect DATA`."""
    return " ".join(finding.command.split()[:3])


def _joined(flags: dict[str, list[str]]) -> str:
    """Lists are joined, and of several limits the lowest is kept."""
    words: list[str] = []
    for flag in sorted(flags, key=lambda flag: (flag == "-o", flag not in _LISTS)):
        values = list(dict.fromkeys(flags[flag]))
        lowest = min(values, key=float) if flag in _LIMITS else values[0]
        words += flag, ",".join(values) if flag in _LISTS else lowest
    return shlex.join(words)
