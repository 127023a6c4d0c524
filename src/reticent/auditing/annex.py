"""Facts for a data protection impact assessment. They are no legal verdict."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from reticent.auditing.context import AuditContext
from reticent.data.dataset import Dataset
from reticent.files import PathLike
from reticent.interview.model import parts_of
from reticent.interview.parts import ModelParts
from reticent.privacy.ledger import Ledger

NO_GUARANTEE = "None."
INSIDE = "Only those who may see the ratings."
CHOSEN = "Whoever you hand it to. Reticent does not know who that is."
GUARANTEE_STAYS = (
    "It stays as it is. Its guarantee limits what it shows of any one user, erased or not. "
    "Making it again without them costs more of the budget."
)


@dataclass(frozen=True)
class Output:
    """Something that is kept or handed over. Each field is in plain sentences."""

    name: str
    holds: str
    recipients: str
    guarantee: str
    erasure: str
    """What erasing a user means for it."""
    public: str = ""
    """What its guarantee takes as public, and so does not protect."""


@dataclass(frozen=True)
class LedgerTotal:
    """The queries themselves are left out, since one may name a person."""

    epsilon: float
    delta: float
    epsilon_budget: float
    delta_budget: float
    models: int
    copies: int
    queries: int

    @classmethod
    def read(cls, path: PathLike) -> "LedgerTotal":
        statement = Ledger(path).statement()
        purposes = Counter(charge.purpose for charge in statement.charges)
        return cls(
            epsilon=float(statement.spent.epsilon),
            delta=float(statement.spent.delta),
            epsilon_budget=float(statement.budget.epsilon),
            delta_budget=float(statement.budget.delta),
            models=purposes["train"],
            copies=purposes["synthesize"],
            queries=sum(charge.answer is not None for charge in statement.charges),
        )

    def __str__(self) -> str:
        return (
            f"Together, the ledger's charges have spent ε = {self.epsilon:g} of "
            f"{self.epsilon_budget:g}, at δ = {self.delta:g} of {self.delta_budget:g}. "
            f"Models: {self.models:,}. Synthetic copies: {self.copies:,}. Queries: "
            f"{self.queries:,}. A run that did not name this ledger is not counted."
        )


@dataclass(frozen=True)
class Annex:
    outputs: tuple[Output, ...]
    ledger: LedgerTotal | None


def write_annex(context: AuditContext, ledger: LedgerTotal | None) -> Annex:
    outputs = [_ratings(context.source)]
    if context.is_release:
        outputs += _release(context)
    if context.comparison:
        outputs.append(_copy(context.data))
    if context.model:
        outputs += _model(parts_of(context.model))
    outputs += _own_recommender(context)
    if ledger and ledger.queries:
        outputs.append(_statistics(ledger))
    return Annex((*outputs, _THIS_REPORT), ledger)


def _contents(data: Dataset, whose: str = "users") -> str:
    rows = "events" if data.scale.implicit else "ratings"
    times = "without" if data.ratings.times is None else "with"
    contents = (
        f"{len(data.ratings):,} {rows} of {len(data.items):,} items by {len(data.users):,} "
        f"{whose}, {times} times."
    )
    if columns := [*data.attributes, *data.left_out]:
        contents += f" About the users: {', '.join(columns)}."
    return contents


def _ratings(source: Dataset) -> Output:
    return Output(
        "The ratings",
        holds=_contents(source),
        recipients="You, and whoever you let read the files. Reticent sends them nowhere.",
        guarantee=NO_GUARANTEE,
        erasure="Delete the user's rows from each file. What was made from the files before does "
        "not change by itself.",
    )


def _release(context: AuditContext) -> Iterator[Output]:
    kept_ids = context.release.keeps_ids(context.data.users)
    ids = "The source's user ids are kept." if kept_ids else "The user ids are new."
    yield Output(
        "The release",
        holds=f"{_contents(context.data, 'records')} They are real people's histories. {ids}",
        recipients=CHOSEN,
        guarantee="None. The findings measure some attacks on it.",
        erasure="Each recipient must delete the user's record. A second release without it shows "
        "which record that was, to anyone who has both.",
    )
    if not kept_ids:
        yield Output(
            "The key",
            holds="Each record's id in the release, beside its user's id in the source.",
            recipients=INSIDE,
            guarantee=NO_GUARANTEE,
            erasure="It finds the record to delete. Delete the user's row after that.",
        )


def _copy(copy: Dataset) -> Output:
    return Output(
        "The synthetic copy",
        holds=_contents(copy, "users who are said to be made up"),
        recipients=CHOSEN,
        guarantee="A copy's file states none, and an audit can't prove one. If reticent "
        "synthesize made it, it has the ε and δ which that run printed and charged to its ledger.",
        public="For reticent synthesize: the items file, a stated scale, and the files' format "
        "and column names.",
        erasure=f"With a guarantee: {GUARANTEE_STAYS[0].lower()}{GUARANTEE_STAYS[1:]} Without "
        "one, nothing limits what it keeps of them.",
    )


def _model(model: ModelParts) -> Iterator[Output]:
    attributes = ", ".join(model.schema.attributes)
    tables = f"tables for {len(model.catalogue.items):,} items, which choose questions and picks"
    tables += f", and guess {attributes}." if attributes else "."
    if guarantee := model.guarantee:
        yield Output(
            "The model, with its page and API",
            holds=f"Worked out from noisy sums over users: {tables} It has no user's id.",
            recipients="Everyone who can open the page or call the API, once it is exported or "
            "served. The page downloads the model.",
            guarantee=f"{guarantee} This is what the file states. An audit can't prove it.",
            public=f"{'; '.join(guarantee.public).capitalize()}.",
            erasure=GUARANTEE_STAYS,
        )
    else:
        yield Output(
            "The model",
            holds=f"Worked out from exact sums over users: {tables} It has no user's id.",
            recipients=f"{INSIDE} export and serve refuse it without --allow-exact.",
            guarantee="None. It is as secret as the ratings.",
            erasure="Train it again without the user, and delete every older file. Whoever has "
            "both versions can recover much of that user's history.",
        )
    yield Output(
        "A new user's answers",
        holds="What one person chose and answered in the interview, from which attributes can be "
        "guessed.",
        recipients="On the page, they stay on the person's device until the person hands them "
        "over. With the API, your server gets them, and Reticent does not store them.",
        guarantee="None. A model's guarantee covers its training data alone.",
        erasure="Delete any session or outcome that you stored for them.",
    )


def _own_recommender(context: AuditContext) -> Iterator[Output]:
    if context.user_vectors is not None:
        yield Output(
            "Your recommender's user vectors",
            holds=f"{context.user_vectors.shape[1]:,} numbers for each user, under their id.",
            recipients=CHOSEN,
            guarantee="None that the audit knows of.",
            erasure="Delete the user's vector. Their part in the rest goes only with retraining.",
        )
    if context.recommendations is not None:
        yield Output(
            "Your recommender's lists",
            holds="The items that are recommended to each user, under their id.",
            recipients="Each user, and whoever sees their screen, their email or your logs.",
            guarantee="None that the audit knows of.",
            erasure="Delete the user's list. Their part in the rest goes only with retraining.",
        )


def _statistics(ledger: LedgerTotal) -> Output:
    return Output(
        "Answers of reticent stats",
        holds=f"Noisy counts, sums or means over users. Queries answered: {ledger.queries:,}.",
        recipients="Whoever asked. The ledger keeps each query with its answer.",
        guarantee="Differential privacy for each user, within the ledger's total.",
        public="The queries, their bounds and bins, and the files' format and column names.",
        erasure="The answers stay as they are. The guarantee limits what they show of any one "
        "user, erased or not.",
    )


_THIS_REPORT = Output(
    "This report",
    holds="Exact figures about groups of users, some as small as one person. It has no user's id "
    "and no cell of anyone's row, unless it was made with --name-users. A file from --risks has "
    "a row for each user.",
    recipients="Those who review the processing. Keep --name-users and --risks with the ratings.",
    guarantee="None. Its figures come from the real data, and no ledger pays for them.",
    erasure="Delete the user's rows from any --risks file, and any report that names them.",
)
