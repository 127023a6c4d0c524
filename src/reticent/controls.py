"""Users' text stays text: characters that would steer a terminal or a page are spelt out."""

import re

# Escape sequences could rewrite the screen, and direction marks could reorder it. Lone surrogates
# come from file names, and can't be encoded. Joiners stay, since some scripts need them.
_CONTROLS = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u206f\ud800-\udfff]"
)


def escape_controls(text: str) -> str:
    """Every control character but the line feed becomes an escape that can be read."""
    return _CONTROLS.sub(lambda control: control[0].encode("unicode_escape").decode(), text)
