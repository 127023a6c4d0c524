"""The opening in the terminal: pick categories, and name favourites."""

from collections.abc import Callable
from dataclasses import dataclass

from reticent.cli.output import printable
from reticent.interview.model import Model, parts_of

MATCHES_SHOWN = 5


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
