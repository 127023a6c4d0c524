"""The interview in a terminal: its opening, its questions and its results."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reticent.cli.output import print_table, printable, say
from reticent.errors import ReticentError
from reticent.interview.model import Model, parts_of
from reticent.interview.results import Exposure, Preview, Recommendation
from reticent.interview.session import Session
from reticent.ranking.evidence import Reply, parse_reply

_REPLIES = {
    **dict.fromkeys(("l", "like", "y", "yes"), "like"),
    **dict.fromkeys(("d", "dislike"), "dislike"),
    **dict.fromkeys(("n", "u", "not seen", "unknown"), "unknown"),
    **dict.fromkeys(("s", "skip"), "skip"),
}
_QUIT = ("q", "quit", "stop")
_BACK = ("b", "back")
MATCHES_SHOWN = 5


class _BackError(Exception):
    """The person wants the previous screen again."""


class Dialogue:
    def __init__(self, model: Model, tell: Callable[[str], None]) -> None:
        self.model = model
        self.tell = tell
        self.settings = parts_of(model).settings
        self.scale = parts_of(model).schema.scale
        self._unread: str | None = None

    def run(self, available: list[str] | None) -> Session:
        """The opening, and then questions until they, the person's patience or the input end."""
        self.model.start(available=available)  # a bad list is refused before anything is asked
        categories, favourites = OpeningDialogue(self.model, self.tell, self._opening_line).run()
        start = self.model.start(available=available, categories=categories, favourites=favourites)
        return self._questions(start)

    def _opening_line(self) -> str | None:
        """A script may know nothing of the opening, so its first answer ends that."""
        if self._unread is None:
            line = self._typed()
            answers = self._reply(line) is not None or line in _BACK
            answers |= self._is_grid and not line.strip("0123456789, ")
            if line not in _QUIT and (sys.stdin.isatty() or not answers):
                return line
            self._unread = line
        return None

    def _questions(self, session: Session) -> Session:
        self.tell(f"\n{self._keys()} Type b to go back, or q to stop.")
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
            picked = set(line.replace(",", " ").split())
            rest = _REPLIES.get(line)
            if picked <= items.keys() or rest in ("unknown", "skip"):
                break
            self.tell(f"  {self._keys()}")
        for number, preview in items.items():
            replies[preview.item] = "like" if number in picked else rest or "unknown"

    def _typed(self) -> str:
        if sys.stdin.isatty():
            print("  > ", end="", file=sys.stderr, flush=True)
        try:
            return input().strip().casefold()
        except EOFError:
            return _QUIT[0]

    def _line(self) -> str:
        line = self._typed() if self._unread is None else self._unread
        self._unread = None
        if line in _QUIT:
            raise EOFError
        if line in _BACK:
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
    """The leak is that of the most telling answer, as the average would hide a rare one."""
    gain = f"(expected: your top ten gets {preview.gain:.0%} better"
    shifts = [
        (shift, name) for leak in preview.leak_by_answer.values() for name, shift in leak.items()
    ]
    if not shifts:
        return f"{gain})"
    shift, name = max(shifts)
    return f"{gain}; the guess at your {printable(name)} moves by up to {shift:.0%})"


@dataclass(frozen=True)
class OpeningDialogue:
    model: Model
    tell: Callable[[str], None]
    read: Callable[[], str | None]
    """The next line, or None if the person has gone on to the questions."""

    def run(self) -> tuple[list[str], list[str]]:
        """The categories and the favourites."""
        categories = self._categories() if self.model.categories else []
        searchable = len(parts_of(self.model).catalogue.searchable)
        return categories, self._favourites() if searchable else []

    def _categories(self) -> list[str]:
        # Letters, since numbers are answers to a grid and to stars.
        codes = {f"c{number}": name for number, name in enumerate(self.model.categories, 1)}
        self.tell("What do you like? Type codes or names, with commas between. Enter skips this.")
        for code, name in codes.items():
            self.tell(f"  {code:>3}  {printable(name)}")
        names = codes | {name.casefold(): name for name in codes.values()}
        while line := self.read():
            words = [line] if line in names else [word.strip() for word in line.split(",")]
            words = [part for word in words for part in ([word] if word in names else word.split())]
            if unknown := [word for word in words if word not in names]:
                self.tell(f"  {printable(unknown[0])} is not on the list. Try: c1, c2")
            else:
                return [names[word] for word in words]
        return []

    def _favourites(self) -> list[str]:
        favourites: list[str] = []
        self.tell("\nName a favourite, or press Enter to go on.")
        while line := self.read():
            matches = dict(enumerate(self.model.search(line, MATCHES_SHOWN), 1))
            for number, match in matches.items():
                self.tell(f"  f{number}  {printable(match.title)}")
            if not matches:
                self.tell("  Nothing has that title. Try another, or press Enter to go on.")
                continue
            self.tell("  Press Enter for the first, type another's code, or x for none of them.")
            choice = self.read()
            for number, match in matches.items():
                if choice == f"f{number}" or (choice, number) == ("", 1):
                    favourites.append(match.item)
            self.tell("Name another, or press Enter to go on.")
        return favourites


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
    before = start.exposure()
    after = session.exposure()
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
