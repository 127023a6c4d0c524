"""The JSON routes. Nothing here logs or keeps a request."""

from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from reticent.errors import ReticentError, listing
from reticent.interview.model import Model
from reticent.service.shortcut import Shortcut
from reticent.service.step import StepRequest, StepResponse, step

STEP_PATH = "/v1/step"
MAX_BODY_BYTES = 256 * 1024
_TOO_LARGE = f"The body is larger than the limit of {MAX_BODY_BYTES // 1024} KiB."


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
        422: "An unknown item or field, or an answer off the scale.",
    }.items()
}


def add_api(app: FastAPI, model: Model, exposure: bool) -> None:
    # The body is read here and not by FastAPI, which would take any size and echo it in errors.
    body = {"schema": StepRequest.model_json_schema(), "example": _example(model)}

    @app.post(
        STEP_PATH,
        operation_id="step",
        summary="The next questions and the recommendations, from all the answers so far",
        response_model=StepResponse,
        responses=_REFUSALS,
        openapi_extra={"requestBody": {"required": True, "content": {"application/json": body}}},
    )
    async def take_step(request: Request) -> Response:
        # A step is too short to be worth a thread.
        try:
            return _json(200, step(model, _parsed(await _body(request)), exposure))
        except ReticentError as error:
            return _json(422, Refusal(detail=str(error)))
        except HTTPException as error:
            return _json(error.status_code, Refusal(detail=error.detail))

    app.add_middleware(Shortcut, STEP_PATH, take_step)

    @app.get("/healthz", operation_id="health", summary="Whether the server is up, and its model")
    async def health() -> Health:
        return Health(status="ok", model=model.id)


def _json(status: int, content: StepResponse | Refusal) -> Response:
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


def _parsed(body: bytearray) -> StepRequest:
    try:
        return StepRequest.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        raise HTTPException(400, f'{fault["msg"]}. Send an object, such as {{"answers": {{}}}}.')
    match fault["loc"]:
        case (name,) if fault["type"] == "extra_forbidden":
            cause = f"There is no field {name!r:.40}, only {listing(StepRequest.model_fields)}"
        case ("answers" | "known", item, *_):
            cause = (
                f"{fault['input']!r:.40} is not an answer for item {item!r:.60}. "
                "Give 'like', 'dislike', 'unknown', 'skip' or a rating"
            )
        case place:
            cause = fault["msg"].replace("Input", ".".join(map(str, place)) or "The body", 1)
    raise HTTPException(422, f"{cause}.")


def _example(model: Model) -> dict[str, dict[str, str]]:
    return {"answers": dict.fromkeys(model.start().questions, "like")}
