"""The options of `train` and `evaluate`: their keyword arguments, documentation and flags.

Each is declared here alone. `Settings.of` checks a value against its type and its `limits`. A model
file keeps the options that are neither `data` nor `transient`, which concern one run alone.

`--help` imports this file, so it must stay light.
"""

# ruff: noqa: RUF009  (`option` returns a dataclass field)
from __future__ import annotations  # so that the documentation shows types by their aliases

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

from reticent.files import PathLike
from reticent.interview.methods import METHODS
from reticent.options import option, switch
from reticent.privacy.guarantee import DEFAULT_DELTA

if TYPE_CHECKING:
    from distributed import Client
    from numpy.typing import ArrayLike

    from reticent.data.dataset import Dataset
    from reticent.reading.options import Input
    from reticent.reading.outcomes import Outcomes


class Interview(Protocol):
    """A `Model`, or anything else whose `start` returns a session."""

    def start(self) -> Any: ...


Contender: TypeAlias = "str | Callable[[Dataset], Interview]"
Contenders: TypeAlias = "Contender | Sequence[Contender] | Mapping[str, Contender]"

MAX_AUC = 0.55
_VECTORS = "Give a file, a frame or a mapping."


@dataclass(frozen=True, kw_only=True, repr=False)
class SharedOptions:
    """Those that `train` and `evaluate` both take."""

    per_screen: int | None = option(
        "N",
        "Items on a screen. The default is 1, or 12 for implicit data.",
        limits={"ge": 1, "le": 24},
    )
    answers: Literal["thumbs", "stars"] = option(
        "KIND", "What people answer with: thumbs or stars.", default="thumbs"
    )
    attributes: Sequence[str] | None = option(
        "NAME,...", "What to measure the exposure of. The default is every usable column."
    )
    protect: Sequence[str] = option(
        "NAME,...", "Attributes that the answers should not give away.", default=()
    )
    sensitive: Sequence[str] = option(
        "COLUMN=VALUE",
        "Never ask about these items. Having one becomes the attribute 'sensitive'.",
        "Each rule is written COLUMN=VALUE.",
        default=(),
    )
    available: Input | Iterable[str] | None = option(
        "FILE",
        "The only items that may be asked or recommended.",
        "Give a file or a list.",
        data=True,
    )
    category_column: str | None = option(
        "NAME",
        "The column of the items' categories. The default is genres, category or tags.",
        "Without one, taste clusters stand in.",
    )
    variant_column: str | None = option(
        "NAME",
        "A column whose value the variants of one work share. The default is parent or title.",
        "`item` groups nothing.",
    )
    stop_early: float | None = option(
        "GAIN",
        "End once a screen would improve the top ten by less than this: 0.01 is 1%.",
        limits={"gt": 0, "le": 1},
    )
    half_life: float | None = option(
        "DAYS", "The age in days at which a rating counts half.", limits={"gt": 0}
    )
    loss: Literal["logistic", "squared"] = option(
        "NAME", "The trees' loss on classes: logistic or squared.", default="logistic"
    )
    min_group: int = option(
        "N",
        "The fewest users behind any node, prototype or item's own parameters.",
        default=10,
        limits={"ge": 1},
    )
    seed: int = option(
        "N",
        "The same seed and data give the same result.",
        "The noise of a private model is never seeded.",
        default=0,
        limits={"ge": 0},
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class ClusterOptions:
    client: Client | None = option(
        None,
        "A `dask.distributed.Client` whose workers read the ratings and do the training.",
        "Only built-in methods run on it.",
    )
    read_options: Mapping[str, Any] | None = option(
        None, "With `client`, the arguments of `reticent.read`, such as `users` and `items`."
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class TrainOptions(SharedOptions):
    method: str = option("NAME", f"One of {', '.join(METHODS)}.", default="mixture")
    questions: int | None = option(
        "N",
        "How many screens. The default is 10, or 3 of several items, or 6 for a tree.",
        limits={"ge": 1, "le": 100},
    )
    max_auc: float = option(
        "AUC",
        "The leak budget: the most that a retrained attacker may reach on `protect`.",
        default=MAX_AUC,
        limits={"gt": 0.5, "le": 1},
    )
    user_vectors: Input | Mapping[str, ArrayLike] | None = option(
        "FILE", "Each user's vector in your own recommender.", _VECTORS, data=True
    )
    item_vectors: Input | Mapping[str, ArrayLike] | None = option(
        "FILE",
        "Your own vector for each item, to place those with few or no ratings.",
        f"An embedding of its description will do. {_VECTORS}",
        data=True,
    )
    interviews: Outcomes | None = option(
        "FILE",
        "JSON Lines of the outcomes that people shared from the page.",
        "A list will do too. The mixture's chances of each answer are recalibrated on them.",
        data=True,
    )
    holdout: bool = switch(
        "First train on 80% of the users and interview the rest, as the command does.",
        "The result is `model.holdout`, or None if the users are too few.",
        transient=True,
    )
    min_lift: float | None = option(
        "LIFT",
        "Fail, and save nothing, under this held-out lift: 0.1 is 10%.",
        "Lift is the gain in NDCG@10 over a popularity list.",
        transient=True,
    )
    epsilon: float | None = option(
        "EPSILON",
        "Make the whole model differentially private, with this ε.",
        "It covers one user with all of their ratings and attributes. docs/privacy.md says what "
        "is public and what is refused.",
        limits={"gt": 0},
    )
    delta: float = option("DELTA", "The δ of that guarantee.", default=DEFAULT_DELTA)
    include_guests: bool = switch("With ε, keep guests, and protect each session as one user.")
    ledger: PathLike | None = option(
        "FILE", "Pay ε and δ out of the budget in this file.", transient=True
    )
    budget: float | None = option(
        "EPSILON", "The total ε of a new ledger, fixed for good.", transient=True
    )
    delta_budget: float | None = option(
        "DELTA", "The total δ of a new ledger, or of one that has none.", transient=True
    )


@dataclass(frozen=True, kw_only=True, repr=False)
class TrainArguments(ClusterOptions, TrainOptions):
    pass


@dataclass(frozen=True, kw_only=True, repr=False)
class EvaluateArguments(ClusterOptions, SharedOptions):
    methods: Contenders | None = option(
        None,
        "Names, or functions from a Dataset to an object with `start()`. A mapping labels them.",
        "The default is every built-in method that suits the data.",
    )
    questions: int | Sequence[int] | None = option(
        None,
        "The longest interview, which is also scored at shorter lengths.",
        "Or a list of just the lengths to score.",
    )
    max_auc: float | Sequence[float] = option(
        None,
        "One or more leak budgets.",
        "With `protect`, each built-in method is scored without a budget and under each one.",
        default=MAX_AUC,
    )
    split: Literal["random", "time"] = option(
        "KIND", "How new users are chosen: random, or time for the newest.", default="random"
    )
    max_users: int | None = option(
        "N", "The most new users to interview. The default is 3,000 to 30,000."
    )
