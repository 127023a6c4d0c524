"""Each user's risk, as a CSV file that is safe to open in a spreadsheet."""

import csv
import math

import numpy as np

from reticent.auditing.results import Risks
from reticent.files import PathLike, whole_file

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_risks(path: PathLike, risks: Risks) -> None:
    """The file names users, so only its owner may read it. An empty cell was not measured."""
    figures = np.column_stack([np.empty((len(risks.users), 0)), *risks.columns.values()])
    with (
        whole_file(path, private=True) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_as_text, ["user", *risks.columns]))
        for user, row in zip(risks.users, figures.round(3), strict=True):
            cells = ("" if math.isnan(figure) else f"{figure:.10g}" for figure in row.tolist())
            writer.writerow([_as_text(user), *cells])


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell
