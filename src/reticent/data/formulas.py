"""Keep users' text from running as a formula when a CSV file is opened in a spreadsheet."""

import re

# Full-width signs start a formula in East Asian locales. A signed number is only a number.
_FORMULA = r"\s*(?![-+]\d*\.?\d*(?:[eE][-+]?\d+)?\Z)[-+=@\uff0d\uff0b\uff1d\uff20]"
_BARE = re.compile(_FORMULA)
_MARKED = re.compile(f"'+(?={_FORMULA})")


def as_text(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run it."""
    return f"'{cell}" if _BARE.match(cell) else cell


def unmarked(cell: str) -> str:
    """Undo `as_text`. Every such apostrophe goes, so that reading a copy changes nothing more."""
    mark = cell.startswith("'") and _MARKED.match(cell)
    return cell[mark.end() :].lstrip() if mark else cell
