"""The copy and the private model keep a planted structure, and say what they promise."""

from dataclasses import replace

import numpy as np
import pytest
from privacy.camps import FILES, read_camps, write_camps

import reticent
from reticent.privacy.ledger import Ledger
from reticent.privacy.synthesis import copies
from reticent.privacy.synthesis.columns import Interval, class_list, interval_of

FIRST_CAMP = [str(item) for item in range(1, 16)]


def by_camp(data):
    """Per user, how many items of each camp they rated."""
    first = np.isin(data.items.ids, FIRST_CAMP)
    return data.ratings.matrix() @ np.c_[first, ~first].astype(float)


@pytest.mark.parametrize("items", [{}, {"items": None}], ids=["listed", "unlisted"])
def test_a_copy_keeps_tastes_opinions_and_attributes(shop, items):
    real = read_camps(shop, **items)
    copy = reticent.synthesize(real, epsilon=50, size=1000).data
    counts, ratings = by_camp(copy), copy.ratings
    assert len(copy.users) == 1000
    assert not set(copy.users) & set(real.users)
    assert counts.sum(axis=1).mean() == pytest.approx(real.ratings.per_user().mean(), rel=0.15)
    assert np.corrcoef(counts.T)[0, 1] < -0.35

    in_first = counts[:, 0] > counts[:, 1]
    own = np.isin(copy.items.ids, FIRST_CAMP)[ratings.items] == in_first[ratings.users()]
    assert ratings.values[own].mean() > ratings.values[~own].mean() + 1.5
    assert set(ratings.values) == {1, 2, 4, 5}
    gender, age = copy.attributes["gender"], copy.attributes["age"]
    assert gender.classes == ("Female", "Male")
    assert np.mean((gender.values == 0) == in_first) > 0.8
    assert age.values.mean() == pytest.approx(24.5, abs=1)


def test_a_copy_keeps_that_some_users_like_more_than_others(shop):
    real = read_camps(shop)
    generous = real.ratings.users() % 4 < 2
    values = np.where(np.random.default_rng(0).random(len(generous)) < 0.2 + 0.6 * generous, 5, 1)
    real = replace(real, ratings=replace(real.ratings, values=values.astype(np.float32)))

    def spread(ratings):
        return np.std(ratings.matrix(ratings.values).sum(axis=1) / ratings.per_user())

    copy = reticent.synthesize(real, epsilon=50).data
    assert 0.68 < spread(copy.ratings) / spread(real.ratings) < 1.1  # luck alone gives 0.5


def test_a_private_model_has_an_opening(shop):
    model = reticent.train(read_camps(shop), epsilon=50)
    for opening in ({"categories": ["Drama"]}, {"favourites": ["1", "2"]}):
        assert {entry.item for entry in model.start(**opening).recommend(3)} <= set(FIRST_CAMP)
    assert model.start(categories=["Action"]).recommend(1)[0].item not in FIRST_CAMP


def test_what_few_users_have_is_never_named(tmp_path):
    write_camps(tmp_path, extra_ratings="a,secret,5\nb,secret,5\n", extra_users="a,Zebra,99\n")
    copy = reticent.synthesize(read_camps(tmp_path, items=None), epsilon=8).data
    assert "secret" not in copy.items
    assert "Zebra" not in copy.attributes["gender"].classes


def test_the_catalogue_is_the_items_file_whatever_was_rated(tmp_path):
    write_camps(tmp_path, extra_ratings="a,secret,5\na,34.0,5\n")
    model = reticent.train(read_camps(tmp_path), epsilon=8)
    assert model.items == tuple(map(str, range(1, 36)))
    assert model.title("35") == "Film 35"


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "treemulti", "answers": "stars"}, {"implicit": True}, {"method": "popular"}],
    ids=str,
)
def test_a_private_interview_finds_a_user_s_camp(shop, options):
    options = dict(options)
    data = read_camps(shop, implicit=options.pop("implicit", False))
    reticent.train(data, epsilon=50, questions=1 if data.scale.implicit else 3, **options).save("m")
    model = reticent.load("m")
    assert (model.guarantee.epsilon, model.guarantee.delta) == (50, 1e-6)
    for first, gender in ((True, "Female"), (False, "Male")):
        session, yes = model.start(), 5 if "answers" in options else "like"
        while asked := session.questions:
            session = session.answer(
                {q: yes if (q in FIRST_CAMP) == first else "unknown" for q in asked}
            )
        picks = [(entry.item in FIRST_CAMP) == first for entry in session.recommend(5)]
        assert sum(picks) >= 4
        assert session.exposure()["gender"].probabilities[gender] > 0.55


def test_an_ordinary_model_has_no_guarantee(shop):
    assert reticent.train(read_camps(shop)).guarantee is None


def test_a_copy_of_an_event_log_keeps_its_strengths(shop):
    data = read_camps(shop)
    strengths = np.where(data.ratings.values > 3, 1, 0.1).astype(np.float32)
    log = read_camps(shop, implicit=True)
    copy = reticent.synthesize(
        replace(log, ratings=replace(log.ratings, values=strengths)), epsilon=50
    )
    assert copy.data.scale.implicit
    assert np.unique(copy.data.ratings.values) == pytest.approx([0.1, 1])
    assert copy.data.ratings.values.mean() == pytest.approx(strengths.mean(), abs=0.06)


