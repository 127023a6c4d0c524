"""One step of an interview: what `POST /v1/step` takes and returns."""

from collections.abc import Callable, Collection
from typing import Annotated, Literal, NotRequired, TypeAlias

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from reticent.errors import ReticentError
from reticent.interview.model import Model, parts_of
from reticent.interview.results import Exposure, Reason

MOST_RECOMMENDATIONS = 1000
MOST_CHOICES = 100

Replies: TypeAlias = dict[str, Literal["like", "dislike", "unknown", "skip"] | float]


class StepRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    answers: Replies = Field(
        default_factory=dict,
        description="Every answer so far, by item id. `unknown` is not seen; a number is a rating.",
    )
    known: Replies = Field(
        default_factory=dict, description="Ratings from before, which use up no questions."
    )
    favourites: list[str] = Field(
        default_factory=list, max_length=MOST_CHOICES, description="Ids from `/v1/search`."
    )
    categories: list[str] = Field(
        default_factory=list, max_length=MOST_CHOICES, description="Names from `/v1/categories`."
    )
    model: str | None = Field(None, description="The `model` of the interview's first response.")
    n: int = Field(10, ge=0, le=MOST_RECOMMENDATIONS, description="How many items to recommend.")
    exclude: list[str] = Field(default_factory=list, description="Items not to recommend.")
    available: list[str] | None = Field(None, description="The only items to ask or recommend.")
    novelty: float = Field(0, ge=0, le=1, description="How strongly to prefer less popular items.")
    variety: float = Field(0, ge=0, le=1, description="How strongly to cover the person's tastes.")
    only_categories: list[str] = Field(
        default_factory=list, description="Recommend from these categories alone."
    )
    reasons: bool | None = Field(
        None,
        description="Whether to fill `because`, which takes several times as long. By default it "
        "is filled if the request has `favourites` or `categories`, even empty ones.",
    )


class Question(TypedDict):
    item: str
    title: str


# Generated clients know this schema as `Recommendation`, a name that the interview has a class of.
Pick = TypedDict(  # type: ignore[name-match]  # noqa: UP013
    "Recommendation",
    {"item": str, "title": str, "score": float, "because": tuple[Reason, ...]},
)


class ClassGuess(TypedDict):
    probabilities: dict[str, float]


class NumberGuess(TypedDict):
    mean: float
    std: float


class StepResponse(TypedDict):
    model: str
    questions: Annotated[list[Question], Field(description="Empty when the interview is over.")]
    recommendations: list[Pick]
    ignored: Annotated[
        list[str], Field(description="The ids and categories that don't fit this model.")
    ]
    vector: NotRequired[list[float]]
    exposure: NotRequired[dict[str, ClassGuess | NumberGuess]]


def step(model: Model, request: StepRequest, exposure: bool) -> StepResponse:
    # Clients from before the opening don't read reasons, and so should not wait for them.
    has_opening = not request.model_fields_set.isdisjoint(("favourites", "categories"))
    reasons = has_opening if request.reasons is None else request.reasons
    request, ignored = _fitting(model, request)
    session = model.start(
        known=request.known,
        available=request.available,
        favourites=request.favourites,
        categories=request.categories,
    ).answer(request.answers)
    picks = session.recommend(
        request.n,
        request.exclude,
        novelty=request.novelty,
        variety=request.variety,
        categories=request.only_categories,
    )
    response: StepResponse = {
        "model": model.id,
        "questions": [{"item": item, "title": model.title(item)} for item in session.questions],
        "recommendations": [
            {
                "item": pick.item,
                "title": pick.title,
                "score": pick.score,
                "because": pick.because if reasons else (),
            }
            for pick in picks
        ],
        "ignored": ignored,
    }
    if (vector := session.vector) is not None:
        response["vector"] = vector.tolist()
    if exposure:
        response["exposure"] = {name: _guess(each) for name, each in session.exposure().items()}
    return response


def _fitting(model: Model, request: StepRequest) -> tuple[StepRequest, list[str]]:
    """The request without what this model may ignore, and the ids and names that it ignores.

    Any model ignores known ratings of items that it lacks. After a change of model, it also ignores
    whatever else no longer fits.
    """
    items = parts_of(model).catalogue.items
    kept: dict[str, Collection[str]] = {}
    if request.known:
        kept["known"] = {item: reply for item, reply in request.known.items() if item in items}
    if request.model not in (None, model.id):
        first = model.start()
        for field, replies in ("known", request.known), ("answers", request.answers):
            kept[field] = {
                item: it for item, it in replies.items() if _fits(first.answer, {item: it})
            }
        kept["favourites"] = [
            it for it in request.favourites if _fits(model.start, favourites=[it])
        ]
        kept["categories"] = [
            it for it in request.categories if _fits(model.start, categories=[it])
        ]
    ignored = (it for field in kept for it in getattr(request, field) if it not in kept[field])
    return request.model_copy(update=kept) if kept else request, list(dict.fromkeys(ignored))


def _fits(call: Callable[..., object], *arguments: object, **options: object) -> bool:
    try:
        call(*arguments, **options)
    except ReticentError:
        return False
    return True


def _guess(exposure: Exposure) -> ClassGuess | NumberGuess:
    if exposure.mean is None or exposure.std is None:
        return {"probabilities": dict(exposure.probabilities)}
    return {"mean": exposure.mean, "std": exposure.std}
