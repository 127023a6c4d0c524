"""Search over titles, forgiving case, accents, word order, an unfinished word and a typo."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from reticent.arrays import Ints

MAX_CHARACTERS, MAX_WORDS = 200, 8
MIN_TYPO_LENGTH = 4
"""A shorter word is one edit away from too many others. With a letter more, it may be a prefix."""
ARTICLES = frozenset({"the", "a", "an"})

# The penalties of a title's words add up, and no number of prefixes outweighs one typo.
EXACT, PREFIX, TYPO, MISSING = 0, 1, 16, 256

# Letters that Unicode does not split into a base and an accent.
_PLAIN = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ"}
)
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_APOSTROPHE, _JOINER, _ASIDE = re.compile("['’]"), re.compile("[-.]"), re.compile(r"(?<=.)\(.*")
_LAST = "\U0010ffff"


def words_of(text: str) -> list[str]:
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(each for each in letters if unicodedata.category(each)[0] != "M")
        text = text.lower().translate(_PLAIN)
    return _WORD.findall(_APOSTROPHE.sub("", text.lower()))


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
        self._ranks_by_name: defaultdict[str, list[int]] = defaultdict(list)
        first_words = []
        for rank, row in enumerate(rows.tolist()):
            title = titles[row]
            name = key_words(_ASIDE.sub("", title))
            self._ranks_by_name[" ".join(name)].append(rank)
            first_words.append(name[0] if name else "")
            # "Spider-Man" is also found as "spiderman", and "E.T." as "et".
            for word in set(words_of(f"{title} {_JOINER.sub('', title)}")):
                ranks_by_word[word].append(rank)
        self._words = sorted(ranks_by_word)
        postings = [ranks_by_word[word] for word in self._words]
        self._starts = np.cumsum([0, *map(len, postings)])
        self._ranks = np.fromiter(chain.from_iterable(postings), np.int32)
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
        for word in words[:MAX_WORDS]:
            penalties += self._penalties(word)
        ranks = np.flatnonzero(penalties < MISSING)
        penalties = penalties[ranks]
        start, stop = self._starting_with(words[0])
        first_words = self._first_words[ranks]
        starts_otherwise = (first_words < start) | (first_words >= stop)
        order = (ranks + 10) << ((penalties % TYPO > 0) + 2 * starts_otherwise)
        order += (penalties // TYPO).astype(np.int64) << 32
        order[np.searchsorted(ranks, self._ranks_by_name.get(" ".join(words), []))] = 0
        order = order * len(self._rows) + ranks
        best = np.partition(order, n)[:n] if n < len(order) else order
        return self._rows[np.sort(best) % max(len(self._rows), 1)]

    def _penalties(self, word: str) -> Ints:
        """Each title's lowest penalty for this word."""
        spans = []
        if len(word) >= MIN_TYPO_LENGTH and not word.isdecimal():
            span = self._equal_to if len(word) == MIN_TYPO_LENGTH else self._starting_with
            spans = [(span(edited), TYPO) for edited in set(self._edits(word))]
        spans += [(self._starting_with(word), PREFIX), (self._equal_to(word), EXACT)]
        penalties = np.full(len(self._rows), MISSING, np.int16)
        for (start, stop), penalty in spans:
            if start < stop:
                penalties[self._ranks[self._starts[start] : self._starts[stop]]] = penalty
        return penalties

    def _edits(self, word: str) -> Iterator[str]:
        """The word with one letter dropped, swapped with the next, added or replaced."""
        for cut in range(len(word) + 1):
            head, tail = word[:cut], word[cut:]
            yield head + tail[1:]
            yield head + tail[1:2] + tail[:1] + tail[2:]
            for longer in self._one_letter_longer(head):
                yield longer + tail
                yield longer + tail[1:]

    def _one_letter_longer(self, head: str) -> Iterator[str]:
        position, stop = self._equal_to(head)[1], self._starting_with(head)[1]
        while position < stop:
            yield (longer := self._words[position][: len(head) + 1])
            position = bisect_left(self._words, longer + _LAST, position, stop)

    def _starting_with(self, prefix: str) -> tuple[int, int]:
        return bisect_left(self._words, prefix), bisect_left(self._words, prefix + _LAST)

    def _equal_to(self, word: str) -> tuple[int, int]:
        return bisect_left(self._words, word), bisect_left(self._words, word + "\0")
