"""Files past the stated limits, at their real sizes, in a process that may take 1 GiB."""

import gzip
import os
import resource
import subprocess
import sys

import pytest

ROWS = b"user,item,rating,time\n" + b"1,2,3,4\n" * 300
JSON_ROW = b'{"user": 1, "item": 2}\n'
SKIP = "--skip-bad-rows"
CASES = {
    "a stop at the first of many bad lines": (lambda: ROWS + b"x\n" * 5_000_000, [], "line 302"),
    "bad lines": (lambda: ROWS + b"x\n" * 5_000_000, [SKIP], "100,000 malformed"),
    "open quotes": (lambda: ROWS + b'1,"a,3,4\n' * 2_000_000, [SKIP], "100,000 malformed"),
    "bad lines in a wide table": (
        lambda: (b"1," * 4000 + b"1\n") * 200 + b"x\n" * 2_000_000,
        [SKIP],
        "100,000 malformed",
    ),
    "bad JSON": (lambda: JSON_ROW + b"x\n" * 2_000_000, [SKIP], "100,000 malformed"),
    "deep JSON": (lambda: b'{"a": ' * 100_000, [], "32 levels"),
    "an endless line": (lambda: gzip.compress(b"a" * 2**24) * 256, [], "1,000,000 characters"),
    "a gzip bomb": (lambda: gzip.compress(b"1,1\n" * 2**22) * 256, [], "100 times its size"),
    "columns": (lambda: (b"1," * 400_000 + b"1\n") * 20, [], "4,096 columns"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_the_refusal_names_the_limit(tmp_path, case):
    content, flags, limit = CASES[case]
    (tmp_path / "ratings").write_bytes(content())
    run = subprocess.run(
        [sys.executable, "-m", "reticent", "inspect", tmp_path / "ratings", *flags],
        # Each thread's stack counts against the cap, so their number must not follow the machine.
        env=os.environ | dict.fromkeys(["RETICENT_THREADS", "OMP_NUM_THREADS"], "2"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 2
    assert limit in run.stderr
