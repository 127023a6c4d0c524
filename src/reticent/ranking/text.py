"""What the ranker knows of items from the catalogue alone: their words, and the team's vectors.

None of it comes from a user, so it serves items that nobody has rated, and costs no privacy.
"""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Sparse
from reticent.data.catalogue import Catalogue
from reticent.data.linalg import principal_components, rounded
from reticent.ranking.search import words_of

N_COMPONENTS = 32
# These bound the time of a step and the size of a page.
MAX_TERMS = 60
MAX_ITEMS_PER_TERM = 10_000
# Words that begin alike half match, which stands in for a stemmer in any language.
STEM_LENGTH = 4
# A phrase of up to this many words is a label, such as a brand or an author, if several items have
# it or it is written as a name.
MAX_LABEL_WORDS = 5
LABEL_TERMS = 3
# A short word in this share of the items is one such as "of", which would name absurd reasons.
STOP_SHARE = 0.1
_PHRASE_END = re.compile(r"[\n|;,>]")

Phrase: TypeAlias = tuple[str, ...]


def text_vectors(catalogue: Catalogue, categories: Sparse) -> Sparse:
    """Items × terms, by TF-IDF. The product of two rows is the cosine of the items' texts."""
    phrases = list(map(_phrases, catalogue.texts or [""] * len(catalogue.items)))
    counts = Counter(each for own in phrases for each in own if len(each) <= MAX_LABEL_WORDS)
    labels = {phrase for phrase, count in counts.items() if count > 1}
    labels.update(name for text in catalogue.texts for name in _names(text))
    terms = [
        _terms([] if title == item else words_of(title), own, labels)
        for item, title, own in zip(catalogue.items, catalogue.titles, phrases, strict=True)
    ]
    terms = _without_stop_words(terms)
    if not catalogue.clustered:
        for row, category in zip(*(each.tolist() for each in categories.nonzero()), strict=True):
            terms[row].append(category)
    return tf_idf(terms)


def _phrases(text: str) -> list[Phrase]:
    phrases = (tuple(words_of(phrase)) for phrase in _PHRASE_END.split(text))
    return list(dict.fromkeys(filter(None, phrases)))


def _names(text: str) -> list[Phrase]:
    """Such as the author of a single book, who has nothing to do with others of that surname."""
    lines = (line for line in text.splitlines() if line.istitle())
    return [name for line in lines for name in _phrases(line) if len(name) <= MAX_LABEL_WORDS]


def _terms(title: list[str], phrases: list[Phrase], labels: set[Phrase]) -> list[Hashable]:
    """A label matches only as a whole. It makes several terms, to weigh more than a word."""
    terms = _with_stems(title)
    for phrase in phrases:
        if len(terms) < MAX_TERMS:
            terms += (
                list(enumerate([phrase] * LABEL_TERMS)) if phrase in labels else _with_stems(phrase)
            )
    return list(dict.fromkeys(terms))[:MAX_TERMS]


def _without_stop_words(terms: list[list[Hashable]]) -> list[list[Hashable]]:
    words = (term for own in terms for term in own if isinstance(term, str))
    counts = Counter(word for word in words if len(word) < STEM_LENGTH)
    stop_words = {word for word, count in counts.items() if count > STOP_SHARE * len(terms) + 10}
    return [[term for term in own if term not in stop_words] for own in terms]


def _with_stems(words: Sequence[str]) -> list[Hashable]:
    terms: list[Hashable] = []
    for word in words:
        terms.append(word)
        if len(word) >= STEM_LENGTH and word.isalpha():
            terms.append(f"{word[:STEM_LENGTH]}-")
    return terms


def tf_idf(terms: Sequence[Sequence[Hashable]]) -> Sparse:
    """Of texts with no term twice. A term in one text, or in very many, counts only in lengths."""
    frequencies = Counter(term for text in terms for term in text)
    columns = {term: column for column, term in enumerate(frequencies)}
    counts = np.array(list(frequencies.values()), float)
    indices = np.array([columns[term] for text in terms for term in text], np.int32)
    owners = np.repeat(np.arange(len(terms), dtype=np.int32), list(map(len, terms)))
    weights = np.log((1 + len(terms)) / counts)[indices]
    weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
    matrix = sp.csr_array((rounded(weights), (owners, indices)), (len(terms), len(counts)))
    return matrix[:, (counts > 1) & (counts <= MAX_ITEMS_PER_TERM)].sorted_indices()


def unit_vectors(vectors: Floats | None, n_items: int) -> Floats:
    """The team's item vectors, shortened and scaled to length 1."""
    components = principal_components(vectors, n_items, N_COMPONENTS)
    lengths = np.linalg.norm(components, axis=1, keepdims=True)
    return rounded(components / np.maximum(lengths, 1e-12))
