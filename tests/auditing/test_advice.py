"""Each suggested command is run as it is printed, and so is the audit of what it writes."""

import shlex
from copy import copy
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import reticent
from reticent.data.generated import demo_data
from reticent.data.writing import write_synthetic
from reticent.interview.model import Model, parts_of
from reticent.privacy.guarantee import Guarantee
from reticent.privacy.ledger import Ledger
from reticent.privacy.spending import release_cost


@pytest.fixture
def shell(cli, tmp_path, monkeypatch):
    """Runs a printed line in an empty folder, on the given files."""
    monkeypatch.chdir(tmp_path)

    def run(line, files):
        line = line.replace("DATA", files)
        line = line.replace("REST", "rest.csv").replace("CONTROL", "control.csv")
        finished = cli(*shlex.split(line)[1:], "--json")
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
    assert third["commands"] == []
    for attack in "synthetic_closeness", "synthetic_membership":
        assert by_attack(third)[attack]["outcome"]["can_clear"]


@pytest.mark.slow
def test_the_advice_on_a_merged_log_works_and_comes_to_an_end(shell, data, tmp_path):
    write_synthetic(data, "ratings.csv", None)
    held_out = np.arange(len(data.users)) % 5 == 0
    write_synthetic(data.take_users(np.flatnonzero(held_out)), "control.csv", None)
    write_synthetic(data.take_users(np.flatnonzero(~held_out)), "rest.csv", None)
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
    second = by_attack(shell(check, files))
    assert "reidentification" not in second  # the log leaks, whatever the model
    # The noise is unseeded, so the share moves around the blind guess of a half from run to run.
    assert second["erasure"]["value"] < 0.7 < by_attack(first)["erasure"]["value"]
    assert second["transcripts gender"]["interval"][0] < 0.6


def test_a_limit_that_no_edit_meets_is_not_suggested(data):
    attacks = ["reidentification", "straddlers"]
    for limit in 0, 0.001:
        result = reticent.audit(data, attacks=attacks, max_unique=limit, domain_column="domain")
        assert result.commands == (
            "reticent synthesize REST --epsilon 8 -o copy.csv",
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
        "reticent train DATA --protect gender --questions 20 -o safer.reticent",
    )
    assert result.checks == ("reticent audit DATA --model safer.reticent --attacks transcripts",)


@pytest.fixture(scope="module")
def exact(data):
    return reticent.train(data, method="popular", questions=10)


@pytest.fixture(scope="module")
def private(exact):
    """The exact model under a private one's labels, so that its leaks don't depend on noise."""
    parts = parts_of(exact)
    interviewer = copy(parts.interviewer)
    interviewer.settings = parts.settings.replace(epsilon=4.0)
    guarantee = Guarantee(4.0, 1e-6, rho=0.3, guests=False, public=("the items file",))
    return Model(replace(parts, interviewer=interviewer, guarantee=guarantee))


def started(path, budget, spent=0):
    ledger = Ledger(path, budget=budget)
    ledger.set_budget()
    if spent:
        ledger.charge("train", release_cost(spent, 1e-6))
    return ledger


def flag_in(line, flag, default=None):
    return dict(pairwise(shlex.split(line))).get(flag, default)


@pytest.mark.parametrize("budget", [3, 100])
def test_the_ledger_pays_for_every_suggestion(data, exact, tmp_path, budget):
    path = tmp_path / "it's my $(budget).sqlite"
    ledger = started(path, budget, spent=1)
    attacks = ["reidentification", "erasure"]
    result = reticent.audit(data, model=exact, attacks=attacks, max_unique=0, ledger=path)
    assert {line.split()[1] for line in result.commands} == {"train", "synthesize"}
    for line in *result.commands, *result.checks:
        assert flag_in(line, "--ledger") == str(path)
    for line in result.commands:
        epsilon = float(flag_in(line, "--epsilon"))
        assert (epsilon == 8) == (budget == 100)
        ledger.charge("train", release_cost(epsilon, float(flag_in(line, "--delta", 1e-6))))


def test_a_spent_ledger_gets_only_advice_that_is_free(data, tmp_path):
    ledger = started(tmp_path / "budget.sqlite", 1)
    ledger.charge("train", release_cost(1, 1e-5))
    attacks = ["reidentification", "straddlers"]
    result = reticent.audit(data, attacks=attacks, max_unique=0, ledger=ledger.path)
    [protect] = result.commands
    assert protect.startswith("reticent protect")
    assert "--ledger" not in protect
    assert any("too little left" in note for note in result.notes)


def test_training_again_is_charged_only_if_it_is_private(data, exact, private, tmp_path):
    path = started(tmp_path / "budget.sqlite", 8).path
    given = {"attacks": "transcripts", "attributes": "gender", "ledger": path}
    [free] = reticent.audit(data, model=exact, **given).commands
    assert "--ledger" not in free
    result = reticent.audit(data, model=private, **given)
    [charged] = result.commands
    assert flag_in(charged, "--epsilon") == "4"
    assert flag_in(charged, "--ledger") == str(path)
    assert flag_in(result.checks[0], "--attributes") == "gender"


def test_no_budget_is_staked_on_a_column_that_private_training_left_out(data, private):
    renamed = replace(data.attributes["gender"], name="rare")
    data = replace(data, attributes={"rare": renamed})
    result = reticent.audit(data, model=private, attacks="transcripts")
    assert result.verdict == "leak"
    assert result.commands == ()
    assert "not suggested for rare" in result.findings[0].remedy
