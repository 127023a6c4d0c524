"""One step of an interview: what `POST /v1/step` takes and returns."""

from typing import Annotated, Literal, NotRequired, TypeAlias, cast

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from reticent.errors import ReticentError
from reticent.interview.model import Model, parts_of, without_stale
from reticent.interview.results import Exposure, Reason
from reticent.service.wording import Words

# A step runs on the event loop. These limits hold the costliest one under 100 usual steps.
MOST_RECOMMENDATIONS = 1000
MOST_CHOICES = 100
MOST_REPLIES = 2500
MOST_EXPLAINED = 24

Replies: TypeAlias = dict[str, Literal["like", "dislike", "unknown", "skip"] | float]


class StepRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    answers: Replies = Field(
        default_factory=dict,
        description="Every answer so far, by item id. `unknown` is not seen; a number is a rating.",
    )
    known: dict[str, str | float] = Field(
        default_factory=dict,
        description="Ratings, and kinds of event such as `view`. They use up no questions.",
    )
    favourites: list[str] = Field(
        default_factory=list, max_length=MOST_CHOICES, description="Ids from `/v1/search`."
    )
    categories: list[str] = Field(
        default_factory=list, max_length=MOST_CHOICES, description="Names from `/v1/categories`."
    )
    avoid: list[str] = Field(
        default_factory=list, max_length=MOST_CHOICES, description="Categories never to show."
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
        description=f"Whether to fill `because` for the first {MOST_EXPLAINED} picks. By default "
        "it is filled if the request has `favourites` or `categories`, even empty ones.",
    )

    @property
    def wants_reasons(self) -> bool:
        if self.reasons is not None:
            return self.reasons
        return not self.model_fields_set.isdisjoint(("favourites", "categories"))


class Question(TypedDict):
    """An item. It has a link, a price and a picture where the items file gives them."""

    item: str
    title: str
    link: NotRequired[str]
    price: NotRequired[str]
    picture: NotRequired[str]


class Recommendation(Question):
    score: float
    because: tuple[Reason, ...]
    reason: NotRequired[Annotated[str, Field(description="The strongest reason, as a sentence.")]]


class ClassGuess(TypedDict):
    probabilities: dict[str, float]


class NumberGuess(TypedDict):
    mean: float
    std: float


class StepResponse(TypedDict):
    model: str
    questions: Annotated[list[Question], Field(description="Empty when the interview is over.")]
    recommendations: list[Recommendation]
    ignored: Annotated[
        list[str], Field(description="The ids and categories that don't fit this model.")
    ]
    vector: NotRequired[list[float]]
    exposure: NotRequired[dict[str, ClassGuess | NumberGuess]]


def step(model: Model, request: StepRequest, exposure: bool, words: Words) -> StepResponse:
    if len(request.answers) + len(request.known) > MOST_REPLIES:
        raise ReticentError(
            f"answers and known may hold {MOST_REPLIES:,} items together. Send the latest ones, "
            "and put the ids of the rest in exclude."
        )
    n_explained = MOST_EXPLAINED if request.wants_reasons else 0
    if request.model in (None, model.id):
        request, ignored = _without_unknown(model, request)
    else:
        request, ignored = without_stale(parts_of(model), request)
    session = model.start(
        known=request.known,
        available=request.available,
        favourites=request.favourites,
        categories=request.categories,
        avoid=request.avoid,
    ).answer(request.answers)
    picks = session.recommend(
        request.n,
        request.exclude,
        novelty=request.novelty,
        variety=request.variety,
        categories=list(dict.fromkeys(request.only_categories)),
    )
    recommendations = [
        cast(Recommendation, {**described(model, pick.item), "score": pick.score, "because": ()})
        for pick in picks
    ]
    for pick, entry in zip(picks[:n_explained], recommendations, strict=False):
        entry["because"] = pick.because
        entry["reason"] = _sentence(entry["because"], request, words)
    response: StepResponse = {
        "model": model.id,
        "questions": [described(model, item) for item in session.questions],
        "recommendations": recommendations,
        "ignored": ignored,
    }
    if (vector := session.vector) is not None:
        response["vector"] = vector.tolist()
    if exposure:
        response["exposure"] = {name: _guess(each) for name, each in session.exposure().items()}
    return response


def described(model: Model, item: str) -> Question:
    catalogue = parts_of(model).catalogue
    row = catalogue.row(item)
    entry: Question = {"item": item, "title": catalogue.titles[row]}
    if catalogue.links and catalogue.links[row]:
        entry["link"] = catalogue.links[row]
    if catalogue.prices and catalogue.prices[row]:
        entry["price"] = catalogue.prices[row]
    if catalogue.pictures and catalogue.pictures[row]:
        entry["picture"] = catalogue.pictures[row]
    return entry


def _sentence(reasons: tuple[Reason, ...], request: StepRequest, words: Words) -> str:
    """In the page's words. A purchase is not called a like."""
    if not reasons:
        return str(words["because_nothing"])
    kind = reasons[0].kind
    title = reasons[0].title
    if kind == "category":
        title = words["categories"].get(title, title)
    known = request.known.get(reasons[0].item or "", "like")
    if kind == "like" and isinstance(known, str) and known != "like":
        kind = "event"
    return str(words[f"because_{kind}"].replace("{title}", title))


def _without_unknown(model: Model, request: StepRequest) -> tuple[StepRequest, list[str]]:
    """Any model ignores known ratings of items that it lacks. `start` would log them."""
    items = parts_of(model).catalogue.items
    known = {item: reply for item, reply in request.known.items() if items.find(item) is not None}
    ignored = [item for item in request.known if item not in known]
    return request.model_copy(update={"known": known}) if ignored else request, ignored


def _guess(exposure: Exposure) -> ClassGuess | NumberGuess:
    if exposure.mean is None or exposure.std is None:
        return {"probabilities": dict(exposure.probabilities)}
    return {"mean": exposure.mean, "std": exposure.std}
