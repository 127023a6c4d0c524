"""Search over titles, forgiving case, accents, word order, spaces, unfinished words and typos."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np

from reticent.arrays import Ints

MAX_CHARACTERS = 200
MAX_WORDS = 8
MIN_TYPO_LENGTH = 4
"""A shorter word is one edit away from too many others. With a letter more, it may be a prefix."""
MIN_TYPO_LENGTH_IN_PHRASE = 3
"""The other words narrow the matches."""
MIN_TWO_TYPOS_LENGTH = 7
MAX_RUN_LENGTH = 24
"""The longest word that is tried as several words without their spaces, or with two typos."""
MAX_TEXT_WORDS = 12
"""An item's text starts with its short cells, such as author and brand."""
ARTICLES = frozenset({"the", "a", "an"})

# The penalties of the typed words add up, and no number of one kind outweighs one of the next.
EXACT = 0
PREFIX = 1
IN_TEXT = 1 << 4
TYPO = 1 << 8
MISSING = 1 << 16

# Letters that Unicode does not split into a base and an accent.
_PLAIN = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ"}
)
# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_ASIDE = re.compile(r"(?<=.)\(.*")
_NUMERALS = (
    "2 ii two,3 iii three,4 iv four,5 v five,6 vi six,7 vii seven,8 viii eight,9 ix nine,10 x ten"
)
_SYNONYMS = {word: group.split() for group in _NUMERALS.split(",") for word in group.split()}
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


def text_words(text: str) -> list[str]:
    """Those by which an item is found, besides its title's."""
    return words_of(text[:MAX_CHARACTERS])[:MAX_TEXT_WORDS]


def _title_words(title: str) -> set[str]:
    # "Spider-Man" is also found as "spiderman", and "E.T." as "et".
    joined = title.replace("-", "").replace(".", "")
    words = set(words_of(title if joined == title else f"{title} {joined}"))
    return words.union(*(_SYNONYMS[word] for word in words if word in _SYNONYMS))


class Words:
    """Sorted words, so that those with one prefix lie together."""

    def __init__(self, words: Iterable[str]) -> None:
        self.sorted = sorted(words)

    def span(self, text: str, ending: str, within: Span | None = None) -> Span:
        """The words that are `text`, or with `_LAST` as the ending, that start with it."""
        low, high = within or (0, len(self.sorted))
        start = bisect_left(self.sorted, text, low, high)
        if start == high or not self.sorted[start].startswith(text):
            return 0, 0
        return start, bisect_left(self.sorted, text + ending, start, high)

    def near(self, head: str, tail: str, edits: int, within: Span | None = None) -> Iterator[str]:
        """The prefixes of words that are `head`, and then `tail` with up to so many edits.

        An edit drops, adds or replaces a letter, or swaps two.
        """
        if _is_empty(within := self.span(head, _LAST, within)):
            return
        if not edits:
            if not _is_empty(self.span(head + tail, _LAST, within)):
                yield head + tail
            return
        if tail:
            yield from self.near(head + tail[0], tail[1:], edits, within)
            yield from self.near(head, tail[1:], edits - 1, within)
            yield from self.near(head + tail[1:2] + tail[0], tail[2:], edits - 1, within)
        else:
            yield head
        for longer, branch in self._branches(head, within):
            yield from self.near(longer, tail, edits - 1, branch)
            yield from self.near(longer, tail[1:], edits - 1, branch)

    def _branches(self, head: str, within: Span) -> Iterator[tuple[str, Span]]:
        """Each prefix that is one letter longer than `head`, with the words that have it."""
        start = bisect_left(self.sorted, head + _FIRST, *within)
        stop = within[1]
        while start < stop:
            longer = self.sorted[start][: len(head) + 1]
            end = bisect_left(self.sorted, longer + _LAST, start, stop)
            yield longer, (start, end)
            start = end


