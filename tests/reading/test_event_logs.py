import json

import numpy as np
import pandas as pd
import pytest
from reading.samples import noted, rated, refusal

import reticent
from reticent.data.dataset import GUESSES


def log(*rows, columns="user item event"):
    return pd.DataFrame([row.split(",") for row in rows], columns=columns.split())


def strengths(data):
    return {f"{user},{item}": round(value, 3) for (user, item), value in rated(data).items()}


SHOP = log(
    *("a,1,view", "a,1,Purchase", "a,1,view", "a,2,view_item", "a,3,AddToCart"),
    *("b,1,purchase", "b,1,refund", "b,2,gift", "b,3,impression", "b,,page_view", "b,4,click"),
)


def test_a_purchase_outweighs_a_view_and_a_return_is_no_like():
    data = reticent.read(SHOP)
    assert strengths(data) == {"a,1": 1, "a,2": 0.1, "a,3": 0.4, "b,4": 0.1}
    assert data.scale.implicit
    assert "events of strength 0.1: 4." in noted(data)
    assert "events of an unknown kind, dropped unless --strengths names it: 1." in noted(data)
    assert "the ratings frame: 'gift' events (an unknown kind): 1." in data.examples
    assert "took back: 1." in noted(data)


def test_strengths_by_flag(cli, write):
    data = reticent.read(SHOP, strengths={"Gift": 0.75, "view item": 0, "refund": 0})
    assert strengths(data) == {"a,1": 1, "a,3": 0.4, "b,1": 1, "b,2": 0.75, "b,4": 0.1}
    path = write(SHOP.to_csv(index=False))
    assert cli("inspect", path, "--strengths", "gift=1,click=0", "--json").json["ratings"] == 4
    for wrong in ("gift", "gift=5", "gift=nan"):
        assert "--strengths" in cli("inspect", path, "--strengths", wrong).err


def test_implicit_makes_every_row_a_like():
    assert set(rated(reticent.read(SHOP, implicit=True)).values()) == {1}
    assert len(reticent.read(SHOP, implicit=True).ratings) == 7


def test_kinds_that_are_all_unknown():
    codes = log("a,1,1", "a,2,-1", "b,2,1")
    assert "--strengths" in refusal(codes)
    assert strengths(reticent.read(codes, strengths={"1": 1, "-1": -1})) == {"a,1": 1, "b,2": 1}


@pytest.mark.parametrize(
    ("kind", "strength"),
    [
        ("Add Item to Cart", 0.4),
        ("detailPageView", 0.1),
        ("purchase-complete", 1),
        ("Order Cancelled", None),
        ("Payment failed", None),
        ("order_email_sent", None),
    ],
)
def test_a_kind_made_of_known_words(kind, strength):
    assert strengths(reticent.read(log(f"a,1,{kind}", "b,1,buy"))).get("a,1") == strength


def test_columns_found_by_a_word_of_their_name():
    rows = ["a,1,watch,view,1,no", "a,2,watch,buy,(1),no", "a,3,watch,buy,1,yes", "a,4,,buy,1,"]
    frame = log(*rows, columns="user item product_type se_action qty_ordered returned")
    assert strengths(reticent.read(frame)) == {"a,1": 0.1, "a,4": 1}
    assert len(reticent.read(frame, quantity_column="none").ratings) == 4


def test_an_item_inside_an_object(write):
    rows = [{"userId": "a", "event": "Product Viewed", "properties": {"sku": "x", "shop": "y"}}]
    path = write("".join(json.dumps(row) + "\n" for row in rows), "log.jsonl")
    assert strengths(reticent.read(path)) == {"a,x": 0.1}
    assert reticent.read(path, item_column="properties.shop").items.ids == ("y",)
    assert reticent.read(pd.DataFrame(rows)).items.ids == ("x",)


def test_events_named_as_ratings():
    frame = SHOP.rename(columns={"event": "what"}).query("item != ''")
    assert "give --event-column what" in noted(reticent.read(frame))
    assert "--event-column what" in refusal(frame, rating_column="what")
    assert rated(reticent.read(frame, event_column="what")) == rated(reticent.read(SHOP))


@pytest.mark.parametrize(
    ("history", "left"),
    [
        ("purchase return", None),
        ("purchase return view", None),
        ("purchase return purchase", 1),
        ("view cart remove_from_cart", None),
        ("cart purchase remove_from_cart", 1),
    ],
)
def test_what_takes_back_what(history, left):
    rows = [f"a,1,{kind},{1_700_000_000 + at}" for at, kind in enumerate(history.split())]
    data = reticent.read(log(*rows[::-1], "b,2,view,", columns="user item event time"))
    assert strengths(data).get("a,1") == left
    assert data.ratings.shape == ((2, 2) if left else (1, 1))


