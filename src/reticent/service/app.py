"""The page and the API as one ASGI app."""

import re
from collections.abc import Iterable

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from reticent.errors import ReticentError
from reticent.files import PathLike
from reticent.interview.model import Model, load
from reticent.service.api import add_api
from reticent.service.bundle import ENGINES
from reticent.service.page_routes import add_page
from reticent.service.site import INDEX, content_policy, limited, site_files

_ORIGIN = re.compile(r"\*|https?://([a-z0-9._-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?")
_NO_PAGE = (
    b'<!doctype html><html lang="en"><title>Reticent</title><p>This model is a fixed list, which '
    b'has no page. Its API is described in <a href="openapi.json">openapi.json</a>.'
)


def create_app(
    model: Model | PathLike,
    *,
    available: PathLike | Iterable[str] | None = None,
    exposure: bool | None = None,
    cors: Iterable[str] = (),
    pictures: bool = False,
    wording: PathLike | None = None,
    theme: PathLike | None = None,
) -> FastAPI:
    """An app that serves the page at `/` and the API under `/v1`. It can be mounted anywhere.

    Args:
        model: A model, or the path of its file.
        available: A file or list of the only items that may be asked or recommended.
        exposure: By default only the page guesses attributes, on the person's own device. With
            True the API returns the guesses too. With False the predictors are never sent.
        cors: The origins of other sites that may call the API and embed the page.
        pictures: Show the items' pictures, which tells their hosts what was asked.
        wording: A JSON file of phrases that replace the page's own.
        theme: A CSS file that is added to the page's own.

    Returns:
        A FastAPI app, to run with any ASGI server or to mount in another app.

    Raises:
        ReticentError: A file can't be read or is not what it should be, an origin is malformed,
            or the `serve` extra is not installed.

    Example:
        >>> from fastapi import FastAPI
        >>> from reticent.service import create_app
        >>> shop = FastAPI()
        >>> shop.mount("/welcome", create_app("demo.reticent"))
    """
    origins = [_origin(site) for site in ([cors] if isinstance(cors, str) else cors)]
    model = limited(model if isinstance(model, Model) else load(model), available)
    app = FastAPI(
        title="Reticent",
        summary="A stateless interview. Answers are neither logged nor stored.",
        description=f"The model: {model.guarantee}" if model.guarantee else "",
        version="1",
        docs_url=None,  # FastAPI's two viewers load their scripts from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    add_api(app, model, exposure is True)
    files = {INDEX: _NO_PAGE}
    if model.method in ENGINES:
        files = site_files(
            model, exposure=exposure is not False, pictures=pictures, wording=wording, theme=theme
        )
    ancestors = " ".join(["'self'", *origins])
    add_page(app, files, f"{content_policy(pictures)}; frame-ancestors {ancestors}")
    if origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"])
    return app


def _origin(site: str) -> str:
    origin = site.lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise ReticentError(
            f"--cors takes an origin with no path, such as https://shop.example, not {site!r:.60}."
        )
    return origin
