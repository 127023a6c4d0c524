"""`reticent ask` and `reticent demo`."""

import io
from dataclasses import replace
from functools import cache

import pytest
from trees.planted import only_likes

import reticent
from reticent.data.generated import demo_data


@pytest.fixture
def ask(cli, monkeypatch, tmp_path):
    def run(model, typed, *flags):
        model.save(tmp_path / "m.reticent")
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return cli("ask", tmp_path / "m.reticent", *flags)

    return run


def test_it_shows_titles_and_ends_with_recommendations_and_exposure(ask, planted):
    titles = [f"[bold]Film\x1b[2J {item}" for item in planted.items]
    model = reticent.train(replace(planted, titles=titles), questions=3)
    run = ask(model, "l\nn\nd\n")
    assert run.status == 0
    for text in "Question 3 of 3", "[bold]Film", "Recommended for you", "With no answers":
        assert text in run.out
    assert "\x1b" not in run.out


@pytest.mark.parametrize(
    ("typed", "replies"),
    [
        ("LIKE\n 4,5 \ns\n", ["like", 4.5, "skip"]),
        ("what?\n9\n\nd\nn\nn\n", ["dislike", "unknown", "unknown"]),
        ("b\nl\nl\nb\nb\nd\nq\n", ["dislike"]),
        ("l\n", ["like"]),
        ("", []),
    ],
)
def test_answers_as_people_type_them(ask, trained, typed, replies):
    result = ask(trained(), typed, "--json", "-n", 4).json
    assert list(result["answers"].values()) == replies
    expected = trained().start().answer(result["answers"]).recommend(4)
    assert [entry["item"] for entry in result["recommendations"]] == [e.item for e in expected]


@pytest.mark.parametrize("categories", ["horror, Crime", "opera\nhorror crime", "{horror} {crime}"])
def test_the_opening_takes_categories_and_favourites(ask, categories):
    model = demo_model()
    codes = {name: f"c{number}" for number, name in enumerate(model.categories, 1)}
    typed = categories.format(**codes) + "\npale crypt\n\nzzzzzz\ncomet\nx\n\nl\n"
    result = ask(model, typed, "--json").json
    assert sorted(result["categories"]) == ["crime", "horror"]
    assert [model.title(item) for item in result["favourites"]] == ["The Pale Crypt"]
    assert list(result["answers"].values()) == ["like"]
    assert any(pick["because"] for pick in result["recommendations"])


@cache
def demo_model():
    return reticent.train(demo_data(users=400, seed=10), attributes=[])


def test_a_grid_takes_numbers(ask, planted):
    model = reticent.train(only_likes(planted))
    replies = list(ask(model, "13\n1, 3\ns\nq\n", "--json").json["answers"].values())
    assert replies == ["like", "unknown", "like", *["unknown"] * 9, *["skip"] * 12]


def test_without_attributes_the_leak_is_not_measured(ask, trained):
    assert "was not measured" in ask(trained(attributes=()), "q\n").out


def test_available_items_come_from_a_file(ask, trained, tmp_path):
    (tmp_path / "stock.txt").write_text("7\n8\n9\n30\n")
    result = ask(trained(), "n\nn\nn\n", "--json", "--available", tmp_path / "stock.txt").json
    assert result["answers"].keys() < {"7", "8", "9", "30"}
    assert len(result["recommendations"]) == 4


def test_a_damaged_model_is_one_line(cli, tmp_path):
    (tmp_path / "m.reticent").write_text("not a model at all")
    run = cli("ask", tmp_path / "m.reticent")
    assert (run.status, run.err.count("\n")) == (2, 1)


@pytest.fixture
def small_demo(monkeypatch, small_copies):
    """The install check runs it at its full size."""
    monkeypatch.setattr("reticent.demo.USERS", 400)


@pytest.mark.usefixtures("small_demo")
@pytest.mark.slow
def test_the_demo_shows_the_whole_product(cli, tmp_path):
    run = cli("demo", "-o", tmp_path)
    assert run.status == 0
    for text in "generated", "Recommended for you", "gender", str(tmp_path / "audit.html"):
        assert text in run.out
    assert "generated" in (tmp_path / "audit-after.html").read_text()
    assert reticent.load(tmp_path / "demo.reticent").start().questions
    assert len(reticent.read(tmp_path / "release.csv").users) > 300


@pytest.mark.usefixtures("small_demo")
def test_the_quick_demo_stops_after_the_interview(cli, tmp_path):
    assert "Recommended for you" in cli("demo", "--quick", "-o", tmp_path).out
    assert {path.suffix for path in tmp_path.iterdir()} == {".csv", ".txt", ".reticent"}


def test_the_demo_leaves_a_folder_of_other_files_alone(cli, tmp_path):
    (tmp_path / "ratings.csv").write_text("mine")
    assert cli("demo", "-o", tmp_path).status == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
