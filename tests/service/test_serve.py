"""`reticent serve` as a process of its own."""

import gc
import re
import signal
import socket
import subprocess
import sys
import time
import weakref
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import psutil
import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families
from service.visitor import answer, expect_session, pass_opening, with_guarantee

import reticent
from reticent.interview.model import parts_of
from reticent.service.server import Inputs
from reticent.service.worker import Worker

SERVE = ["serve", "--allow-exact"]
# The command, with time limits that a test can wait for.
IMPATIENT = """
from reticent.cli.app import main
from reticent.service import worker
worker.REQUEST_SECONDS, worker.SHUTDOWN_SECONDS = 1, 0.2
main()
"""


@contextmanager
def running(*arguments, folder, stop=signal.SIGINT, program=("-m", "reticent")):
    """Yield the server, and then stop it. Its `output` is all after the address."""
    command = [sys.executable, *program, *map(str, arguments), "--port", "0"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, **streams) as process:
        try:
            addresses = (re.search(r"http://\S+/", line) for line in process.stdout)
            url = next(filter(None, addresses))[0]
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                server = SimpleNamespace(url=url, client=client, pid=process.pid)
                yield server
        finally:
            process.send_signal(stop)
        server.output = process.stdout.read()
    assert process.returncode == 0, server.output


@pytest.mark.slow
def test_answers_are_neither_logged_nor_stored(model, model_file, tmp_path):
    with running(*SERVE, model_file, folder=tmp_path) as server:
        assert server.url.startswith("http://127.0.0.1:")
        for answers, status in [({"7": "dislike"}, 200), ({"secret": "dislike"}, 422)]:
            assert server.client.post("v1/step", json={"answers": answers}).status_code == status
        assert server.client.post("v1/step", content=iter([b" " * 4096] * 100)).status_code == 413
        with socket.create_connection(("127.0.0.1", server.client.base_url.port)) as hasty:
            hasty.sendall(b'POST /v1/step HTTP/1.1\r\nContent-Length: 99\r\n\r\n{"answers": {"7"')
        assert server.client.get("healthz").json() == {"status": "ok", "model": model.id}
    assert [line[:10] for line in server.output.splitlines()] == ["The API is"]
    assert list(tmp_path.iterdir()) == []


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.client.get("metrics").text)
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def workers_of(server):
    children = psutil.Process(server.pid).children()
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


@pytest.mark.slow
def test_workers_follow_the_last_good_files_even_after_a_restart(model, trained, tmp_path):
    first = with_guarantee(model)
    second = with_guarantee(trained(per_screen=4))
    path = tmp_path / "live.reticent"
    stock = tmp_path / "stock.txt"
    first.save(path)
    stock.write_text("\n".join(model.items[:50]))
    replies = []

    def step_until(done):
        """Each step is on a new connection, so that both workers take some."""
        deadline = time.monotonic() + 120
        while True:
            body = {"answers": {"260": "like"}}
            reply = server.client.post("v1/step", json=body, headers={"Connection": "close"})
            replies.append(reply.json())
            if done():
                return
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def serving(expected, items):
        return len(replies) >= 30 and all(
            reply["model"] == expected.id
            and {pick["item"] for pick in reply["recommendations"]} < set(items)
            for reply in replies[-30:]
        )

    flags = ["--reload", "--metrics", "--workers", 2, "--available", stock, "--exposure"]
    with running("serve", path, *flags, folder=tmp_path) as server:
        model.save(path)
        step_until(lambda: metric(server, "reticent_failed_reloads_total") == 1)
        step_until(lambda: serving(first, model.items[:50]))
        second.save(path)
        step_until(lambda: serving(second, model.items[:50]))
        path.write_bytes(path.read_bytes()[:-9])
        stock.write_text("\n".join(model.items[50:100]))
        step_until(lambda: serving(second, model.items[50:100]))

        steps = metric(server, "reticent_requests_total", route="/v1/step", status="200")
        assert steps == len(replies)
        assert steps == metric(server, "reticent_request_seconds_count", route="/v1/step")
        assert metric(server, "reticent_model_loaded_timestamp_seconds", model=second.id) > 0
        assert server.client.get("a-secret-title").status_code == 404
        assert not re.search('secret|"260"|127.0.0.1', server.client.get("metrics").text)

        retired = workers_of(server)
        assert len(retired) == 2
        for worker in retired:
            worker.kill()
        psutil.wait_procs(retired, 30)
        replies.clear()
        step_until(lambda: len(replies) == 30)
        assert serving(second, model.items[50:100])
        assert list(replies[0]["exposure"]) == ["gender", "age"]
        restarted = workers_of(server)
    assert not any(worker.is_running() for worker in restarted)
    assert "This model is exact" in server.output
    assert "truncated or damaged" in server.output
    assert "Traceback" not in server.output


