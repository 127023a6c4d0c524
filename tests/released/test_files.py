"""The releases' model files, saved sessions and ledgers open whole, and mean what they meant.

An old model gives the same stars and guesses for the same answers. Its questions and the order of
its picks may change.
"""

import json
import shutil

import pytest
from released import observe
from released.recorded import FOLDERS, LATEST, recorded

import reticent

MODELS = {
    f"{folder.name}/{name}": seen
    for folder in FOLDERS
    for name, seen in recorded("models", folder).items()
}
LEDGERS = [folder for folder in FOLDERS if (folder / "ledger.sqlite").exists()]
each_model = pytest.mark.parametrize("name", MODELS)


def nearly(value):
    if isinstance(value, dict):
        return {key: nearly(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [nearly(entry) for entry in value]
    return pytest.approx(value, rel=1e-4, abs=1e-5) if isinstance(value, float) else value


def load(name):
    return reticent.load(LATEST.parent / f"{name}.reticent")


@each_model
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_model_file_opens_whole_and_gives_the_same_stars_and_guesses(name, saved_again, tmp_path):
    model = load(name)
    if saved_again:
        model.save(tmp_path / "again.reticent")
        model = reticent.load(tmp_path / "again.reticent")
    contents = observe.contents(model)
    assert {key: contents[key] for key in MODELS[name]["model"]} == MODELS[name]["model"]
    for person, seen in MODELS[name]["interviews"].items():
        session = model.start(**observe.PEOPLE[person][1]).answer(seen["answers"])
        assert observe.results(session) == nearly(seen), person


@each_model
def test_a_model_file_still_interviews(name):
    session = observe.interviewed(load(name), "mixed")
    assert session.answers
    assert len({pick.item for pick in session.recommend(5)}) == 5


@each_model
def test_a_saved_session_resumes_and_is_saved_in_the_one_format(name):
    session = load(name).resume(MODELS[name]["saved"])
    assert observe.results(session) == nearly(MODELS[name]["resumed"])
    old = json.loads(MODELS[name]["saved"])
    new = json.loads(session.to_json())
    assert new.pop("format") >= 2
    assert {"favourites": [], "categories": [], **old} == old | {
        key: new[key]
        for key in ("model", "answers", "known", "available", "favourites", "categories")
    }


def test_a_ledger_keeps_what_a_training_was_charged(shop):
    shutil.copy(LATEST / "training.sqlite", shop)
    then = recorded("ledger")["training"]
    now = observe.run(["ledger", "training.sqlite"])
    (old,), (new,) = then["charges"], now["charges"]
    assert new.items() >= old.items()
    assert now["budget"].items() >= then["budget"].items()


@pytest.mark.parametrize("folder", LEDGERS, ids=lambda folder: folder.name)
def test_a_ledger_keeps_its_answers_its_spending_and_its_budget(shop, folder):
    shutil.copy(folder / "ledger.sqlite", shop)
    first = recorded("ledger", folder)
    again = observe.run([*observe.LEDGER_QUERY, "--where", "gender = F"])
    assert (again["value"], again["repeated"], again["spent"]) == (first["value"], True, 0.25)
    assert observe.run([*observe.LEDGER_QUERY, "--where", "gender = M"])["spent"] == 0.5
    with pytest.raises(SystemExit, match="1"):
        observe.run([*observe.LEDGER_QUERY, "--where", "age > 30"])
