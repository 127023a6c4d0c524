"""Users' text stays text in terminals, pages and spreadsheets."""

import re

# Escape sequences could rewrite the screen, and direction marks could reorder it. Lone surrogates
# come from file names, and can't be encoded. Joiners stay, since some scripts need them.
_CONTROLS = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u206f\ud800-\udfff]"
)

# Full-width signs start a formula in East Asian locales. A signed number is only a number.
_FORMULA = r"\s*(?![-+]\d*\.?\d*(?:[eE][-+]?\d+)?\Z)[-+=@\uff0d\uff0b\uff1d\uff20]"
_BARE = re.compile(_FORMULA)
_MARKED = re.compile(f"'+(?={_FORMULA})")


def escape_controls(text: str) -> str:
    """Every control character but the line feed becomes an escape that can be read."""
    return _CONTROLS.sub(lambda control: control[0].encode("unicode_escape").decode(), text)


def escape_formula(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run it."""
    return f"'{cell}" if _BARE.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`. It drops every such apostrophe, so doing it twice is harmless."""
    mark = cell.startswith("'") and _MARKED.match(cell)
    return cell[mark.end() :].lstrip() if mark else cell
