"""The JSON routes. Nothing here logs or keeps a request."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from fastapi import FastAPI, HTTPException, Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from reticent.errors import ReticentError, listing
from reticent.interview.model import Model, parts_of
from reticent.interview.results import SearchResult
from reticent.service.shortcut import Shortcut
from reticent.service.step import StepRequest, StepResponse, step

MAX_BODY_BYTES = 256 * 1024
_TOO_LARGE = f"The body is larger than the limit of {MAX_BODY_BYTES // 1024} KiB."


Body = TypeVar("Body", bound=BaseModel)


class SearchRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    text: str = Field(description="What the person has typed so far.")
    n: int = Field(10, ge=0, le=100, description="The most matches to return.")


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


def add_api(app: FastAPI, model: Model, exposure: bool) -> None:
    # Both run once now, so that no request waits for a kernel to load or an index to be built.
    first = step(model, StepRequest(), exposure)["questions"]
    model.search("")

    def post(
        name: str,
        takes: type[Body],
        gives: type,
        answer: Callable[[Body], object],
        summary: str,
        example: object,
    ) -> Callable[[Request], Awaitable[Response]]:
        # The body is read here and not by FastAPI, which would take any size and echo it in errors.
        async def endpoint(request: Request) -> Response:
            try:  # an answer is too quick to be worth a thread
                return _json(200, answer(_parsed(await _body(request), takes)))
            except ReticentError as error:
                return _json(422, Refusal(detail=str(error)))
            except HTTPException as error:
                return _json(error.status_code, Refusal(detail=error.detail))

        body = {"application/json": {"schema": takes.model_json_schema(), "example": example}}
        app.post(
            f"/v1/{name}",
            operation_id=name,
            summary=summary,
            response_model=gives,
            responses=_REFUSALS,
            openapi_extra={"requestBody": {"required": True, "content": body}},
        )(endpoint)
        return endpoint

    take_step = post(
        "step",
        StepRequest,
        StepResponse,
        lambda request: step(model, request, exposure),
        summary="The next questions and the recommendations, from all the answers so far",
        example={"answers": {question["item"]: "like" for question in first}},
    )
    app.add_middleware(Shortcut, path="/v1/step", endpoint=take_step)
    post(
        "search",
        SearchRequest,
        SearchResponse,
        lambda request: SearchResponse(
            model=model.id, matches=model.search(request.text, request.n)
        ),
        summary="Items by title. It is a POST so that what people type stays out of proxy logs",
        example={"text": "shinin"},
    )

    @app.get("/v1/categories", operation_id="categories", summary="What the opening may offer")
    async def categories() -> CategoriesResponse:
        search = len(parts_of(model).catalogue.searchable) > 0
        return CategoriesResponse(model=model.id, categories=model.categories, search=search)

    @app.get("/healthz", operation_id="health", summary="Whether the server is up, and its model")
    async def health() -> Health:
        return Health(status="ok", model=model.id)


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
