"""The model file: safetensors arrays with a JSON header. `docs/model-file.md` has the format."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field, model_validator
from safetensors import SafetensorError, safe_open

from reticent.arrays import Array
from reticent.data.catalogue import Catalogue
from reticent.data.categories import membership
from reticent.data.item_details import is_link
from reticent.data.scale import Scale
from reticent.data.schema import Schema
from reticent.data.stored import as_stored, stored_ints
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError
from reticent.files import PathLike, whole_file
from reticent.interview.hand_off import HandOff
from reticent.interview.interviewer import implementation_of
from reticent.interview.migrations import migrated
from reticent.interview.parts import ModelParts
from reticent.interview.settings import Settings
from reticent.privacy.guarantee import Guarantee
from reticent.ranking.ranker import Ranker

FORMAT = 3
MAX_BYTES = 2**30
_SIGNATURE = b'{"__metadata__":{"reticent":'  # follows the eight bytes of the header's length
_METHOD = "method."
_RANKER = "ranker."
_HAND_OFF = "hand_off."
_MASKS = ("available", "rare", "sensitive", "retired", "drafts")


class _Header(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    id: str
    settings: dict[str, Any]
    config: dict[str, Any]
    scale: Scale
    attributes: dict[str, tuple[str, ...]]
    categories: tuple[str, ...]
    offered: tuple[int, ...]
    clustered: bool
    events: dict[str, Annotated[float, Field(ge=-1, le=1)]]
    guarantee: Guarantee | None = None


class _Items(BaseModel):
    ids: list[str]
    titles: list[str]
    pictures: list[str]
    links: list[str] = []
    prices: list[str] = []
    texts: list[str] = []
    options: dict[str, str | list[str]] = {}

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        count = len(set(self.ids))
        optional = filter(None, (self.pictures, self.links, self.prices, self.texts))
        if any(len(cells) != count for cells in (self.ids, self.titles, *optional)):
            raise ValueError("the items' columns differ in length")
        if not all(map(is_link, filter(None, self.links))):
            raise ValueError("a link is not a web address")
        return self


def write_model(parts: ModelParts, path: PathLike) -> None:
    catalogue = parts.catalogue
    schema = parts.schema
    items = _Items(
        ids=list(catalogue.items),
        titles=list(catalogue.titles),
        pictures=list(catalogue.pictures),
        links=list(catalogue.links),
        prices=list(catalogue.prices),
        texts=list(catalogue.texts),
        options=dict(catalogue.item_options),
    )
    arrays = {_METHOD + name: array for name, array in parts.interviewer.arrays().items()}
    arrays |= {_RANKER + name: array for name, array in parts.ranker.arrays().items()}
    if parts.hand_off:
        arrays |= {_HAND_OFF + name: array for name, array in parts.hand_off.arrays().items()}
    arrays["items"] = np.frombuffer(items.model_dump_json(exclude_defaults=True).encode(), np.uint8)
    masks = {name: getattr(catalogue, name) for name in _MASKS}
    arrays |= {name: mask for name, mask in masks.items() if mask is not None}
    rows = {"works": catalogue.works, "searchable": catalogue.searchable}
    rows["memberships"] = np.column_stack(schema.categories.nonzero())
    arrays |= as_stored({name: array for name, array in rows.items() if array is not None})
    header = _Header(
        id=parts.id,
        settings=parts.settings.stored(),
        config=parts.interviewer.config.model_dump(by_alias=True),
        scale=schema.scale,
        attributes=dict(schema.attributes),
        categories=catalogue.categories,
        offered=catalogue.offered,
        clustered=catalogue.clustered,
        events=dict(parts.events),
        guarantee=parts.guarantee,
    )
    with whole_file(path, private=parts.guarantee is None) as draft:
        draft.write_bytes(pack(header.model_dump(mode="json"), arrays))


def read_model(path: PathLike) -> ModelParts:
    _check_kind(Path(path))
    try:
        return _assemble(*unpack(path))
    except (SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise ReticentError(
            f"The model file {path} is truncated or damaged. Copy or train it again."
        ) from error


def pack(header: Mapping[str, object], arrays: Mapping[str, Array]) -> bytes:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    envelope = {"format": FORMAT, "checksum": _checksum(header, arrays), "header": header}
    return safetensors.numpy.save(arrays, {"reticent": json.dumps(envelope)})


def unpack(path: PathLike) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the arrays, as the newest format has them."""
    with safe_open(path, "numpy") as file:
        envelope = json.loads(file.metadata()["reticent"])
        if envelope["format"] > FORMAT:
            raise ReticentError(
                f"{path} was written by a newer Reticent, in model format {envelope['format']}. "
                f"This one reads up to format {FORMAT}. Upgrade Reticent."
            )
        names = file.keys()
        arrays = {name: file.get_tensor(name) for name in names}
    if envelope["checksum"] != _checksum(envelope["header"], arrays):
        raise ValueError("the checksum differs")
    return migrated(envelope["header"], arrays, envelope["format"])