def test_an_order_export(write):
    path = write(
        "Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem sku\n"
        "#1,a@x.org,paid,2024-03-01 12:00:00 -0400,1,tea\n"
        "#2,b@x.org,refunded,2024-03-02 12:00:00 -0400,1,tea\n"
        "#1,a@x.org,,2024-03-01 12:00:00 -0400,2,pot\n"
        "#4,,paid,2024-03-01 12:00:00 -0400,1,jar\n"
        "#2,b@x.org,,2024-03-02 12:00:00 -0400,1,cup\n"
        "#3,a@x.org,paid,2024-03-03 12:00:00 -0400,-1,pot\n"
    )
    data = reticent.read(path)
    assert strengths(data) == {"a@x.org,tea": 1, "guest:#4,jar": 1}
    assert data.ratings.times.tolist() == [1_709_308_800] * 2
    assert "unknown" not in noted(data)


def test_rows_without_a_user_are_guests():
    rows = ["7,,s1,1", ",d1,s2,1", "NULL,d1,s3,2", ",,s4,1", ",,,3"]
    data = reticent.read(log(*rows, columns="user_id anonymous_id session_id item"))
    assert data.users.ids == ("7", "guest:d1", "guest:s4")
    assert data.take_users(np.array([1, 0])).guests.tolist() == [True, False]
    assert "no --session-column tells them apart: 1." in noted(data)
    sessions = log("s1,1", "s2,1", columns="session_id item")
    assert reticent.read(sessions).guests.all()
    assert not reticent.read(sessions, user_column="session_id").guests.any()


def test_customer_0_is_any_guest_only_on_evidence():
    members = [f"{user},m{user},1" for user in (1, 2, 3)]
    many = log(*members, "0,x,1", "0,y,1", "0,z,2", columns="customer_id email item")
    data = reticent.read(many)
    assert data.users.ids == ("1", "2", "3", "guest:x", "guest:y", "guest:z")
    assert data.guessed == {"guest_id": "0"}
    assert "0" in reticent.read(many, guest_id="none").users
    one = log(*members, "0,x,1", "0,x,2", "0,x,3", columns="customer_id email item")
    assert "0" in reticent.read(one).users
    stated = reticent.read(one, guest_id="0")
    assert ("guest:x" in stated.users, stated.guessed) == (True, {})


def test_a_column_of_any_name_can_tell_guests_apart():
    rows = ["1,ann,1", "1,ann,2", "2,bob,1", "0,x,1", "0,y,1", "0,z,2"]
    frame = log(*rows, columns="user who item")
    data = reticent.read(frame)
    assert data.users.ids == ("1", "2")
    assert "give --session-column who" in noted(data)
    assert "--session-column who" in refusal(frame.replace({"0": ""}))
    assert reticent.read(frame, session_column="who").guests.sum() == 3


@pytest.mark.parametrize(("rows", "person"), [(20, True), (300, False)])
def test_user_0_without_other_columns(rows, person):
    frame = pd.DataFrame({"user": [0] * rows + [1, 2] * 10, "item": range(rows + 20)})
    assert ("0" in reticent.read(frame).users) == person


def test_notes_quote_no_cell(write):
    rows = ["c4n4ry,77001.0,c4n4ry", "b,77001,buy", *(f"guest,{item},buy" for item in range(60))]
    data = reticent.read(write("\n".join(rows)), event_column="3")
    for cell in ("c4n4ry", "77001", "'guest'"):
        assert cell not in noted(data)
        assert cell in " ".join(data.examples)


def test_guesses_are_remembered_and_statements_are_not(write):
    path = write("é,7.0,1,1700000000\nb,7,5,1700000000\n".encode("latin-1"))
    guessed = reticent.read(path, min_item_ratings=1).guessed
    assert {"scale": "1 5", "like_above": "3", "encoding": "cp1252"}.items() <= guessed.items()
    assert {"layout", "ids"} <= guessed.keys() <= GUESSES.keys()
    columns = {"user_column": "1", "item_column": "2", "time_column": "none"}
    stated = reticent.read(path, scale=(1, 5), encoding="cp1252", merge_ids=True, **columns)
    assert (stated.guessed.keys(), stated.items.ids) == ({"levels"}, ("7",))


def test_users_columns_are_also_kept_as_written():
    users = pd.DataFrame({"user": ["a", "b"], "sex": ["f", "F"], "age": [300, 20], "zip": [1, 2]})
    data = reticent.read(SHOP, users=users)
    classes = {name: column.classes for name, column in data.user_columns.items()}
    assert classes == {"sex": ("F", "f"), "age": ("20", "300")}
    assert data.categorical == {"sex"}


def test_a_column_of_strengths():
    frame = pd.DataFrame({"user": [1, 2], "item": 1, "rating": 1, "strength": [0.25, 1]})
    assert strengths(reticent.read(frame)) == {"1,1": 0.25, "2,1": 1}
    assert strengths(reticent.read(frame.assign(rating=[2, 5]))) == {"1,1": 2, "2,1": 5}


def test_a_click_in_a_list_is_a_click_and_a_view_is_not(write):
    data = reticent.read(write("user,item,event\na,1,list_view\na,2,list_click\na,3,buy\n"))
    assert rated(data) == pytest.approx({("a", "2"): 0.1, ("a", "3"): 1})
