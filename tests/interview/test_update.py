"""A catalogue that changes, and saved sessions that outlive their model."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import reticent
from reticent import ReticentError
from reticent.data.generated import demo_data

DATA = demo_data(users=600, seed=10)
ITEMS = pd.DataFrame(
    {"item": DATA.items.ids, "title": DATA.titles, "genre": DATA.item_columns["genre"]}
).set_index("item", drop=False)
HORROR = list(ITEMS.item[ITEMS.genre == "horror"])


@cache
def trained(**options):
    return reticent.train(DATA, attributes=["gender"], questions=2, **options)


def with_rows(*rows, items=ITEMS):
    return pd.concat([items, pd.DataFrame(rows, columns=items.columns)], ignore_index=True)


def picks(session, n=10, **controls):
    return [pick.item for pick in session.recommend(n, **controls)]


@pytest.mark.parametrize("method", ["mixture", "treemulti", "popular"])
def test_new_items_and_categories_change_nothing_that_was_learnt(method, tmp_path):
    old = trained(method=method)
    maps = [(f"map{n}", f"Atlas {n}", "maps") for n in range(3)]
    old.update(with_rows(*maps)).save(tmp_path / "new")
    new = reticent.load(tmp_path / "new")
    assert new.items == (*old.items, "map0", "map1", "map2")
    assert new.categories == (*old.categories, "maps")
    before = old.start(categories=["horror"], favourites=HORROR[:1])
    before = before.answer({before.questions[0]: "like"})
    after = new.resume(before.to_json())
    assert (after.questions, after.ignored) == (before.questions, [])
    assert after.predict(old.items) == pytest.approx(before.predict(old.items))
    assert after.exposure()["gender"].probabilities == pytest.approx(
        before.exposure()["gender"].probabilities
    )
    assert {"map0", "map1", "map2"} <= set(picks(new.start(categories=["maps"])))


def test_a_new_item_is_found_named_and_ranked_by_its_words():
    sequel = f"{ITEMS.title[HORROR[0]]} Returns"
    new = trained().update(with_rows(("sequel", sequel, "horror"), ("other", "Zebra", "crime")))
    assert new.search(sequel)[0].item == "sequel"
    fan = new.start(favourites=HORROR[:1], available=["other", "sequel"])
    assert picks(fan) == ["sequel", "other"]
    before = set(picks(new.start())) & set(HORROR)
    after = set(picks(new.start(favourites=["sequel"]))) & set(HORROR)
    assert len(after) >= len(before) + 2


def test_a_retired_item_is_no_longer_offered_and_can_come_back():
    old = trained()
    first = old.start().questions[0]
    best = picks(old.start())[0]
    without = old.update(ITEMS.drop([first, best]))
    assert first not in without.start().questions
    assert best not in picks(without.start(), 1000)
    assert best not in [found.item for found in without.search(old.title(best))]
    saved = old.start(favourites=[best]).answer({first: "like"})
    assert without.resume(saved.to_json()).answers == saved.answers
    back = without.update(ITEMS)
    assert (back.start().questions[0], picks(back.start())[0]) == (first, best)
    assert back.search(old.title(best))[0].item == best


def test_a_new_variant_joins_its_work_and_stands_in_for_it():
    old = trained()
    best = picks(old.start())[0]
    both = old.update(with_rows(("large print", *ITEMS.loc[best, ["title", "genre"]])))
    assert "large print" not in picks(both.start(), 1000)
    assert picks(both.start(available=["large print", HORROR[-1]]))[0] == "large print"


def test_a_file_of_ids_alone_keeps_the_titles_and_categories():
    new = trained().update(ITEMS[["item"]])
    assert (new.title(HORROR[0]), new.categories) == (ITEMS.title[HORROR[0]], trained().categories)


def test_what_training_ruled_out_stays_out(caplog):
    old = trained(method="popular", available=tuple(HORROR))
    items = with_rows(("new", "Zebra", "horror"))
    assert set(picks(old.update(items).start(), 1000)) == set(HORROR)
    assert "--available" in caplog.text
    assert picks(old.update(items, available=["new"]).start()) == ["new"]


def test_a_sensitive_item_is_never_asked_or_found():
    old = trained(method="popular", sensitive=("genre=horror",))
    first = old.start().questions[0]
    items = ITEMS.assign(genre=ITEMS.genre.mask(ITEMS.item == first, "horror"))
    new = old.update(with_rows(("new", "Zebra", "horror"), ("safe", "Yak", "crime"), items=items))
    assert (new.search("Zebra"), new.search("Yak")[0].item) == ([], "safe")
    assert first not in new.start().questions
    assert "horror" not in new.categories


@pytest.mark.usefixtures("small_copies")
def test_the_command_keeps_the_guarantee_and_lists_the_changes(cli, tmp_path):
    listed = replace(DATA, listed=np.ones(len(DATA.items), bool))
    old = reticent.train(listed, epsilon=50, method="popular", attributes=[])
    old.save(path := tmp_path / "model")
    items = ITEMS.assign(name=ITEMS.title.mask(ITEMS.item == HORROR[0], "Renamed"))
    items = items.drop(index=HORROR[1], columns="title")
    items = with_rows(("new", "crime", "Zebra"), ("fee", "", "Postage"), items=items)
    items.to_csv(tmp_path / "items.csv", index=False)
    run = cli("update", path, "--items", tmp_path / "items.csv", "--exclude-items", "fee", "--json")
    changes = {"added": ["new"], "renamed": HORROR[:1], "retired": HORROR[1:2], "restored": []}
    new = reticent.load(path)
    assert run.json == {"model": str(path), "id": new.id, **changes}
    assert new.id != old.id
    assert new.guarantee == old.guarantee


def test_an_update_reads_the_file_as_training_did(cli, tmp_path):
    items = pd.DataFrame(
        {"id": [*"abcd"], "label": ["Cup", "Cup", "Jug", "Fee"], "name": [*"wxyz"]}
    )
    items.to_csv(file := tmp_path / "items.csv", index=False)
    log = pd.DataFrame([(n, item) for n in range(60) for item in ("abc"[n % 3], "d")])
    log.to_csv(tmp_path / "log.csv", header=["user", "item"], index=False)
    flags = ["--title-column", "label", "--exclude-items", "d", "--method", "popular"]
    model = tmp_path / "model"
    run = cli("train", tmp_path / "log.csv", "--items", file, *flags, "--no-holdout", "-o", model)
    assert "merged into others as variants: 1." in run.out
    changes = cli("update", model, "--items", file, "--json").json
    assert changes["added"] == changes["renamed"] == []
    assert (
        reticent.load(model).update(file, read_options={"title_column": "name"}).title("c") == "y"
    )


def test_a_draft_is_not_offered_until_it_is_on_sale():
    def status(draft):
        return ["draft" if item == draft else "active" for item in DATA.items]

    first, second = picks(trained(method="popular").start(), 2)
    data = replace(DATA, item_columns={"status": status(first)})
    old = reticent.train(data, method="popular", attributes=[], available=[first, second, *HORROR])
    new = old.update(ITEMS.assign(status=status(second)))
    assert {first, second} & set(picks(old.start(), 999)) == {second}
    assert {first, second} & set(picks(new.start(), 999)) == {first}


def test_a_file_that_was_cut_short_does_not_replace_the_model(cli, tmp_path):
    trained(method="popular").save(path := tmp_path / "model")
    before = path.read_bytes()
    ITEMS.head(20).to_csv(file := tmp_path / "items.csv", index=False)
    run = cli("update", path, "--items", file)
    assert (run.status, path.read_bytes()) == (2, before)
    assert "cut short" in run.err
    assert cli("update", path, "--items", file, "-o", path).status == 0


def test_another_shop_s_file_is_refused():
    with pytest.raises(ReticentError, match="'x1'"):
        trained().update(pd.DataFrame({"item": ["x1", "x2"], "title": ["Cup", "Jug"]}))


def shop(users, kinds):
    """The demo's genres as kinds of product, which only the titles tell."""
    kind_of = dict(zip(sorted(set(ITEMS.genre)), kinds, strict=False))
    titles = [f"{kind_of.get(row.genre, 'THING')} NO {row.item}" for row in ITEMS.itertuples()]
    data = replace(DATA, titles=titles, item_columns={}).take_users(np.array(users))
    return reticent.train(data, method="popular", attributes=[])


