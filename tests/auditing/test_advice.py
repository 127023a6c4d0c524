"""Each suggested command is run as it is printed, and so is the audit of what it writes."""

import shlex
from dataclasses import replace

import numpy as np
import pytest

import reticent
from reticent.data.generated import demo_data
from reticent.data.writing import write_synthetic
from reticent.interview.model import parts_of


@pytest.fixture
def shell(cli, tmp_path, monkeypatch):
    """Runs a printed line in an empty folder, on the given files."""
    monkeypatch.chdir(tmp_path)

    def run(line, files):
        finished = cli(*shlex.split(line.replace("DATA", files))[1:], "--json")
        assert finished.status == 0, f"{line}\n{finished.err}"
        return finished.json

    return run


def by_attack(result):
    return {f"{each['attack']} {each['secret']}".strip(): each for each in result["findings"]}


def follow_on_a_merged_log(shell, files):
    first = shell("reticent audit DATA", files)
    found = by_attack(first)
    assert found["straddlers"]["verdict"] == "leak"
    people = found["reidentification"]["people"]
    assert f"{people:,} " in first["summary"].partition("people can be singled out")[0]

    [protect], [check] = first["commands"], first["checks"]
    shell(protect, files)
    second = shell(f"{check} -o release.html", files)
    found = by_attack(second)
    assert second["passed"]
    assert found["reidentification"]["before"]["attack"]["value"] > 0.5
    for attack in "straddlers", "probing":
        assert (found[attack]["before"]["verdict"], found[attack]["verdict"]) == ("leak", "clear")
    assert "2 fixed" in second["summary"]

    [synthesize], [check] = second["commands"], second["checks"]
    assert synthesize.startswith("reticent synthesize")
    shell(synthesize, files)
    third = shell(check, files)
    assert (third["verdict"], third["commands"]) == ("inconclusive", [])


@pytest.mark.slow
def test_the_advice_on_a_merged_log_works_and_comes_to_an_end(shell, data, tmp_path):
    write_synthetic(data, "ratings.csv", None)
    follow_on_a_merged_log(shell, "ratings.csv")
    page = (tmp_path / "release.html").read_text()
    assert ">fixed<" in page
    assert "Before: 3 exposed" in page


@pytest.mark.slow
def test_the_advice_on_a_protected_model_keeps_its_protection(shell):
    write_synthetic(demo_data(users=1500, seed=10), "ratings.csv", "users.csv")
    files = "ratings.csv --users users.csv"
    flags = "--method fmf --questions 3 --protect gender --max-auc 0.56 --no-holdout"
    shell(f"reticent train DATA {flags} -o safer.reticent", files)
    first = shell("reticent audit DATA --model safer.reticent --attacks transcripts,erasure", files)

    [train], [check] = first["commands"], first["checks"]
    shell(train, files)
    model = parts_of(reticent.load("safer-2.reticent"))
    assert (model.settings.method, model.settings.questions) == ("fmf", 3)
    assert "gender" in model.settings.protect
    assert model.guarantee
    assert model.catalogue.offered == ()  # made-up users can't confirm that an opening is safe
    second = by_attack(shell(f"{check} --attacks transcripts,erasure", files))
    assert second["erasure"]["verdict"] != "leak"
    assert second["transcripts gender"]["interval"][0] < 0.6


def test_a_limit_that_no_edit_meets_is_not_suggested(data):
    attacks = ["reidentification", "straddlers"]
    for limit in 0, 0.001:
        result = reticent.audit(data, attacks=attacks, max_unique=limit, domain_column="domain")
        assert result.commands == (
            "reticent synthesize DATA --epsilon 8 -o copy.csv",
            "reticent protect DATA --max-unique 0.1 --min-crowd 10 --domain-column domain "
            "-o release.csv --key key.csv",
        )


@pytest.mark.slow
def test_bridges_are_cut_even_where_the_users_are_too_few_to_hide(data):
    readers = np.flatnonzero(data.ratings.matrix()[:, :288].sum(axis=1) == 0)
    few = data.take_users(np.unique([*range(18), *readers[:12]]))
    result = reticent.audit(few, attacks=["reidentification", "straddlers"])
    assert " --max-unique 1 " in result.findings[1].command
    assert reticent.protect(few, max_unique=1).straddlers.before > 0


@pytest.mark.parametrize(("stated", "advised"), [(0.5, 0.5), (1, 0.1), (None, 0.1)])
def test_the_advised_limit_is_one_that_does_not_hold_yet(data, stated, advised):
    few = data.take_users(np.arange(200))
    result = reticent.audit(few, attacks=["reidentification"], max_unique=stated)
    assert f"--max-unique {advised} " in result.findings[0].command


@pytest.mark.slow
def test_a_method_that_cannot_protect_is_not_asked_to(data):
    model = reticent.train(data, method="popular", questions=20)
    gender_only = replace(data, attributes={"gender": data.attributes["gender"]})
    result = reticent.audit(gender_only, model=model, attacks="transcripts")
    assert result.commands == (
        "reticent train DATA --questions 20 --protect gender -o safer.reticent",
    )
