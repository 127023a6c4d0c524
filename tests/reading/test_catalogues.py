"""Items files as shops export them."""

import json
from dataclasses import replace
from itertools import groupby

import pandas as pd
import pytest
from reading.samples import noted, refusal

import reticent
from reticent.data.catalogue import Catalogue
from reticent.data.fees import is_likely_fee
from reticent.data.generated import demo_data
from reticent.data.item_details import is_link
from reticent.data.summary import summarise
from reticent.interview.model import parts_of
from reticent.reading.catalogue import read_catalogue
from reticent.reading.options import ReadOptions
from reticent.reading.pipeline import read_dataset

LOG_NAMES = ["user", "item"]
LOG = "user,item\na,1\na,2\nb,2\n"


def test_links_prices_and_words(write):
    items = (
        "id,title,brand,Body (HTML),Sale price,Regular price,currency,URL,stock\n"
        "1,Mug,Ridge,<p>Holds <b>tea</b></p>,4.5,6,EUR,/shop/mug,12\n"
        "2,Pot,Fell,,,£12,GBP,javascript:alert(1),3\n"
    )
    data = reticent.read(write(LOG), items=write(items, "items.csv"))
    catalogue = Catalogue.of(data)
    assert catalogue.links == ["/shop/mug", ""]
    assert catalogue.prices == ["4.50 EUR", "£12"]
    assert catalogue.texts == ["Ridge\nHolds tea", "Fell"]


def test_a_link_is_a_web_address_or_relative():
    good = ["https://a.example/b?c=d:e", "HTTP://a.example", "/p/1", "p/a:b", "?p=1", "mug.html"]
    bad = ["javascript:f('/')", "data:text/html,", "//a.example", "/\\a.example", "java\tscript:1"]
    assert all(map(is_link, good))
    assert not any(map(is_link, bad))


@pytest.mark.slow
def test_a_model_file_keeps_links_and_prices(tmp_path):
    data = demo_data(200)
    columns = {"url": [f"/p/{item}" for item in data.items], "price": ["$3"] * len(data.items)}
    model = reticent.train(replace(data, item_columns=columns), method="popular", holdout=False)
    model.save(tmp_path / "model")
    catalogue = parts_of(reticent.load(tmp_path / "model")).catalogue
    assert (catalogue.links, catalogue.prices) == (columns["url"], columns["price"])


def log_of(*items, users=8):
    return pd.DataFrame(
        [(f"u{n}", item) for n in range(users) for item in items], columns=LOG_NAMES
    )


def catalogue_of(text, write, **options):
    return read_catalogue(write(text, "items.csv"), ReadOptions(**options))


def works_of(catalogue):
    works = range(len(catalogue.items)) if catalogue.works is None else catalogue.works
    groups = {}
    for item, work in zip(catalogue.items, works, strict=True):
        groups.setdefault(work, []).append(item)
    return sorted(map(" ".join, groups.values()))


SHOP = """ID,SKU,Name,Categories,Parent,Stock
1,cap,Wool Cap,Wear > Hats,,2
2,cap-red,Wool Cap - Red,,cap,3
3,cap-blue,Wool Cap - Blue,,id:1,2
4,,Jug,Home > Jugs,,2
5,jug-s,Jug - Small,,id:4,3
6,fork,Fork,Home,0,3
"""


@pytest.mark.parametrize("ids", [("2", "3", "5", "6"), ("cap-red", "cap-blue", "jug-s", "fork")])
def test_variants_inherit_from_their_parent_under_either_key(write, ids):
    data = reticent.read(log_of(*ids), items=write(SHOP, "items.csv"))
    rows = data.items.rows(ids)
    assert [data.titles[row] for row in rows] == ["Wool Cap", "Wool Cap", "Jug", "Fork"]
    assert data.item_columns["categories"][rows[2]] == "Home > Jugs"
    assert data.guessed == {}
    assert summarise(data).catalogue.works == summarise(data, None, "Parent").catalogue.works == 3


