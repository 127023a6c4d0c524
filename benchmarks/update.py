"""What `update` costs beside training, and whether taste clusters last a week of new orders."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
from yardstick import best_seconds, real_data

import reticent
from reticent.interview.model import parts_of

WEEK = 7 * 86_400


def main():
    logging.disable(logging.WARNING)
    data = real_data("online-retail/orders.csv.gz")
    times = data.ratings.times
    earlier = replace(data, ratings=data.ratings.keep(times < times.max() - WEEK))
    old = reticent.train(earlier)
    new = reticent.train(data)

    items = pd.DataFrame({"item": [*data.items.ids[20:], "new"], "title": [*data.titles[20:], "?"]})
    ratio = best_seconds(lambda: old.update(items)) / best_seconds(lambda: reticent.train(data), 1)
    print(f"An update takes {ratio:.3f} of a training's time, without its held-out test.")

    shared = (parts_of(old).schema.categories.T @ parts_of(new).schema.categories).toarray()
    names = parts_of(old).catalogue.categories
    found = np.array(parts_of(new).category_positions(names))
    same = len(set(names) & set(new.categories))
    nearest = np.count_nonzero(found == shared.argmax(axis=1))
    print(f"Of {len(names)} clusters, {same} keep their name a week later.")
    print(f"{nearest} names lead to the new cluster that has most of their items.")


if __name__ == "__main__":
    main()
