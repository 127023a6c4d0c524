"""A trained interview, as users hold it."""

import logging
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel

from reticent.errors import ReticentError, listing
from reticent.files import PathLike
from reticent.interview.model_file import read_model, write_model
from reticent.interview.parts import ModelParts
from reticent.interview.results import SearchResult
from reticent.interview.session import SavedSession, Session, parse_known
from reticent.metrics.scores import Holdout
from reticent.privacy.guarantee import Guarantee
from reticent.ranking.evidence import Evidence, Reply, parse_reply
from reticent.reading.options import Input, ReadOptions

_Given = TypeVar("_Given", bound=BaseModel)


class Model:
    """A trained interview. `train` makes one, and `load` opens a saved one.

    Example:
        >>> model = reticent.load("demo.reticent")
        >>> model.method
        'mixture'
    """

    def __init__(self, parts: ModelParts, holdout: Holdout | None = None) -> None:
        self._parts = parts
        self._holdout = holdout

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
    def categories(self) -> tuple[str, ...]:
        """The categories worth offering at the start, best first."""
        catalogue = self._parts.catalogue
        return tuple(catalogue.categories[at] for at in catalogue.offered)

    @property
    def coverage(self) -> float:
        """The share of the catalogue that is available, and has ratings or words to rank it by."""
        ranked = self._parts.ranker.informed
        available = self._parts.catalogue.available
        works = self._parts.catalogue.works
        ranked = ranked if works is None else ranked[works]
        return float(np.mean(ranked if available is None else ranked & available))

    @property
    def holdout(self) -> Holdout | None:
        """How the interview did on held-out users, if `train` tested it. It is never saved."""
        return self._holdout

    @property
    def guarantee(self) -> Guarantee | None:
        """The differential privacy that the model has, if it was trained with `epsilon`."""
        return self._parts.guarantee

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

    def search(self, text: str, n: int = 10) -> list[SearchResult]:
        """Find items by title, author or brand, so that a person can name their favourites.

        Case, accents, word order, spaces, unfinished words and typos in longer words are forgiven.
        The first call builds an index, which takes some seconds for half a million titles.

        Args:
            text: What the person typed.
            n: The most matches to return.

        Returns:
            Entries with `.item` and `.title`. An exact title leads, and then the best known. There
            are none if the model offers no search, as when that would break its leak budget.

        Raises:
            ReticentError: `text` is not a string, or `n` is not a whole number from 0 up.

        Example:
            >>> reticent.load("demo.reticent").search("orbitl com")[0].title
            'The Orbital Comet'
        """
        if not (isinstance(text, str) and isinstance(n, Integral) and n >= 0):
            raise ReticentError(
                f"Can't find {n!r:.20} titles like {text!r:.60}. Give text, and a number from 0 up."
            )
        catalogue = self._parts.catalogue
        works = self._parts.title_index.find(text, n).tolist()
        rows = (catalogue.stock.substitutes.get(row, row) for row in works)
        return [SearchResult(catalogue.items[row], catalogue.titles[row]) for row in rows]

    def start(
        self,
        *,
        known: Mapping[str, Reply] | None = None,
        available: Iterable[str] | None = None,
        favourites: Iterable[str] = (),
        categories: Iterable[str] = (),
        avoid: Iterable[str] = (),
    ) -> Session:
        """Begin an interview.

        Args:
            known: What the user has already rated or done, as `Session.observe` takes it.
            available: The only items that may be asked or recommended.
            favourites: The ids of items that the user named, perhaps found by `search`.
            categories: Those that the user picked, from `categories`.
            avoid: Categories whose items are never asked or recommended.

        Returns:
            A session with no answers yet.

        Raises:
            ReticentError: A rating, favourite or category is not valid, or no available item is
                in the catalogue. A model trained with `protect` takes only what it offers.

        Example:
            >>> model = reticent.load("demo.reticent")
            >>> session = model.start(categories=["horror"], favourites=[model.items[0]])
            >>> len(session.questions)
            1
        """
        parts = self._parts
        catalogue = self._parts.catalogue
        stock = catalogue.stock
        if available is not None:
            marked = catalogue.marked(available)
            stock = catalogue.stock_of(marked if stock.items is None else marked & stock.items)
        observed, ignored = parse_known(parts, {} if known is None else known)
        evidence = Evidence(
            known=observed,
            favourites=tuple(sorted(set(catalogue.known_rows(favourites)))),
            categories=tuple(sorted(set(parts.category_positions(categories)))),
        )
        if parts.settings.protect:
            self._check_within_budget(evidence)
        avoided = tuple(sorted(set(parts.category_positions(avoid))))
        if both := set(avoided) & set(evidence.categories):
            name = catalogue.categories[min(both)]
            raise ReticentError(f"{name!r:.60} is both picked and avoided. Leave it out of one.")
        return Session(parts, evidence, stock, ignored, avoided)

    def resume(self, saved: str) -> Session:
        """Go on with a saved session.

        Args:
            saved: What `Session.to_json` returned. If an older model wrote it, whatever this
                one no longer has or offers is left out, and listed in `ignored`. A taste
                cluster becomes the nearest of this model's.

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
        left_out: list[str] = []
        if session.model != self.id:
            session, left_out = without_stale(self._parts, session)
        if left_out:
            logging.getLogger("reticent").warning(
                "Ignored %d answers and choices that don't fit this model.", len(left_out)
            )
        start = self.start(
            known=session.known,
            available=session.available,
            favourites=session.favourites,
            categories=session.categories,
            avoid=session.avoid,
        )
        ignored = tuple(dict.fromkeys([*left_out, *start.ignored]))
        return replace(start, _ignored=ignored).answer(session.answers)

    def update(
        self,
        items: Input,
        *,
        available: Input | Iterable[str] | None = None,
        read_options: Mapping[str, Any] | None = None,
    ) -> "Model":
        """Add, rename and retire items. It reads no one's data, so a guarantee still holds.

        Args:
            items: The whole catalogue as it is now, as a file or a frame. New items are ranked by
                their words and categories. Those that it lacks are no longer offered.
            available: The only items that may be asked or recommended. The default is those that
                training allowed, or all.
            read_options: Arguments of `reticent.read` for that table, such as `title_column`.
                The columns that training named, and the items that it excluded, are remembered.

        Returns:
            A new model, with a new id. It resumes this one's sessions.

        Raises:
            ReticentError: The table can't be read, or has none of the model's items.

        Example:
            >>> model = reticent.load("demo.reticent").update("items.csv")
        """
        from reticent.interview.update import updated  # serving a model needs no reader

        options = ReadOptions.named(read_options or {})
        return Model(updated(self._parts, items, available, options))

    def save(self, path: PathLike) -> None:
        """Write the model file. That of a model with no guarantee is readable by its owner alone.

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

    def _check_within_budget(self, evidence: Evidence) -> None:
        catalogue = self._parts.catalogue
        secrets = " and ".join(self._parts.settings.protect)
        if evidence.favourites and not _takes_favourites(self._parts):
            raise ReticentError(
                f"This model takes no favourites, as they would tell too much about {secrets}. "
                "Leave them out, or train with a higher --max-auc."
            )
        for category in set(evidence.categories) - set(catalogue.offered):
            raise ReticentError(
                f"The category {catalogue.categories[category]!r} would tell too much about "
                f"{secrets}. Offer only these: {listing(self.categories, len(self.categories))}."
            )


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


