"""An items file alone, with no one's data, as a Catalogue."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from reticent.arrays import Sparse
from reticent.data.catalogue import Catalogue, with_unrated
from reticent.data.categories import read_categories
from reticent.data.dataset import Dataset
from reticent.data.ratings import Ratings
from reticent.data.scale import IMPLICIT
from reticent.data.sensitive import sensitive_items
from reticent.data.variants import find_works
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.reading.formats.tables import open_table
from reticent.reading.ids import id_text
from reticent.reading.item_key import LogItems
from reticent.reading.items import read_items, with_items
from reticent.reading.locations import locate, narrowed
from reticent.reading.options import Input, ReadOptions
from reticent.reading.side_tables import NoOverlapError
from reticent.reading.workspace import workspace


def read_catalogue(
    items: Input,
    options: ReadOptions | None = None,
    *,
    known: Iterable[str] = (),
    category_column: str | None = None,
    variant_column: str | None = None,
    sensitive: Sequence[str] = (),
) -> tuple[Catalogue, Sparse]:
    """The items in order of their ids, and the matrix of items × categories.

    `known` are the ids of an earlier catalogue. They choose the column of ids as a log's would,
    and a file that has none of them is refused. The first variant of a work stands for it.
    """
    earlier = Vocabulary(known)
    log = LogItems(earlier, lambda: np.full((len(earlier), 2), [1.0, 0]))
    options = options or ReadOptions()
    with workspace(options) as space:
        location = locate(space, items, "items")["items"]
        table = open_table(space, narrowed(location, options.items_table, options.items_query))
        try:
            file = read_items(table, log if len(earlier) else None)
        except NoOverlapError as error:
            raise ReticentError(error.against("the model")) from None
    if file.is_log:
        raise ReticentError(
            f"{table.name} is a log, whose rows are people's and must not reach a model this way. "
            "Give the catalogue, or draft one with `reticent items` and check it."
        )
    nobody = Vocabulary(())
    none = np.empty(0, np.int32)
    data = Dataset(nobody, nobody, Ratings.from_triples(none, none, none, (0, 0)), IMPLICIT, ())
    excluded = {*file.excluded, *map(id_text, options.exclude_items)}
    data = with_unrated(with_items(data, [file], excluded))
    if not len(data.items):
        raise ReticentError(f"{table.name} has no item that is not excluded.")
    categories, members = read_categories(data, category_column)
    works = find_works(data, variant_column, np.zeros(len(data.items), int))
    catalogue = replace(Catalogue.of(data), works=works, categories=categories)
    # The last sensitive item may have left the catalogue since training.
    marked = sensitive_items(data, sensitive, must_match=False)
    return replace(catalogue, sensitive=marked), members
