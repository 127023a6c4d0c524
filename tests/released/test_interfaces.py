"""A program that was written against the release keeps working. Anything may be added."""

from operator import attrgetter

import numpy as np
import pytest
from released import observe
from released.recorded import FOLDERS, LATEST, recorded
from released.removed import is_removed
from typer.main import get_command

import reticent
import reticent.service
from reticent.cli.app import build_app


def lost(released, today):
    return [
        f"{owner} {name}"
        for owner, names in released.items()
        for name in names
        if name not in today[owner] and not is_removed(owner, name)
    ]


@pytest.fixture(scope="module")
def model():
    return reticent.load(LATEST / "mixture-stars.reticent")


@pytest.mark.parametrize("path", recorded("arguments"))
def test_arguments_keep_their_order_kind_and_default(path):
    released = [each for each in recorded("arguments")[path] if not is_removed(path, each[0])]
    today = observe.signature(attrgetter(path)(reticent))
    positional = [argument for argument in released if argument[1] != "KEYWORD_ONLY"]
    assert today[: len(positional)] == positional
    assert [argument for argument in released if argument not in today] == []
    assert [each for each in today if each not in released and each[2] == "required"] == []


@pytest.mark.parametrize("name", recorded("flags"))
def test_flags_keep_their_names_and_defaults(name):
    flags = recorded("flags")[name]
    released = {flag: details for flag, details in flags.items() if not is_removed(name, flag)}
    today = observe.flags(get_command(build_app()).commands[name])
    assert {flag: today.get(flag) for flag in released} == released
    assert [
        flag for flag, (*_, required) in today.items() if required and flag not in released
    ] == []


@pytest.mark.slow
def test_commands_keep_their_json_keys(shop):
    today = {name: observe.key_paths(observe.run(line)) for name, line in observe.COMMANDS.items()}
    assert lost(recorded("keys"), today) == []


@pytest.mark.slow
def test_results_keep_their_fields(shop, model):
    today = {name: observe.field_paths(x) for name, x in observe.public_results(model).items()}
    for folder in FOLDERS:
        if (folder / "fields.json").exists():
            assert lost(recorded("fields", folder), today) == []


def test_routes_keep_their_keys(model):
    assert lost(recorded("routes"), observe.route_keys(model)) == []


def test_an_evaluation_keeps_its_methods(shop):
    data = reticent.read("ratings.csv", users="users.csv")
    result = reticent.evaluate(data, methods=["popular"], questions=[1, 2], attributes=["gender"])
    short, long = (result.score("popular", questions=count) for count in (1, 2))
    assert result.curves()["popular"][1:] == [short, long]
    assert {score.questions for score in result.frontier("gender")} <= {1, 2}
    assert long.worst_leak(["gender"]) == long.leaks["gender"]
    assert f"{long.against(long).lift:.0%}".startswith("0%")


def test_a_dataset_keeps_what_the_examples_reach(tmp_path):
    (tmp_path / "r.csv").write_text("user,item,rating,time\na,x,5,1700000000\na,y,1,\nb,y,4,\n")
    (tmp_path / "u.csv").write_text("user,gender\na,F\nb,M\n")
    (tmp_path / "i.csv").write_text("item,title,genre\nx,Ex,space\ny,Why,crime\n")
    data = reticent.read(tmp_path / "r.csv", users=tmp_path / "u.csv", items=tmp_path / "i.csv")
    ratings = data.ratings

    assert (list(data.users), len(data.items), data.items[1]) == (["a", "b"], 2, "y")
    assert data.items.rows(item for item in ("y", "absent", "x")).tolist() == [1, -1, 0]
    assert (data.items.row("y"), data.items.ids, "x" in data.items) == (1, ("x", "y"), True)
    assert (len(ratings), ratings.shape, ratings.values.tolist()) == (3, (2, 2), [5, 1, 4])
    assert (ratings.users().tolist(), ratings.items.tolist()) == ([0, 0, 1], [0, 1, 1])
    assert ratings.times[0] == 1_700_000_000
    assert ratings.matrix().toarray().tolist() == [[1, 1], [0, 1]]
    likes = ratings.matrix(data.scale.liked(ratings.values).astype(float))
    assert likes.toarray().tolist() == [[1, 0], [0, 1]]
    assert (data.scale.low, data.scale.high, data.scale.implicit) == (1, 5, False)
    assert (list(data.titles), list(data.item_columns["genre"])) == (
        ["Ex", "Why"],
        ["space", "crime"],
    )
    assert [source.role for source in data.sources] == ["ratings", "users", "items"]
    assert isinstance(data.notes, tuple)
    assert {*data.attributes, *data.left_out} == {"gender"}
    assert list(data.take_users(np.array([1])).users) == ["b"]
