"""A trained interview, as users hold it."""

import logging
from collections.abc import Iterable, Mapping

import numpy as np

from reticent.files import PathLike
from reticent.interview.evidence import Evidence, Reply
from reticent.interview.model_file import read_model, write_model
from reticent.interview.parts import ModelParts
from reticent.interview.session import SavedSession, Session, parse_answers
from reticent.measures.scores import Holdout


class Model:
    """A trained interview. `train` makes one, and `load` opens a saved one.

    Example:
        >>> model = reticent.load("demo.reticent")
        >>> model.method
        'mixture'
    """

    def __init__(self, parts: ModelParts, holdout: Holdout | None = None) -> None:
        self._parts, self._holdout = parts, holdout

    @property
    def id(self) -> str:
        """A short name that differs between any two different interviews."""
        return self._parts.id

    @property
    def method(self) -> str:
        """The name of the method that it was trained with."""
        return self._parts.settings.method

    @property
    def items(self) -> tuple[str, ...]:
        """The ids of the catalogue."""
        return self._parts.catalogue.items.ids

    @property
    def coverage(self) -> float:
        """The share of the catalogue that is available, and has enough raters to be ranked."""
        ranked = np.isfinite(self._parts.interviewer.believe(Evidence()).scores())
        available = self._parts.catalogue.available
        return float(np.mean(ranked if available is None else ranked & available))

    @property
    def holdout(self) -> Holdout | None:
        """How the interview did on held-out users, if `train` tested it. It is never saved."""
        return self._holdout

    def title(self, item: str) -> str:
        """Look up an item's title.

        Args:
            item: The item's id.

        Returns:
            Its title in the items file, or else its id.

        Raises:
            ReticentError: The item is not in the catalogue.

        Example:
            >>> model = reticent.load("demo.reticent")
            >>> titles = [model.title(item) for item in model.start().questions]
        """
        catalogue = self._parts.catalogue
        return catalogue.titles[catalogue.row(item)]

    def start(
        self, *, known: Mapping[str, Reply] | None = None, available: Iterable[str] | None = None
    ) -> Session:
        """Begin an interview.

        Args:
            known: Ratings that the user has already given, by item id. They use up no questions.
            available: The only items that may be asked or recommended.

        Returns:
            A session with no answers yet.

        Raises:
            ReticentError: A rating is not valid, or no available item is in the catalogue.

        Example:
            >>> model = reticent.load("demo.reticent")
            >>> len(model.start(known={model.items[0]: 5}).questions)
            1
        """
        parts, allowed = self._parts, self._parts.catalogue.available
        if available is not None:
            marked = parts.catalogue.marked(available)
            allowed = marked if allowed is None else marked & allowed
        evidence = Evidence(known={} if known is None else parse_answers(parts, known))
        return Session(parts, evidence, allowed)

    def resume(self, saved: str) -> Session:
        """Go on with a saved session.

        Args:
            saved: What `Session.to_json` returned. If an older model wrote it, answers to items
                that have since left the catalogue are ignored, with a warning.

        Returns:
            The session, with its answers.

        Raises:
            ReticentError: The text is not a saved session.

        Example:
            >>> model = reticent.load("demo.reticent")
            >>> model.resume(model.start().to_json()).questions == model.start().questions
            True
        """
        session = SavedSession.parse(saved)
        known, answers = session.known, session.answers
        if session.model != self.id:
            known, answers = self._still_in_catalogue(known), self._still_in_catalogue(answers)
        return self.start(known=known, available=session.available).answer(answers)

    def save(self, path: PathLike) -> None:
        """Write the model file.

        Args:
            path: Where to write it. A file already there is replaced whole or not at all.

        Raises:
            ReticentError: The file can't be written.

        Example:
            >>> reticent.load("demo.reticent").save("copy.reticent")
        """
        write_model(self._parts, path)

    def __repr__(self) -> str:
        return f"<Model {self.id}: {self.method} on {len(self.items):,} items>"

    def _still_in_catalogue(self, replies: dict[str, Reply]) -> dict[str, Reply]:
        items = self._parts.catalogue.items
        kept = {item: reply for item, reply in replies.items() if item in items}
        if dropped := len(replies) - len(kept):
            logging.getLogger("reticent").warning(
                "Ignored %d answers to items that this model no longer has.", dropped
            )
        return kept


def load(path: PathLike) -> Model:
    """Open a model file. This runs no code from the file.

    Args:
        path: A file that `Model.save` or `reticent train` wrote, in this or any earlier version.

    Returns:
        The model.

    Raises:
        ReticentError: The file is missing, damaged, not a model, or from a newer version.

    Example:
        >>> model = reticent.load("demo.reticent")
    """
    return Model(read_model(path))


def parts_of(model: Model) -> ModelParts:
    """For the rest of Reticent. It is a function so that `Model` promises nothing more."""
    return model._parts
