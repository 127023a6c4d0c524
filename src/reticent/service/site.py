"""The page's files, for a server to hand out or for a folder."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from reticent.errors import ReticentError
from reticent.files import PathLike, check_writable, whole_file
from reticent.interview.model import Model, parts_of
from reticent.service.bundle import bundle
from reticent.service.modules import joined
from reticent.service.theme import theme_sheet
from reticent.service.wording import read_wording

INDEX = "index.html"
MODEL = "model.bin"
ENGINE = "reticent.js"
PACKAGE = "package.json"
_HERE = Path(__file__).parent
_STATIC = _HERE / "static"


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
    if pictures and not parts.catalogue.pictures:
        raise ReticentError(
            "This model has no pictures. Leave out --pictures, or train with an items file that "
            "has a column of web addresses, named such as image_url."
        )
    page = sorted(_STATIC.glob("page/*.js"))
    copied = [*page, *sorted(path for path in _STATIC.iterdir() if path.is_file())]
    files = {path.relative_to(_STATIC).as_posix(): path.read_bytes() for path in copied}
    words = read_wording(wording, model)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    index = environment.from_string((_HERE / INDEX).read_text("utf-8")).render(
        words=words if exposure else words | {"labels": {}, "units": {}},
        policy=content_policy(pictures),
        pictures=pictures,
        guarantee=model.guarantee,
        modules=[ENGINE, *(f"page/{path.name}" for path in page)],
    )
    return files | {
        ENGINE: joined(_STATIC / ENGINE).encode(),
        "theme.css": theme_sheet(theme).encode(),
        MODEL: bundle(parts, exposure=exposure, pictures=pictures),
        INDEX: index.encode(),
    }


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
    if {folder / MODEL, folder / "page/main.js"} <= set(taken):
        # Where the export has no engine, a package.json is the site's own.
        taken = [] if (folder / ENGINE).exists() else [it for it in taken if it.name == PACKAGE]
    if taken:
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
