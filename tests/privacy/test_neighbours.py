"""Files that differ by one user's rows: everyone else is read alike, or the data is refused."""

import csv
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import reticent
from reticent.data.train_set import ShardedDataset
from reticent.privacy.spending import release_cost
from reticent.privacy.synthesis.copies import CopyRequest, summarise_privately, user_columns
from reticent.privacy.synthesis.public import check_reading
from reticent.reading.options import ReadOptions
from reticent.reading.pipeline import read_dataset

USERS = range(60)
RATINGS = "".join(f"u{user},i{user % 5},{1 + user % 5},ok\n" for user in USERS)
HEADER = "user,item,rating,comment\n"

ITEMS = ["Up", 'Songs, "Live"', "Amélie", "260.0", "a  b", "C:\\x"]
COMMENTS = ["ok", "", 'so  "good"', "long,\n```\nand slow", 'the 12"']
STARS = [
    [f"u{n % 12}", ITEMS[n % 5], str(1 + n % 4), f"{13 + n % 9}/02/2024", COMMENTS[n % 5]]
    for n in range(70)
]
YES_NO = [[user, item, "yes" if stars > "2" else "no", *rest] for user, item, stars, *rest in STARS]
SIMPLE = [[f"u{n % 13}", f"i{n % 5}", str(1 + n % 4), str(1_700_000_000 - n)] for n in range(70)]
EVENTS = [[f"u{n % 13}", f"i{n % 5}", ["view", "buy"][n % 2]] for n in range(70)]
PEOPLE = [[f"u{n}", str(20 + n), "FM"[n % 2]] for n in range(13)]
NAMES = ["user", "item", "rating", "time", "comment"]
# A table's role, format, header and rows.
TABLES = {
    "CSV": ("ratings", "csv", NAMES, STARS),
    "a CSV file for each day": ("ratings", "days", NAMES, STARS),
    "TSV": ("ratings", "tsv", NAMES, STARS),
    "CSV that nobody quoted": ("ratings", "raw", NAMES, [[*row, 'the 12"'] for row in SIMPLE]),
    "CSV without a header": ("ratings", "raw", None, SIMPLE),
    "events": ("ratings", "csv", ["user", "item", "type"], EVENTS),
    "Parquet": ("ratings", "parquet", NAMES, YES_NO),
    "JSON Lines": ("ratings", "json", ["user", "sku", "stars", "date", "comment"], STARS),
    "users": ("users", "raw", ["user", "age", "sex"], PEOPLE),
    "users without a header": ("users", "csv", None, PEOPLE),
}
ODD_CELLS = [
    *("", " ", "NULL", "0", "1", "5", "0.5", "yes", "no", "view", "260", "260.0", "é", "unknown"),
    *("user", "item", "id", "title", "rating", "20240101", "02/13/2024", "2024-01-01", "45000"),
    *('"', '"great', 'a, "b', 'b"', '""', '\\"', "\\", 'x\\",y', ",", ";", "\t", "|", "::", "\x1f"),
    *("\n", "\r", "```", '{"a": 1}', "\nu1,i9,5,13/02/2024,x\n", "\nu1\ti9\t5\t13/02/2024\tx\n"),
]


def save(path, form, header, rows):
    if form == "days":
        for day, part in enumerate([rows[:1], rows[1:40], rows[40:]]):
            save(path.with_name(f"day{day}.csv"), "csv", header, part)
        return path.with_name("day*.csv")
    if form == "parquet":
        pq.write_table(pa.table(list(zip(*rows, strict=True)), names=header), path)
        return path
    text = io.StringIO()
    lines = [header, *rows] if header else rows
    if form == "json":
        objects = (row if isinstance(row, dict) else zip(header, row, strict=False) for row in rows)
        text.writelines(json.dumps(dict(cells)) + "\n" for cells in objects)
    elif form == "raw":
        text.writelines(",".join(row) + "\n" for row in lines)
    else:
        csv.writer(text, delimiter="," if form == "csv" else "\t").writerows(lines)
    path.write_bytes(text.getvalue().encode())
    return path


def odd_row(rng, form, header, usual):
    row = ["zed", *usual[1:]]
    for at in rng.sample(range(1, len(row)), rng.choice([1, 1, 2])):
        row[at] = "".join(rng.choices(ODD_CELLS, k=rng.choice([1, 1, 2])))
    if form == "raw":  # in a file that nobody quoted, a line break would make a row of its own
        row = [cell.replace("\n", " ").replace("\r", " ") for cell in row]
    if form != "parquet" and rng.random() < 0.2:
        row = rng.choice([row[:-1], [*row, "more"]])
    if form == "json" and rng.random() < 0.3:
        rival = rng.choice(["userId", "item", "rating", "timestamp", "event"])
        return dict(zip(header, row, strict=False)) | {rival: "zed"}
    return row


