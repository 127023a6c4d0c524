import re
from dataclasses import replace

import numpy as np
import pytest

import reticent
from reticent.auditing.attacks import reidentification
from reticent.cli.commands.audit import print_audit
from reticent.data.attribute import Attribute
from reticent.data.ratings import Ratings
from reticent.errors import LimitError, ReticentError


def test_findings_come_worst_first_each_with_a_command(audited):
    ranks = [["high", "medium", "low", "none"].index(f.severity) for f in audited.findings]
    assert ranks == sorted(ranks)
    assert audited.findings[0].attack == "reidentification"
    for finding in audited.findings:
        curable = finding.verdict == "leak" and finding.attack != "trackers"
        assert finding.command.startswith("reticent ") == curable


def test_every_output_has_each_figure_beside_its_blind_guess(audited, capsys, tmp_path):
    print_audit(audited)
    reticent.write_report(audited, tmp_path / "report.html")
    overview = (tmp_path / "report.html").read_text().partition('id="evidence"')[0]
    estimates = [each for each in audited.findings if each.outcome.metric != "count"]
    for shown in capsys.readouterr().out, repr(audited), overview:
        guesses = re.findall(r"blind guess ([\d.]+)(%?)", shown)
        figures = [float(number) / (100 if percent else 1) for number, percent in guesses]
        assert figures == pytest.approx([each.outcome.baseline for each in estimates], abs=0.001)


def test_only_the_broken_limit_is_named(audited):
    assert sorted(limit.broken for limit in audited.limits) == [False, False, True]
    with pytest.raises(LimitError, match=r"limits:\n  --max-unique 0.5: .*$"):
        audited.check()


def test_what_could_not_run_has_a_reason(audited):
    assert set(audited.skipped) == {"attribute age", "transcripts", "membership", "erasure"}
    assert audited.summary.endswith("Of 9 checks: 3 found a leak, 2 clear, 4 not tested.")
    assert "--model" in audited.skipped["membership"]


def test_trackers_recover_what_guessing_does_not(audited):
    outcome = audited.trackers.outcome
    assert outcome.attack.value > 0.9
    assert outcome.control.value < 0.7


def test_planted_straddlers_are_found_and_probed(data):
    result = reticent.audit(data, attacks=["straddlers", "probing"], min_crowd=4)
    assert {straddler.user for straddler in result.straddlers} == {"1", "2", "3"}
    assert result.probing.found
    assert (result.smallest_crowd, result.passed) == (3, False)


def test_a_constant_attribute_is_reported_as_such(data):
    constant = replace(data, attributes={"plan": Attribute("plan", np.zeros(600), ("free",))})
    result = reticent.audit(constant, attacks=["attributes", "trackers"])
    assert "same value for everyone" in result.skipped["attribute plan"]
    assert result.findings == ()
    with pytest.raises(ReticentError, match="can't be checked"):
        reticent.audit(constant, attacks=["attributes"], max_auc=0.6)


@pytest.mark.parametrize("users", [1, 2, 25])
def test_tiny_data_is_audited_as_far_as_it_goes(data, users):
    few = data.take_users(np.arange(users))
    result = reticent.audit(few, source=few)
    assert (result.unique is None) == (users == 1) == ("reidentification" in result.skipped)


def test_users_who_share_no_item_are_all_unique_and_tell_nothing(data):
    each = np.arange(300)
    ratings = Ratings.from_triples(each, each, 1 + each % 5, (300, len(data.items)))
    result = reticent.audit(replace(data.take_users(each), ratings=ratings), attributes="gender")
    assert result.unique.unique.attack.value == 1
    assert not result.attributes["gender"].outcome.found


def test_a_sample_is_owned_up_to(data, monkeypatch):
    monkeypatch.setattr(reidentification, "MOST_TARGETS", 100)
    result = reticent.audit(data, attacks=["reidentification"])
    assert "sample of 100 of 600 users" in result.notes[0]
    assert np.isfinite(result.risks.columns["singled_out"]).sum() == 100


@pytest.mark.slow
def test_threads_change_nothing(data, audited, monkeypatch):
    monkeypatch.setenv("RETICENT_THREADS", "3")
    again = reticent.audit(data, attributes=["gender"], attacks=["attributes", "reidentification"])
    assert again.attributes == audited.attributes
    assert again.reidentification == audited.reidentification


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"max_auc": 0.4}, "--max-auc"),
        ({"max_auc": float("nan")}, "--max-auc"),
        ({"max_unique": 5}, "0.05 for 5%"),
        ({"min_crowd": 2.5}, "--min-crowd"),
        ({"strict": True}, "--strict"),
        ({"max_membership": 0.6}, "--model"),
        ({"max_membership": 2}, "--max-membership"),
        ({"seed": -1}, "--seed"),
        ({"attacks": ["luck"]}, "Choose from"),
        ({"attributes": ["height"]}, "no attribute 'height'"),
        ({"attacks": ["trackers"], "max_unique": 0.1}, "nothing to check"),
        ({"key": {"1": "2"}}, "--source"),
        ({"source": "ratings.csv"}, "reticent.read"),
        ({"domain_column": "aisle"}, "no column 'aisle'"),
    ],
)
def test_bad_arguments_are_refused(data, arguments, message):
    with pytest.raises(ReticentError, match=message):
        reticent.audit(data, **arguments)


@pytest.mark.slow
def test_movielens_gives_away_gender(real_data):
    data = reticent.read(real_data / "ml-100k")
    result = reticent.audit(data, attributes=["gender"], attacks=["attributes", "straddlers"])
    assert result.attributes["gender"].auc > 0.75
    assert result.straddlers == ()
