import csv
import inspect
import re
from dataclasses import replace

import pytest

import reticent
from reticent.cli.commands import evaluate, train
from reticent.cli.score_tables import print_holdout
from reticent.data.generated import demo_data
from reticent.errors import LimitError
from reticent.interview.holdout import check_holdout
from reticent.metrics.estimate import Estimate


def holdout_of(**settings):
    return reticent.train(demo_data(users=300, seed=10), holdout=True, **settings).holdout


def write(folder, data):
    ratings, gender, age = data.ratings, *data.attributes.values()
    tables = {
        "ratings.csv": [
            ("user", "item", "rating"),
            *zip(ratings.users(), ratings.items, ratings.values, strict=True),
        ],
        "users.csv": [
            ("user", "gender", "age"),
            *((u, "FM"[int(g)], age.values[u]) for u, g in enumerate(gender.values)),
        ],
    }
    for name, rows in tables.items():
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder / "ratings.csv", "--users", folder / "users.csv"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write(tmp_path_factory.mktemp("data"), demo_data(users=600, seed=10))


@pytest.mark.parametrize(("command", "name"), [(train, "train"), (evaluate, "evaluate")])
def test_every_argument_has_a_flag(command, name):
    arguments = inspect.signature(getattr(reticent, name)).parameters
    assert set(arguments) - {"client", "read_options"} <= set(
        inspect.signature(command.command).parameters
    )


def test_train_reports_held_out_figures_and_ships_a_model_of_all_users(cli, files, tmp_path):
    run = cli("train", *files, "--method", "popular", "-o", tmp_path / "m", "--json")
    everyone = reticent.train(reticent.read(files[0], users=files[2]), method="popular")
    assert run.json["id"] == reticent.load(tmp_path / "m").id == everyone.id
    assert run.json["coverage"] == everyone.coverage
    assert run.json["holdout"]["new_users"] == 120
    assert run.json["holdout"]["score"]["leaks"]["gender"]["low"] > 0.5
    assert "per_user" not in run.out


def test_train_without_a_users_file_does_not_claim_a_leak_of_zero(cli, files, tmp_path):
    run = cli("train", files[0], "--method", "popular", "-o", tmp_path / "m")
    assert "Predicted ratings are better than item means" in run.out
    assert "Leak: not measured" in run.out
    assert "AUC" not in run.out


@pytest.mark.slow
def test_train_says_what_protection_cost(cli, files, tmp_path):
    flags = "--method", "fmf", "--questions", 3, "--protect", "gender", "--max-auc", 0.6
    run = cli("train", *files, *flags, "-o", tmp_path / "m")
    assert re.search(r"the budget of 0\.6\. Unprotected, it is 0\.\d+", run.out)
    assert re.search(r"NDCG@10 changed by [+-][\d.]+% \(", run.out)


def test_a_weak_interview_leaves_the_old_model(cli, files, tmp_path):
    (old := tmp_path / "m").write_text("old")
    run = cli("train", files[0], "--method", "popular", "-o", old, "--min-lift", 9, "--json")
    assert (run.status, run.json["model"], old.read_text()) == (1, None, "old")
    assert cli("train", files[0], "--method", "popular", "-o", old, "--min-lift", 0).status == 0
    assert reticent.load(old).method == "popular"


def test_the_models_own_guess_counts_against_the_budget(capsys):
    holdout = holdout_of(method="weight", questions=4)
    own = replace(holdout.score.guesses["gender"], auc=Estimate(0.9, 0.85, 0.95))
    leaks = {"gender": Estimate(0.51, 0.5, 0.54)}
    score = replace(holdout.score, max_auc=0.55, leaks=leaks, guesses={"gender": own})
    holdout = replace(holdout, protect=("gender",), score=score, unprotected=score, openings=())
    print_holdout(holdout)
    assert "That is over the budget of 0.55" in capsys.readouterr().out
    with pytest.raises(LimitError, match=r"AUC of 0\.900"):
        check_holdout(holdout, None)


def test_only_a_clear_breach_of_the_budget_fails():
    holdout = holdout_of(method="popular", questions=2)

    def leaking(auc):
        score = replace(holdout.score, max_auc=0.55, leaks={"gender": auc}, guesses={})
        return replace(holdout, protect=("gender",), score=score, openings=())

    check_holdout(leaking(Estimate(0.57, 0.54, 0.6)), None)
    with pytest.raises(LimitError, match="clearly over --max-auc"):
        check_holdout(leaking(Estimate(0.59, 0.56, 0.62)), None)


def test_too_few_users_to_hold_out_still_give_a_model(cli, tmp_path, caplog):
    ratings = write(tmp_path, demo_data(users=22, seed=10))[0]
    run = cli("train", ratings, "--method", "popular", "-o", tmp_path / "m")
    assert run.status == 0
    assert "not measured: that takes 25 users" in caplog.text


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_bad_flags_end_with_status_2_and_write_nothing(cli, files, tmp_path, command):
    for flags, message in [
        (("--max-auc", 0.6), "--protect"),
        (("--method", "best"), "'treemulti'"),
        (("--questions", 0), "--questions"),
        (("--protect", "height"), "'gender'"),
        (("-o", files[2]), "one of the inputs"),
    ]:
        run = cli(command, *files, "-o", tmp_path / "out", *flags)
        assert (run.status, run.out, list(tmp_path.iterdir())) == (2, "", [])
        assert message in run.err


def test_min_lift_must_be_a_number(cli, files, tmp_path):
    assert cli("train", *files, "-o", tmp_path / "m", "--min-lift", "nan").status == 2


@pytest.mark.slow
def test_evaluate_prints_json_and_writes_one_self_contained_page(cli, files, tmp_path):
    flags = "--methods", "popular,fmf", "--questions", "1,3", "-o", tmp_path / "page.html"
    result = cli("evaluate", *files, *flags, "--json").json
    scored = [(score["method"], score["questions"]) for score in result["scores"]]
    assert scored == [(method, n) for method in ("popular", "fmf") for n in (0, 1, 3)]
    page = (tmp_path / "page.html").read_text("utf-8")
    choice = result["recommendation"]
    assert set(choice) == {"score", "headline", "reasons", "command"}
    assert page.index(choice["headline"]) < page.index("<table")
    assert "is not the popularity list" in page
    for part in (
        "Table 2",
        "Figure 2",
        "Figure 3",
        "section 4.5",
        "Calibration of the exposure",
        "3 favourites",
    ):
        assert part in page
    assert f"{result['scores'][-1]['rmse']['value']:.4f}" in page
    assert not re.search(r'<script|src=|href="[^#]', page)


@pytest.mark.slow
def test_evaluate_repeats_whatever_the_threads(cli, files, monkeypatch):
    outputs = []
    for threads in "13":
        monkeypatch.setenv("RETICENT_THREADS", threads)
        outputs.append(cli("evaluate", *files, "--method", "popular", "--questions", 2).out)
    assert outputs[0] == outputs[1]
    assert "\nShip " in outputs[0]
    assert "Leak of gender by number of questions" in outputs[0]