def test_a_group_s_number_is_not_taken_for_a_row(write):
    items = "id,title,parent_id\n1,Cap S,2\n2,Jug S,1\n3,Cap M,2\n4,Jug M,1\n"
    catalogue, _ = catalogue_of(items, write)
    assert catalogue.titles == ["Cap S", "Jug S", "Cap M", "Jug M"]
    assert works_of(catalogue) == ["1 3", "2 4"]
    assert catalogue_of(items, write, parent_column="none")[0].works is None


@pytest.mark.parametrize("name", ["product_id", "item_group_id", "Parent Code"])
def test_rows_that_share_a_product_are_its_variants(write, name):
    items = f"variant_id,{name},title,Category 1\na,7,Cap S,Hats\nb,7,Cap M,\nc,8,Jug,Jugs\n"
    catalogue, members = read_catalogue(write(items, "items.csv"), known="abc")
    assert works_of(catalogue) == ["a b", "c"]
    assert members.toarray().tolist() == [[1, 0], [1, 0], [0, 1]]


@pytest.mark.parametrize(
    "text",
    [
        'sku,name,variations\na,Cap-S,\nb,Cap-M,\np,Cap,"sku=a,size=S|sku=b,size=M"\nc,Jug,\n',
        "Item Type,Product ID,sku,name\nProduct,1,,Cap\n SKU,2,a,S\n SKU,3,b,M\nProduct,2,c,Jug\n",
        "Title,URL handle,SKU\nCap,cap,a\n,cap,b\nJug,jug,c\n",
        "Product ID [fixed],Title,SKU\n7,Cap,a\n,,b\n8,Jug,c\n",
        "g:id,g:title,g:item_group_id\na,Cap,7\nb,,7\nc,Jug,\n",
    ],
)
def test_the_ways_that_shops_mark_variants(write, text):
    catalogue, _ = read_catalogue(write(text, "items.csv"), known="abc")
    rows = catalogue.rows(list("abc"))
    assert [catalogue.titles[row] for row in rows] == ["Cap", "Cap", "Jug"]
    first, second, other = catalogue.works[rows]
    assert first == second != other


def test_a_variant_s_own_number_does_not_replace_a_product(write):
    items = "Item,ID,Name\nProduct,1,Cap\nProduct,2,Jug\nVariant,1,Small\nImage,1,Front\n"
    assert catalogue_of(items, write)[0].titles == ["Cap", "Jug"]


def test_a_sibling_s_sale_and_exclusion_are_its_own(write):
    items = "id,title,item_group_id,price,sale_price,exclude\n1,Cap S,7,9,5,yes\n2,Cap M,7,9,,\n"
    assert catalogue_of(items, write)[0].prices == ["9"]


def test_a_later_row_of_an_id_changes_only_what_it_holds(write):
    catalogue, _ = catalogue_of("sku,view,name,price\na,,Cap,3\na,de,,4\n", write)
    assert (catalogue.titles, catalogue.prices) == (["Cap"], ["4"])


def test_a_spreadsheet_s_apostrophe_is_no_part_of_a_number(write):
    items = write("id,sku,title\n1,'0123,Cap\n", "items.csv")
    assert reticent.read(log_of("0123"), items=items).titles == ["Cap"]


@pytest.mark.parametrize(
    ("columns", "merged"),
    [
        ({"release_date": ["1995-12-15", "1972-10-06"]}, False),
        ({"store": ["Fell", "Ridge"]}, False),
        ({"year": [1995, 1972], "author": "Ann Quill"}, True),
    ],
)
def test_a_remake_is_another_work_and_a_reprint_is_not(columns, merged):
    items = pd.DataFrame({"id": [1, 2], "title": "Heat", **columns})
    assert (read_catalogue(items)[0].works is not None) == merged


@pytest.mark.parametrize(
    "columns",
    [
        {"Images": "https://a.example/w,1.jpg, https://a.example/2.jpg"},
        {"images": '[{"thumb":"https://a.example/t.jpg","large":"https://a.example/w,1.jpg"}]'},
        {"image_link": "https://a.example/w,1.jpg", "additional_image_link": "https://a.example/2"},
        {"Image 1": "https://a.example/w,1.jpg", "Image 2": "https://a.example/2"},
    ],
)
def test_the_picture_is_one_address_and_the_main_one(columns):
    catalogue, _ = read_catalogue(pd.DataFrame({"id": [1], **columns}))
    assert catalogue.pictures == ["https://a.example/w,1.jpg"]


