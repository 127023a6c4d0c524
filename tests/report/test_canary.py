"""Whatever one user's rows hold, none of it reaches anything that is meant to be passed on."""

import csv
import re
import unicodedata

import pytest

from reticent.data.generated import demo_data

CANARY = re.compile(r"canary|1234567|123456\.7|1\.23457e|4\.125", re.IGNORECASE)
CONTROLS = "\x1b[2J\x07\x9b\u202e\u200f\u2066\u2028"


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def plant(folder, guests):
    """The first user is a straddler, and alone has two items, a class and the median income."""
    data = demo_data(users=201, seed=10)
    users = ["canary-user", *data.users.ids[1:]]
    ratings = data.ratings
    rows = [["canary-user", item, 4.125, 1234567890] for item in ("canary-item", "canary-unlisted")]
    cells = zip(ratings.users(), ratings.items, ratings.values, ratings.times, strict=True)
    rows += [[users[user], data.items[item], value, int(time)] for user, item, value, time in cells]
    genders = ["canary-class", *("FM"[int(v)] for v in data.attributes["gender"].values[1:])]
    incomes = [123456.7, *(123456 + (-1) ** n * (n + 0.5) for n in range(1, 201))]
    people = [["user", "gender", "income"], *zip(users, genders, incomes, strict=True)]
    items = [["item", "title", "genre", "domain"]]
    items += zip(data.items, data.titles, *data.item_columns.values(), strict=True)
    items.append(["canary-item", "Canary Title", "canary-genre", "canary-domain"])
    if guests:
        rows = [[*row, f"visit-{row[0]}"] for row in rows]
        rows.insert(0, ["", "canary-guest-item", 4.125, 1234567891, "canary-session"])
        rows.insert(0, ["user", "item", "rating", "timestamp", "session_id"])
    return [
        write(folder / "ratings.csv", rows),
        *("--users", write(folder / "users.csv", people)),
        *("--items", write(folder / "items.csv", items)),
    ]


def shared_by(cli, folder, *arguments):
    """The JSON and the page of one run, without the hashes and plots, whose digits are random."""
    run = cli(*arguments, "-o", folder / "page.html", "--json")
    assert run.status == 0, run.err
    page = (folder / "page.html").read_text()
    return re.sub(r"[0-9a-f]{12,}|\d\.\d{8,}|<(path|use|rect|text) [^>]*>", "", run.out + page)


@pytest.mark.parametrize(
    ("command", "guests"),
    [
        pytest.param(["audit"], False, marks=pytest.mark.slow),
        (["audit", "--attacks", "straddlers,probing"], True),
        pytest.param(
            ["evaluate", "--methods", "popular", "--questions", "1", "--attributes", "gender"],
            True,
            marks=pytest.mark.slow,
        ),
        pytest.param(["hammocks"], False, marks=pytest.mark.slow),
    ],
)
def test_no_cell_of_one_user_is_shared(cli, tmp_path, command, guests):
    assert CANARY.findall(shared_by(cli, tmp_path, *command, *plant(tmp_path, guests))) == []


def test_nor_from_a_synthetic_copy_that_holds_their_rows(cli, tmp_path):
    ratings, *flags = plant(tmp_path, guests=False)
    copy = [ratings, "--synthetic", "--synthetic-users", flags[1]]
    shared = shared_by(cli, tmp_path, "audit", *copy, "--source", ratings, *flags)
    assert "holds real people" in shared
    assert CANARY.findall(shared) == []


def test_nor_does_the_terminal_name_anyone_unless_asked(cli, tmp_path):
    arguments = ["audit", *plant(tmp_path, guests=True), "--attacks", "straddlers"]
    out = cli(*arguments).out
    assert "3 people bridge" in out
    assert CANARY.findall(out) == []
    assert shared_by(cli, tmp_path, *arguments, "--name-users").count("canary-user") == 3


def test_control_and_direction_characters_are_spelt_out(cli, tmp_path):
    files = plant(tmp_path, guests=False)
    items = tmp_path / "items.csv"
    items.write_text(items.read_text().replace("books", f"bo{CONTROLS}oks"), encoding="utf-8")
    run = cli("audit", *files, "--attacks", "straddlers", "-o", tmp_path / "page.html")
    for text in run.out + run.err, (tmp_path / "page.html").read_text(encoding="utf-8"):
        assert "\\u202e" in text
        hidden = {sign for sign in text if unicodedata.category(sign) in ("Cc", "Cf", "Zl")}
        assert hidden == {"\n"}
