"""An operator's own colours for the page, and those that follow from them."""

import re
from pathlib import Path

from reticent.files import PathLike
from reticent.service.wording import read_text

_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_DARK_RULES = re.compile(r"@media[^{]*prefers-color-scheme\s*:\s*dark")
_COLOUR = re.compile(r"color|background|--(panel|wash|line|text|quiet|accent|on-accent|gain|leak)")
_ROOT = re.compile(r":root(?=\s*[{,])")
_FROM_TEXT = "oklch(from var(--text) clamp(.19, (.6 - l) * 1000, 1) 0 0)"
_DARK = ":root, :host { color-scheme: dark; --background: #151413; }"


def theme_sheet(path: PathLike | None) -> str:
    """Our colours and the file's, in an order that never mixes light ones with dark ones."""
    ours = Path(__file__).with_name("theme.css").read_text("utf-8")
    theirs = "" if path is None else _COMMENT.sub("", read_text(path))
    theirs = _ROOT.sub(":root, :host", theirs)  # the custom element has no :root of its own
    rules = _DARK_RULES.search(theirs)
    light = theirs[: rules.start()] if rules else theirs
    dark = theirs[len(light) :]
    sheet = [ours, _background(light), light]
    # Colours that were chosen for one scheme keep the page in that scheme.
    if dark or not _COLOUR.search(light):
        sheet += ["@media (prefers-color-scheme: dark) {", ours, _DARK, _background(dark), "}"]
    return "\n".join([*sheet, dark])


def _background(rules: str) -> str:
    """All else follows from the background. Rules that lack it may still imply it."""
    named = set(re.findall(r"--([\w-]+)\s*:", rules))
    if "background" in named or named.isdisjoint({"panel", "text"}):
        return ""
    return f":root, :host {{ --background: {'var(--panel)' if 'panel' in named else _FROM_TEXT}; }}"
