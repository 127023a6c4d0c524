import pytest
from reading.samples import labels, noted

import reticent


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "size", "ends", "attributes"),
    [
        ("ml-100k", (100_000, 943, 1682), (1, 5), {"age", "gender", "occupation"}),
        ("recbole-ml-100k", (100_000, 943, 1682), (1, 5), {"age", "gender", "occupation"}),
        ("ml-1m", (1_000_209, 6040, 3706), (1, 5), {"age", "gender", "occupation"}),
        ("ml-latest-small", (100_004, 671, 9066), (0.5, 5), set()),
        ("book-crossing", (244_595, 49_458, 37_488), (1, 10), {"age"}),
    ],
)
def test_known_layouts_need_no_flags(real_data, name, size, ends, attributes):
    data = reticent.read(real_data / name)
    assert (len(data.ratings), *data.ratings.shape) == size
    assert (data.scale.low, data.scale.high) == ends
    assert set(data.attributes) == attributes
    assert any("Misérables" in title or title == "Clara Callan" for title in data.titles)
    assert "age" not in attributes or max(labels(data, "age").values()) <= 100


def test_two_files_of_one_name(real_data):
    data = reticent.read(sorted((real_data / "douban").glob("*/ratings.dat")))
    assert set(data.item_columns["domain"]) == {"douban_book", "douban_music"}
    assert ": 1,566." in noted(data)