def with_one_more_user(rng, form, header, rows):
    added = [odd_row(rng, form, header, rng.choice(rows)) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.25:  # enough to fill any sample of the first rows
        return added[:1] * 320 + rows
    rows = list(rows)
    for row in added:
        rows.insert(rng.choice([0, len(rows), rng.randrange(len(rows))]), row)
    return rows


def others_as_read(ratings, **options):
    """Everyone but zed, as a private output gets them. None if it refuses the data."""
    try:
        data = read_dataset([ratings], ReadOptions(**options))
        check_reading(data)
    except reticent.ReticentError:
        return None
    rated = data.ratings
    times = [None] * len(rated) if rated.times is None else rated.times.tolist()
    rows = zip(rated.users(), rated.items, rated.values.tolist(), times, strict=True)
    found = {(data.users[user], data.items[item], *rest) for user, item, *rest in rows}
    for name, column in data.user_columns.items():
        labels = zip(data.users, column.values.tolist(), strict=True)
        found |= {(user, name, column.classes[int(at)]) for user, at in labels if at == at}
    return {row for row in found if row[0] != "zed"}


@pytest.mark.parametrize("trials", [2, pytest.param(12, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", TABLES)
def test_one_user_changes_no_other_user_s_rows(tmp_path, kind, trials):
    role, form, header, rows = TABLES[kind]
    log = save(tmp_path / "log", "csv", NAMES[:4], [*SIMPLE, ["zed", *SIMPLE[0][1:]]])
    rng = random.Random(f"{kind} {trials}")

    def read(rows, **options):
        path = save(tmp_path / "table", form, header, rows)
        if role == "users":
            return others_as_read(log, users=path, **options)
        return others_as_read(path, **options)

    accepted = 0
    # `train --epsilon` and `synthesize` merge ids, and `stats` reads verbatim.
    for command in ({"merge_ids": True}, {"verbatim": True}):
        before = read(rows, **command)
        assert before
        for trial in range(trials):
            neighbour = with_one_more_user(rng, form, header, rows)
            after = read(neighbour, skip_bad_rows=trial % 3 != 1, **command)
            assert after in (before, None), [row for row in neighbour if row not in rows][:3]
            accepted += after is not None
    assert accepted > trials / 4  # a reader that refused them all would pass the rest


@pytest.mark.parametrize(
    "row", ['zed,i1,3,"great, really', "zed,i1", 'zed,i1,3,"so  ""good"""', 'zed,i1,3,"a \\"b\\""']
)
def test_an_odd_row_leaves_the_others_whole(tmp_path, row):
    rows = "".join(f'u{user},"Songs, ""Live""",{1 + user % 5},ok\n' for user in USERS)
    (tmp_path / "r.csv").write_text(f"{HEADER}{row}\n{rows}")
    expected = {(f"u{user}", 'Songs, "Live"', 1 + user % 5, None) for user in USERS}
    assert others_as_read(tmp_path / "r.csv", skip_bad_rows=True) == expected


def test_the_lines_of_a_long_review_are_never_rows(tmp_path):
    path = tmp_path / "r.csv"
    path.write_text(f'{HEADER}zed,i1,3,"{RATINGS.replace("u", "x") * 250}"\nzed\n{RATINGS}')
    assert len(reticent.read(path, skip_bad_rows=True).users) == len(USERS) + 1
    path.write_text(f'{HEADER}zed,i1,3,"{RATINGS.replace("u", "x") * 6000}"\n{RATINGS}')
    with pytest.raises(reticent.ReticentError, match="line 2 starts a row that passes the limit"):
        reticent.read(path, skip_bad_rows=True)


def test_a_review_with_commas_and_paragraphs_is_not_refused(tmp_path):
    review = "Good.\nWell, long, and slow, but good.\nYes."
    (tmp_path / "r.csv").write_text(f'{HEADER}zed,i1,3,"{review}"\n{RATINGS}')
    assert len(others_as_read(tmp_path / "r.csv")) == len(USERS)


def test_a_1_among_yes_and_no_is_a_yes(tmp_path):
    before = others_as_read(save(tmp_path / "a", "parquet", NAMES, YES_NO))
    path = save(tmp_path / "b", "parquet", NAMES, [["zed", "Up", "1", "", ""], *YES_NO])
    assert others_as_read(path, skip_bad_rows=True) == before


@pytest.mark.parametrize(
    ("top", "columns"),
    [
        ("user,job,likes\nzed,artist,film\n", ["job", "likes"]),
        ("zed,,secret\n", ["column2", "column3"]),
        ("zed,unknown,title\n", ["column2", "column3"]),
        ("unrated,,secret\n", ["column2", "column3"]),
    ],
)
def test_one_user_s_row_is_not_taken_for_the_header(tmp_path, top, columns):
    (tmp_path / "users.csv").write_text(top + "".join(f"u{n},{20 + n},sport\n" for n in USERS))
    (tmp_path / "ratings.csv").write_text(f"{HEADER}{RATINGS}zed,i1,3,ok\n")
    data = reticent.read(tmp_path / "ratings.csv", users=tmp_path / "users.csv", skip_bad_rows=True)
    assert list(data.user_columns) == columns


def test_one_user_s_keys_neither_order_nor_add_columns(tmp_path):
    (tmp_path / "ratings.csv").write_text(f"{HEADER}{RATINGS}zed,i1,3,ok\n")

    def read(first):
        people = [first, *({"user": f"u{n}", "plan": "ab"[n % 2], "age": n} for n in USERS)]
        (tmp_path / "users.jsonl").write_text("\n".join(map(json.dumps, people)))
        return reticent.read(tmp_path / "ratings.csv", users=tmp_path / "users.jsonl")

    for keys in ("plan", "age"), ("age", "plan"):
        assert user_columns(read({"user": "zed"} | dict.fromkeys(keys, 1)), None) == ["age", "plan"]
    data = read({"user": "zed", "note": "secret"})
    with pytest.raises(reticent.ReticentError, match="--attributes"):
        user_columns(data, None)
    assert user_columns(data, ["plan", "age"]) == ["plan", "age"]


def test_a_user_s_id_does_not_decide_their_draws(tmp_path):
    """Or dropping one user from a log whose ids are row numbers would redraw all the rest."""
    (tmp_path / "ratings.csv").write_text(HEADER + RATINGS)
    source = ShardedDataset.of(reticent.read(tmp_path / "ratings.csv", scale=(1, 5)))
    request = CopyRequest(release_cost(1000, 1e-6), [], tested_share=0.5)

    def tested():
        shards = summarise_privately(source, request)[1].tested.shards
        return shards.sum(lambda shard: shard.ratings.per_item()).tolist()

    assert len({tuple(tested()) for _ in range(3)}) > 1


def test_stats_refuses_items_whose_domain_depends_on_the_ratings(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("books.csv", "music.csv"):
        (tmp_path / name).write_text(HEADER + RATINGS.replace(",i", f",{name[0]}"))
    (tmp_path / "items.csv").write_text("item,genre\nb1,crime\n")
    run = cli("stats", "books.csv", "music.csv", "--items=items.csv", "--count", "--ledger=ledger")
    assert run.status == 2
    assert "as in books:7" in run.err


@pytest.mark.parametrize(
    ("text", "flags", "cure"),
    [
        (f"Weekly export\n{HEADER}{RATINGS}", (), "Remove the lines above"),
        (f'{HEADER}zed,i1,3,"great\n{RATINGS}zed,i2,4,the 12"\n', (), "stray quotes"),
        (f'{HEADER}zed,i1,3,"a\\"\n{RATINGS}zed,i2,4,b"\n', (), "backslashes"),
        (f"{HEADER}{RATINGS}é,é,3,ok\nzed,i1,3,\udce9\n", (), "Give --encoding"),
        (
            "user,item,rating,time\n"
            + "zed,i1,3,02/13/2024\n" * 70
            + RATINGS.replace("ok", "13/02/2024"),
            ("--skip-bad-rows",),
            "--time-format",
        ),
    ],
    ids=["a title", "stray quotes", "an escaped quote", "a stray byte", "another order of dates"],
)
@pytest.mark.parametrize("command", ["stats --count", "synthesize --epsilon 1 -o copy.csv"])
def test_a_guess_that_could_change_others_rows_is_refused(
    cli, tmp_path, monkeypatch, command, text, flags, cure
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ratings.csv").write_bytes(text.encode(errors="surrogateescape"))
    run = cli(*command.split(), "ratings.csv", "--ledger", "ledger", *flags)
    assert run.status == 2
    assert cure in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["ratings.csv"]
