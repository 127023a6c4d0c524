"""The time of a search among 500,000 titles, and how often it finds a mistyped one."""

import time

import numpy as np
from yardstick import real_data

from reticent.ranking.search import TitleIndex, key_words

TITLES, QUERIES = 500_000, 300


def mistyped(text, rng):
    cut = rng.integers(1, max(len(text), 2))
    return text[:cut] + "x" + text[cut + 1 :]


def queries(title, rng):
    words = key_words(title.partition(" (")[0]) or ["x"]
    longest = max(words, key=len)
    return {
        "one letter": words[0][0],
        "unfinished": " ".join(words)[:-1],
        "whole title": " ".join(words),
        "a typo": " ".join(mistyped(word, rng) if word == longest else word for word in words),
    }


def measure(titles, rng):
    started = time.process_time()
    index = TitleIndex(titles, np.arange(len(titles)))
    print(f"{len(titles):,} titles, indexed in {time.process_time() - started:.1f} CPU s")
    trials = {}
    for row in rng.choice(len(titles), QUERIES):
        for kind, text in queries(titles[row], rng).items():
            started = time.process_time()
            found = index.find(text, 10)
            trials.setdefault(kind, []).append((time.process_time() - started, row in found))
    for kind, results in trials.items():
        seconds, found = np.transpose(results)
        median, slow = 1000 * np.percentile(seconds, [50, 99])
        print(
            f"  {kind:12} median {median:.1f} ms, 99% {slow:.1f}; in the top ten {found.mean():.0%}"
        )


def main():
    rng, data = np.random.default_rng(0), real_data("ml-1m")
    titles = [data.titles[row] for row in np.argsort(-data.ratings.per_item(), kind="stable")]
    measure(titles, rng)
    # Real words at their real rates, and a made-up name in every other title for a wide vocabulary.
    words = np.array(" ".join(title.partition(" (")[0] for title in titles).split())
    drawn = rng.choice(words, (TITLES, 8)).tolist()
    lengths, years = rng.integers(1, 7, TITLES), rng.integers(1920, 2025, TITLES)
    large = [
        f"{' '.join(row[:length])} {row[6][:4] + row[7][-4:].lower() if year % 2 else ''} ({year})"
        for row, length, year in zip(drawn, lengths, years, strict=True)
    ]
    measure(large, rng)


if __name__ == "__main__":
    main()
