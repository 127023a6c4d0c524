from dataclasses import replace

import numpy as np
import pytest

import reticent
from reticent.data.attribute import Attribute
from reticent.data.generated import demo_data
from reticent.data.ratings import Ratings
from reticent.data.vocabulary import Vocabulary
from reticent.data.writing import write_synthetic
from reticent.errors import ReticentError


@pytest.fixture(scope="module")
def population():
    return demo_data(users=1800, seed=10, straddlers=0)


@pytest.fixture(scope="module")
def source(population):
    return population.take_users(np.arange(600))


@pytest.fixture(scope="module")
def control(population):
    return population.take_users(np.arange(600, 1200))


@pytest.fixture(scope="module")
def ideal(population):
    """What a perfect generator would make: other people of the same kind."""
    return renamed(population.take_users(np.arange(1200, 1800)))


def renamed(data):
    return replace(data, users=Vocabulary(f"s{row}" for row in range(len(data.users))))


def audit(copy, source, control=None, **arguments):
    return reticent.audit(copy, source=source, synthetic=True, control=control, **arguments)


def verdicts(result):
    return {f"{each.attack} {each.secret}".strip(): each.verdict for each in result.findings}


def test_real_rows_under_new_ids_leak_in_every_way(source, control):
    result = audit(renamed(source), source, control, attributes="gender", max_membership=0.6)
    assert verdicts(result) == {
        "synthetic_closeness": "leak",
        "synthetic_membership": "leak",
        "synthetic_attributes gender": "leak",
    }
    assert result.summary.startswith("All 600 people")
    assert not result.passed


def test_what_is_true_of_everyone_is_no_leak(ideal, source, control):
    result = audit(ideal, source, control, attributes="gender")
    assert "leak" not in verdicts(result).values()
    assert verdicts(result)["synthetic_closeness"] == "clear"
    [gender] = (each.outcome for each in result.findings if each.secret == "gender")
    assert gender.attack.low > 0.55
    assert result.commands == ()


def test_a_few_thinned_histories_among_made_up_ones_show_without_a_control(ideal, source):
    few = source.ratings.take_users(np.arange(20))
    few = few.keep(np.random.default_rng(10).random(len(few)) < 0.8)
    rest = ideal.ratings.take_users(np.arange(580))
    closeness = audit(replace(ideal, ratings=Ratings.stacked([few, rest])), source).findings[0]
    assert closeness.verdict == "leak"
    assert 17 <= closeness.people <= 20


def test_without_a_control_nothing_is_cleared_and_the_report_says_why(ideal, source):
    result = audit(ideal, source)
    assert verdicts(result) == {"synthetic_closeness": "inconclusive"}
    for attack in "synthetic_membership", "synthetic_attributes":
        assert "--control" in result.skipped[attack]


def test_a_copy_that_is_audited_as_a_real_log_is_pointed_the_right_way(source):
    few = source.take_users(np.arange(50))
    copy = replace(few, users=Vocabulary(f"s{row + 1}" for row in range(50)))
    assert "--synthetic" in reticent.audit(copy, attacks="straddlers").summary
    assert "--synthetic" not in reticent.audit(few, attacks="straddlers").summary


def test_a_control_that_differs_from_the_source_is_not_taken_for_a_leak(ideal, source, control):
    keen = control.take_users(np.flatnonzero(control.ratings.per_user() > 40))
    [finding] = audit(ideal, source, keen, attacks="synthetic_membership").findings
    assert finding.value > 0.7
    assert finding.verdict != "leak"
    assert "the control may differ" in finding.detail


def test_counts_of_raters_do_not_give_the_answer_away(ideal, source, control):
    def one_item(data, seed):
        items = np.random.default_rng(seed).integers(10, size=600)
        ratings = Ratings.from_triples(np.arange(600), items, np.ones(600), data.ratings.shape)
        return replace(data, ratings=ratings)

    three = map(one_item, (ideal, source, control), range(3))
    assert audit(*three, attacks="synthetic_membership").findings[0].value < 0.58


@pytest.mark.slow
def test_a_private_copy_is_no_leak(source, control):
    copy = reticent.synthesize(source, epsilon=8, size=600, attributes=()).data
    assert audit(copy, source, control).verdict != "leak"


def test_a_control_is_taken_out_of_the_source_only_if_it_is_in_it(population, ideal, control):
    def users_behind(source):
        return audit(ideal, source, control, attacks="synthetic_closeness").findings[0].population

    assert users_behind(population.take_users(np.arange(1200))) == 600
    assert users_behind(replace(population.take_users(np.arange(600)), users=control.users)) == 600
    with pytest.raises(ReticentError, match="Every user of the source is in the control"):
        users_behind(control)


def test_a_copy_that_shuffles_keeps_popularity_and_loses_pairs_and_combinations(source):
    rng = np.random.default_rng(10)
    has_kids = rng.integers(2, size=600).astype(float)
    kids = {
        "household": Attribute("household", has_kids, ("no kids", "family")),
        "children": Attribute("children", has_kids * rng.integers(1, 3, size=600)),
    }
    columns = rng.permuted(source.ratings.matrix().toarray(), axis=0)
    copy = replace(
        renamed(source),
        ratings=Ratings.from_triples(*columns.nonzero(), source.ratings.values, columns.shape),
        attributes={name: each.take(rng.permutation(600)) for name, each in kids.items()},
    )
    fidelity = audit(copy, replace(source, attributes=kids)).fidelity
    assert fidelity.measures["popularity"].copy == pytest.approx(1)
    assert abs(fidelity.measures["pairs"].copy) < 0.1
    assert fidelity.measures["unseen_combinations"].copy.value == pytest.approx(0.5, abs=0.06)
    assert next(iter(fidelity.unseen)) == "household family, and children 0"


@pytest.mark.slow
def test_the_command_reads_three_sets_of_files(cli, ideal, source, control, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in {"copy": ideal, "real": source, "held": control}.items():
        write_synthetic(data.take_users(np.arange(150)), f"{name}.csv", f"{name}-users.csv")
    real = ["--source", "real.csv", "--users", "real-users.csv"]
    assert "--synthetic" in cli("audit", "copy.csv", *real).err

    made_up = ["copy.csv", "--synthetic", "--synthetic-users", "copy-users.csv"]
    held = ["--control", "held.csv", "--control-users", "held-users.csv"]
    run = cli("audit", *made_up, *real, *held, "--attacks", "synthetic_attributes", "-o", "a.html")
    assert run.status == 0
    for text in run.out, (tmp_path / "a.html").read_text():
        assert "Pairs: agreement" in text
        assert "guess the gender of the users" in text.replace("\n" + " " * 14, " ")
    assert "one of the inputs" in cli("audit", *made_up, *real, *held, "-o", "held.csv").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": None}, "Give that with --source"),
        ({"synthetic": False}, "Give --synthetic too"),
        ({"key": {"s1": "1"}}, "Leave out --key"),
        ({"min_crowd": 10}, "does not apply to a synthetic copy"),
        ({"control": None, "max_membership": 0.6}, "can't be checked.*--control"),
    ],
)
def test_inputs_that_do_not_belong_together_are_refused(ideal, source, control, arguments, message):
    with pytest.raises(ReticentError, match=message):
        reticent.audit(
            ideal, **{"source": source, "synthetic": True, "control": control, **arguments}
        )