def test_a_sale_price_of_zero_is_none(write):
    items = "id,Price (with tax),Sale Price\n1,52.000000,0.00\n2,1.000,\n"
    assert catalogue_of(items, write)[0].prices == ["52.00", "1.000"]


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"tags": ["new", "", ""], "product_type": ["Cups", "Pots", "Pots"]}, {"Cups", "Pots"}),
        ({"categories": "[]", "main_category": ["Cups", "Pots", "Pots"]}, {"Cups", "Pots"}),
        ({"categories": ["18;23", "18", "4"]}, set()),
        ({"category_1": ["A", "A", "B"], "category_2": ["C", "D", ""]}, set("ABCD")),
        ({"Category": ["A", "A", "B"], "Sub-Category": ["C", "D", ""]}, set("ABCD")),
        ({"category": ["A, B > C", "D > E, A, B > F", "D"]}, {"A, B", *"CDEF"}),
        ({"categories": ["A > B, C", "A", "D"]}, set("ABCD")),
        ({"category": ["All;A/B", "A", "C"]}, {"All", *"ABC"}),
    ],
)
def test_which_columns_and_marks_make_the_categories(columns, names):
    assert set(read_catalogue(pd.DataFrame({"id": range(3), **columns}))[0].categories) == names


def test_one_semicolon_does_not_change_how_other_cells_are_parted():
    cells = [f"Bars, Kind {number}" for number in range(20)] + ["Tea; Cake"] * 9
    assert "Bars" in read_catalogue(pd.DataFrame({"id": range(29), "tags": cells}))[0].categories


def test_the_named_key_beats_a_column_that_overlaps_by_chance(write):
    items = write("rank,item_id,title\n1,2,B\n2,3,C\n3,9,Z\n", "items.csv")
    assert reticent.read(log_of(1, 2, 3), items=items).titles == ["1", "B", "C"]
    assert reticent.read(log_of(1, 2, 3), items=items, item_key="rank").titles == ["B", "C", "Z"]


def test_no_one_user_can_turn_the_key_of_a_private_output(write):
    items = write("item,sku,title\n1,a,By id\n2,b,By SKU\n", "items.csv")
    outcomes = []
    for users in range(6, 16):
        log = pd.concat([log_of("1", users=3), log_of("b", users=users).assign(user=range(users))])
        data = reticent.read(log, items=items)
        refused = "item_key" in data.guessed
        outcomes.append("refused" if refused else "sku" if "By SKU" in data.titles else "id")
    assert [outcome for outcome, _ in groupby(outcomes)] == ["id", "refused", "sku"]


def test_one_person_s_visits_as_a_guest_do_not_turn_the_key(write):
    items = write("item,sku,title\n1,a,By id\n2,b,By SKU\n", "items.csv")
    log = log_of("1").assign(session_id="")
    visits = pd.DataFrame({"user": "", "item": "b", "session_id": list(map(str, range(200)))})
    assert "By id" in reticent.read(pd.concat([log, visits]), items=items).titles
    assert "By SKU" in reticent.read(visits, items=items).titles


def test_a_log_is_no_items_file_in_any_form():
    log = log_of(1, 2).assign(note="for Ann")
    assert "log_as_items" in reticent.read(log, items=log).guessed
    with pytest.raises(reticent.ReticentError, match="is a log"):
        read_catalogue(log.rename(columns={"user": "Email"}))
    assert not reticent.read(log, items=log.head(2)).guessed  # a seller for each item


@pytest.mark.parametrize(
    ("others", "added"),
    [({"user": "a", "refunded": "no"}, "returned"), ({"user": "None"}, "session_id")],
)
def test_a_key_that_one_user_adds_is_refused_where_it_changes_others_rows(write, others, added):
    rows = [{"item": "1", **others}, {"item": "2", **others, "user": "b"}]
    assert not reticent.read(write(json.dumps(rows))).guessed
    rows.append(rows[1] | {"user": "c", added: "no"})
    assert "keys" in reticent.read(write(json.dumps(rows))).guessed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<?xml version="1.0"?>\n<rss>\n', "XML"),
        ("id,title\n007,Spy\n", "leading zeros"),
        ("id,title\nx,Spy\n", "--item-key"),
    ],
)
def test_a_file_that_fits_no_id_names_the_cause(write, text, cause):
    assert cause in refusal(log_of(7), items=write(text, "items.csv"))


