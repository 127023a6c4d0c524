"""Short names for taste clusters, such as "Lunch bag · Jumbo bag", which are also lasting ids.

Each training draws the clusters anew, so a number would mean nothing to the next model. A name
does: it stands for the cluster whose items have its phrases most often.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.catalogue import Catalogue
from reticent.ranking.search import text_words, words_of

SEPARATOR = " · "
N_PHRASES = 3
USUAL_LENGTH = 48
MAX_PHRASE_WORDS = 3
MAX_TITLE_WORDS = 5
MIN_PHRASE_ITEMS = 3
# The least share of a cluster's likes that a phrase must mark out. Under it, a title says more.
MIN_PHRASE_SHARE = 0.04
_FILLERS = frozenset({"and", "for", "the", "with"})
_WORD = re.compile(r"[^\W\d_]{3,}(?:['’][^\W\d_]+)?")
_BREAK = re.compile(r" [(\[]|[,:] | - ")


def cluster_names(
    catalogue: Catalogue, members: Sparse, likes: Ints, typical: Sequence[Ints]
) -> tuple[str, ...]:
    """The phrases that set each cluster's items apart, or else the titles of its typical ones."""
    sizes: defaultdict[str, Counter[int]] = defaultdict(Counter)
    weights: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(members.shape[1]))
    spellings: dict[str, str] = {}
    for row, cluster in zip(*(each.tolist() for each in members.nonzero()), strict=True):
        for phrase in dict.fromkeys(_phrases(*_texts(catalogue, row))):
            key = phrase.casefold()
            spellings.setdefault(key, phrase)
            sizes[key][cluster] += 1
            weights[key][cluster] += likes[row]

    totals = likes @ members
    ranked: list[list[tuple[float, str]]] = [[] for _ in typical]
    for key, weight in weights.items():
        cluster = int(weight.argmax())
        # Likes that the phrase marks inside the cluster, less those that it marks outside.
        share = (2 * weight[cluster] - weight.sum()) / totals[cluster]
        if share >= MIN_PHRASE_SHARE and sizes[key][cluster] >= MIN_PHRASE_ITEMS:
            # A longer phrase says more, and may mark fewer.
            ranked[cluster].append((share * len(key.split()), spellings[key]))

    names = []
    for phrases, rows in zip(ranked, typical, strict=True):
        best = [phrase for _, phrase in sorted(phrases, reverse=True)]
        titles = [catalogue.titles[row] for row in rows.tolist()]
        chosen = _distinct([*best, *map(_short_title, titles)])
        # The separator is what marks a name as a cluster's.
        chosen += [_short_title(title) for title in titles[::-1]][: max(2 - len(chosen), 0)]
        if len(SEPARATOR.join(chosen)) > USUAL_LENGTH:
            chosen = chosen[:2]
        name = SEPARATOR.join(map(_calm, chosen))
        names.append(SEPARATOR.join(titles) if name in names else name)
    return tuple(names)


class ClusterFinder:
    """Finds today's cluster for the name that any other model gave to one."""

    def __init__(self, catalogue: Catalogue, members: Sparse) -> None:
        self._names = catalogue.categories
        self._cluster_of = dict(zip(*(each.tolist() for each in members.nonzero()), strict=True))
        self._rows_with: defaultdict[str, set[int]] = defaultdict(set)
        for row in self._cluster_of:
            for word in _words(*_texts(catalogue, row)):
                self._rows_with[word].add(row)

    def successor(self, name: str) -> str | None:
        """Each phrase has one vote, which it shares among the items that have all of its words."""
        phrases = name.split(SEPARATOR, N_PHRASES)[:N_PHRASES] if SEPARATOR in name else []
        votes = np.zeros(len(self._names))
        for words in filter(None, map(words_of, phrases)):
            rows = set.intersection(*(self._rows_with.get(word, set()) for word in set(words)))
            clusters = np.array([self._cluster_of[row] for row in rows], int)
            votes += np.bincount(clusters, minlength=len(votes)) / max(len(rows), 1)
        return self._names[votes.argmax()] if votes.any() else None


def _phrases(title: str, text: str) -> Iterator[str]:
    """Short runs of words in the title, author or brand, which start and end with a full word."""
    findable = _words(title, text)
    for part in title, text:
        tokens = [token.strip('.,:;!?()[]"') for token in part.split()]
        full = [_is_full(token) and findable.issuperset(words_of(token)) for token in tokens]
        for start in np.flatnonzero(full).tolist():
            for end in range(start, min(start + MAX_PHRASE_WORDS, len(tokens))):
                if full[end]:
                    yield " ".join(tokens[start : end + 1])


def _texts(catalogue: Catalogue, row: int) -> tuple[str, str]:
    return catalogue.titles[row], catalogue.texts[row] if catalogue.texts else ""


def _words(title: str, text: str) -> set[str]:
    return {*words_of(title), *text_words(text)}


def _is_full(word: str) -> bool:
    return bool(_WORD.fullmatch(word)) and word.casefold() not in _FILLERS


def _short_title(title: str) -> str:
    """Up to its subtitle or year, and cut after a full word if that is still long."""
    words = _BREAK.split(title)[0].split()
    if len(words) > MAX_TITLE_WORDS:
        words = words[:MAX_TITLE_WORDS]
        while words and not _is_full(words[-1]):
            words.pop()
    return " ".join(words) or title


def _distinct(phrases: list[str]) -> list[str]:
    """The first few whose words are mostly new."""
    chosen: list[str] = []
    used: set[str] = set()
    for phrase in phrases:
        words = set(words_of(phrase)) - _FILLERS
        if 3 * len(words & used) < len(words) and len(chosen) < N_PHRASES:
            chosen.append(phrase)
            used |= words
    return chosen


def _calm(phrase: str) -> str:
    """Shops often write in capitals."""
    return phrase.capitalize() if phrase.isupper() else phrase
