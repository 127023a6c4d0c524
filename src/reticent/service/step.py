"""One step of an interview: what `POST /v1/step` takes and returns."""

from collections.abc import Mapping
from typing import Annotated, Literal, NotRequired, TypeAlias

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from reticent.errors import ReticentError
from reticent.interview.evidence import Reply
from reticent.interview.model import Model, parts_of
from reticent.interview.results import Exposure, Recommendation
from reticent.interview.session import parse_answers

MOST_RECOMMENDATIONS = 1000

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
    model: str | None = Field(None, description="The `model` of the interview's first response.")
    n: int = Field(10, ge=0, le=MOST_RECOMMENDATIONS, description="How many items to recommend.")
    exclude: list[str] = Field(default_factory=list, description="Items not to recommend.")


class Question(TypedDict):
    item: str
    title: str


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
        list[str], Field(description="Items whose answers were for another model, and don't fit.")
    ]
    vector: NotRequired[list[float]]
    exposure: NotRequired[dict[str, ClassGuess | NumberGuess]]


def step(model: Model, request: StepRequest, exposure: bool) -> StepResponse:
    known: Mapping[str, Reply] = request.known
    answers: Mapping[str, Reply] = request.answers
    ignored = []
    if request.model not in (None, model.id):
        known, answers = _fitting(model, known), _fitting(model, answers)
        ignored = [item for item in request.known if item not in known]
        ignored += [item for item in request.answers if item not in answers]
    session = model.start(known=known).answer(answers)
    response: StepResponse = {
        "model": model.id,
        "questions": [{"item": item, "title": model.title(item)} for item in session.questions],
        "recommendations": session.recommend(request.n, request.exclude),
        "ignored": list(dict.fromkeys(ignored)),
    }
    if (vector := session.vector) is not None:
        response["vector"] = vector.tolist()
    if exposure:
        response["exposure"] = {name: _guess(each) for name, each in session.exposure().items()}
    return response


def _fitting(model: Model, replies: Mapping[str, Reply]) -> dict[str, Reply]:
    """The answers that are about this model's items, and on its scale."""
    fitting = {}
    for item, reply in replies.items():
        try:
            parse_answers(parts_of(model), {item: reply})
        except ReticentError:
            continue
        fitting[item] = reply
    return fitting


def _guess(exposure: Exposure) -> ClassGuess | NumberGuess:
    if exposure.mean is None or exposure.std is None:
        return {"probabilities": dict(exposure.probabilities)}
    return {"mean": exposure.mean, "std": exposure.std}