@pytest.mark.parametrize(
    "header",
    ["wine_id,maker,wine_name", "id,brand_name,prod_name", "id,x,name_en", "id,x,Description"],
)
def test_titles_under_other_names(write, header):
    assert catalogue_of(f"{header}\n1,Fell,Red\n", write)[0].titles == ["Red"]


def test_a_column_of_titles_can_be_named(write):
    items = write("id,label\n1,Red\n", "items.csv")
    assert "--title-column" in noted(reticent.read(log_of(1), items=items))
    assert reticent.read(log_of(1), items=items, title_column="label").titles == ["Red"]


def test_whole_entities_are_decoded(write):
    items = "id,title,tags,url\n1,Jo&#039;s &amp;amp; Al&#x27;s,Salt &amp; Oil,/p?a=1&copy=2\n"
    catalogue, _ = catalogue_of(items, write)
    assert (catalogue.titles, catalogue.categories) == (["Jo's & Al's"], ("Salt & Oil",))
    assert catalogue.links == ["/p?a=1&copy=2"]


def test_statistics_see_the_cells_as_they_are_written(write):
    """A ledger's stored answers are found by a hash of them."""
    items = write("id,title,parent\n1,A &amp; B,\n2,Red,1\n", "items.csv")
    data = read_dataset([log_of(1, 2)], ReadOptions(items=items, verbatim=True))
    assert (data.titles, data.item_columns) == (["A &amp; B", "Red"], {"parent": ["", "1"]})


@pytest.mark.parametrize(
    ("authors", "works"),
    [
        (["Ann Quill", "Bo Marrow", "ANN QUILL"], ["0 2", "1"]),
        (["A. Quill", "B. Quill", "Quill, Ánn"], ["0 2", "1"]),
        (["", "Ann Quill", "Ann Fenn"], ["0 1", "2"]),
        (["Brand A", "Brand B", "Brand 1", "Brand 12"], ["0", "1", "2", "3"]),
    ],
)
def test_equal_titles_are_one_work_unless_the_authors_differ(authors, works):
    items = pd.DataFrame({"id": range(len(authors)), "title": "The Road", "Book-Author": authors})
    assert works_of(read_catalogue(items)[0]) == works


@pytest.mark.parametrize(
    "form",
    [
        "Shop > {0} > {1}",
        "Shop/{0}/{1}",
        '[["Shop", "{0}"], ["Shop", "{1}"]]',
        "[['Shop', '{0}'], ['{1}']]",
        '["Shop >> {0} >> {1}"]',
        '[{{"id": 1, "name": "{0}"}}, {{"id": 2, "name": "{1}"}}]',
        "Shop > {0}|Shop > {1}",
        [["Shop", "{0}"], ["{1}"]],
    ],
)
def test_paths_and_nested_lists_without_the_root_that_all_have(form):
    def cell(*names):
        if isinstance(form, str):
            return form.format(*names)
        return [[level.format(*names) for level in path] for path in form]

    cells = [cell(kind, size) for kind in ("Cups", "Pots") for size in ("Big & Tall", "Small")]
    catalogue, members = read_catalogue(pd.DataFrame({"id": range(4), "category": cells}))
    assert catalogue.categories == ("Big & Tall", "Cups", "Pots", "Small")
    assert members.toarray()[0].tolist() == [1, 1, 0, 0]


def test_a_slash_in_a_few_names_is_no_path():
    items = pd.DataFrame({"id": [1, 2], "genre": ["Drama", "Sci-Fi/Fantasy"]})
    assert read_catalogue(items)[0].categories == ("Drama", "Sci-Fi/Fantasy")


