import csv
from datetime import date

import pyarrow.parquet
import pytest

import reticent

ITEMS = ["007", "7", "=1+1", 'say "hi", twice', "naïve", "1e5"]
ROWS = [
    (f"u{user}", item, 1 + (user * place) % 9 / 2, f"2024-03-{10 + place} 12:30:00" * (user > 0))
    for user in range(30)
    for place, item in enumerate(ITEMS)
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (tmp_path / "ratings.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("user", "item", "rating", "time"), *ROWS])
    return tmp_path


NO_LIMIT = "--max-unique=1"


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_the_key_turns_the_shuffled_release_back_into_the_source(cli, folder):
    cli("protect", "ratings.csv", NO_LIMIT, "-o", "release.csv", "--key", "key.csv")
    (header, *rows), key = rows_of(folder / "release.csv"), dict(rows_of(folder / "key.csv"))
    restored = [(key[user], item.lstrip("'"), float(rating)) for user, item, rating in rows]
    assert header == ["user", "item", "rating"]
    assert sorted(restored) == sorted(row[:3] for row in ROWS)
    assert len({row[0] for row in rows[:12]}) > 4
    assert (folder / "key.csv").stat().st_mode & 0o077 == 0
    audit = cli(
        "audit",
        "release.csv",
        "--source",
        "ratings.csv",
        "--key",
        "key.csv",
        "--attacks",
        "straddlers",
    )
    assert "same ratings as its source" in audit.out


def test_parquet_holds_text_ids_and_coarse_times(cli, folder):
    run = cli(
        "protect",
        "ratings.csv",
        NO_LIMIT,
        "-o",
        "r.parquet",
        "--keep-ids",
        "--times=month",
        "--json",
    )
    rows = pyarrow.parquet.read_table(folder / "r.parquet").to_pylist()
    assert {row["item"] for row in rows} == set(ITEMS)
    assert {(row["user"] == "u0", row["time"]) for row in rows} == {
        (True, None),
        (False, date(2024, 3, 1)),
    }
    assert run.json["ratings"] == {"before": 180, "after": 180}
    assert not {"key", "data", "seed"} & run.json.keys()


def test_a_seed_repeats_the_file(cli, folder):
    for name, seed in (("a.csv", 5), ("b.csv", 5), ("c.csv", 6)):
        cli("protect", "ratings.csv", NO_LIMIT, "-o", name, "--seed", seed)
    assert rows_of(folder / "a.csv") == rows_of(folder / "b.csv") != rows_of(folder / "c.csv")


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["-o", "./ratings.csv"], 2, "one of the inputs"),
        (["-o", "r.csv", "--key", "ratings.csv"], 2, "one of the inputs"),
        (["-o", "r.csv", "--key", "r.csv"], 2, "Name two files"),
        (["-o", "r.xlsx"], 2, ".csv or .parquet"),
        (["-o", "missing/r.csv"], 2, "does not exist"),
        (["-o", "r.csv", "--hide", "gender"], 2, "reticent synthesize"),
        (["-o", "r.csv", "--time-column", "none", "--times", "day"], 2, "no times"),
        (["-o", "r.csv", "--max-unique", "0"], 2, "above 0"),
        (["-o", "r.csv", "--key", "key.csv"], 1, "reticent synthesize"),
    ],
)
def test_a_refusal_writes_nothing(cli, folder, flags, status, message):
    with (folder / "ratings.csv").open("a") as file:
        file.write("loner,7,5,\n")
    before = (folder / "ratings.csv").read_bytes()
    run = cli("protect", "ratings.csv", *flags)
    assert (run.status, message in run.err) == (status, True)
    assert [path.read_bytes() for path in folder.iterdir()] == [before]


def test_saving_from_python_spares_the_input_too():
    with pytest.raises(reticent.ReticentError, match="one of the inputs"):
        reticent.protect(reticent.read("ratings.csv"), max_unique=1).save("ratings.csv")


def test_an_interrupt_while_writing_the_key_leaves_the_old_release(folder, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(pyarrow.parquet, "ParquetWriter", interrupted)
    (folder / "release.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        reticent.protect(reticent.read("ratings.csv"), max_unique=1).save(
            "release.csv", key="key.parquet"
        )
    assert {path.name for path in folder.iterdir()} == {"ratings.csv", "release.csv"}
    assert (folder / "release.csv").read_text() == "old"
