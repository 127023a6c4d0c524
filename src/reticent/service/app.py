"""The page and the API as one ASGI app."""

import gzip
import re
from collections.abc import Awaitable, Callable, Iterable
from hashlib import sha256
from pathlib import PurePosixPath

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware

from reticent.errors import ReticentError
from reticent.files import PathLike
from reticent.interview.model import Model, load
from reticent.service.api import add_api
from reticent.service.boundary import publishable
from reticent.service.bundle import ENGINES
from reticent.service.site import INDEX, content_policy, site_files
from reticent.service.wording import read_wording

_ORIGIN = re.compile(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".ts": "text/plain",
    ".bin": "application/octet-stream",
}
_FIXED_LIST_PAGE = (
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
    page: bool = True,
    allow_exact: bool = False,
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
        page: With False there is the API alone, and no one can download the model.
        allow_exact: Serve a model that was trained without `epsilon`. Its page and its replies
            can give away a person's ratings, so do this only for people who may see the data.

    Returns:
        A FastAPI app, to run with any ASGI server or to mount in another app.

    Raises:
        ReticentError: The model is exact, a file can't be read or is not what it should be, an
            origin is malformed, or the `serve` extra is not installed.

    Example:
        >>> from fastapi import FastAPI
        >>> from reticent.service import create_app
        >>> data = reticent.read("ratings.csv", items="items.csv")
        >>> shop = FastAPI()
        >>> shop.mount("/welcome", create_app(reticent.train(data, epsilon=8)))
    """
    origins = [_origin(site) for site in ([cors] if isinstance(cors, str) else cors)]
    model = model if isinstance(model, Model) else load(model)
    model = publishable(model, available=available, allow_exact=allow_exact)
    app = FastAPI(
        title="Reticent",
        summary="A stateless interview. Answers are neither logged nor stored.",
        description=f"The model: {model.guarantee}" if model.guarantee else "",
        version="1",
        docs_url=None,  # FastAPI's two viewers load their scripts from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    add_api(app, model, exposure is True, read_wording(wording, model))
    if not page:
        files = {}
    elif model.method in ENGINES:
        files = site_files(
            model, exposure=exposure is not False, pictures=pictures, wording=wording, theme=theme
        )
    else:
        files = {INDEX: _FIXED_LIST_PAGE}
    ancestors = " ".join(["'self'", *origins])
    policy = f"{content_policy(pictures)}; frame-ancestors {ancestors}"
    for name, content in files.items():
        endpoint = _file_endpoint(content, _MEDIA_TYPES[PurePosixPath(name).suffix], policy)
        app.add_route("/" if name == INDEX else f"/{name}", endpoint, include_in_schema=False)
    if origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"])
    return app


def _origin(site: str) -> str:
    """As browsers send it: in lower case, and without the scheme's default port."""
    if site == "*":
        return site
    match = _ORIGIN.fullmatch(site.lower().removesuffix("/"))
    if not match:
        raise ReticentError(
            f"--cors takes an origin with no path, such as https://shop.example, not {site!r:.60}."
        )
    scheme, host, port = match.groups()
    if port is None or int(port) == _DEFAULT_PORTS[scheme]:
        return f"{scheme}://{host}"
    return f"{scheme}://{host}:{int(port)}"


def _file_endpoint(
    content: bytes, media_type: str, policy: str
) -> Callable[[Request], Awaitable[Response]]:
    zipped = gzip.compress(content, 6)
    headers = {
        # Browsers ask each time, so that a new model or policy takes effect at once.
        "Cache-Control": "no-cache",
        "ETag": f'W/"{sha256(content).hexdigest()[:16]}"',
        "Vary": "Accept-Encoding",
        "Content-Security-Policy": policy,
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }

    async def endpoint(request: Request) -> Response:
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return Response(None, 304, headers)
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            return Response(zipped, 200, {**headers, "Content-Encoding": "gzip"}, media_type)
        return Response(content, 200, headers, media_type)

    return endpoint
