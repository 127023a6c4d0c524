"""Groups of items that the same people like, to offer where the catalogue has no categories.

Each has a short name, such as "Lunch bag · Jumbo bag", which is also its lasting id. Every training
draws the clusters anew, so a number would mean nothing to the next model. A name stands for the
cluster whose items have its phrases most often.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from reticent.arrays import Floats, Ints, Sparse
from reticent.data.catalogue import Catalogue
from reticent.data.linalg import cross_product
from reticent.data.scale import Scale
from reticent.data.train_set import Shard, TrainSet
from reticent.interview.factors import by_column
from reticent.ranking.search import text_words, words_of

MAX_CLUSTERS = 16
MIN_CLUSTER_ITEMS = 12
MAX_CLUSTERED_ITEMS = 5000
# Items are described by how often they are liked together with this many of the most liked.
ANCHORS = 600
TYPICAL_ITEMS = 3
KMEANS_ROUNDS = 15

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


class TasteClusters(NamedTuple):
    members: Sparse
    """Items × clusters. An item is in one cluster, or in none if it has few likes."""
    typical: list[Ints]
    """Per cluster, the rows of a few items that are both central to it and widely liked."""


def taste_clusters(train_set: TrainSet, min_group: int) -> TasteClusters:
    """Spherical k-means on what each item is liked with. The most liked cluster is first."""
    likes = train_set.shards.sum(_count_likes, train_set.scale)
    items = np.flatnonzero(train_set.askable & (likes >= min_group))
    items = items[np.argsort(-likes[items], kind="stable")[:MAX_CLUSTERED_ITEMS]]
    count = min(MAX_CLUSTERS, len(items) // MIN_CLUSTER_ITEMS)
    if count < 2:
        return TasteClusters(sp.csr_array((train_set.n_items, 0), dtype=np.float32), [])
    points = _embedded(train_set.shards.sum(_count_pairs, train_set.scale, items), count)
    # An item whose pairs are mostly noise lies near the origin, and is typical of nothing.
    similarities = points @ _centres(_unit(points), likes[items], count).T
    homes = similarities.argmax(axis=1)
    kept = np.flatnonzero(np.bincount(homes) >= TYPICAL_ITEMS)
    kept = kept[np.argsort(-np.bincount(homes, likes[items])[kept], kind="stable")]
    inside = homes[:, None] == kept
    fit = np.where(inside, similarities[:, kept] ** 2 * np.sqrt(likes[items, None]), -1)
    rows, columns = np.nonzero(inside)
    cells = np.ones(len(rows), np.float32), (items[rows], columns)
    return TasteClusters(
        sp.csr_array(cells, (train_set.n_items, len(kept))),
        list(items[np.argsort(-fit.T, axis=1, kind="stable")[:, :TYPICAL_ITEMS]]),
    )


def _embedded(pairs: Floats, size: int) -> Floats:
    """Principal components of how far each pair exceeds chance. Roots steady the small counts."""
    np.fill_diagonal(pairs, 0)  # in sparse data, each item with itself would outweigh the rest
    expected = np.outer(pairs.sum(axis=1), pairs.sum(axis=0)) / (pairs.sum() or 1)
    excess = _unit(np.maximum(np.sqrt(pairs + 0.5) - np.sqrt(expected + 0.5), 0))
    excess -= excess.mean(axis=0)
    anchors = excess[:ANCHORS].astype(np.float64)
    return np.asarray(excess @ np.linalg.eigh(anchors.T @ anchors)[1][:, -size:])


def _centres(points: Floats, weights: Ints, count: int) -> Floats:
    """Starts from the weightiest point, then each time from a weighty one far from the others."""
    centres = points[:1]
    while len(centres) < count:
        distances = 1 - (points @ centres.T).max(axis=1)
        centres = np.vstack([centres, points[(distances**4 * weights).argmax()]])
    for _ in range(KMEANS_ROUNDS):
        homes = (points @ centres.T).argmax(axis=1)
        centres = _unit((homes == np.arange(count)[:, None]) * np.sqrt(weights) @ points)
    return centres


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))


def _count_likes(shard: Shard, scale: Scale) -> Ints:
    return shard.ratings.keep(scale.liked(shard.ratings.values)).per_item()


def _count_pairs(shard: Shard, scale: Scale, items: Ints) -> Floats:
    """Items × anchors: users who like both, where a long history counts for less."""
    liked = shard.ratings.keep(scale.liked(shard.ratings.values))
    entries = ((liked.per_user()[liked.users()] + 5) ** -0.25).astype(np.float32)
    matrix = by_column(liked, items, entries)[:, :-1]
    return cross_product(matrix, matrix[:, :ANCHORS])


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