def test_a_reload_takes_up_whichever_file_is_sound(model, trained, tmp_path, caplog):
    path = tmp_path / "live.reticent"
    stock = tmp_path / "stock.txt"
    with_guarantee(model).save(path)
    stock.write_text("1\n2\n")
    inputs = Inputs(path, str(stock), allow_exact=False, metrics=False)

    def reloaded():
        published = []
        inputs.reload(published.append)
        return [(new.id, {pick.item for pick in new.start().recommend()}) for new in published]

    newer = trained(per_screen=4)
    newer.save(path)
    assert reloaded() == []
    assert "This model is exact" in caplog.text
    stock.write_text("3\n4\n")
    assert reloaded() == [(model.id, {"3", "4"})]
    stock.unlink()
    with_guarantee(newer).save(path)
    assert reloaded() == [(newer.id, {"3", "4"})]


def test_a_retired_model_is_freed(model, model_file):
    worker = Worker({"allow_exact": True}, metrics=False)
    retired = reticent.load(model_file)
    watched = weakref.ref(parts_of(retired).interviewer)
    try:
        worker.switch_to(retired)
        del retired
        for route in "step", "search":
            TestClient(worker).post(f"/v1/{route}", json={})
        assert TestClient(worker).get("/openapi.json").is_success
        assert watched() is not None
        worker.switch_to(model)
        assert watched() is None
    finally:
        gc.unfreeze()


@pytest.mark.slow
def test_stalled_clients_are_dropped_and_end_quietly(model_file, tmp_path):
    half_body = b"POST /v1/step HTTP/1.1\r\nContent-Length: 99\r\n\r\n{"
    whole = b"GET /healthz HTTP/1.1\r\n\r\n"

    def stalled(sent):
        client = socket.create_connection(("127.0.0.1", server.client.base_url.port), timeout=20)
        client.sendall(sent)
        return client

    options = {"folder": tmp_path, "stop": signal.SIGTERM, "program": ("-c", IMPATIENT)}
    with running(*SERVE, model_file, **options) as server:
        assert server.client.get("metrics").status_code == 404
        for client in [
            stalled(sent) for sent in (b"", b"GET / HT", half_body, whole, whole + half_body)
        ]:
            with client:
                while client.recv(4096):  # this raises if the server still holds it open
                    pass
        last = stalled(half_body)
        assert server.client.get("healthz").status_code == 200
    last.close()
    assert [line[:10] for line in server.output.splitlines()] == ["The API is"]


@pytest.mark.slow
def test_schemathesis_finds_no_5xx_and_no_undocumented_response(model_file, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    with running(*SERVE, model_file, "--exposure", folder=tmp_path) as server:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}openapi.json"]
        command += ["--checks", checks, "--max-examples", "60", "--seed", "10", "--no-color"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert int(re.search(r"(\d+) generated", run.stdout)[1]) > 100


@pytest.mark.slow
def test_the_demo_serves_a_working_page(page, tmp_path):
    with running("demo", "--serve", folder=tmp_path) as server:
        page.goto(server.url)
        first = reticent.load(tmp_path / "reticent-demo/demo.reticent").start()
        expect_session(page, answer(pass_opening(page), first, "like"))


def test_a_port_in_use_gets_one_line(cli, model_file):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        run = cli(*SERVE, model_file, "--port", port)
    assert (run.status, run.out) == (2, "")
    assert run.err == f"Error: Port {port} is in use. Choose another with --port.\n"


@pytest.mark.parametrize("command", [["serve", "--port", 0], ["export", "-o", "site"]], ids=str)
def test_a_damaged_model_gets_one_line(cli, model_file, tmp_path, command):
    (damaged := tmp_path / "damaged.reticent").write_bytes(model_file.read_bytes()[:-9])
    run = cli(*command, damaged)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert "truncated or damaged" in run.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--cors", "https://shop.example/welcome"], "an origin with no path"),
        (["--cors", "https://shop.example; script-src *"], "an origin with no path"),
        (["--pictures", "--workers", 2], "This model has no pictures"),
    ],
)
def test_a_bad_flag_gets_one_line(cli, model_file, flags, cause):
    run = cli(*SERVE, model_file, "--port", 0, *flags)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert cause in run.err
