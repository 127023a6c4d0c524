"""What the releases did, as `record.py` wrote it down."""

import json
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "fixtures" / "released"


def recorded(topic, folder=FOLDER):
    return json.loads((folder / f"{topic}.json").read_text())
