"""What strengths are worth on a shop's log with planted tastes, beside "every row is a like".

python benchmarks/event_logs.py

New shoppers say yes to the items that they would put in their cart. The score is the share of the
ten picks that they go on to buy and keep.
"""

import logging

import numpy as np
import pyarrow as pa

import reticent

ITEMS, TASTES, CAMPAIGNS = 300, 6, 5
TASTE_OF, CAMPAIGN_OF = np.arange(ITEMS) % TASTES, np.arange(ITEMS) // TASTES % (2 * CAMPAIGNS)
POPULARITY = 1 / (np.arange(ITEMS) + 30)
FAULTY = np.arange(ITEMS) % 11 == 0


def shoppers(count, own_views, rng):
    """Each one's items by event. Views not led by their taste follow an advertising campaign."""
    for _ in range(count):
        taste = POPULARITY * (0.03 + (rng.integers(TASTES) == TASTE_OF))
        campaign = POPULARITY * (0.03 + (rng.integers(CAMPAIGNS) == CAMPAIGN_OF))
        taste, campaign = taste / taste.sum(), campaign / campaign.sum()
        bought = rng.choice(ITEMS, rng.poisson(2), p=taste)
        yield {
            "view": rng.choice(
                ITEMS, 1 + rng.poisson(15), p=own_views * taste + (1 - own_views) * campaign
            ),
            "add_to_cart": rng.choice(ITEMS, rng.poisson(2), p=taste),
            "purchase": bought,
            "return": bought[FAULTY[bought]],
            "wanted": rng.choice(ITEMS, 12, p=taste),
            "later": rng.choice(ITEMS, 10, p=taste),
        }


def event_log(users, own_views, seed):
    rows = [
        (user, int(item), event)
        for user, events in enumerate(shoppers(users, own_views, np.random.default_rng(seed)), 1)
        for event in ("view", "add_to_cart", "purchase", "return")
        for item in events[event]
    ]
    return pa.table(list(zip(*rows, strict=True)), names=["user", "item", "event"])


def precisions(model, people):
    for events in people:
        wanted, session = set(map(str, events["wanted"])), model.start()
        while session.questions:
            session = session.answer(
                {item: "like" if item in wanted else "unknown" for item in session.questions}
            )
        kept = {str(item) for item in events["later"] if not FAULTY[item]}
        yield np.mean([pick.item in kept for pick in session.recommend(10)])


def main():
    logging.disable()
    print("Views led by taste  Method   Every row a like  Strengths  Gain, with 95% interval")
    for own_views in (0.2, 0.6, 1.0):
        log = event_log(3000, own_views, seed=0)
        people = list(shoppers(600, own_views, np.random.default_rng(1)))
        for method in ("popular", "mixture"):
            plain, graded = (
                np.array(list(precisions(reticent.train(data, method=method), people)))
                for data in (reticent.read(log, implicit=True), reticent.read(log))
            )
            gain = graded - plain
            margin = 1.96 * gain.std() / len(gain) ** 0.5
            print(
                f"{own_views:<19.0%} {method:9} {plain.mean():15.3f} {graded.mean():10.3f}"
                f"  {gain.mean():+.3f} ± {margin:.3f}"
            )


if __name__ == "__main__":
    main()
