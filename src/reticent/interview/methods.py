"""The registry of interview methods. To add one, write a module and give it an entry here.

Modules are imported on first use, so that `--help` can list the methods without waiting for them.
"""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Method:
    module: str
    """A module that is an `interviewer.Implementation`. Related methods may share one."""
    summary: str
    needs: Literal["attributes", "ratings"] | None = None
    """What the data must have for `evaluate` to try the method by default."""
    depth: int | None = None
    """A tree's default number of screens. It can't afford as many as other methods."""


_MIXTURE = "reticent.interview.mixture"
_TREES = "reticent.interview.trees"
_LISTS = "reticent.interview.lists"

METHODS = {
    "mixture": Method(_MIXTURE, "Asks whatever best tells apart the tastes that are still likely"),
    "treemulti": Method(_TREES, "A tree grown to predict ratings and attributes", "attributes", 6),
    "fmf": Method(_TREES, "A tree grown to predict ratings through latent factors", depth=6),
    "treemean": Method(_TREES, "A tree grown to predict the mean ratings of its nodes", depth=6),
    "treesingle": Method(_TREES, "A tree grown to predict one attribute", "attributes", 6),
    "mean": Method(_LISTS, "A fixed list of the best rated items", "ratings"),
    "variance": Method(_LISTS, "A fixed list of the items that divide opinion most", "ratings"),
    "weight": Method(_LISTS, "A fixed list of the items that tell an attribute best", "attributes"),
    "popular": Method(_LISTS, "A fixed list of the most rated items"),
}
