"""What may leave the operator's machines. Every page and API is made from `publishable`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from reticent.arrays import Mask
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.files import PathLike
from reticent.interview.model import Model, parts_of
from reticent.interview.parts import ModelParts
from reticent.interview.retraining import private_command
from reticent.ranking.evidence import Evidence


def publishable(
    model: Model, *, available: PathLike | Iterable[str] | None = None, allow_exact: bool = False
) -> Model:
    """The model as outsiders may see it, with the same id."""
    check_private(model, allow_exact)
    model = _without_drafts(limited(model, available))
    return model if model.guarantee else _without_rare_ids(model)


def check_private(model: Model, allow_exact: bool) -> None:
    if model.guarantee or allow_exact:
        return
    raise ReticentError(
        "This model is exact: it was trained without --epsilon, so its page and its replies can "
        "give away a person's ratings and attributes. Train a private one:\n"
        f"  {private_command(parts_of(model))}\n"
        "DATA is your ratings, with --users, --items and any other flags that you read them with. "
        "If everyone who gets the model may see the data, give --allow-exact (allow_exact=True)."
    )


def limited(model: Model, available: PathLike | Iterable[str] | None) -> Model:
    """The same model, with the same id, asking about and recommending only these items."""
    if available is None:
        return model
    from reticent.reading.lists import read_item_list

    parts = parts_of(model)
    marked = parts.catalogue.marked(read_item_list(available))
    if parts.catalogue.available is not None:
        marked &= parts.catalogue.available
    if not marked.any():
        raise ReticentError(
            "None of these items was available in training. Train again with --available."
        )
    catalogue = replace(parts.catalogue, available=marked)
    return Model(replace(parts, catalogue=catalogue, stored_id=parts.id))


def _without_drafts(model: Model) -> Model:
    """Their ids stay, and stand in for their titles, so that answers about them still count."""
    parts = parts_of(model)
    old = parts.catalogue
    if old.drafts is None:
        return model
    titles = list(old.titles)
    for row in np.flatnonzero(old.drafts).tolist():
        titles[row] = old.items[row]
    catalogue = replace(
        old,
        titles=titles,
        texts=_blanked(old.texts, old.drafts),
        links=_blanked(old.links, old.drafts),
        prices=_blanked(old.prices, old.drafts),
        pictures=_blanked(old.pictures, old.drafts),
    )
    return Model(replace(parts, catalogue=catalogue, stored_id=parts.id))


def _without_rare_ids(model: Model) -> Model:
    """Erase their names, so that no search, reply or error can show or confirm one."""
    parts = parts_of(model)
    old = parts.catalogue
    rare = _guess_rare(parts) if old.rare is None else old.rare
    if not rare.any():
        return model
    catalogue = replace(
        old,
        items=Vocabulary(_blanked(old.items.ids, rare)),
        titles=_blanked(old.titles, rare),
        available=~rare if old.available is None else old.available & ~rare,
        searchable=old.searchable[~rare[old.searchable]],
    )
    return Model(replace(parts, catalogue=catalogue, stored_id=parts.id))


def _guess_rare(parts: ModelParts) -> Mask:
    """For a file that does not mark them: the items with no title and too few raters to rank."""
    catalogue = parts.catalogue
    pairs = zip(catalogue.items, catalogue.titles, strict=True)
    untitled = np.array([item == title for item, title in pairs])
    scores = parts.interviewer.believe(Evidence()).scores()
    ranked = np.isfinite(scores) & (scores > 0)
    return np.asarray(untitled & ~ranked[catalogue.work_rows(catalogue.items)])


def _blanked(names: Sequence[str], hidden: Mask) -> list[str]:
    return ["" if hidden[row] else name for row, name in enumerate(names)]
