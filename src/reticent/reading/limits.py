"""How large an input may be. docs/inputs.md states the same figures."""

from reticent.errors import ReticentError

LINE_LENGTH = 1_000_000
COLUMNS = 4_096
ROWS = 1_000_000_000
MALFORMED_LINES = 100_000
JSON_DEPTH = 32
SHEET_CELLS = 20_000_000
UNZIP_RATIO = 100
UNZIP_ALLOWANCE = 64 * 2**20


def check_unzipped(name: str, unzipped: int, zipped: int) -> None:
    if unzipped > max(UNZIP_ALLOWANCE, UNZIP_RATIO * zipped):
        raise ReticentError(
            f"{name} unzips to more than the limit of {UNZIP_RATIO} times its size. "
            "If you trust it, unzip it yourself."
        )


def check_count(name: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise ReticentError(f"{name} has more than the limit of {limit:,} {things}.")
