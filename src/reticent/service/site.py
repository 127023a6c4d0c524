"""The page's files, for a server to hand out or for a folder."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from reticent.errors import ReticentError
from reticent.files import PathLike, check_writable, whole_file
from reticent.interview.model import Model, parts_of
from reticent.service.bundle import bundle
from reticent.service.theme import theme_sheet
from reticent.service.wording import read_wording

INDEX, MODEL = "index.html", "model.bin"
_HERE = Path(__file__).parent


def limited(model: Model, available: PathLike | Iterable[str] | None) -> Model:
    """The same model, with the same id, asking about and recommending only these items."""
    if available is None:
        return model
    from reticent.reading import read_item_list

    parts = parts_of(model)
    marked = parts.catalogue.marked(read_item_list(available))
    if parts.catalogue.available is not None:
        marked &= parts.catalogue.available
    if not marked.any():
        raise ReticentError(
            "None of these items was available in training. Train again with --available."
        )
    return Model(
        replace(parts, catalogue=replace(parts.catalogue, available=marked), stored_id=parts.id)
    )


def site_files(
    model: Model,
    *,
    exposure: bool = True,
    pictures: bool = False,
    wording: PathLike | None = None,
    theme: PathLike | None = None,
) -> dict[str, bytes]:
    """Each file's content, by its path within the site."""
    parts, static = parts_of(model), _HERE / "static"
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


def content_policy(pictures: bool) -> str:
    # Pictures are allowed by scheme, since their hosts often redirect to others.
    return (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        f"img-src data:{' https: http:' if pictures else ''}; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'"
    )


def write_site(files: Mapping[str, bytes], folder: Path, inputs: Iterable[PathLike] = ()) -> None:
    """Replace an earlier export, but nothing else. No file changes until all are written."""
    paths, inputs = {folder / name: content for name, content in files.items()}, list(inputs)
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
