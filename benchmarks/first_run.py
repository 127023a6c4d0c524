"""The README's first command on a fresh clone with empty caches, against the first release's."""

import os
import re
import resource
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).parents[1]
RELEASE = "69faee9"


def clocks():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), used.ru_utime + used.ru_stime


def first_run(revision):
    """Seconds on the wall and of CPU, downloads and compiling included."""
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "reticent")
        subprocess.run(["git", "clone", "--quiet", PROJECT, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", "--detach", revision], cwd=clone, check=True)
        line = re.search(r"^uv run .*", (clone / "README.md").read_text(), re.MULTILINE)[0]
        command = shlex.split(line, comments=True)
        shared = ("PYTHONPATH", "VIRTUAL_ENV", "NUMBA_CACHE_DIR")
        environment = {name: value for name, value in os.environ.items() if name not in shared}
        environment |= {"UV_CACHE_DIR": f"{scratch}/uv", "MPLCONFIGDIR": f"{scratch}/matplotlib"}
        before = clocks()
        subprocess.run(command, cwd=clone, env=environment, check=True, capture_output=True)
        wall, cpu = (end - start for start, end in zip(before, clocks(), strict=True))
    print(f"{revision}: {shlex.join(command)} took {wall:.0f} s, and {cpu:.0f} s of CPU")
    return wall, cpu


def main():
    (old_wall, old_cpu), (wall, cpu) = first_run(RELEASE), first_run("HEAD")
    print(f"ratio {wall / old_wall:.2f} (under 0.5), and {cpu / old_cpu:.2f} in CPU time")


if __name__ == "__main__":
    main()