def test_clusters_are_named_by_their_words_and_outlive_a_retraining():
    kinds = ["EGG CUP", "LUNCH BOX", "BAG OF MARBLES", "TEA TOWEL", "DOORMAT"]
    old = shop(range(400), kinds)
    new = shop(range(200, 600), kinds)
    assert set(old.categories) != set(new.categories)
    for kind in map(str.capitalize, kinds):
        name = next(name for name in old.categories if kind in name.split(" · "))
        resumed = new.resume(old.start(categories=[name]).to_json())
        assert resumed.ignored == []
        assert kind in resumed.categories[0].split(" · ")
    with pytest.raises(ReticentError, match="no category"):
        new.start(categories=["Kite · Kazoo"])


def test_what_a_later_model_lacks_is_listed():
    old = trained().update(with_rows(*((f"map{n}", f"Atlas {n}", "maps") for n in range(3))))
    saved = old.start(categories=["maps", "horror"], favourites=["map0"]).answer({"map1": "like"})
    resumed = trained().resume(saved.to_json())
    assert (resumed.categories, resumed.ignored) == (["horror"], ["map1", "map0", "maps"])


def test_the_last_sensitive_item_may_leave_the_catalogue(caplog):
    old = trained(method="popular", sensitive=("genre=horror",))
    new = old.update(ITEMS.drop(HORROR))
    assert "No item has genre=horror" in caplog.text
    assert set(HORROR).isdisjoint(picks(new.start(), 1000))
    assert new.update(ITEMS).search(ITEMS.title[HORROR[0]]) == old.search(ITEMS.title[HORROR[0]])
    with pytest.raises(ReticentError, match="no column 'genre'"):
        old.update(ITEMS.drop(columns="genre"))
