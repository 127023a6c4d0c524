"""The ranker of a private model. Its tables and its weights come straight from noisy sums."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints
from reticent.data.catalogue import Catalogue
from reticent.interview.interviewer import Interviewer
from reticent.interview.parts import ModelParts
from reticent.interview.private.steps import count_pairs, fit_weights_privately
from reticent.privacy.synthesis.copies import PrivateOutput
from reticent.privacy.synthesis.estimates import estimate_items
from reticent.privacy.synthesis.steps import NoisySums
from reticent.progress import stage
from reticent.ranking.private_tables import NoisyItems, likely_pairs, private_tables
from reticent.ranking.private_weights import first_weights
from reticent.ranking.ranker import Ranker
from reticent.ranking.text import text_vectors, unit_vectors


def fit_private_ranker(
    release: PrivateOutput,
    users: NoisySums,
    interviewer: Interviewer,
    catalogue: Catalogue,
    item_vectors: Floats | None,
) -> Ranker:
    """`users` are the only real data here, and only `steps.py` reads them."""
    schema = interviewer.schema
    with stage("Fitting the ranker", 2) as advance:
        noisy = _noisy_works(release, catalogue.works)
        text = text_vectors(catalogue, schema.categories)
        vectors = unit_vectors(item_vectors, schema.n_items)
        pairs = likely_pairs(noisy, text, vectors)
        tables = private_tables(noisy, pairs, *count_pairs(users, noisy.items[pairs]))
        newness = np.zeros(schema.n_items)  # noise hides whether anyone has rated an item
        draft = Ranker(tables, first_weights(tables), vectors, newness, text, schema)
        advance()
        parts = ModelParts(interviewer, catalogue, draft)
        return replace(draft, weights=fit_weights_privately(users, parts, noisy.n_users))


def _noisy_works(release: PrivateOutput, works: Ints | None) -> NoisyItems:
    """The summary's sums, with those of a work's variants added up."""
    summary = release.summary
    items = estimate_items(summary)
    rows = np.arange(len(items.counts))
    works = rows if works is None else works
    merge = sp.csr_array((np.ones(len(rows)), (works, rows)), (len(rows), len(rows)))
    return NoisyItems(
        n_users=summary.projection.n_users,
        counts=merge @ items.counts,
        likes=merge @ (items.counts * items.like_shares),
        taste_sums=merge @ items.tastes,
        items=np.unique(works[release.item_rows[: summary.items.n_modelled]]),
    )
