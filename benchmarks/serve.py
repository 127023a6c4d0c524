"""The rate of /v1/step against /healthz on MovieLens 1M, and memory under load. Needs wrk."""

import json
import random
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from yardstick import real_data

import reticent

CONNECTIONS = 64
INTERVIEWS = 500
ROUNDS = 5
ROUND_SECONDS = 2
SOAK_REQUESTS = 10_000
SOAK_SECONDS = 5
REPORT = """
function done(summary)
  local e = summary.errors
  print(summary.requests, summary.duration, e.connect + e.read + e.write + e.status + e.timeout)
end
"""
POST_IN_TURN = """
local requests, sent = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    table.insert(requests, wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body))
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
"""


def bodies(model, reasons):
    """Every step of many random interviews, shuffled so that none follows one like it."""
    rng, steps = random.Random(0), []
    for _ in range(INTERVIEWS):
        session = model.start()
        steps.append({})
        while questions := session.questions:
            replies = rng.choices(["like", "dislike", "unknown"], k=len(questions))
            session = session.answer(dict(zip(questions, replies, strict=True)))
            steps.append(session.answers)
    rng.shuffle(steps)
    fields = {"model": model.id} | ({"reasons": True} if reasons else {})
    return [json.dumps({"answers": answers, **fields}) for answers in steps]


@contextmanager
def serving(path):
    command = [sys.executable, "-m", "reticent", "serve", path, "--allow-exact", "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, next(it for it in server.stdout.readline().split() if "://" in it)
        finally:
            server.terminate()


def load(address, script, seconds):
    """The requests that were answered, their rate, and the errors among them."""
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}", "-s", script, address]
    report = subprocess.check_output([*command, "--", script.with_name("bodies")], text=True)
    requests, microseconds, errors = map(float, report.splitlines()[-1].split())
    return requests, 1e6 * requests / microseconds, errors


def measure(model, reasons, folder):
    model.save(folder / "model")
    (folder / "bodies").write_text("\n".join(bodies(model, reasons)))
    (get := folder / "get.lua").write_text(REPORT)
    (post := folder / "post.lua").write_text(REPORT + POST_IN_TURN)
    with serving(folder / "model") as (server, address):
        jobs = [(f"{address}healthz", get), (f"{address}v1/step", post)]
        load(*jobs[1], SOAK_SECONDS)
        rates = np.array([[load(*job, ROUND_SECONDS)[1] for job in jobs] for _ in range(ROUNDS)])
        (health, step), ratios = np.median(rates, axis=0), rates[:, 1] / rates[:, 0]
        print(
            f"{model.method}, {reasons=}: /healthz {health:,.0f}/s, /v1/step {step:,.0f}/s, "
            f"ratio {np.median(ratios):.2f} (rounds from {ratios.min():.2f} to {ratios.max():.2f})"
        )
        before, totals = server.memory_info().rss, np.zeros(3)
        while totals[0] < SOAK_REQUESTS:
            totals += load(*jobs[1], SOAK_SECONDS)
        print(
            f"  {totals[0]:,.0f} steps over {CONNECTIONS} connections: {totals[2]:.0f} errors, "
            f"memory from {before / 2**20:.1f} to {server.memory_info().rss / 2**20:.1f} MiB"
        )


def main():
    data = real_data("ml-1m")
    for method, reasons in ("mixture", False), ("mixture", True), ("treemulti", False):
        with TemporaryDirectory() as folder:
            measure(reticent.train(data, method=method), reasons, Path(folder))


if __name__ == "__main__":
    main()
