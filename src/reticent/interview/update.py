"""Bring a model's catalogue up to date from an items file.

It reads no one's data, so a private model keeps its guarantee. Items and categories keep their
rows, and new ones follow them. An item that the file lacks is retired, not removed, so saved
sessions still resume and the item can come back.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reticent.arrays import Ints, Mask, Sparse
from reticent.data.catalogue import Catalogue
from reticent.data.categories import MAX_CATEGORIES, membership
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.interview.opening import MAX_OFFERED, worth_offering
from reticent.interview.parts import ModelParts
from reticent.privacy.guarantee import ITEMS_FILE, Guarantee
from reticent.reading.catalogue import read_catalogue
from reticent.reading.lists import read_item_list
from reticent.reading.options import ITEM_COLUMN_OPTIONS, Input, ReadOptions

_log = logging.getLogger("reticent")


def updated(
    parts: ModelParts, items: Input, available: Input | Iterable[str] | None, options: ReadOptions
) -> ModelParts:
    old = parts.catalogue
    settings = parts.settings
    listing, listed_members = read_catalogue(
        items,
        _as_in_training(options, old.item_options),
        known=old.items,
        category_column=settings.category_column,
        variant_column=settings.variant_column,
        sensitive=settings.sensitive,
    )
    added = [item for item in listing.items if item not in old.items]
    ids = Vocabulary([*old.items, *added])
    lines = listing.items.find_all(ids)  # per row of the model, the listing's row or -1

    catalogue = _described(old, listing, ids, lines)
    catalogue = replace(catalogue, works=_works(old, listing, lines))
    catalogue = _stocked(catalogue, old, listing, lines, available)
    names, members = _categories(parts, listing, listed_members, lines)
    catalogue = replace(catalogue, categories=names)

    schema = replace(parts.schema, n_items=len(ids), categories=members)
    ranker = parts.ranker.extended(catalogue, schema)
    new = replace(
        parts,
        interviewer=parts.interviewer.extended(schema),
        catalogue=catalogue,
        ranker=ranker,
        stored_id=None,
        guarantee=_with_public_items(parts.guarantee),
    )
    return replace(new, catalogue=_with_opening(new, old))


def _as_in_training(options: ReadOptions, trained: Mapping[str, Any]) -> ReadOptions:
    """A column that is named now replaces training's. What training excluded stays out."""
    stated: dict[str, Any] = {
        name: getattr(options, name) or trained.get(name) for name in ITEM_COLUMN_OPTIONS
    }
    excluded = [*trained.get("exclude_items", ()), *options.exclude_items]
    return replace(options, exclude_items=excluded, **stated)


def _described(old: Catalogue, listing: Catalogue, ids: Vocabulary, lines: Ints) -> Catalogue:
    """With the listing's titles and details. Where it has no such column, the old ones stay."""

    def merged(before: Sequence[str], now: Sequence[str]) -> list[str]:
        cells = [*before, *[""] * (len(ids) - len(before))]
        if now:
            cells = [cell if at < 0 else now[at] for cell, at in zip(cells, lines, strict=True)]
        return cells if any(cells) else []

    titles = [*old.titles, *ids.ids[len(old.items) :]]
    for row, line in enumerate(lines.tolist()):
        if line >= 0 and listing.titles[line] != ids[row]:  # an id stands in for a missing title
            titles[row] = listing.titles[line]
    listed_drafts = _padded(listing.drafts, len(listing.items))[lines]
    drafts = np.where(lines < 0, _padded(old.drafts, len(ids)), listed_drafts)
    return replace(
        old,
        items=ids,
        titles=titles,
        pictures=merged(old.pictures, listing.pictures),
        links=merged(old.links, listing.links),
        prices=merged(old.prices, listing.prices),
        texts=merged(old.texts, listing.texts),
        rare=None if old.rare is None else _padded(old.rare, len(ids)) & (lines < 0),
        drafts=drafts if drafts.any() else None,
    )


def _works(old: Catalogue, listing: Catalogue, lines: Ints) -> Ints | None:
    """A new variant joins its work. Old items stay as training grouped them."""
    works = np.arange(len(lines))
    if old.works is not None:
        works[: len(old.items)] = old.works
    if listing.works is not None:
        work_of_group: dict[int, int] = {}
        for row in np.flatnonzero(lines >= 0).tolist():
            work = work_of_group.setdefault(listing.works.item(lines[row]), works.item(row))
            if row >= len(old.items):
                works[row] = work
    return None if (works == np.arange(len(works))).all() else works


