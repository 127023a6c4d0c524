import logging
import re
from dataclasses import replace

import numpy as np
import pytest

import reticent
from reticent.auditing.attacks.membership import infer_membership
from reticent.auditing.model_tables import read_tables
from reticent.data.attribute import Attribute
from reticent.data.generated import demo_data
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.interview.model import parts_of


@pytest.fixture(scope="module")
def model(data):
    return reticent.train(data, method="popular", questions=20, sensitive=["genre=gardening"])


@pytest.mark.slow
def test_transcripts_leak_planted_attributes(data, model):
    result = reticent.audit(data, model=model, attacks=["transcripts"], max_auc=0.55)
    assert set(result.transcripts) == {"gender", "age", "sensitive"}
    assert result.transcripts["gender"].found
    assert not result.passed


@pytest.mark.slow
def test_the_models_own_predictor_is_among_the_attackers(data):
    model = reticent.train(data, attributes=["gender"], questions=5)
    result = reticent.audit(data, model=model, attacks="transcripts")
    tables = (table for finding in result.findings for table in finding.evidence)
    gender, age = (dict(t.rows) for t in tables if t.caption == "Each attacker alone")
    assert gender["the model's own predictor"].low > 0.6
    assert "the model's own predictor" not in age


def test_the_opening_is_attacked_too(data):
    model = reticent.train(data, attributes=["gender"], questions=1)
    result = reticent.audit(data, model=model, attacks="transcripts", attributes="gender")
    alone, opened = map(float, re.findall(r"the AUC is (0\.\d+)", result.findings[0].detail))
    assert "categories and up to 3 favourites" in result.findings[0].detail
    assert result.transcripts["gender"].attack.value == pytest.approx(opened, abs=0.005)
    assert opened > alone + 0.05


@pytest.mark.slow
def test_a_model_may_know_items_that_the_data_lacks(data, model):
    asked = model.start().questions[0]
    fewer = replace(
        data, items=Vocabulary(f"{name}x" if name == asked else name for name in data.items)
    )
    assert reticent.audit(fewer, model=model, attacks=["transcripts"], attributes="age").transcripts


def test_a_model_of_other_items_is_refused(data, model):
    other = replace(data, items=Vocabulary(f"x{name}" for name in data.items))
    with pytest.raises(ReticentError, match="trained on"):
        reticent.audit(other, model=model)


def test_a_model_of_small_groups_shows_its_members(data):
    loose = reticent.train(data, method="popular", min_group=1)
    result = reticent.audit(data, model=loose, attacks=["membership"], max_membership=0.55)
    membership = result.membership
    assert [(limit.flag, limit.broken) for limit in result.limits] == [("--max-membership", True)]
    assert membership.outcome.found
    assert (membership.shadow_users, result.findings[0].population) == (200, 600)


def test_a_model_that_ignores_its_members_shows_none():
    population = demo_data(users=800, seed=10)
    others = population.take_users(np.arange(600, 800))
    shadow = parts_of(reticent.train(others, method="popular", min_group=1))
    assert not infer_membership(shadow, population.take_users(np.arange(600)), 10, {}).found


def test_subtracting_two_exact_models_recovers_histories_and_attributes(data, model):
    erasure = reticent.audit(data, model=model, attacks="erasure").erasure
    assert erasure.outcome.attack.low > 0.8 > 0.6 > erasure.outcome.baseline
    assert erasure.attributes["gender"]


def test_the_rankers_tables_are_read_as_the_ranker_reads_them(data, model):
    parts = parts_of(model)
    ours = parts.ranker.tables
    found = read_tables(parts, data)
    [tastes] = (table for name, table in found.items.items() if "ranker.tastes" in name)
    assert np.array_equal(tastes.items, ours.items)
    assert np.array_equal(tastes.values, ours.tastes)
    [links] = (table for name, table in found.links.items() if "ranker.link" in name)
    strongest = ours.link_strengths[0].argmax()
    pair = ours.items[0], ours.items[ours.link_positions[0, strongest]]
    assert links[pair] == ours.link_strengths[0, strongest] > 0


@pytest.mark.slow
def test_an_exact_file_is_never_clear(data):
    model = reticent.train(data, method="treemean", questions=1, min_group=100)
    result = reticent.audit(data, model=model, attacks=["membership", "erasure"])
    assert len(result.findings) == 2
    assert "clear" not in {finding.verdict for finding in result.findings}


@pytest.mark.slow
def test_a_private_model_is_shown_with_its_guarantee(data, tmp_path):
    path = tmp_path / "private.reticent"
    reticent.train(data, method="popular", epsilon=8).save(path)
    result = reticent.audit(data, model=path, attacks=["membership", "erasure"])
    assert result.guarantee.epsilon == 8
    erasure = result.erasure.outcome
    assert erasure.attack.value < erasure.baseline + 0.2  # the noise is unseeded
    assert f"to an AUC of {result.guarantee.max_auc:.2f}" in result.findings[0].detail
    [model] = (each for each in result.annex.outputs if each.name.startswith("The model"))
    assert "ε = 8" in model.guarantee
    assert "column names" in model.public
    reticent.write_report(result, tmp_path / "report.html")
    assert "ε = 8" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_the_notes_of_shadow_models_are_not_passed_on(data, caplog):
    rare = Attribute("town", np.arange(600.0) % 200, tuple(f"town {n}" for n in range(200)))
    listed = np.ones(len(data.items), bool)
    data = replace(data, attributes={"town": rare}, user_columns={"town": rare}, listed=listed)
    model = reticent.train(data, method="popular", questions=2, epsilon=8, holdout=False)
    assert "Left out for having no two classes" in caplog.text
    caplog.clear()
    assert reticent.audit(data, model=model, attacks="membership").membership
    logging.getLogger("reticent").warning("Afterwards")
    assert caplog.messages == ["Afterwards"]


def test_too_few_users_for_a_shadow_is_a_reason(data, model):
    result = reticent.audit(data.take_users(np.arange(50)), model=model, attacks=["membership"])
    assert "at least 60 users" in result.skipped["membership"]
