"""An operator's own colours for the page."""

import re
from pathlib import Path

from reticent.files import PathLike
from reticent.service.wording import read_text

_HERE = Path(__file__).parent
_DARK_RULES = re.compile(r"@media[^{]*prefers-color-scheme\s*:\s*dark")
_COLOUR = re.compile(r"color|background|--(panel|wash|line|text|quiet|accent|on-accent|gain|leak)")


def theme_sheet(path: PathLike | None) -> str:
    """Our colours and the file's, in an order that never mixes light ones with dark ones."""
    light, dark = ((_HERE / name).read_text("utf-8") for name in ("static/theme.css", "dark.css"))
    theirs = "" if path is None else read_text(path)
    if rules := _DARK_RULES.search(theirs):
        return "\n".join([light, theirs[: rules.start()], dark, theirs[rules.start() :]])
    # Colours that were chosen for one scheme keep the page in that scheme.
    return "\n".join([light, "" if _COLOUR.search(theirs) else dark, theirs])