@pytest.mark.parametrize(("users", "epsilon"), [(1, 1), (30, 0.001), (400, 1e6)])
@pytest.mark.slow
def test_any_size_and_epsilon_give_a_finite_model(tmp_path, users, epsilon):
    write_camps(tmp_path, users)
    data = read_camps(tmp_path, scale=(1, 5))
    session = reticent.train(data, epsilon=epsilon, holdout=users < 100).start()
    assert np.isfinite([entry.score for entry in session.recommend(3)]).all()


def test_train_says_what_it_promises_and_what_it_does_not(cli, shop, caplog):
    run = cli("train", *FILES, "--epsilon", 4, "--questions", 2, "-o", "model")
    said = run.err + caplog.text
    assert "Differentially private with ε = 4 and δ = 1e-06" in run.out
    assert "trained on all" not in run.out
    for words in ("for you alone", "Repeated runs", "the items file", "too few for ε = 4"):
        assert words in said
    assert "It takes about 5,000 users." in said
    assert "Try --epsilon" not in said


@pytest.mark.slow
def test_a_private_model_s_opening_is_tested_too(shop):
    holdout = reticent.train(read_camps(shop), epsilon=50, questions=2, holdout=True).holdout
    widest = holdout.openings[-1]
    assert widest.favourites == 3
    assert min(widest.opening_lift.low, widest.ease_lift.low, holdout.score.lift.low) > 0
    assert widest.leaks["gender"].low > 0.5


def test_a_run_that_fails_after_its_charge_says_so(cli, shop, caplog):
    run = cli("synthesize", "ratings.csv", "--epsilon", 0.01, "--ledger", "ledger", "-o", "c.csv")
    assert run.status == 2
    assert "ε = 0.01 and δ = 1e-06 stay spent" in run.err + caplog.text
    assert len(Ledger("ledger").statement().charges) == 1


def test_the_copy_is_as_large_as_min_group_needs(shop):
    model = reticent.train(read_camps(shop), epsilon=50, method="popular", min_group=500)
    assert model.guarantee.epsilon == 50  # the default copy, of about 800 users, would be refused


def test_training_synthesis_and_stats_share_one_budget(cli, shop):
    paid = ("--ledger", "ledger", "--no-holdout")
    assert cli("train", *FILES, "--epsilon", 2, "--budget", 5, *paid, "-o", "model").status == 0
    assert cli("synthesize", *FILES, "--epsilon", 2.5, *paid, "-o", "copy.csv").status == 0
    assert cli("stats", *FILES, "--count", "--ledger", "ledger").status == 0
    refused = cli("synthesize", *FILES, "--epsilon", 5, *paid, "-o", "second.csv")
    assert refused.status == 1
    assert not (shop / "second.csv").exists()
    listed = cli("ledger", "ledger", "--json").json
    assert [charge["purpose"] for charge in listed["charges"]] == ["train", "synthesize", "COUNT"]
    assert 3.1 < listed["spent"]["epsilon"] < 3.3  # and not 4.6


@pytest.mark.parametrize("job", [reticent.train, reticent.synthesize])
def test_the_cost_is_on_disk_before_the_first_sum(shop, monkeypatch, job):
    def killed(*_):
        assert Ledger("ledger").statement().costs[0].loss.epsilon == 3
        raise KeyboardInterrupt

    monkeypatch.setattr(copies, "summarise", killed)
    with pytest.raises(KeyboardInterrupt):
        job(read_camps(shop), epsilon=3, ledger="ledger", holdout=True)


def test_the_command_writes_a_log_that_reads_back_and_says_its_worth(cli, shop):
    flags = ("--epsilon", 50, "-o", "copy.csv", "--users-output", "people.csv", "--json")
    result = cli("synthesize", *FILES, *flags).json
    assert (shop / "copy.csv").read_text().startswith("user,item,rating\n")
    copy = reticent.read("copy.csv", users="people.csv")
    assert (len(copy.users), len(copy.ratings)) == (result["users"], result["ratings"])
    assert set(copy.attributes) == {"gender", "age"}
    ndcg = {name: figure["value"] for name, figure in result["holdout"]["ndcg"].items()}
    assert ndcg["release"] > (ndcg["source"] + ndcg["baseline"]) / 2
    assert cli("synthesize", *FILES, "--epsilon", 1, "-o", "ratings.csv").status == 2


@pytest.mark.parametrize(
    ("number", "interval"),
    [
        (3, (3, 3)),
        (0, (0, 0)),
        (23, (20, 25)),
        (67, (60, 70)),
        (1984, (1980, 1990)),
        (-12, (-15, -10)),
    ],
)
def test_numbers_fall_in_fixed_bins(number, interval):
    assert interval_of(float(number)) == interval


def test_classes_keep_their_commonest_spelling_and_numbers_outvote_words():
    assert class_list("sex", {"f": 40, "F": 90, "M": 70}).classes == ("F", "M")
    ages = {Interval(20, 25): 50, "unknown": 60, Interval(25, 30): 50}
    assert class_list("age", ages).classes == ((20, 25), (25, 30))
    assert class_list("country", {"NZ": 500}) is None
