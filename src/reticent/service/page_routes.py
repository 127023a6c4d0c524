"""The page's files, handed out from memory."""

import gzip
from collections.abc import Awaitable, Callable, Mapping
from hashlib import sha256
from pathlib import PurePosixPath

from fastapi import FastAPI, Request, Response

from reticent.service.site import INDEX

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".bin": "application/octet-stream",
}


def add_page(app: FastAPI, files: Mapping[str, bytes], policy: str) -> None:
    for name, content in files.items():
        endpoint = _endpoint(content, _MEDIA_TYPES[PurePosixPath(name).suffix], policy)
        app.add_route("/" if name == INDEX else f"/{name}", endpoint, include_in_schema=False)


def _endpoint(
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
