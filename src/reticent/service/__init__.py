"""The interview as an API, a page and a static site."""

from typing import TYPE_CHECKING

from reticent.extras import require_extra

if TYPE_CHECKING:
    from reticent.service.app import create_app

__all__ = ["create_app"]


# Imported on first use, since `export` works without the extra.
def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra("serve", "fastapi")
    from reticent.service.app import create_app

    return create_app
