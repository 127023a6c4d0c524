import numpy as np
import pytest
from privacy.shop import shop, table_2, two_shops

from reticent.errors import LimitError, ReticentError
from reticent.privacy.queries.filters import Column, Item, all_of, negated, rated
from reticent.privacy.queries.query import Measure, StatisticalQuery
from reticent.privacy.trackers import RestrictedStatistics, track

NW, CM, MT = (rated(Item(book)) for book in ("NW", "CM", "MT"))
AGE = Measure(Column("age"), 0, 120)
both_methods = pytest.mark.parametrize("method", ["individual", "general"])


def test_table_2_answers_the_legitimate_queries():
    database = RestrictedStatistics(table_2(), min_size=2)
    assert database.ask(StatisticalQuery("avg", NW, AGE)) == 28
    assert database.ask(StatisticalQuery("sum", MT, Measure(Column("sales"), 0, 1000))) == 120


def test_table_2_gives_customer_4_away_without_a_minimum_size():
    database = RestrictedStatistics(table_2(), min_size=1)
    assert database.ask(StatisticalQuery("count", all_of(NW, CM))) == 1
    assert database.ask(StatisticalQuery("avg", all_of(NW, CM), AGE)) == 31


@pytest.mark.parametrize("where", [all_of(NW, CM), negated(all_of(NW, CM))])
def test_a_minimum_size_refuses_one_person_and_all_but_one(where):
    with pytest.raises(LimitError, match="at least 2 users"):
        RestrictedStatistics(table_2(), min_size=2).ask(StatisticalQuery("avg", where, AGE))


@both_methods
@pytest.mark.parametrize(
    ("attribute", "truth"),
    [("age", 31), ("sales", 124), ("gender", "M"), ("Profession", "Professor")],
)
def test_trackers_defeat_the_minimum_size_on_table_2(method, attribute, truth):
    data = table_2()
    database = RestrictedStatistics(data, min_size=2)
    found = track(data, ["NW", "CM"], attribute, statistics=database, methods=[method])
    assert (found.value, found.matches, found.method) == (truth, 1, method)


@both_methods
@pytest.mark.parametrize("seed", range(10, 15))
def test_a_planted_straddler_is_recovered_exactly(method, seed):
    data = two_shops(seed)
    age, job = data.attributes_named(["age", "job"])
    assert track(data, ["b0", "m0"], "age", methods=[method]).value == age.values[0]
    found = track(data, ["b0", "m0"], "job", methods=[method])
    assert found.value == job.classes[int(job.values[0])]


def test_the_value_comes_from_the_answers_and_not_from_the_data():
    data = two_shops(10)
    served = two_shops(10)
    served.attributes["age"].values[0] = other = np.median(data.attributes["age"].values) + 0.25
    found = track(data, ["b0", "m0"], "age", statistics=RestrictedStatistics(served))
    assert found.value == other


def test_the_general_tracker_takes_over_when_no_item_of_the_target_is_popular():
    baskets = [{"rare": 5}] + [{f"item{user % 40}": 3} for user in range(80)]
    data = shop(baskets, age=[77, *range(80)])
    found = track(data, ["rare"], "age")
    assert (found.value, found.method) == (77, "general")


@both_methods
def test_a_description_that_fits_several_gives_their_mean(method):
    data = table_2()
    database = RestrictedStatistics(data, min_size=1)
    found = track(data, ["CM", "MT"], "age", statistics=database, methods=[method])
    assert (found.value, found.matches) == (25, 2)


@pytest.mark.parametrize("attribute", ["age", "job"])
def test_nothing_is_made_up_for_a_target_with_no_value(attribute):
    data = two_shops(10)
    data.attributes[attribute].values[0] = np.nan
    found = track(data, ["b0", "m0"], attribute)
    assert (found.value, found.matches) == (None, 0)


def test_a_database_that_refuses_everything_yields_nothing():
    found = track(table_2(), ["NW", "CM"], "age")
    assert (found.value, found.method, found.queries) == (None, None, ())


@pytest.mark.parametrize(
    ("items", "attribute", "message"), [([], "age", "one item"), (["NW"], "height", "'height'")]
)
def test_a_bad_target_is_an_error(items, attribute, message):
    with pytest.raises(ReticentError, match=message):
        track(table_2(), items, attribute)
