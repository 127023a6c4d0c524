"""The page's files, for a server to hand out or for a folder."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from reticent.errors import ReticentError
from reticent.files import PathLike, check_writable, whole_file
from reticent.interview.model import Model, parts_of
from reticent.service.bundle import bundle
from reticent.service.wording import read_text, read_wording

INDEX = "index.html"
MODEL = "model.bin"
_HERE = Path(__file__).parent
_DARK_RULES = re.compile(r"@media[^{]*prefers-color-scheme\s*:\s*dark")
_COLOUR = re.compile(r"color|background|--(panel|wash|line|text|quiet|accent|on-accent|gain|leak)")


def site_files(
    model: Model,
    *,
    exposure: bool = True,
    pictures: bool = False,
    wording: PathLike | None = None,
    theme: PathLike | None = None,
) -> dict[str, bytes]:
    """Each file's content, by its path within the site. Give it a `publishable` model."""
    parts = parts_of(model)
    static = _HERE / "static"
    if pictures and not parts.catalogue.pictures:
        raise ReticentError(
            "This model has no pictures. Leave out --pictures, or train with an items file that "
            "has a column of web addresses, named such as image_url."
        )
    files = {
        path.relative_to(static).as_posix(): path.read_bytes()
        for path in sorted([*static.rglob("*.js"), *static.glob("*.css")])
    }
    words = wording_for(model, wording)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    index = environment.from_string((_HERE / INDEX).read_text("utf-8")).render(
        words=words if exposure else words | {"labels": {}, "units": {}},
        policy=content_policy(pictures),
        pictures=pictures,
        guarantee=model.guarantee,
        meter=exposure and bool(parts.schema.attributes),
        modules=[name for name in files if name.endswith(".js")],
    )
    return files | {
        "theme.css": theme_sheet(theme).encode(),
        MODEL: bundle(parts, exposure=exposure, pictures=pictures),
        INDEX: index.encode(),
    }


def wording_for(model: Model, path: PathLike | None) -> dict[str, Any]:
    return read_wording(path, parts_of(model).schema.attributes, model.categories)


def theme_sheet(path: PathLike | None) -> str:
    """Our colours and the file's, in an order that never mixes light ones with dark ones."""
    light = (_HERE / "static/theme.css").read_text("utf-8")
    dark = (_HERE / "dark.css").read_text("utf-8")
    theirs = "" if path is None else read_text(path)
    if rules := _DARK_RULES.search(theirs):
        return "\n".join([light, theirs[: rules.start()], dark, theirs[rules.start() :]])
    # Colours that were chosen for one scheme keep the page in that scheme.
    return "\n".join([light, "" if _COLOUR.search(theirs) else dark, theirs])


def content_policy(pictures: bool) -> str:
    # Pictures are allowed by scheme, since their hosts often redirect to others.
    return (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        f"img-src data:{' https: http:' if pictures else ''}; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'"
    )


def write_site(files: Mapping[str, bytes], folder: Path, inputs: Iterable[PathLike] = ()) -> None:
    """Replace an earlier export, but nothing else. No file changes until all are written."""
    paths = {folder / name: content for name, content in files.items()}
    inputs = list(inputs)
    taken = [path for path in paths if os.path.lexists(path)]
    if taken and not {folder / MODEL, folder / "engine/session.js"} <= set(taken):
        raise ReticentError(f"{taken[0]} is not from an earlier export. Name another folder.")
    try:
        for parent in sorted({path.parent for path in paths}):
            parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ReticentError(f"Can't make the folder {folder}: {error.strerror}.") from error
    for path in paths:
        check_writable(path, inputs)
    with ExitStack() as drafts:
        for path, content in paths.items():
            drafts.enter_context(whole_file(path)).write_bytes(content)
