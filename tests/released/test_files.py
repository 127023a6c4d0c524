"""The releases' model files, saved sessions and ledgers open, and mean what they meant."""

import shutil

import pytest
from released import observe
from released.recorded import FOLDER, recorded

import reticent

MODELS = {
    f"{folder}/{name}": seen
    for folder in ("released", "model-v2")
    for name, seen in recorded("models", FOLDER.with_name(folder)).items()
}
each_model = pytest.mark.parametrize("name", MODELS)


def nearly(value):
    if isinstance(value, dict):
        return {key: nearly(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [nearly(entry) for entry in value]
    return pytest.approx(value, rel=1e-4, abs=1e-5) if isinstance(value, float) else value


def load(name):
    return reticent.load(FOLDER.parent / f"{name}.reticent")


@each_model
def test_a_model_file_interviews_as_it_did(name):
    model = load(name)
    assert [model.id, model.method, model.coverage] == nearly(MODELS[name]["model"])
    for person, seen in MODELS[name]["interviews"].items():
        assert observe.interview(model, person) == nearly(seen), person


@each_model
def test_a_model_file_that_is_saved_again_interviews_as_it_did(name, tmp_path):
    load(name).save(tmp_path / "again.reticent")
    model = reticent.load(tmp_path / "again.reticent")
    assert model.id == MODELS[name]["model"][0]
    assert observe.interview(model, "mixed") == nearly(MODELS[name]["interviews"]["mixed"])


@each_model
def test_a_saved_session_resumes(name):
    session = load(name).resume(MODELS[name]["saved"])
    assert observe.results(session) == nearly(MODELS[name]["resumed"])


def test_a_ledger_keeps_its_answers_its_spending_and_its_budget(shop):
    shutil.copy(FOLDER / "ledger.sqlite", shop)
    first = recorded("ledger")
    again = observe.run([*observe.LEDGER_QUERY, "--where", "gender = F"])
    assert (again["value"], again["repeated"], again["spent"]) == (first["value"], True, 0.25)
    assert observe.run([*observe.LEDGER_QUERY, "--where", "gender = M"])["spent"] == 0.5
    with pytest.raises(SystemExit, match="1"):
        observe.run([*observe.LEDGER_QUERY, "--where", "age > 30"])