def _check_kind(path: Path) -> None:
    if not path.is_file():
        raise ReticentError(f"There is no model file at {path}. `reticent train` writes one.")
    try:
        with path.open("rb") as file:
            start = file.read(8 + len(_SIGNATURE))[8:]
    except OSError as error:
        raise ReticentError(f"Can't read {path}: {error.strerror}.") from error
    if not start:
        raise ReticentError(f"{path} is empty or truncated. Copy or train the model again.")
    if not _SIGNATURE.startswith(start):
        raise ReticentError(f"{path} is not a Reticent model file. `reticent train` writes one.")
    if path.stat().st_size > MAX_BYTES:
        raise ReticentError(f"{path} is larger than the limit of 1 GiB for a model file.")


def _checksum(header: Mapping[str, object], arrays: Mapping[str, Array]) -> str:
    digest = sha256(json.dumps(header).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _assemble(fields: Mapping[str, object], arrays: Mapping[str, Array]) -> ModelParts:
    header = _Header.model_validate(fields)
    catalogue = _catalogue(header, arrays)
    settings = Settings.from_stored(header.settings)
    method = implementation_of(settings.method)
    shape = len(catalogue.items), len(header.categories)
    members = membership(stored_ints(arrays, "memberships", range(max(shape)), None, 2), *shape)
    schema = Schema(len(catalogue.items), header.scale, header.attributes, members)
    config = method.Config.model_validate(header.config)
    # A default would make the file's behaviour depend on the version that reads it.
    if config.model_fields_set != method.Config.model_fields.keys():
        raise ValueError("the config is not whole")
    interviewer = method.load(_under(_METHOD, arrays), schema, settings, config)
    ranker = Ranker.from_arrays(_under(_RANKER, arrays), catalogue, schema)
    vectors = _under(_HAND_OFF, arrays)
    hand_off = HandOff.from_arrays(vectors, schema.n_items) if vectors else None
    return ModelParts(
        interviewer, catalogue, ranker, header.events, header.id, header.guarantee, hand_off
    )


def _under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


def _catalogue(header: _Header, arrays: Mapping[str, Array]) -> Catalogue:
    items = _Items.model_validate_json(arrays["items"].tobytes())
    rows = range(len(items.ids))
    masks: dict[str, Any] = {
        name: stored_ints(arrays, name, range(2), len(rows)).astype(bool)
        for name in _MASKS
        if name in arrays
    }
    works = None
    if "works" in arrays:
        works = stored_ints(arrays, "works", rows, len(rows))
    if not set(header.offered) <= set(range(len(header.categories))):
        raise ValueError("a category on offer does not exist")
    return Catalogue(
        Vocabulary(items.ids),
        items.titles,
        items.pictures,
        works=works,
        categories=header.categories,
        offered=header.offered,
        searchable=stored_ints(arrays, "searchable", rows, None),
        links=items.links,
        prices=items.prices,
        texts=items.texts,
        item_options=items.options,
        clustered=header.clustered,
        **masks,
    )
