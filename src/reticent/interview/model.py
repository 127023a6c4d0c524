"""A trained interview, as users hold it."""

import logging
from collections.abc import Iterable, Mapping

import numpy as np

from reticent.files import PathLike
from reticent.interview.answers import Reply
from reticent.interview.model_file import read_model, write_model
from reticent.interview.session import SavedSession, Session, parse_answers
from reticent.interview.trained import Trained


class Model:
    """A trained interview. `train` makes one, and `load` opens a saved one."""

    def __init__(self, trained: Trained) -> None:
        self._trained = trained

    @property
    def id(self) -> str:
        """A short name that differs between any two different interviews."""
        return self._trained.id

    @property
    def method(self) -> str:
        return self._trained.recipe.method

    @property
    def items(self) -> tuple[str, ...]:
        """The ids of the catalogue."""
        return self._trained.catalogue.items.ids

    @property
    def coverage(self) -> float:
        """The share of the catalogue that is available, and has enough raters to be ranked."""
        ranked = np.isfinite(self._trained.interviewer.believe({}).appeal())
        available = self._trained.available
        return float(np.mean(ranked if available is None else ranked & available))

    def title(self, item: str) -> str:
        catalogue = self._trained.catalogue
        return catalogue.titles[catalogue.row(item)]

    def start(
        self, *, known: Mapping[str, Reply] | None = None, available: Iterable[str] | None = None
    ) -> Session:
        """Begin an interview.

        `known` holds ratings that the user has already given. They use up no questions.
        `available` limits the items that may be asked or recommended.
        """
        trained, allowed = self._trained, self._trained.available
        if available is not None:
            marked = trained.catalogue.marked(available)
            allowed = marked if allowed is None else marked & allowed
        return Session(trained, allowed, {} if known is None else parse_answers(trained, known))

    def resume(self, saved: str) -> Session:
        """Go on from `session.to_json()`, which an older model may have written."""
        session = SavedSession.parse(saved)
        known, answers = session.known, session.answers
        if session.model != self.id:
            known, answers = self._still_in_catalogue(known), self._still_in_catalogue(answers)
        return self.start(known=known, available=session.available).answer(answers)

    def save(self, path: PathLike) -> None:
        """Write the model file. A file already there is replaced whole or not at all."""
        write_model(self._trained, path)

    def __repr__(self) -> str:
        return f"<Model {self.id}: {self.method} on {len(self.items):,} items>"

    def _still_in_catalogue(self, replies: dict[str, Reply]) -> dict[str, Reply]:
        items = self._trained.catalogue.items
        kept = {item: reply for item, reply in replies.items() if item in items}
        if dropped := len(replies) - len(kept):
            logging.getLogger("reticent").warning(
                "Ignored %d answers to items that this model no longer has.", dropped
            )
        return kept


def load(path: PathLike) -> Model:
    """Open a model file."""
    return Model(read_model(path))


def parts_of(model: Model) -> Trained:
    """For the rest of Reticent. It is a function so that `Model` promises nothing more."""
    return model._trained