def without_stale(parts: ModelParts, given: _Given) -> tuple[_Given, list[str]]:
    """What a person gave another model, cut to what fits this one, and the names of the rest.

    `given` is a saved session or a request to the API. `resume` in `model.js` is the twin.
    """
    stated = vars(given)
    catalogue = parts.catalogue
    avoid = list(filter(parts.current_name, stated["avoid"]))
    closed = set(parts.category_positions(avoid))
    if parts.settings.protect:
        closed |= set(range(len(catalogue.categories))) - set(catalogue.offered)
    favourites = stated["favourites"] if _takes_favourites(parts) else []
    kept: dict[str, Collection[str]] = {
        "answers": _fitting(parts, stated["answers"]),
        "favourites": [item for item in favourites if catalogue.items.find(item) is not None],
        "categories": [
            name
            for name in filter(parts.current_name, stated["categories"])
            if closed.isdisjoint(parts.category_positions([name]))
        ],
        "avoid": avoid,
        "known": _fitting(parts, stated["known"], parts.events),
    }
    left_out = (name for field in kept for name in stated[field] if name not in kept[field])
    return given.model_copy(update=kept), list(dict.fromkeys(left_out))


def _fitting(
    parts: ModelParts, replies: Mapping[str, Reply], events: Mapping[str, float] | None = None
) -> dict[str, Reply]:
    """The replies that are to the model's items, and on its scale."""
    valid = set()
    for reply in set(replies.values()):
        with suppress(ReticentError):
            parse_reply(reply, parts.schema.scale, events)
            valid.add(reply)
    find = parts.catalogue.items.find
    return {
        item: reply for item, reply in replies.items() if reply in valid and find(item) is not None
    }


def _takes_favourites(parts: ModelParts) -> bool:
    """A leak budget covers only the opening that the model offers."""
    return bool(len(parts.catalogue.searchable)) or not parts.settings.protect
