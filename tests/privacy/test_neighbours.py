"""Files that differ by one user's rows: everyone else is read alike, or the data is refused."""

import pytest

import reticent

USERS = range(60)
RATINGS = "".join(f"u{user},i{user % 5},{1 + user % 5},ok\n" for user in USERS)
HEADER = "user,item,rating,comment\n"


def test_one_user_s_spaces_change_no_other_cell(tmp_path):
    rows = "".join(f'u{user},"Songs, ""Live""",{1 + user % 5},ok\n' for user in USERS)
    (tmp_path / "ratings.csv").write_text(f'{HEADER}{rows}zed,i1,3,"so  ""good"""\n')
    assert reticent.read(tmp_path / "ratings.csv").items.ids == ("i1", 'Songs, "Live"')


def test_one_user_s_row_is_not_taken_for_the_header(tmp_path):
    people = "".join(f"u{user},{'nurse' if user % 2 else 'clerk'},sport\n" for user in USERS)
    (tmp_path / "users.csv").write_text(f"user,job,likes\nzed,artist,film\n{people}")
    (tmp_path / "ratings.csv").write_text(f"{HEADER}{RATINGS}zed,i1,3,ok\n")
    data = reticent.read(tmp_path / "ratings.csv", users=tmp_path / "users.csv")
    assert list(data.user_columns) == ["job", "likes"]


@pytest.mark.parametrize(
    ("text", "flags", "cure"),
    [
        (f"Weekly export\n{HEADER}{RATINGS}", (), "Remove the lines above"),
        (f'{HEADER}zed,i1,3,"great\n{RATINGS}zed,i2,4,the 12"\n', (), "stray quotes"),
        (
            "user,item,rating,time\nzed,i1,3,20240101\nzed,i2,5,20240101\n"
            + RATINGS.replace("ok", "1700000000"),
            ("--skip-bad-rows",),
            "--time-format",
        ),
    ],
    ids=["a title", "stray quotes", "another kind of time"],
)
@pytest.mark.parametrize("command", ["stats --count", "synthesize --epsilon 1 -o copy.csv"])
def test_a_guess_that_could_hide_others_rows_is_refused(
    cli, tmp_path, monkeypatch, command, text, flags, cure
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ratings.csv").write_text(text)
    run = cli(*command.split(), "ratings.csv", "--ledger", "ledger", *flags)
    assert run.status == 2
    assert cure in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["ratings.csv"]
