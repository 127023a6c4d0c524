"""Items files as shops export them."""

from dataclasses import replace

import pytest

import reticent
from reticent.data.catalogue import Catalogue
from reticent.data.generated import demo_data
from reticent.data.item_details import is_link
from reticent.interview.model import parts_of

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
    assert catalogue.texts == ["Ridge Holds tea", "Fell"]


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
