"""What an operator must know before the page goes out."""

from collections.abc import Collection
from itertools import islice
from pathlib import Path

from reticent.errors import listing
from reticent.files import PathLike
from reticent.interview.model import Model, parts_of
from reticent.service import bundle
from reticent.service.wording import read_wording, unnamed

_WEB_SUFFIXES = {
    *(".html", ".htm", ".css", ".js", ".mjs", ".map", ".webmanifest"),
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".ico", ".woff", ".woff2"),
}
_WEB_NAMES = {"CNAME", "robots.txt", "sitemap.xml", ".nojekyll", ".DS_Store"}
_MOST_NAMED = 6
_EXACT = (
    "It is exact, so it can give away a person's ratings and attributes. "
    "Let it reach only people who may see the data."
)


def page_notices(
    model: Model, *, exposure: bool, wording: PathLike | None, page: bool = True
) -> list[str]:
    """What visitors get besides the page, and what the page has to leave out."""
    parts = parts_of(model)
    if not page or model.method not in bundle.ENGINES:
        return [] if model.guarantee else [f"The replies tell much of the model. {_EXACT}"]
    notices = [f"Every visitor downloads the model. {model.guarantee or _EXACT}"]
    if exposure and (attributes := parts.schema.attributes):
        notices.append(
            f"Every visitor also gets the predictors of {listing(attributes)}, and can apply them "
            "to anyone's ratings. --no-exposure leaves them out."
        )
        if nameless := unnamed(read_wording(wording, model), attributes):
            notices.append(
                f"The page has no words for {listing(nameless, 4)}, so its meter is vague about "
                'them. Give "labels" for codes and "units" for numbers with --wording.'
            )
    if bundle.is_cut(parts):
        notices.append(
            f"The page holds at most {bundle.MAX_ITEMS:,} items, so it has only the best known "
            f"of these {len(model.items):,}. --available chooses others, and the API has them all."
        )
    return notices


def private_files(folder: Path, exported: Collection[str]) -> list[str]:
    """The first few files under `folder` that are no part of a web page, such as tables or keys."""
    others = (
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.suffix.lower() not in _WEB_SUFFIXES and path.name not in _WEB_NAMES
        if path.is_symlink() or not path.is_dir()
    )
    return sorted(islice((name for name in others if name not in exported), _MOST_NAMED))
