"""What release 0.1 did, as `record.py` wrote it down."""

import json
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "fixtures" / "released"


def recorded(topic):
    return json.loads((FOLDER / f"{topic}.json").read_text())
