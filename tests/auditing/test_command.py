import csv
import hashlib
import re
import sys
from pathlib import Path

import pytest

import reticent
from reticent.auditing import attacks

HOSTILE = "<script>alert(1)</script> $x$"


@pytest.fixture(scope="module")
def files(data, tmp_path_factory, write_table):
    """The demo's data, with ids that look like formulas and titles that look like markup."""
    folder, ratings = tmp_path_factory.mktemp("audit"), data.ratings
    names = [f"=person{name}" for name in data.users]
    cells = zip(ratings.users(), ratings.items, ratings.values, strict=True)
    rows = [(names[user], item, value) for user, item, value in cells]
    sexes = [("<b>F", "M")[int(value)] for value in data.attributes["gender"].values]
    people = [(name, sex, "free") for name, sex in zip(names, sexes, strict=True)]
    items = [(item, HOSTILE, domain) for item, domain in enumerate(data.item_columns["domain"])]
    write_table(folder / "r.csv", ["user", "item", "rating"], rows)
    write_table(folder / "u.csv", ["user", "gender", "plan"], people)
    write_table(folder / "i.csv", ["item", "title", "domain"], items)
    return [folder / "r.csv", "--users", folder / "u.csv", "--items", folder / "i.csv"]


def test_a_broken_limit_still_leaves_the_report_the_risks_and_the_json(cli, files, tmp_path):
    report, risks = tmp_path / "report.html", tmp_path / "risks.csv"
    run = cli("audit", *files, "-o", report, "--risks", risks, "--json", "--max-auc", 0.6)
    assert run.status == 1
    assert "--max-auc 0.6: the AUC of gender from histories is 0." in run.err

    gender = run.json["attributes"]["gender"]
    assert gender["interval"][0] < gender["auc"] < gender["interval"][1]
    assert gender["verdict"] == run.json["verdict"] == "leak"
    for finding in run.json["findings"]:
        assert finding["interval"][0] <= finding["value"] <= finding["interval"][1]
        assert [given["role"] for given in finding["inputs"]] == ["ratings", "users", "items"]
    assert [straddler["crowd"] for straddler in run.json["straddlers"]] == [3, 3, 3]
    assert "one value for everyone" in run.json["skipped"]["attribute plan"]

    page = report.read_text()
    assert f"{gender['auc']:.3f}" in page
    assert hashlib.sha256(files[0].read_bytes()).hexdigest() in page
    assert page.index("Verdict: leak") < page.index("<nav") < page.index("Attribute plan")
    assert run.json["date"] in page
    assert set(re.findall(r'<a [^>]*href="#(.*?)"', page)) <= set(re.findall(r' id="(.*?)"', page))
    assert "&lt;script&gt;" in page
    assert not re.search(r"<script|<b>F|=person|(src|href)=\"(?!#)", page)

    rows = list(csv.DictReader(risks.read_text().splitlines()))
    assert len(rows) == 600
    assert all(row["user"].startswith("'=person") for row in rows)
    assert sum(row["straddler_crowd"] == "3" for row in rows) == 3
    assert sum(float(row["gender_confidence"]) > 0.5 for row in rows) > 400
    assert risks.stat().st_mode & 0o077 == 0


def test_vectors_and_lists_are_read_from_files(cli, data, files, tmp_path, write_table):
    people = [
        (f"=person{u}", int(g))
        for u, g in zip(data.users, data.attributes["gender"].values, strict=True)
    ]
    vectors = write_table(tmp_path / "v.csv", ["user", "x"], people)
    lists = write_table(tmp_path / "l.csv", ["user", "item"], [(user, 7) for user, _ in people])
    flags = ["--user-vectors", vectors, "--recommendations", lists, "--attacks", "vectors"]
    out = cli("audit", *files, *flags, "--attributes", "gender").out
    assert re.search(r"leak, high +User vectors give away gender\n +AUC 1.00 \(1.00 to 1.00\)", out)
    assert re.search(r"clear +No attacker told gender from recommendations\n +AUC 0.50 \(", out)


def test_users_are_named_only_on_request(cli, files, tmp_path):
    report = tmp_path / "report.html"
    run = cli("audit", *files, "--attacks", "straddlers", "-o", report, "--name-users")
    assert run.status == 0
    assert "=person" not in run.out
    assert set(re.findall(r"=person(\d+)", report.read_text())) == {"1", "2", "3"}


def test_python_writes_the_same_report_and_spares_the_input(cli, files, tmp_path):
    cli("audit", *files, "--attacks", "straddlers", "-o", tmp_path / "command.html")
    data = reticent.read(files[0], users=files[2], items=files[4])
    result = reticent.audit(data, attacks=["straddlers"])
    reticent.write_report(result, tmp_path / "python.html")
    assert (tmp_path / "python.html").read_text() == (tmp_path / "command.html").read_text()
    with pytest.raises(reticent.ReticentError, match="one of the inputs"):
        reticent.write_report(result, files[0])
    with pytest.raises(reticent.ReticentError, match=r"result of reticent\.audit"):
        reticent.write_report(data, tmp_path / "python.html")


@pytest.mark.slow
def test_a_release_is_judged_through_its_key(cli, files, tmp_path, write_table):
    rows = list(csv.reader(files[0].read_text().splitlines()))[1::2]
    release = write_table(
        tmp_path / "release.csv", ["user", "item", "rating"], [(u[::-1], i, r) for u, i, r in rows]
    )
    key = write_table(tmp_path / "key.csv", ["new", "old"], {(u[::-1], u) for u, _, _ in rows})
    flags = ["--source", *files, "--attacks", "reidentification", "-o", tmp_path / "report.html"]
    assert "--key" in cli("audit", release, *flags).err

    run = cli("audit", release, *flags, "--key", key, "--max-unique", 0.9)
    assert run.status == 0
    assert re.search(r"NDCG@10 .* 0\.\d+ \(", run.out)
    assert "Every stated limit holds." in run.out
    assert hashlib.sha256(key.read_bytes()).hexdigest() in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("flag", ["-o", "--risks"])
def test_an_input_is_never_overwritten(cli, files, flag):
    run = cli("audit", *files, flag, files[2])
    assert (run.status, "one of the inputs" in run.err) == (2, True)


def test_a_limit_with_nothing_to_check_is_bad_usage(cli, files):
    run = cli("audit", files[0], "--max-auc", 0.6)
    assert (run.status, "--users" in run.err) == (2, True)


def test_the_manuals_attack_is_one_file_and_shows_in_every_output(
    cli, files, tmp_path, monkeypatch, request
):
    manual = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    (tmp_path / "rare_items.py").write_text(re.findall(r"(?s)```py\n(.*?)```", manual)[-1])
    monkeypatch.setattr(attacks, "__path__", [*attacks.__path__, str(tmp_path)])
    request.addfinalizer(lambda: sys.modules.pop("reticent.auditing.attacks.rare_items"))

    flags = [*files, "--attacks", "rare_items", "-o", tmp_path / "report.html"]
    [finding] = cli("audit", *flags, "--json").json["findings"]
    assert finding["attack"] == "rare_items"
    assert finding["title"] in cli("audit", *flags).out
    page = (tmp_path / "report.html").read_text()
    assert finding["title"] in page
    assert "This is an exact count of those people." in page