class TitleIndex:
    """An inverted index of titles, and of other texts about the same items."""

    def __init__(self, titles: Sequence[str], rows: Ints, texts: Sequence[str] = ()) -> None:
        """Index the items at `rows`, which are in order from the best known down."""
        self._rows = rows
        # A posting is an item's rank, plus the number of items if only its text has the word.
        postings: defaultdict[str, list[int]] = defaultdict(list)
        names = []
        for rank, row in enumerate(rows.tolist()):
            name = key_words(_ASIDE.sub("", titles[row])) or [""]
            names.append((name[0], len(name), len("".join(name))))
            in_title = _title_words(titles[row])
            for word in in_title:
                postings[word].append(rank)
            for word in set(text_words(texts[row])) - in_title if texts else ():
                postings[word].append(len(rows) + rank)
        self._words = Words(postings)
        lists = [postings[word] for word in self._words.sorted]
        self._starts = np.cumsum([0, *map(len, lists)])
        self._postings = np.fromiter(chain.from_iterable(lists), np.intp)
        positions = {word: position for position, word in enumerate(self._words.sorted)}
        self._first_words = np.array([positions.get(name[0], -1) for name in names], np.int32)
        self._word_counts = np.array([name[1] for name in names], np.int32)
        self._letter_counts = np.array([name[2] for name in names], np.int32)

    def find(self, text: str, n: int) -> Ints:
        """The rows of the best `n` items that have every word of the text.

        A title that was typed whole leads, and then the best known. A match in the title, at its
        start or of whole words counts as better known. Of the items that need more typos than
        others do, only whole titles are given, and last.
        """
        words = key_words(text[:MAX_CHARACTERS])[:MAX_WORDS]
        if not words:
            return self._rows[:0]
        penalties = self._phrase_penalties(words)
        ranks = np.flatnonzero(penalties < MISSING)
        penalties = penalties[ranks].astype(np.int64)
        typos = penalties // TYPO
        in_text = penalties % TYPO >= IN_TEXT
        unfinished = penalties % IN_TEXT > 0
        start, stop = self._words.span(words[0][:2], _LAST)
        starts_alike = (start <= self._first_words[ranks]) & (self._first_words[ranks] < stop)
        as_long = self._word_counts[ranks] == len(words)
        as_long |= self._letter_counts[ranks] == len("".join(words))
        order = (ranks + 10) << (unfinished + 2 * ~starts_alike + in_text)
        is_whole = as_long & starts_alike & ~unfinished & ~in_text
        order[is_whole] = 0
        order = (order + (typos << 28)) * len(self._rows) + ranks
        order = order[is_whole | (typos == typos.min(initial=MISSING))]
        best = np.partition(order, n)[:n] if n < len(order) else order
        return np.asarray(self._rows[np.sort(best) % max(len(self._rows), 1)])

    def _phrase_penalties(self, words: list[str]) -> Ints:
        """Each item's least sum of penalties, where two typed words may stand for one."""
        shortest = MIN_TYPO_LENGTH if len(words) == 1 else MIN_TYPO_LENGTH_IN_PHRASE
        sums: list[Ints] = [np.zeros(len(self._rows), np.int32)]
        for place, word in enumerate(words):
            if min(earlier.min(initial=MISSING) for earlier in sums[-2:]) >= MISSING:
                break
            sums.append(sums[place] + self._word_penalties(word, shortest))
            if place and self._begins_a_word(joined := words[place - 1] + word):
                sums[-1] = np.minimum(sums[-1], sums[place - 1] + self._as_typed(joined))
        return sums[-1]

    def _word_penalties(self, word: str, shortest: int) -> Ints:
        penalties = self._as_typed(word)
        if len(word) < shortest or word.isdecimal():
            return penalties
        penalties = np.minimum(penalties, self._mistyped(word, 1))
        if len(word) <= MAX_RUN_LENGTH and not self._begins_a_word(word):
            penalties = np.minimum(penalties, self._run_together(word))
            if len(word) >= MIN_TWO_TYPOS_LENGTH and not (penalties < MISSING).any():
                return self._mistyped(word, 2)
        return penalties

    def _as_typed(self, word: str) -> Ints:
        return self._penalties([word], [word])

    def _mistyped(self, word: str, typos: int) -> Ints:
        sure = typos - 1  # of two typos, neither is in the first letter
        near = set(self._words.near(word[:sure], word[sure:], typos))
        penalties = self._penalties(near, near if len(word) > MIN_TYPO_LENGTH else ())
        penalties += typos * TYPO
        return penalties

    def _run_together(self, word: str) -> Ints:
        """As whole words without their spaces, of which the last may be unfinished."""
        best: Ints = np.full(len(self._rows), MISSING, np.int32)
        sums: dict[int, Ints] = {0: np.zeros(len(self._rows), np.int32)}
        for start in range(len(word)):
            if start not in sums or sums[start].min(initial=MISSING) >= MISSING:
                continue
            if self._begins_a_word(word[start:]):
                best = np.minimum(best, sums[start] + self._as_typed(word[start:]))
            for stop in range(start + 2, len(word)):
                if not _is_empty(self._words.span(piece := word[start:stop], _FIRST)):
                    total = sums[start] + self._penalties([piece], ())
                    sums[stop] = np.minimum(total, sums.get(stop, total))
        return best

    def _penalties(self, words: Iterable[str], prefixes: Iterable[str]) -> Ints:
        """Each item's least penalty for having any of these."""
        penalties: Ints = np.full(2 * len(self._rows), MISSING, np.int32)
        for texts, ending, penalty in (prefixes, _LAST, PREFIX), (words, _FIRST, EXACT):
            for text in texts:
                start, stop = self._words.span(text, ending)
                penalties[self._postings[self._starts[start] : self._starts[stop]]] = penalty
        in_title = penalties[: len(self._rows)]
        in_text = penalties[len(self._rows) :]
        in_text += IN_TEXT
        return np.minimum(in_title, in_text, out=in_title)

    def _begins_a_word(self, text: str) -> bool:
        return not _is_empty(self._words.span(text, _LAST))


def _is_empty(span: Span) -> bool:
    return span[0] == span[1]
