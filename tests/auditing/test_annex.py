import numpy as np
import pytest

import reticent
from reticent.data.writing import write_synthetic
from reticent.errors import ReticentError
from reticent.privacy.ledger import Ledger
from reticent.privacy.spending import release_cost


def outputs(result):
    return {output.name: output for output in result.annex.outputs}


def test_each_audited_output_is_described(data):
    model = reticent.train(data, method="popular", questions=2)
    lists = {user: ["1"] for user in data.users.ids[:5]}
    found = outputs(
        reticent.audit(data, source=data, model=model, recommendations=lists, attacks="trackers")
    )
    assert list(found) == [
        "The ratings",
        "The release",
        "The model",
        "A new user's answers",
        "Your recommender's lists",
        "This report",
    ]
    assert "600 users, with times. About the users: gender, age." in found["The ratings"].holds
    assert "ids are kept" in found["The release"].holds
    assert found["The model"].guarantee.startswith("None")


def test_the_ledger_is_totalled_without_its_queries(cli, data, tmp_path):
    ledger = Ledger(tmp_path / "ledger.sqlite", budget=8)
    for purpose in "train", "train", "synthesize":
        spent = ledger.charge(purpose, release_cost(2, 1e-6)).spent
    few = data.take_users(np.arange(20))
    write_synthetic(few, tmp_path / "r.csv", tmp_path / "u.csv")
    query = ["--count", "--where", "age = 47", "--ledger", ledger.path]
    assert cli("stats", tmp_path / "r.csv", "--users", tmp_path / "u.csv", *query).status == 0

    result = reticent.audit(data, attacks="straddlers", ledger=ledger.path)
    total = result.annex.ledger
    assert (total.models, total.copies, total.queries, total.epsilon_budget) == (2, 1, 1, 8)
    assert float(spent.epsilon) < total.epsilon == float(ledger.statement().spent.epsilon)
    reticent.write_report(result, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert f"ε = {total.epsilon:g} of 8" in page
    assert "= 47" not in page


def test_a_mistyped_ledger_is_refused_and_not_started(data, tmp_path):
    with pytest.raises(ReticentError, match="no ledger"):
        reticent.audit(data, ledger=tmp_path / "ledger.sqlite")
    assert list(tmp_path.iterdir()) == []
