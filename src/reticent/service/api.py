"""The JSON routes. Nothing here logs or keeps a request."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from fastapi import FastAPI, HTTPException, Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from reticent.errors import ReticentError, listing
from reticent.interview.model import Model, parts_of
from reticent.service.step import Question, StepRequest, StepResponse, described, step
from reticent.service.wording import Words

MAX_BODY_BYTES = 256 * 1024
_TOO_LARGE = f"The body is larger than the limit of {MAX_BODY_BYTES // 1024} KiB."


Body = TypeVar("Body", bound=BaseModel)


class SearchRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    text: str = Field(description="What the person has typed so far.")
    n: int = Field(10, ge=0, le=100, description="The most matches to return.")


class SearchResult(Question):
    """An item that a search found."""


class SearchResponse(BaseModel):
    model: str
    matches: list[SearchResult]


class CategoriesResponse(BaseModel):
    model: str
    categories: tuple[str, ...] = Field(description="Those worth offering, best first.")
    search: bool = Field(description="Whether the model offers a search for favourites.")


class Health(BaseModel):
    status: str
    model: str


class Refusal(BaseModel):
    detail: str


_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "The body is not JSON.",
        413: _TOO_LARGE,
        422: "An unknown item, category or field, or an answer off the scale.",
    }.items()
}


def add_api(app: FastAPI, model: Model, exposure: bool, words: Words) -> None:
    # FastAPI caches endpoints for the life of the process. So they take the model from the app,
    # and not from a closure, which would keep every model that was ever served.
    app.state.model = model
    app.state.exposure = exposure
    app.state.words = words
    # Both run once now, so that no request waits for a kernel to load or an index to be built.
    first_questions = step(model, StepRequest(), exposure, words)["questions"]
    model.search("")

    example = {"answers": {question["item"]: "like" for question in first_questions}}
    app.post(
        "/v1/step",
        operation_id="step",
        summary="The next questions and the recommendations, from all the answers so far",
        response_model=StepResponse,
        responses=_REFUSALS,
        openapi_extra=_described_body(StepRequest, example),
    )(_step)
    app.post(
        "/v1/search",
        operation_id="search",
        summary="Items by title. It is a POST so that what people type stays out of proxy logs",
        response_model=SearchResponse,
        responses=_REFUSALS,
        openapi_extra=_described_body(SearchRequest, {"text": "shinin"}),
    )(_search)
    app.get(
        "/v1/categories",
        operation_id="categories",
        summary="What the opening may offer",
    )(_categories)
    app.get(
        "/healthz",
        operation_id="health",
        summary="Whether the server is up, and its model",
    )(_health)


async def _step(request: Request) -> Response:
    state = request.app.state
    answer = partial(step, state.model, exposure=state.exposure, words=state.words)
    return await _reply(request, StepRequest, answer)


async def _search(request: Request) -> Response:
    model: Model = request.app.state.model

    def search(body: SearchRequest) -> SearchResponse:
        matches = [described(model, match.item) for match in model.search(body.text, body.n)]
        return SearchResponse(model=model.id, matches=matches)

    return await _reply(request, SearchRequest, search)


async def _categories(request: Request) -> CategoriesResponse:
    model: Model = request.app.state.model
    has_search = len(parts_of(model).catalogue.searchable) > 0
    return CategoriesResponse(model=model.id, categories=model.categories, search=has_search)


async def _health(request: Request) -> Health:
    return Health(status="ok", model=request.app.state.model.id)


def _described_body(kind: type[BaseModel], example: object) -> dict[str, object]:
    content = {"application/json": {"schema": kind.model_json_schema(), "example": example}}
    return {"requestBody": {"required": True, "content": content}}


async def _reply(request: Request, kind: type[Body], answer: Callable[[Body], object]) -> Response:
    # The body is read here and not by FastAPI, which would take any size and echo it in errors.
    try:
        body = _parsed(await _body(request), kind)
        return _json(200, answer(body))  # an answer is too quick to be worth a thread
    except ReticentError as error:
        return _json(422, Refusal(detail=str(error)))
    except HTTPException as error:
        return _json(error.status_code, Refusal(detail=error.detail))


def _json(status: int, content: object) -> Response:
    return Response(to_json(content), status, {"Cache-Control": "no-store"}, "application/json")


async def _body(request: Request) -> bytearray:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut short.") from None
    return body


def _parsed(body: bytearray, kind: type[Body]) -> Body:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        raise HTTPException(400, f"{fault['msg']}. Send a JSON object.")
    match fault["loc"]:
        case (name,) if fault["type"] == "extra_forbidden":
            cause = f"There is no field {name!r:.40}, only {listing(kind.model_fields, 20)}"
        case ("answers" | "known", item, *_):
            cause = (
                f"{fault['input']!r:.40} is not an answer for item {item!r:.60}. "
                "Give 'like', 'dislike', 'unknown', 'skip' or a rating"
            )
        case place:
            subject = ".".join(map(str, place)) or "The body"
            cause = re.sub(r"^\w+", subject, fault["msg"]).replace(" required", " is required")
    raise HTTPException(422, f"{cause}.")