def _stocked(
    catalogue: Catalogue,
    old: Catalogue,
    listing: Catalogue,
    lines: Ints,
    available: Input | Iterable[str] | None,
) -> Catalogue:
    """With what is available, what is retired and what is sensitive."""
    count = len(lines)
    is_new = np.arange(count) >= len(old.items)
    allowed = _allowed(catalogue, old, is_new, available)

    was_sensitive = _padded(old.sensitive, count)
    is_sensitive = _padded(listing.sensitive, len(listing.items))[lines] & (lines >= 0)
    is_new_work = is_new
    if (works := catalogue.works) is not None:  # one sensitive variant makes its work so
        is_sensitive = np.isin(works, works[is_sensitive])
        was_sensitive = was_sensitive[works]
        is_new_work = is_new[works]
    # The method learnt that it may ask about these, and only training can undo that.
    withheld = is_sensitive & ~was_sensitive & ~is_new_work
    if withheld.any():
        _log.warning(
            "%d items now match --sensitive. They are left out until you train again.",
            withheld.sum(),
        )

    off_sale = _padded(listing.retired, len(listing.items))[lines]
    in_stock = allowed & (lines >= 0) & ~off_sale & ~withheld
    if not in_stock.any():
        raise ReticentError("That would leave no item available. Give the whole items file.")
    retired = allowed & ~in_stock
    sensitive = was_sensitive | (is_sensitive & is_new_work)
    return replace(
        catalogue,
        available=None if in_stock.all() else in_stock,
        retired=retired if retired.any() else None,
        sensitive=sensitive if sensitive.any() else None,
    )


def _allowed(
    catalogue: Catalogue, old: Catalogue, is_new: Mask, available: Input | Iterable[str] | None
) -> Mask:
    """The items that the operator's list of available ones allows, now or at training."""
    if available is not None:
        return catalogue.marked(read_item_list(available))
    if old.available is None:
        return np.ones(len(is_new), bool)
    allowed = _padded(old.available, len(is_new)) | _padded(old.retired, len(is_new))
    if allowed[~is_new].all():
        return allowed | is_new
    if is_new.any():
        _log.warning("This model was limited by --available. Give that again to offer new items.")
    return allowed


def _categories(
    parts: ModelParts, listing: Catalogue, listed_members: Sparse, lines: Ints
) -> tuple[tuple[str, ...], Sparse]:
    """The names, and items × categories. Taste clusters come from ratings, so they stay."""
    old = parts.catalogue
    pairs = np.column_stack(parts.schema.categories.nonzero())
    if old.clustered or not listing.categories:
        return old.categories, membership(pairs, len(lines), len(old.categories))
    added = [name for name in listing.categories if not old.has_category(name)]
    names = (*old.categories, *added)[:MAX_CATEGORIES]
    positions = {name.casefold(): at for at, name in enumerate(names)}
    columns = np.array([positions.get(name.casefold(), -1) for name in listing.categories])
    listed = np.flatnonzero(lines >= 0)
    rows, categories = listed_members[lines[listed]].nonzero()
    stated = np.column_stack([listed[rows], columns[categories]])
    pairs = np.vstack([pairs[lines[pairs[:, 0]] < 0], stated[stated[:, 1] >= 0]])
    return names, membership(pairs, len(lines), len(names))


def _with_opening(parts: ModelParts, old: Catalogue) -> Catalogue:
    """Offer and search what is now in stock. A leak budget covers only what it was tested on."""
    catalogue = parts.catalogue
    sensitive = _padded(catalogue.sensitive, len(catalogue.items))
    in_stock = catalogue.stock.works
    askable = ~sensitive if in_stock is None else in_stock & ~sensitive
    rates = parts.ranker.tables.like_rates

    candidates = list(old.offered)
    if not parts.settings.protect:
        candidates += [at for at in range(len(catalogue.categories)) if at not in old.offered]
    worthy = worth_offering(parts.schema.categories, askable, sensitive, rates)
    offered = tuple(at for at in candidates if worthy[at])[:MAX_OFFERED]
    if not len(old.searchable):
        return replace(catalogue, offered=offered)
    best_known = np.argsort(-rates, kind="stable")
    return replace(catalogue, offered=offered, searchable=best_known[askable[best_known]])


def _with_public_items(guarantee: Guarantee | None) -> Guarantee | None:
    if guarantee is None or ITEMS_FILE in guarantee.public:
        return guarantee
    return replace(guarantee, public=(*guarantee.public, ITEMS_FILE))


def _padded(mask: Mask | None, count: int) -> Mask:
    return np.zeros(count, bool) if mask is None else np.pad(mask, (0, count - len(mask)))