def test_items_are_left_out_by_flag_or_by_column(write):
    items = write("id,title,exclude\n1,Cup,\n2,Postage,yes\n3,Jug,no\n4,Gone,TRUE\n", "items.csv")
    log = pd.concat([log_of(1, 2, 3), pd.DataFrame([("posted", 2)], columns=LOG_NAMES)])
    data = reticent.read(log, items=items, exclude_items=[3, "typo"])
    assert (data.items.ids, data.unrated.ids.ids, len(data.users)) == (("1",), (), 8)
    assert "ids that the ratings don't have: 1." in noted(data)
    assert read_catalogue(items)[0].titles == ["Cup", "Jug"]
    assert "Every item" in refusal(log_of(1), exclude_items="1")


def test_an_items_file_alone_takes_its_key_from_known_ids(write):
    items = write(SHOP, "items.csv")
    assert works_of(read_catalogue(items, known=["1"])[0]) == ["1 2 3", "4 5", "6"]
    assert "cap-blue" in read_catalogue(items, known=["fork", "cap"])[0].items


def test_fees_are_told_from_products():
    assert all(
        map(is_likely_fee, ["POSTAGE", "Next Day Carriage", "Card fee", "Shipping (DHL) fee"])
    )
    assert not any(map(is_likely_fee, ["Carriage Clock", "Coffee", "Special Delivery", "Day", "7"]))


@pytest.fixture
def orders(write):
    names = {"K1": "EGG CUP", "K2": "KITE", "P": "POSTAGE"}
    rows = [f"c{n},{item},{name}\n" for n in range(30) for item, name in names.items()]
    rows += ["c1,K1,damaged\n"] * 40 + ["c2,K9,MUG FOR ANN\n", "c3,K3,FOR BO\n", "c4,K3,FOR CY\n"]
    return write("CustomerID,StockCode,Description\n" + "".join(rows), "orders.csv")


def test_a_title_is_the_name_that_most_of_an_item_s_users_have(orders):
    assert reticent.read(orders).titles == ["POSTAGE", "EGG CUP", "KITE", "K3", "MUG FOR ANN"]
    assert reticent.read(orders, title_column="none").titles[1] == "K1"


def test_the_titles_of_reviews_and_the_names_of_buyers_are_not_titles():
    log = log_of("a", "b", "c")
    log = log.assign(title=[f"review {row}" for row in range(len(log))], name=log.user)
    assert list(reticent.read(log).titles) == ["a", "b", "c"]


def test_inspect_shows_titles_and_how_to_leave_out_fees(cli, orders):
    shown = cli("inspect", orders).out
    assert "EGG CUP" in shown
    assert "--exclude-items P\n" in shown
    assert "POSTAGE" not in cli("inspect", orders, "--exclude-items", "P").out


@pytest.mark.parametrize("flags", [(), ("--items", "orders.csv")])
def test_private_training_takes_no_titles_from_the_log(cli, orders, monkeypatch, flags):
    monkeypatch.chdir(orders.parent)
    run = cli("train", orders, *flags, "--epsilon", 8, "--ledger", "ledger", "-o", "model")
    assert run.status == 2
    assert "`reticent items" in run.err
    assert [path.name for path in orders.parent.iterdir()] == ["orders.csv"]


@pytest.mark.slow
def test_a_synthetic_copy_has_no_titles_from_the_log(orders):
    copy = reticent.synthesize(reticent.read(orders), epsilon=100, delta=1e-3, holdout=False).data
    assert list(copy.titles) == list(copy.items) != []


def test_a_draft_has_no_rare_item_and_marks_the_fees(cli, orders):
    draft = orders.with_name("items.csv")
    assert cli("items", orders, "-o", draft).status == 0
    assert draft.read_text() == "item,title,exclude\nP,POSTAGE,yes\nK1,EGG CUP,\nK2,KITE,\n"
    assert reticent.read(orders, items=draft).titles == ["EGG CUP", "KITE", "K3", "K9"]
    assert "may hold your edits" in cli("items", orders, "-o", draft).err


def test_python_s_dicts_are_not_json(write):
    assert "is not JSON" in refusal(
        log_of(1), items=write("{'id': 1, 'title': 'A'}\n", "meta.json")
    )
