"""A depth-6 `treemulti` on MovieLens 1M against `implicit`'s ALS, and the command's start-up."""

import subprocess
import sys

from yardstick import best_seconds, fit_peer_als, peak_gib, real_data

import reticent


def show_help():
    subprocess.run([sys.executable, "-m", "reticent", "--help"], check=True, capture_output=True)


def main():
    data = real_data("ml-1m")
    tree = best_seconds(lambda: reticent.train(data, method="treemulti", questions=6))
    memory = peak_gib()
    als = best_seconds(lambda: fit_peer_als(data))
    print(f"treemulti {tree:.2f} s, ALS {als:.2f} s: ratio {tree / als:.2f} (at most 3)")
    print(f"peak memory, reading included: {memory:.2f} GiB (under 1)")
    print(f"reticent --help: {best_seconds(show_help, repeats=5):.2f} s (under 0.3)")


if __name__ == "__main__":
    main()
