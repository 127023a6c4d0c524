"""What an interview's opening offers: which categories, and which items can be searched for."""

from dataclasses import replace

import numpy as np

from reticent.arrays import Floats, Ints, Mask
from reticent.data.catalogue import Catalogue
from reticent.data.cohort import Cohort, Shard
from reticent.data.ratings import Ratings
from reticent.data.scale import Scale
from reticent.data.schema import Schema
from reticent.interview.clusters import taste_clusters
from reticent.interview.opening import Openings, draw_favourites, favoured_categories
from reticent.interview.settings import Settings

MAX_OFFERED = 30
MIN_ITEMS = 3
# A category that nearly everything is in says nothing about a person.
MAX_SHARE = 0.9
# How many (categories, favourites) a user is taken to choose when a leak is measured.
USUAL_CHOICES = (3, 3)


def with_offer(
    catalogue: Catalogue, cohort: Cohort, sensitive: Mask, settings: Settings
) -> tuple[Catalogue, Cohort]:
    """Decide on the opening. Where the items have no categories, taste clusters stand in."""
    if not catalogue.categories:
        clusters = taste_clusters(cohort, settings.min_group)
        names = (" · ".join(catalogue.titles[row] for row in rows) for rows in clusters.typical)
        catalogue = replace(catalogue, categories=tuple(names))
        cohort = replace(cohort, schema=replace(cohort.schema, categories=clusters.members))
    members, askable = cohort.schema.categories, cohort.askable.astype(np.float32)
    raters, likes = cohort.shards.sum(_counts, cohort.scale)
    sizes, liked = askable @ members, askable * likes @ members
    worth_offering = (
        (sizes >= MIN_ITEMS)
        & (liked >= settings.min_group)
        & (liked <= MAX_SHARE * (askable @ likes))
        & (2 * (sensitive.astype(np.float32) @ members) < members.sum(axis=0))
    )
    most_liked = np.argsort(-liked, kind="stable")
    offered = most_liked[worth_offering[most_liked]][:MAX_OFFERED]
    # The order of rare items would tell of their few raters.
    best_known = np.argsort(-raters * (raters >= settings.min_group), kind="stable")
    searchable = best_known[cohort.askable[best_known]]
    return replace(catalogue, offered=tuple(offered.tolist()), searchable=searchable), cohort


def simulate_choices(
    keys: Ints,
    ratings: Ratings,
    schema: Schema,
    catalogue: Catalogue,
    counts: tuple[int, int],
    seed: int,
) -> Openings:
    """Each user picks up to so many (categories, favourites), among those on offer."""
    likes = ratings.keep(schema.scale.liked(ratings.values))
    rates: Floats = likes.per_item().astype(float)
    offered = np.array(catalogue.offered, np.int64)
    on_offer = replace(schema, categories=schema.categories[:, offered])
    picked = favoured_categories(likes, on_offer, rates, counts[0])
    findable = np.zeros(schema.n_items, bool)
    findable[catalogue.searchable] = counts[1] > 0
    named = draw_favourites(keys, likes.keep(findable[likes.items]), counts[1], seed)
    return Openings(named, np.append(offered, -1)[picked])


def _counts(shard: Shard, scale: Scale) -> tuple[Ints, Ints]:
    ratings = shard.ratings
    return ratings.per_item(), ratings.keep(scale.liked(ratings.values)).per_item()
