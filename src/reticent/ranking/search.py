"""Search over titles, forgiving case, accents, word order, an unfinished word and a typo."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TypeAlias
from zlib import crc32

import numpy as np

from reticent.arrays import Ints

MAX_CHARACTERS = 200
MAX_WORDS = 8
MIN_TYPO_LENGTH = 4
"""A shorter word is one edit away from too many others. With a letter more, it may be a prefix."""
MIN_TYPO_LENGTH_IN_PHRASE = 3
"""The other words narrow the matches."""
ARTICLES = frozenset({"the", "a", "an"})

# The penalties of a title's words add up, and no number of prefixes outweighs one typo.
EXACT = 0
PREFIX = 1
TYPO = 16
MISSING = 256

# Letters that Unicode does not split into a base and an accent.
_PLAIN = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ"}
)
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_ASIDE = re.compile(r"(?<=.)\(.*")
_FIRST = "\0"
_LAST = "\U0010ffff"

Span: TypeAlias = tuple[int, int]
"""Positions in the sorted words."""


def words_of(text: str) -> list[str]:
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(each for each in letters if unicodedata.category(each)[0] != "M")
        text = text.lower().translate(_PLAIN)
    return _WORD.findall(text.lower().replace("'", "").replace("’", ""))


def key_words(text: str) -> list[str]:
    """Without articles, so that "The Matrix" is "Matrix, The"."""
    words = words_of(text)
    return [word for word in words if word not in ARTICLES] or words


class TitleIndex:
    """An inverted index. Its words are sorted, so that those with one prefix lie together."""

    def __init__(self, titles: Sequence[str], rows: Ints) -> None:
        """Index the titles at `rows`, which are in order from the best known down."""
        self._rows = rows
        ranks_by_word: defaultdict[str, list[int]] = defaultdict(list)
        first_words = []
        name_codes = []
        for rank, row in enumerate(rows.tolist()):
            title = titles[row]
            name = key_words(_ASIDE.sub("", title))
            name_codes.append(_code(name))
            first_words.append(name[0] if name else "")
            # "Spider-Man" is also found as "spiderman", and "E.T." as "et".
            joined = title.replace("-", "").replace(".", "")
            for word in set(words_of(title if joined == title else f"{title} {joined}")):
                ranks_by_word[word].append(rank)
        self._name_codes = np.array(name_codes, np.uint32)
        self._words = sorted(ranks_by_word)
        postings = [ranks_by_word[word] for word in self._words]
        self._starts = np.cumsum([0, *map(len, postings)])
        self._ranks = np.fromiter(chain.from_iterable(postings), np.intp)
        positions = {word: position for position, word in enumerate(self._words)}
        self._first_words = np.array([positions.get(word, -1) for word in first_words], np.int32)

    def find(self, text: str, n: int) -> Ints:
        """The rows of the best `n` titles that hold every word of the text.

        Titles that are the text come first, and those that need a typo last. In between the best
        known lead, and a match of whole words or of the title's start counts as better known.
        """
        words = key_words(text[:MAX_CHARACTERS])
        if not words:
            return self._rows[:0]
        penalties = np.zeros(len(self._rows), np.int16)
        shortest = MIN_TYPO_LENGTH if len(words) == 1 else MIN_TYPO_LENGTH_IN_PHRASE
        for word in words[:MAX_WORDS]:
            penalties += self._penalties(word, len(word) >= shortest and not word.isdecimal())
        ranks = np.flatnonzero(penalties < MISSING)
        penalties = penalties[ranks]
        start, stop = self._span(words[0], _LAST, (0, len(self._words)))
        first_words = self._first_words[ranks]
        starts_otherwise = (first_words < start) | (first_words >= stop)
        order = (ranks + 10) << ((penalties % TYPO > 0) + 2 * starts_otherwise)
        order += (penalties // TYPO).astype(np.int64) << 32
        order[self._name_codes[ranks] == _code(words)] = 0
        order = order * len(self._rows) + ranks
        best = np.partition(order, n)[:n] if n < len(order) else order
        return self._rows[np.sort(best) % max(len(self._rows), 1)]

    def _penalties(self, word: str, forgive_typo: bool) -> Ints:
        """Each title's lowest penalty for this word."""
        everywhere = (0, len(self._words))
        spans = [(span, TYPO) for span in self._one_edit_away(word)] if forgive_typo else []
        spans.append((self._span(word, _LAST, everywhere), PREFIX))
        spans.append((self._span(word, _FIRST, everywhere), EXACT))
        penalties = np.full(len(self._rows), MISSING, np.int16)
        for (start, stop), penalty in spans:
            penalties[self._ranks[self._starts[start] : self._starts[stop]]] = penalty
        return penalties

    def _one_edit_away(self, word: str) -> set[Span]:
        """The words that match with one letter dropped, swapped, added or replaced."""
        ending = _FIRST if len(word) <= MIN_TYPO_LENGTH else _LAST
        spans = set()
        within = (0, len(self._words))
        for cut in range(len(word) + 1):
            head = word[:cut]
            tail = word[cut:]
            within = self._span(head, _LAST, within)
            for edited in (tail[1:], tail[1:2] + tail[:1] + tail[2:]):
                spans.add(self._span(head + edited, ending, within))
            for longer, branch in self._branches(head, within):
                spans.add(self._span(longer + tail, ending, branch))
                spans.add(self._span(longer + tail[1:], ending, branch))
        return spans

    def _branches(self, head: str, within: Span) -> Iterator[tuple[str, Span]]:
        """Each prefix that is one letter longer than `head`, with the words that have it."""
        start = bisect_left(self._words, head + _FIRST, *within)
        stop = within[1]
        while start < stop:
            longer = self._words[start][: len(head) + 1]
            end = bisect_left(self._words, longer + _LAST, start, stop)
            yield longer, (start, end)
            start = end

    def _span(self, text: str, ending: str, within: Span) -> Span:
        """The words that are `text`, or with `_LAST` as the ending, that start with it."""
        start = bisect_left(self._words, text, *within)
        if start == within[1] or not self._words[start].startswith(text):
            return 0, 0
        return start, bisect_left(self._words, text + ending, start, within[1])


def _code(words: list[str]) -> int:
    return crc32(" ".join(words).encode())
