import json
import re
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from reticent.privacy.composition import Cost, PrivacyLoss
from reticent.privacy.ledger import Ledger

EXACT = ("--epsilon", 1e5, "--budget", 1e6, "--json")


@pytest.fixture(autouse=True)
def own_account(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    write_shop("shop")


def write_shop(name, extra_ratings="", extra_users=""):
    """Users 1 to 60: aged 21 to 80, odd ones are women, and every third rated the book."""
    users = range(1, 61)
    files = {
        "ratings.csv": "user,item,rating\n"
        + "".join(f"{user},film,{user % 5 + 1}\n" for user in users)
        + "".join(f"{user},book,4\n" for user in users[::3])
        + extra_ratings,
        "users.csv": "user,age,gender,country,town\n"
        + "".join(f"{user},{user + 20},{'MF'[user % 2]},NZ,t{user % 30}\n" for user in users)
        + extra_users,
        "items.csv": "item,title,domain,region\n"
        "film,A film,films,\nbook,A book,books,\nmap,A map,maps,north\n",
    }
    Path(name).mkdir(exist_ok=True)
    for file, text in files.items():
        Path(name, file).write_text(text)


@pytest.mark.parametrize(
    ("flags", "truth"),
    [
        (["--count"], 60),
        (["--count", "--where", "gender = F and rated(domain = books)"], 10),
        (["--count", "--where", "country = NZ and town = t7"], 2),
        (["--sum", "age", "--bounds", "0", "100", "--where", "age <= 22"], 43),
        (["--sum", "age", "--bounds", "-5", "10"], 600),
        (["--avg", "AGE", "--bounds", "0", "100"], 50.5),
        (["--avg", "rating(film)", "--bounds", "1", "5"], 3),
        (["--sum", "ratings", "--bounds", "0", "2"], 80),
    ],
)
def test_each_statistic_is_right_but_for_the_noise(cli, flags, truth):
    assert cli("stats", "shop", *flags, *EXACT).json["value"] == pytest.approx(truth, abs=0.03)


@pytest.mark.parametrize(
    ("flags", "truth"),
    [
        (
            "--by age --edges 30,50.5",
            {"under 30": 9, "30 to under 50.5": 21, "50.5 and over": 30, "missing": 0},
        ),
        ("--by gender --classes f,X --where age<=30", {"f": 5, "X": 0, "other or missing": 5}),
        ("--sum age --bounds 0 25 --by ratings --classes 2", {"2": 495, "other or missing": 995}),
    ],
)
def test_a_histogram_has_each_user_in_one_bin_and_costs_one_query(cli, flags, truth):
    first, again = (cli("stats", "shop", *flags.split(), *EXACT).json for _ in range(2))
    assert {one["bin"]: one["value"] for one in first["bins"]} == pytest.approx(truth, abs=0.03)
    assert first["spent"] == 1e5
    assert again == first | {"repeated": True}


def test_each_bin_gets_noise_of_its_own(cli):
    edges = ",".join(map(str, range(100, 200)))
    bins = cli("stats", "shop", "--by", "age", "--edges", edges, "--json").json["bins"]
    assert 5 < sum(abs(one["value"]) for one in bins[1:]) / len(bins[1:]) < 17


def test_the_defaults_are_a_tenth_of_a_budget_of_one(cli, tmp_path):
    run = cli("stats", "shop", "--count", "--json")
    ledger, value = tmp_path / "state/reticent/ledger.sqlite", run.json["value"]
    assert run.json == {
        "query": "COUNT",
        "value": value,
        "interval": [value - 30, value + 30],
        "epsilon": 0.1,
        "repeated": False,
        "spent": 0.1,
        "remaining": 0.9,
        "budget": 1,
        "ledger": str(ledger),
    }
    assert run.err == f"Started the ledger {ledger}, with a budget of ε = 1.\n"


def test_a_repeat_is_free_and_identical_however_it_is_spelled(cli):
    first = cli(
        "stats", "shop", "--sum", "age", "--bounds", "0", "99", "--where", "age>30 and town=t1"
    )
    respelled = ("--bounds", "0.0", "9.9e1", "--where", "TOWN == 'T1' AND (age > 30.0)")
    again = cli("stats", "shop", "--sum", "Age", *respelled, "--epsilon", "0.10")
    assert again.out.splitlines()[:3] == first.out.splitlines()[:3]
    assert "cost ε = 0.1. 0.9 of the budget of 1 is left" in first.out
    assert "so it is free. 0.9 of the budget" in again.out
    assert again.err == ""


@pytest.mark.slow
def test_a_repeat_is_free_in_another_process(cli):
    flags = ["stats", "shop", "--count", "--where", "town in (t1, t2, t3, t4, t5)", "--json"]
    first = cli(*flags).json
    other = subprocess.run([sys.executable, "-m", "reticent", *flags], capture_output=True)
    assert json.loads(other.stdout) == first | {"repeated": True}


def test_a_repeat_is_free_when_the_rows_come_in_another_order(cli):
    cli("stats", "shop", "--count")
    for file in Path("shop").iterdir():
        header, *rows = file.read_text().splitlines(keepends=True)
        file.write_text("".join([header, *reversed(rows)]))
    assert cli("stats", "shop", "--count", "--json").json["repeated"]


def test_filters_that_match_the_same_people_are_not_given_away_as_a_repeat(cli):
    cli("stats", "shop", "--count", "--where", "age > 200")
    assert cli("stats", "shop", "--count", "--where", "age > 300", "--json").json["spent"] == 0.2


def test_moving_or_editing_the_data_does_not_reset_the_budget(cli):
    first = cli("stats", "shop", "--count", "--epsilon", 1, "--json").json
    shutil.move("shop", "elsewhere")
    assert cli("stats", "elsewhere", "--count", "--epsilon", 1, "--json").json == first | {
        "repeated": True
    }
    write_shop("elsewhere", extra_ratings="61,film,2\n")
    run = cli("stats", "elsewhere", "--count", "--epsilon", 1, "--json")
    assert (run.status, run.out) == (1, "")
    assert "is spent" in run.err


@pytest.mark.parametrize(
    "flags",
    [
        ["--count", "--where", "gender = X or town = elsewhere"],
        ["--count", "--where", "rated(map) or rated(domain = maps)"],
        ["--count", "--where", "age > 30 and country = NZ"],
        ["--sum", "gender", "--bounds", "0", "9"],
        ["--sum", "age", "--bounds", "0", "99", "--where", "rated(rating > 5)"],
        ["--count", "--where", "rated(region = north)"],
        ["--count", "--where", "height = 3"],
    ],
)
@pytest.mark.slow
def test_one_odd_user_changes_nothing_but_the_noisy_numbers(cli, flags):
    """The user brings a new item, class, country and top rating, a 31st town and a word for age."""
    write_shop("odd", "61,map,6\n61,map,7\n61,film,\n", "61,unknown,X,FR,elsewhere\n")
    seen = []
    for data in ("shop", "odd"):
        run = cli("stats", data, *flags, "--ledger", "ledger", "--json")
        Path("ledger").unlink(missing_ok=True)
        answer = run.json if run.out else {"value": 0, "interval": [0, 0]}
        margin = round(answer.pop("interval")[1] - answer.pop("value"), 6)
        seen.append((run.status, run.err, answer, margin))
    assert seen[0] == seen[1]


def test_one_user_s_id_or_rating_does_not_change_how_the_others_are_read(cli):
    rows = "user,item,rating\n" + "".join(f"{user},260.0,5\n" for user in range(1, 61))
    for extra in ("", "61,7,4\n", "61,260,4\n"):
        Path("floats.csv").write_text(rows + extra)
        where = ("--where", "rated(item = 260 and rating = 5)")
        assert cli("stats", "floats.csv", "--count", *where, *EXACT).json["value"] == 60


def test_guests_count_only_when_asked_for(cli):
    rows = "".join(f"{user if user % 3 else ''},s{user},film,view\n" for user in range(1, 61))
    Path("log.csv").write_text("user_id,session_id,item_id,event\n" + rows)
    assert cli("stats", "log.csv", "--count", *EXACT).json["value"] == 40
    assert cli("stats", "log.csv", "--count", "--include-guests", *EXACT).json["value"] == 60


def test_a_row_that_cannot_be_read_is_not_quoted(cli):
    write_shop("shop", extra_ratings="alice,film,secret\n")
    run = cli("stats", "shop", "--count")
    assert run.status == 2
    assert "reticent inspect" in run.err
    assert not re.search(r"alice|secret|\d", run.err)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "Ask for one statistic"),
        ("--count --avg age", "Ask for one statistic"),
        ("--count --bounds 0 1", "no bounds"),
        ("--avg age", "never taken from the data"),
        ("--avg age --bounds 5 5", "a lower and then a higher"),
        ("--avg age --bounds 0 inf", "a lower and then a higher"),
        ("--avg age --bounds 0 1e200", "a lower and then a higher"),
        ("--avg height --bounds 0 3", "no column 'height'"),
        ("--count --where height>2", "no column 'height'"),
        ("--count --where age>", "expected a number"),
        ("--count --where=", "expected a column name"),
        ("--by age", "never taken from the data"),
        ("--count --edges 1,2", "never taken from the data"),
        ("--by age --edges 3,2", "rising numbers"),
        ("--by age --edges young", "rising numbers"),
        ("--by age --edges=", "different bins"),
        ("--by gender --classes F,f", "different bins"),
        ("--by height --classes tall", "no column 'height'"),
        ("--count --epsilon 0", "--epsilon must be"),
        ("--count --epsilon -1", "--epsilon must be"),
        ("--count --epsilon nan", "--epsilon must be"),
        ("--count --budget inf", "--budget must be"),
        ("--count --budget 5", "can't be changed to 5"),
        ("--count --min-item-ratings 5", "one user could change"),
        ("--count --users nobody.csv", "'nobody.csv' does not exist"),
        ("--count --ledger shop/users.csv", "not a Reticent ledger"),
    ],
)
def test_a_bad_query_is_a_clear_error_and_spends_nothing(cli, tmp_path, flags, message):
    ledger = tmp_path / "state/reticent/ledger.sqlite"
    ledger.parent.mkdir(parents=True)
    Ledger(ledger, budget=1).charge("COUNT", Cost(PrivacyLoss(Decimal("0.1"))))
    before = ledger.read_bytes()
    run = cli("stats", "shop", *flags.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert ledger.read_bytes() == before


def test_a_bad_query_starts_no_ledger(cli):
    assert cli("stats", "shop", "--count", "--where", "height > 2", "--ledger", "new").status == 2
    assert not Path("new").exists()
