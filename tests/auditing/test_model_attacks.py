import re
from dataclasses import replace

import numpy as np
import pytest

import reticent
from reticent.auditing.attacks.membership import infer_membership
from reticent.data.generated import demo_data
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.interview.model import parts_of


@pytest.fixture(scope="module")
def model(data):
    return reticent.train(data, method="popular", questions=20, sensitive=["genre=gardening"])


def test_transcripts_leak_planted_attributes(data, model):
    result = reticent.audit(data, model=model, attacks=["transcripts"], max_auc=0.55)
    assert set(result.transcripts) == {"gender", "age", "sensitive"}
    assert result.transcripts["gender"].found
    assert not result.passed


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
    assert membership.shadow_users == 200


def test_a_model_that_ignores_its_members_shows_none(data):
    others = iter(demo_data(users=400, seed=10).take_users(np.arange(at, 400, 2)) for at in (0, 1))

    def train(_):
        return parts_of(reticent.train(next(others), method="popular", min_group=1))

    assert not infer_membership(demo_data(users=600, seed=11), train, seed=10).outcome.found


def test_a_private_model_is_shown_with_its_guarantee(data, tmp_path):
    reticent.train(data, method="popular", epsilon=200).save(tmp_path / "private.reticent")
    result = reticent.audit(data, model=tmp_path / "private.reticent", attacks="membership")
    assert result.guarantee.epsilon == 200
    assert f"any attacker to {result.guarantee.max_auc:.2f}" in result.findings[0].detail
    reticent.write_report(result, tmp_path / "report.html")
    assert "ε = 200" in (tmp_path / "report.html").read_text()
    assert "ε = 200" in result.notes[0]


def test_too_few_users_for_a_shadow_is_a_reason(data, model):
    result = reticent.audit(data.take_users(np.arange(50)), model=model, attacks=["membership"])
    assert "at least 60 users" in result.skipped["membership"]
