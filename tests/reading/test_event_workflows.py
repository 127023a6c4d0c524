"""The rest of Reticent on a log of events."""

import numpy as np
import pandas as pd
import pytest

import reticent
from benchmarks.event_logs import TASTE_OF, event_log, precisions, shoppers
from reticent.auditing.attacks.attributes import attribute_leak
from reticent.metrics.release import Release


@pytest.fixture(scope="module")
def log():
    return event_log(600, own_views=0.2, seed=10).to_pandas()


@pytest.mark.slow
def test_strengths_find_the_planted_tastes_better_than_counting_rows(log):
    people = list(shoppers(60, 0.2, np.random.default_rng(11)))
    plain, graded = (
        np.mean(list(precisions(reticent.train(reticent.read(log, implicit=implicit)), people)))
        for implicit in (True, False)
    )
    assert graded > 1.25 * plain


def test_strengths_do_not_pass_for_stars_in_choosing_questions(log):
    """They did, so the first wall held the items whose few events differed most in strength."""
    first_wall = reticent.train(reticent.read(log)).start().questions
    assert np.median(list(map(int, first_wall))) < 50  # of 300, in order of popularity


def test_a_log_of_views_alone_trains_as_likes_do(log):
    views = log[log.event == "view"]
    plain, graded = (
        reticent.train(reticent.read(views, implicit=implicit)).start().recommend(10)
        for implicit in (True, False)
    )
    assert [pick.item for pick in graded] == [pick.item for pick in plain]


@pytest.mark.slow
def test_strengths_are_attacked():
    rng = np.random.default_rng(10)
    rows = [
        (user, item, "purchase" if rng.random() < 0.2 + 0.6 * (item % 2 == user % 2) else "view")
        for user in range(200)
        for item in rng.choice(20, 8, replace=False)
    ]
    users = pd.DataFrame({"user": range(200), "gender": ["F", "M"] * 100})
    data = reticent.read(pd.DataFrame(rows, columns=["user", "item", "event"]), users=users)
    gender = data.attributes["gender"]
    assert attribute_leak(Release.in_place(data), gender).value > 0.9


@pytest.mark.slow
def test_a_synthetic_copy_keeps_its_strengths(cli, log, tmp_path):
    log.to_csv(tmp_path / "log.csv", index=False)
    run = cli("synthesize", tmp_path / "log.csv", "--epsilon", 50, "-o", tmp_path / "copy.csv")
    assert run.status == 0, run.err
    assert reticent.read(tmp_path / "copy.csv").graded


@pytest.mark.slow
def test_from_an_order_export_to_a_page(cli, log, write, tmp_path):
    bought = log[log.event != "view"]
    orders = {
        "Email": [f"p{user}@example.org" for user in bought.user],
        "Financial Status": np.where(bought.event == "return", "refunded", "paid"),
        "Created at": "2024-03-01 12:39:28 -0400",
        "Lineitem quantity": 1,
        "Lineitem sku": bought.item,
    }
    products = {
        "Title": [f"Thing {item}" for item in range(len(TASTE_OF))],
        "Tags": [f"taste {taste}" for taste in TASTE_OF],
        "Variant SKU": range(len(TASTE_OF)),
    }
    orders, products = (
        write(pd.DataFrame(table).to_csv(index=False), name)
        for table, name in ((orders, "orders.csv"), (products, "products.csv"))
    )
    model = tmp_path / "shop.reticent"
    assert cli("train", orders, "--items", products, "-o", model).status == 0
    assert cli("export", model, "--allow-exact", "-o", tmp_path / "site").status == 0
    picks = reticent.load(model).start(categories=["taste 2"]).recommend(5)
    assert {TASTE_OF[int(pick.title.split()[1])] for pick in picks} == {2}
