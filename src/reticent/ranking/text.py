"""What the ranker knows of items from the catalogue alone: their words, and the team's vectors.

None of it comes from a user, so it serves items that nobody has rated, and costs no privacy.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Sparse
from reticent.data.catalogue import Catalogue
from reticent.data.linalg import rounded
from reticent.ranking.search import words_of

N_COMPONENTS = 32
# These bound the time of a step and the size of a page.
MAX_WORDS = 40
MAX_ITEMS_PER_WORD = 10_000


def text_vectors(catalogue: Catalogue, categories: Sparse) -> Sparse:
    """Items × words, by TF-IDF. The product of two rows is the cosine of the items' texts."""
    texts = catalogue.texts or [""] * len(catalogue.items)
    words: list[list[Any]] = [
        [*dict.fromkeys(words_of(text if title == item else f"{title} {text}"))][:MAX_WORDS]
        for item, title, text in zip(catalogue.items, catalogue.titles, texts, strict=True)
    ]
    if not catalogue.clustered:
        for row, category in zip(*(each.tolist() for each in categories.nonzero()), strict=True):
            words[row].append(category)
    return tf_idf(words)


def tf_idf(words: Sequence[Sequence[Hashable]]) -> Sparse:
    """Of texts with no word twice. A word in one text, or in very many, counts only in lengths."""
    frequencies = Counter(word for text in words for word in text)
    columns = {word: column for column, word in enumerate(frequencies)}
    counts = np.array(list(frequencies.values()), float)
    indices = np.array([columns[word] for text in words for word in text], np.int32)
    owners = np.repeat(np.arange(len(words), dtype=np.int32), list(map(len, words)))
    weights = np.log((1 + len(words)) / counts)[indices]
    weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
    matrix = sp.csr_array((rounded(weights), (owners, indices)), (len(words), len(counts)))
    return matrix[:, (counts > 1) & (counts <= MAX_ITEMS_PER_WORD)].sorted_indices()


def principal_components(vectors: Floats | None, n_items: int) -> Floats:
    """The team's item vectors, shortened and scaled to length 1. A row of NaN becomes zeros."""
    if vectors is None:
        return np.zeros((n_items, 0))
    given = ~np.isnan(vectors).any(axis=1)
    centred = vectors[given].astype(np.float64)
    centred -= centred.sum(axis=0) / max(len(centred), 1)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -N_COMPONENTS:]
    components = np.zeros((n_items, axes.shape[1]))
    components[given] = centred @ axes
    lengths = np.linalg.norm(components, axis=1, keepdims=True)
    return rounded(components / np.maximum(lengths, 1e-12))
