"""A way past FastAPI's routing and dependency solving, which take half as long as a step."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fastapi import Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send


@dataclass(frozen=True)
class Shortcut:
    """Middleware that hands the POSTs of one path straight to their endpoint."""

    app: ASGIApp
    path: str
    endpoint: Callable[[Request], Awaitable[Response]]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if (
            scope.get("method") == "POST"
            and scope["path"] == scope.get("root_path", "") + self.path
        ):
            app = await self.endpoint(Request(scope, receive))
        await app(scope, receive, send)
