import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from privacy.shop import shop

from reticent.errors import ReticentError
from reticent.privacy.queries.filters import negated
from reticent.privacy.queries.parsing import MAX_DEPTH, MAX_LENGTH, parse_filter, parse_quantity
from reticent.privacy.queries.population import Population

DATA = shop(
    [{"007": 5, "7": 2}, {"7": 4}, {"x": 3.7, "007": 1}, {"x": 5}, {"7": 1, "x": 2, "007": 3}],
    item_columns={"Domain": ["films", "Films", "books"], "genres": ["Action|Spy", "", "Spy"]},
    age=[20, 30, 40, None, 60],
    gender=["F", "M", None, "F", "it's"],
    **{"Post code": ["10", "9", "N1", "10.0", None]},
)


def matched(text, data=DATA):
    return "".join(data.users.take(np.flatnonzero(Population(data).matching(parse_filter(text)))))


@pytest.mark.parametrize(
    ("text", "users"),
    [
        ("age > 30", "35"),
        ("age >= 30", "235"),
        ("age < 30", "1"),
        ("age <= 3e1", "12"),
        ("age = '30'", "2"),
        ("age != 30", "135"),
        ("not age = 30", "1345"),
        ("not known(age)", "4"),
        ("gender = f", "14"),
        ("gender = 'it''s'", "5"),
        ("gender in (F, M)", "124"),
        ("gender not in (F, M)", "5"),
        ("gender = M or gender = F and age > 25", "2"),
        ("(gender = M or gender = F) and age < 25", "1"),
        ("'post code' = 10", "14"),
        ("'post code' < 10", "2"),
        ("'post code' = n1", "3"),
        ("rated(007)", "135"),
        ("rated(7)", "125"),
        ("rated(7) and not rated(007)", "2"),
        ("rated(item = 7 and rating >= 4)", "2"),
        ("rated(item not in (7, 007))", "345"),
        ("rated(title = 'the X book')", "345"),
        ("rated(domain = films) and rated(domain = books)", "35"),
        ("rated(genres contains spy and genres contains action)", "135"),
        ("rated(not known(genres))", "125"),
        ("ratings(domain = films) >= 2", "15"),
        ("ratings = 1", "24"),
        ("ratings(x) = 0", "12"),
        ("rating > 3", "124"),
        ("rating(x) = 3.7", "3"),
        ("rated(rating = 3.7)", "3"),
        ("rating(domain = films) <= 2", "35"),
    ],
)
def test_a_filter_matches_the_right_users(text, users):
    assert matched(text) == users


@pytest.mark.parametrize(
    "text",
    [
        "gender = X",
        "gender > 3",
        "age = old",
        "rated(nothing)",
        "rated(domain = toys)",
        "rated(rating > 1e300)",
        "rated(rating = good)",
        "gender = '''; DROP TABLE answers; --'",
    ],
)
def test_an_unknown_value_or_a_wrong_type_matches_no_one_and_says_nothing(text):
    with warnings.catch_warnings(action="error"):
        assert matched(text) == ""


