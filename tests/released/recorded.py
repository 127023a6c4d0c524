"""What the releases did, as `record.py` wrote it down."""

import json
from pathlib import Path

# Named by the format of their model files. The latest has all the flags, arguments and keys.
FOLDERS = sorted((Path(__file__).parents[1] / "fixtures" / "released").glob("format-*"))
LATEST = [folder for folder in FOLDERS if (folder / "flags.json").exists()][-1]


def recorded(topic, folder=LATEST):
    return json.loads((folder / f"{topic}.json").read_text())
