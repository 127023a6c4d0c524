"""Every way in for people's data is paid for, declared public, or refused under --epsilon."""

import inspect
from dataclasses import fields, replace
from pathlib import Path

import pytest
from privacy.camps import FILES, read_camps
from typer.main import get_command

import reticent
from reticent.cli.app import build_app
from reticent.cli.data_options import DataOptions
from reticent.data.dataset import GUESSES
from reticent.interview.private import flags as private_flags
from reticent.privacy.synthesis import public

MANUAL = (Path(__file__).parents[2] / "docs" / "privacy.md").read_text()
KINDS = (
    private_flags.PAID,
    private_flags.PUBLIC,
    private_flags.POST_PROCESSING,
    private_flags.OPERATOR,
    private_flags.REFUSED,
)
# These say where the data and the result are. reading has lists of its own, below.
PLACES = {"data", "client", "read_options", "scheduler", "output", "json"}
# What these say is public, and acts on each user's rows alone.
READING = """data users items user_column item_column rating_column time_column time_format encoding
skip_bad_rows implicit scale like_above categorical min_user_ratings shared_items separate_users
link table query users_table users_query items_table items_query layout not_rated event_column
strengths quantity_column session_column guest_id merge_ids item_key title_column parent_column
exclude_items separate_items"""


def test_every_training_flag_is_accounted_for():
    """List a new flag in interview/private/flags.py, and add it to the table in docs/privacy.md."""
    flags = {flag.name for flag in get_command(build_app()).commands["train"].params}
    names = flags | {*inspect.signature(reticent.train).parameters}
    names -= PLACES | {option.name for option in fields(DataOptions)}
    assert sorted(name for kind in KINDS for name in kind) == sorted(names)
    assert [name for name in names if f"`--{name.replace('_', '-')}`" not in MANUAL] == []


def test_every_reading_flag_is_accounted_for():
    """A flag through which one user can change others' rows must record a guess that is refused."""
    flags = {option.name for option in fields(DataOptions)}
    assert flags - {"min_item_ratings"} == set(READING.split())


def test_every_guess_of_the_reader_is_accounted_for():
    """List a new guess in privacy/synthesis/public.py."""
    assert sorted([*public.UNUSED, *public.PUBLIC, *public.REFUSED]) == sorted(GUESSES)


def test_what_is_not_accounted_for_is_refused(shop, monkeypatch):
    monkeypatch.setattr(private_flags, "POST_PROCESSING", private_flags.POST_PROCESSING - {"seed"})
    with pytest.raises(reticent.ReticentError, match="not been accounted for"):
        reticent.train(read_camps(shop), epsilon=4, seed=1)
    with pytest.raises(reticent.ReticentError, match="one user could"):
        reticent.synthesize(replace(read_camps(shop), guessed={"new": "guess"}), epsilon=4)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--half-life 30", "--half-life needs a time"),
        ("--item-vectors nowhere.csv", "nowhere.csv"),
        ("--user-vectors users.csv", "--user-vectors can't be used with --epsilon"),
        ("--interviews users.csv", "--interviews can't be used with --epsilon"),
        ("--min-item-ratings 2", "Leave out --min-item-ratings"),
        ("--attributes height", "no attribute 'height'"),
        ("--sensitive genres=Health", "No item has"),
        ("--available nowhere.txt", "nowhere.txt"),
        ("--implicit --answers stars", "no ratings to learn stars from"),
        ("--method popular --protect gender", "can't protect an attribute"),
        ("--min-group 150000", "--min-group can be"),
        ("--delta 0", "--delta"),
        ("--delta 0.5", "--delta"),
        ("-o ledger", "both the ledger and an output"),
    ],
)
@pytest.mark.slow
def test_a_refusal_spends_nothing(cli, shop, flags, message):
    run = cli("train", *FILES, "--epsilon", 4, "--ledger", "ledger", "-o", "model", *flags.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert not {"ledger", "model"} & {path.name for path in shop.iterdir()}


@pytest.mark.parametrize("flags", ["--ledger ledger", "--delta 1e-7", "--include-guests"])
def test_a_flag_of_the_guarantee_does_not_pass_for_one_without_epsilon(cli, shop, flags):
    run = cli("train", *FILES, "-o", "model", *flags.split())
    assert run.status == 2
    assert "--epsilon" in run.err


def test_ends_of_a_scale_that_are_somebody_s_rating_must_be_stated(shop):
    with (shop / "ratings.csv").open("a") as file:
        file.write("zed,1.0,6.25\n")
    with pytest.raises(reticent.ReticentError, match="State them with --scale"):
        reticent.synthesize(read_camps(shop), epsilon=4)
    copy = reticent.synthesize(read_camps(shop, scale=(1, 7)), epsilon=4)
    assert copy.guarantee.public[0] == "ratings from 1 to 7, with likes above 4"