@pytest.mark.parametrize("text", ["age > 25", "age = 30", "age != 20", "known(age)", "age = old"])
def test_a_word_in_one_row_does_not_change_how_the_others_match(text):
    numbers = shop([{"a": 1}] * 3, age=[20, 30, None])
    mixed = shop([{"a": 1}] * 4, age=["20", "30.0", None, "unknown"])
    assert matched(text, mixed).removesuffix("4") == matched(text, numbers)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("age>30 AND Gender=='f'", ' gender = "F"  and ((AGE > 30.0))'),
        ("not (age > 1 or age < 0)", "not age < -0 and not not not age > +1"),
        ("gender in (M, F, m)", "gender = F or gender = M"),
        ("gender <> F", "known(gender) and not gender = F"),
        ("rated(7)", "ratings(item in ('7')) >= 1"),
        ("a = 1 and (b = 2 and c = 3)", "(c = 3 and a = 1) and b = 2 and a = 1"),
    ],
)
def test_spellings_of_one_filter_print_alike(one, other):
    assert str(parse_filter(one)) == str(parse_filter(other))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "character 1: expected a column name, but found the end"),
        ("age", "character 4: expected ="),
        ("age > old", "character 7: expected a number, but found 'old'"),
        ("age > 1e999", "expected a number"),
        ("age > nan", "expected a number"),
        ("gender = 'F", "a quote that is never closed"),
        ("(age > 1", r"expected '\)'"),
        ("age > 1)", "expected 'and', 'or' or the end"),
        ("age > 1; DROP TABLE answers", "found ';'"),
        ("rated(rated(7))", "expected a column name"),
        ("rated()", "expected a column name"),
        ("gender contains F", "expected ="),
        ("gender = '\udcff'", "not text"),
        ("height > 2 and age > 1000", "users have no column 'height'.*'age'"),
        ("age > 1000 and rated(colour = red)", "items have no column 'colour'.*'genres'"),
        ("(" * 1000 + "age > 1" + ")" * 1000, f"at most {MAX_DEPTH} deep"),
        ("age > 1" + " " * MAX_LENGTH, "at most 4,000 characters"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_a_bad_filter_is_a_clear_error(text, message):
    with pytest.raises(ReticentError, match=message):
        matched(text)


def test_filters_at_the_limits_work():
    assert matched("not (age < 0 or " * MAX_DEPTH + "age > 30" + ")" * MAX_DEPTH) == "35"
    assert matched(("not " * 998 + "age > 30").ljust(MAX_LENGTH)) == "35"


def test_a_quantity_must_stand_alone():
    with pytest.raises(ReticentError, match="goes in quotes"):
        parse_quantity("post code")


PIECES = (
    "and or not in contains known rated rating ratings item title age gender ( ) ( ) , = != < >= "
    "7 007 -1.5 1e999 F ' \" '' ; \\ é"
)
soups = st.lists(st.sampled_from(PIECES.split())).map(" ".join)
quoted = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=6).map(
    lambda text: '"' + text.replace('"', '""') + '"'
)
values = quoted | st.sampled_from(["F", "m", "30", "007", "films"]) | st.floats(-99, 99).map(repr)


def combined(conditions):
    return st.recursive(
        conditions,
        lambda inner: (
            st.builds("not ({})".format, inner)
            | st.builds("({}) {} ({})".format, inner, st.sampled_from(["and", "or"]), inner)
        ),
        max_leaves=5,
    )


def conditions_on(names):
    return (
        st.builds("{} {} {}".format, names, st.sampled_from(["=", "!="]), values)
        | st.builds("{} {} {}".format, names, st.sampled_from(["<", ">="]), st.integers(0, 50))
        | st.builds("known({})".format, names)
    )


on_ratings = combined(
    conditions_on(st.sampled_from(["rating", "domain", "title"]))
    | st.builds("{} {}".format, st.sampled_from(["item =", "genres contains"]), values)
)
filters = combined(
    st.builds("rated({})".format, on_ratings)
    | conditions_on(
        st.sampled_from(["age", "gender", "'post code'", "rating", "ratings"])
        | st.builds("rating({})".format, on_ratings)
    )
)


@st.composite
def mutated(draw):
    text = draw(filters)
    start = draw(st.integers(0, len(text)))
    piece = draw(st.sampled_from(["", *PIECES.split()]))
    return text[:start] + piece + text[start + draw(st.integers(0, 3)) :]


@settings(max_examples=300)
@given(st.text() | soups | mutated())
def test_any_text_is_a_filter_or_a_clear_error(text):
    try:
        where = parse_filter(text)
        Population(DATA).matching(where)
    except ReticentError:
        return
    assert parse_filter(str(where)) == where


@settings(max_examples=100)
@given(filters)
def test_the_normal_form_reads_back_so_no_two_filters_share_one(text):
    where = parse_filter(text)
    assert parse_filter(str(where)) == where


@given(filters, filters)
def test_the_connectives_are_those_of_logic(one, other):
    left, right = set(matched(one)), set(matched(other))
    assert set(matched(f"({one}) and ({other})")) == left & right
    assert set(matched(f"({one}) or ({other})")) == left | right
    assert set(matched(str(negated(parse_filter(one))))) == set(DATA.users) - left


@given(filters, st.integers(0, 4))
def test_whether_a_user_matches_does_not_depend_on_the_others(text, user):
    alone = DATA.take_users(np.array([user]))
    assert bool(matched(text, alone)) == (DATA.users[user] in matched(text))
