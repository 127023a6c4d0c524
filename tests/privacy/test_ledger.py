import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from decimal import Decimal
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest

from reticent.errors import LimitError, ReticentError
from reticent.metrics.estimate import Estimate
from reticent.privacy import ledger_file
from reticent.privacy.composition import PrivacyLoss
from reticent.privacy.ledger import Ledger
from reticent.privacy.spending import release_cost

FIXTURE = Path(__file__).parents[1] / "fixtures" / "ledger-v1.sqlite"
SECOND_FORMAT = FIXTURE.with_name("ledger-v2.sqlite")
THIRD_FORMAT = FIXTURE.with_name("ledger-v3.sqlite")
TENTH = Decimal("0.1")
MODEL = release_cost(1, 1e-6)

# Says "ready", waits for a line, and then prints each query that it is given an answer to.
CLIENT = """
import os, random, sys, time
from types import SimpleNamespace
from decimal import Decimal
from reticent.privacy.ledger import Ledger
from reticent.errors import LimitError
from reticent.metrics.estimate import Estimate

path, budget, name, queries, pause = sys.argv[1:]
def draw():
    if float(pause):
        os.write(1, b"drawing\\n")
        time.sleep(float(pause))
    return [Estimate(random.random(), 0, 1)]
data = SimpleNamespace(content="data", files=None, match=lambda _: True)
print("ready", flush=True)
input()
for number in range(int(queries)):
    try:
        ledger = Ledger(path, budget=float(budget))
        receipt = ledger.pay(data, f"{name}{number}", Decimal("0.1"), draw)
    except LimitError:
        continue
    os.write(1, f"{name}{number} {receipt.answer[0].value!r}\\n".encode())
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ledger #1?.sqlite"


@pytest.fixture
def clients(path):
    """Start one process per name, and let them all go at once."""
    running = []

    def start(names, *, budget=1, queries=8, pause=0):
        started = [
            subprocess.Popen(
                [sys.executable, "-c", CLIENT, *map(str, (path, budget, name, queries, pause))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            for name in names
        ]
        running.extend(started)
        assert all(client.stdout.readline() == "ready\n" for client in started)
        for client in started:
            print(file=client.stdin, flush=True)
        return started

    yield start
    for client in running:
        with client:
            client.kill()


def named(data):
    """Stands for the fingerprints of a data set."""
    return SimpleNamespace(content=data, files=None, match=lambda answer: answer.data == data)


def pay(path, query, epsilon=TENTH, data="data", budget=None):
    answer = [Estimate(int.from_bytes(os.urandom(6)) / 2**48, 0, 1)]
    return Ledger(path, budget=budget).pay(named(data), query, epsilon, lambda: answer)


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def stored_answers(path):
    rows = execute(path, "SELECT purpose, answer FROM charges")
    return [(query, json.loads(answer)[0][0]) for query, answer in rows]


def answers_shown(client):
    return {query: float(value) for query, value in map(str.split, client.stdout)}


def test_ten_tenths_are_exactly_the_budget(path):
    receipts = [pay(path, f"query {number}") for number in range(10)]
    assert receipts[-1].spent == 1
    with pytest.raises(LimitError, match=r"budget of ε = 1 in .* is spent"):
        pay(path, "one more", Decimal("0.000001"))
    again = pay(path, "query 3")
    assert (again.answer, again.repeated, again.spent) == (receipts[3].answer, True, 1)


def test_a_query_that_costs_too_much_leaves_the_rest_to_spend(path):
    pay(path, "first", Decimal("0.7"))
    with pytest.raises(LimitError, match=r"only 0\.3 of"):
        pay(path, "second", Decimal("0.4"))
    assert pay(path, "second", Decimal("0.3")).spent == 1


def test_other_data_or_another_epsilon_is_a_new_query_on_the_same_budget(path):
    pay(path, "query")
    assert pay(path, "query", data="edited").spent == Decimal("0.2")
    assert pay(path, "query", Decimal("0.2")).spent == Decimal("0.4")


def test_the_total_is_fixed_when_the_ledger_is_made(path):
    pay(path, "first", budget=0.5)
    with pytest.raises(ReticentError, match=r"budget of 0\.5, which can't be changed to 2"):
        pay(path, "second", budget=2)
    assert pay(path, "third").total == Decimal("0.5")
    assert pay(path, "third", budget=0.5).spent == Decimal("0.2")


def test_an_interrupted_query_spends_nothing(path):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Ledger(path).pay(named("data"), "query", TENTH, interrupt)
    assert pay(path, "other").spent == TENTH


def test_no_answer_is_given_unless_its_cost_is_committed(path, monkeypatch):
    monkeypatch.setattr(ledger_file, "WAIT_SECONDS", 0.05)
    pay(path, "first")
    with closing(sqlite3.connect(path, isolation_level=None)) as reader:
        reader.executescript("BEGIN; SELECT * FROM budget")  # lets a write begin, but not end
        with pytest.raises(ReticentError, match="no answer is given: database is locked"):
            pay(path, "second")
    assert pay(path, "third").spent == Decimal("0.2")


def test_concurrent_processes_share_one_new_budget(path, clients):
    running = clients("abcd")
    shown = [answer for client in running for answer in answers_shown(client).items()]
    assert [client.wait() for client in running] == [0] * 4
    assert len(shown) == 10
    assert sorted(shown) == sorted(stored_answers(path))
    assert list(path.parent.iterdir()) == [path]
    assert path.stat().st_mode & 0o777 == 0o600


def test_concurrent_processes_get_one_answer_to_one_query(path, clients):
    first, *others = map(answers_shown, clients("aaa"))
    assert len(first) == 8
    assert others == [first, first]
    assert execute(path, "SELECT sum_epsilon FROM budget") == [("0.8",)]


def test_a_process_killed_with_the_lock_held_leaves_the_ledger_usable(path, clients):
    pay(path, "before")
    [client] = clients("a", pause=60)
    assert client.stdout.readline() == "drawing\n"
    client.send_signal(signal.SIGKILL)
    assert pay(path, "after").spent == Decimal("0.2")


@pytest.mark.slow
def test_every_answer_shown_before_a_kill_was_paid_for(path, clients):
    shown = {}
    for turn, name in enumerate("abcdef"):
        [client] = clients(name, budget=1e5, queries=10**6)
        query, value = client.stdout.readline().split()
        time.sleep(0.007 * turn)
        client.send_signal(signal.SIGKILL)
        assert client.wait() == -signal.SIGKILL
        shown |= {query: float(value), **answers_shown(client)}
    spent = pay(path, "last").spent
    stored = dict(stored_answers(path))
    assert shown.items() <= stored.items()
    assert spent == len(stored) * TENTH


def test_a_ledger_of_version_1_still_works(path):
    shutil.copy(FIXTURE, path)
    receipt = pay(path, "COUNT where age > 30", data="shop")
    assert (receipt.answer, receipt.repeated) == ([Estimate(412, 382, 442)], True)
    assert (receipt.spent, receipt.total) == (Decimal("0.35"), 2)
    assert pay(path, "new").spent == Decimal("0.45")


def test_migration_keeps_every_charge_and_grants_no_delta(path):
    shutil.copy(FIXTURE, path)
    rows = execute(path, "SELECT answered, query, epsilon FROM answers ORDER BY rowid")
    before = Ledger(path).statement()
    assert path.read_bytes() == FIXTURE.read_bytes()
    assert [(one.time, one.purpose, str(one.cost.loss.epsilon)) for one in before.charges] == rows
    with pytest.raises(LimitError, match="Grant it some"):
        Ledger(path).charge("train", MODEL)

    after = Ledger(path, delta_budget=1e-6).charge("train", MODEL)
    assert execute(path, "PRAGMA user_version") == [(3,)]
    assert after.charges[:-1] == before.charges
    assert after.spent == PrivacyLoss(Decimal("1.35"), MODEL.loss.delta)
    assert pay(path, "COUNT where age > 30", data="shop").answer == [Estimate(412, 382, 442)]
    with pytest.raises(ReticentError, match="Leave out --delta-budget"):
        Ledger(path, delta_budget=1e-5).set_budget()


def test_a_ledger_of_version_2_keeps_its_charges_in_full(path):
    shutil.copy(SECOND_FORMAT, path)
    before = Ledger(path).statement()
    assert path.read_bytes() == SECOND_FORMAT.read_bytes()
    assert [charge.purpose for charge in before.charges] == ["COUNT", "train"]
    assert before.remaining == PrivacyLoss(Decimal("3.9"), Decimal("0.000009"))

    after = Ledger(path).charge("train", MODEL)
    assert execute(path, "PRAGMA user_version") == [(3,)]
    assert after.charges[:-1] == before.charges
    assert after.spent.epsilon > before.spent.epsilon + Decimal("0.95")
    assert pay(path, "COUNT", data="shop").answer == [Estimate(412, 382, 442)]


def test_a_ledger_of_version_3_still_works(path):
    shutil.copy(THIRD_FORMAT, path)
    statement = Ledger(path).statement()
    assert [one.purpose for one in statement.charges][-2:] == ["train", "synthesize"]
    assert statement.budget == PrivacyLoss(Decimal(8), Decimal("0.00001"))
    assert float(statement.spent.epsilon) == pytest.approx(0.2 + 2.86, abs=0.02)


def test_a_new_ledger_with_no_stated_budget_covers_its_first_model_alone(path):
    cost = release_cost(4, 1e-6)
    with pytest.raises(LimitError, match=r"One more release may use --epsilon 2 --delta 1e-06"):
        Ledger(path, budget=2, delta_budget=1e-6).check(cost)
    assert not path.exists()
    assert Ledger(path).charge("train", cost).budget.epsilon == 4
    with pytest.raises(LimitError, match="can't pay"):
        Ledger(path).check(cost)


def test_concurrent_charges_never_pass_the_budget(path):
    def charged(_):
        with suppress(LimitError):
            return Ledger(path, budget=1.6).charge("train", MODEL)

    with ThreadPoolExecutor(8) as pool:
        assert sum(map(bool, pool.map(charged, range(8)))) == 2
    assert len(Ledger(path).statement().charges) == 2


def test_commits_reach_the_disk_on_macos_too(path):
    pay(path, "query")
    with closing(ledger_file.connect(path)) as connection:
        assert connection.execute("PRAGMA fullfsync").fetchone() == (1,)


@pytest.mark.parametrize(
    ("fixture", "statement"),
    [
        *product(
            [SECOND_FORMAT, THIRD_FORMAT],
            [
                "DELETE FROM charges WHERE purpose = 'train'",
                "UPDATE charges SET delta = '0'",
                "UPDATE charges SET answer = 'many'",
                "UPDATE charges SET answer = '[]'",
                "UPDATE budget SET delta = NULL",
                "UPDATE budget SET epsilon = 'NaN'",
            ],
        ),
        (THIRD_FORMAT, "UPDATE charges SET rho = '0.001' WHERE purpose = 'train'"),
        (THIRD_FORMAT, "UPDATE charges SET threshold_delta = '0'"),
    ],
)
def test_an_edited_ledger_is_refused(path, fixture, statement):
    shutil.copy(fixture, path)
    execute(path, statement)
    with pytest.raises(ReticentError, match="damaged"):
        Ledger(path).statement()


def test_the_ledger_command_starts_grants_and_lists(cli, path):
    assert "There is no ledger" in cli("ledger", path).err
    assert cli("ledger", path, "--budget", 5, "--delta-budget", 0).status == 0
    assert cli("ledger", path, "--delta-budget", 3e-6).status == 0
    Ledger(path).charge("train [bold]", MODEL)
    listed = cli("ledger", path, "--json").json
    assert listed["remaining"] == {"epsilon": 4, "delta": 2e-6}
    assert [(one["purpose"], one["epsilon"]) for one in listed["charges"]] == [("train [bold]", 1)]
    assert "train [bold]" in cli("ledger", path).out


def test_the_planned_releases_can_be_paid_for_and_no_more(cli, path):
    plan = cli("ledger", path, "--budget", 8, "--releases", 12, "--json").json["plan"]
    assert plan == {"releases": 12, "epsilon": pytest.approx(2.18, abs=0.03), "delta": 8.3e-7}
    flags = f"--epsilon {plan['epsilon']} --delta 8.3e-07 --ledger"
    assert flags in cli("ledger", path, "--releases", 12).out
    share = release_cost(plan["epsilon"], plan["delta"])
    for _ in range(12):
        Ledger(path).charge("train", share)
    with pytest.raises(LimitError, match="can't pay"):
        Ledger(path).charge("train", share)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--releases 3", "There is no ledger"),
        ("--budget 8 --releases 0", "--releases"),
        ("--budget 8 --delta-budget 0 --releases 3", "It has no δ"),
    ],
)
def test_a_plan_that_fails_starts_no_ledger(cli, path, flags, message):
    run = cli("ledger", path, *flags.split())
    assert run.status != 0
    assert message in run.err
    assert not path.exists()


def foreign_database(path):
    path.unlink()
    execute(path, "CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("user,item\n" * 50), "not a Reticent ledger"),
        (lambda path: path.write_bytes(b""), "not a Reticent ledger"),
        (foreign_database, "not a Reticent ledger"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4096] + bytes(4096)), "damaged"),
        (lambda path: execute(path, "PRAGMA user_version = 4"), "newer Reticent"),
        (lambda path: execute(path, "DELETE FROM answers WHERE value = 412"), "damaged"),
        (lambda path: execute(path, "DELETE FROM budget"), "damaged"),
        (lambda path: execute(path, "DROP TABLE answers"), "damaged"),
        (lambda path: execute(path, "UPDATE budget SET total = 'lots'"), "damaged"),
        (lambda path: execute(path, "UPDATE budget SET total = 'NaN'"), "damaged"),
        (lambda path: execute(path, "UPDATE answers SET value = 'many'"), "damaged"),
    ],
)
def test_a_spoilt_ledger_is_refused_and_left_as_it_is(path, spoil, message):
    shutil.copy(FIXTURE, path)
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(ReticentError, match=message):
        pay(path, "query")
    assert path.read_bytes() == before


@pytest.mark.parametrize(("name", "message"), [(".", "is a folder"), ("no/such", "does not exist")])
def test_a_ledger_needs_a_place_to_be(tmp_path, name, message):
    with pytest.raises(ReticentError, match=message):
        pay(tmp_path / name, "query")
