"""The interview as a conversation in the terminal."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from reticent.cli.output import printable
from reticent.data.scale import Scale
from reticent.errors import ReticentError
from reticent.interview.evidence import Reply, parse_reply
from reticent.interview.results import Preview
from reticent.interview.session import Session
from reticent.interview.settings import Settings

_REPLIES = {
    **dict.fromkeys(("l", "like", "y", "yes"), "like"),
    **dict.fromkeys(("d", "dislike"), "dislike"),
    **dict.fromkeys(("n", "u", "not seen", "unknown"), "unknown"),
    **dict.fromkeys(("s", "skip"), "skip"),
}


class _BackError(Exception):
    """The person wants the previous screen again."""


@dataclass(frozen=True)
class Dialogue:
    settings: Settings
    scale: Scale
    tell: Callable[[str], None]

    def run(self, session: Session) -> Session:
        """Ask until the questions, the person's patience or the input ends."""
        self.tell(f"{self._keys()} Type b to go back, or q to stop.")
        history = [session]
        while history[-1].questions:
            self.tell(f"\nQuestion {len(history)} of {self.settings.questions}")
            replies: dict[str, Reply] = {}
            try:
                ask = self._pick if self._is_grid else self._rate
                ask(history[-1].preview(), replies)
            except _BackError:
                history = history[:-1] or history
            except EOFError:
                return history[-1].answer(replies)
            else:
                history.append(history[-1].answer(replies))
        return history[-1]

    @property
    def _is_grid(self) -> bool:
        return self.scale.implicit and self.settings.per_screen > 1

    def _keys(self) -> str:
        if self._is_grid:
            return "Type the numbers of the items that you like, n for none, or s to skip."
        scale = self.scale
        stars = f"a rating from {scale.low:g} to {scale.high:g}"
        opinion = stars if self.settings.stars else "l (like), d (dislike)"
        return f"Answer {opinion}, n (not seen) or s (skip)."

    def _rate(self, previews: list[Preview], replies: dict[str, Reply]) -> None:
        for preview in previews:
            self.tell(f"  {printable(preview.title)}\n  {_stakes(preview)}")
            while (reply := self._reply(self._line())) is None:
                self.tell(f"  {self._keys()}")
            replies[preview.item] = reply

    def _pick(self, previews: list[Preview], replies: dict[str, Reply]) -> None:
        items = {str(number): preview for number, preview in enumerate(previews, 1)}
        for number, preview in items.items():
            self.tell(f"  {number}. {printable(preview.title)}  {_stakes(preview)}")
        while True:
            line = self._line()
            picked, rest = set(line.replace(",", " ").split()), _REPLIES.get(line)
            if picked <= items.keys() or rest in ("unknown", "skip"):
                break
            self.tell(f"  {self._keys()}")
        for number, preview in items.items():
            replies[preview.item] = "like" if number in picked else rest or "unknown"

    def _line(self) -> str:
        if sys.stdin.isatty():
            print("  > ", end="", file=sys.stderr, flush=True)
        line = input().strip().casefold()
        if line in ("q", "quit", "stop"):
            raise EOFError
        if line in ("b", "back"):
            raise _BackError
        return line

    def _reply(self, line: str) -> Reply | None:
        try:
            reply = _REPLIES.get(line) or float(line.replace(",", "."))
            parse_reply(reply, self.scale)
        except (ValueError, ReticentError):
            return None
        return reply


def _stakes(preview: Preview) -> str:
    gain = f"(expected: your top ten gets {preview.gain:.0%} better"
    if not preview.leak:
        return f"{gain})"
    name = max(preview.leak, key=preview.leak.__getitem__)
    return f"{gain}, the guess at your {printable(name)} moves {preview.leak[name]:.0%})"
