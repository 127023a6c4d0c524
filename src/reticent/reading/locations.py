"""From what the user typed to where each table lies: in a folder, a zip or a database."""

import glob
import os
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import scipy.sparse as sp

from reticent.errors import ReticentError, listing
from reticent.reading import limits
from reticent.reading.addresses import Server, masked, parse_address
from reticent.reading.options import Frame, Input, SparseMatrix
from reticent.reading.series import is_series
from reticent.reading.workspace import Workspace, failures_of

# Patterns for each role's file, the likeliest first.
_FILE_NAMES = {
    "ratings": ["u.data", "ratings.*", "bx-book-ratings.*", "*.inter", "interactions.*"],
    "users": ["u.user", "users.*", "bx-users.*", "*.user"],
    "items": ["u.item", "items.*", "movies.*", "books.*", "bx-books.*", "*.item", "domains.*"],
}
ZIP_MAGIC = b"PK\x03\x04"
PARQUET_MAGIC = b"PAR1"
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


@dataclass(frozen=True)
class Location:
    role: str
    name: str
    content: list[Path] | Server | Frame | SparseMatrix = field(repr=False)
    """Several files are the Parquet parts of one table."""
    root: Path | None = None
    """The folder that holds those parts, maybe in Hive partitions."""
    table: str | None = None
    query: str | None = None
    parts: Sequence["Location"] = ()
    """The tables that are stacked to make this one. Its own `content` is then empty."""

    @property
    def paths(self) -> list[Path]:
        own = self.content if isinstance(self.content, list) else []
        return own + [path for part in self.parts for path in part.paths]

    @property
    def flag(self) -> str:
        """How the flags for this role's table and query begin."""
        return "--" if self.role == "ratings" else f"--{self.role}-"


def locate(space: Workspace, given: Input, role: str) -> dict[str, Location]:
    """The table for a role. A folder or zip of ratings may hold users and items too."""
    if not isinstance(given, str | os.PathLike):
        if not hasattr(given, "__arrow_c_stream__") and not sp.issparse(given):
            raise ReticentError(
                f"Can't read {role} from a {type(given).__name__}. "
                "Give a path, a database URL, a SciPy sparse matrix, "
                "or a pandas, Polars or Arrow table."
            )
        return {role: Location(role, f"the {role} frame", given)}
    address = parse_address(os.fspath(given))
    if isinstance(address, Server):
        return {role: Location(role, address.name, address)}
    with failures_of(masked(address), ValueError, *ZIP_FAULTS):
        return _on_disk(space, address, role)


def local_files(given: str) -> list[Path]:
    """Every file that reading this may open."""
    address = parse_address(given)
    if isinstance(address, Server):
        return []
    path = Path(address).expanduser()
    if not os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
        return [path, *_matches(path)]
    files = _inside(path)
    names = [file.relative_to(path).as_posix() for file in files]
    chosen = [path / name for role in _FILE_NAMES for name in _named_for(role, names)]
    return chosen if len(_named_for("ratings", names)) == 1 else files


def _on_disk(space: Workspace, name: str, role: str) -> dict[str, Location]:
    path = Path(name).expanduser()
    if not name or not path.exists():
        parts = _matches(path)
        if not parts:
            zipped = f" Did you mean {name}.zip?" if Path(f"{path}.zip").is_file() else ""
            raise ReticentError(f"{masked(name)!r} does not exist.{zipped}")
        root = next(folder for folder in path.parents if not glob.has_magic(str(folder)))
        if len(parts) == 1 or starts_with(parts[0], PARQUET_MAGIC):
            return {role: Location(role, name, parts, root)}
        if not (space.options.shared_items or is_series(list(map(str, parts)))):
            raise ReticentError(
                f"{name} is several files. If they are parts of one log, give --shared-items. "
                "If they are separate shops, name each file."
            )
        return {role: joined([Location(role, str(part), [part]) for part in parts])}
    if path.is_dir():
        return _in_folder(space, name, path, role)
    if not path.is_file():
        raise ReticentError(f"{name} is not an ordinary file. Save the table to a file first.")
    if starts_with(path, ZIP_MAGIC):
        with zipfile.ZipFile(path) as archive:
            if "format.npy" in archive.namelist():
                limits.check_unzipped(
                    name, sum(one.file_size for one in archive.filelist), path.stat().st_size
                )
                with failures_of(name, KeyError):
                    return {role: Location(role, name, sp.load_npz(path))}
            if "xl/workbook.xml" not in archive.namelist():
                return _in_zip(space, name, path, archive, role)
    return {role: Location(role, name, [path])}


def starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as data:
        return data.read(len(magic)) == magic


def _matches(pattern: Path) -> list[Path]:
    found = map(Path, glob.glob(str(pattern), recursive=True))  # noqa: PTH207
    return sorted(path for path in found if path.is_file())


def _inside(folder: Path) -> list[Path]:
    """Its files, and those in Hive partitions such as year=2024, but no markers like _SUCCESS."""
    found = []
    for path in sorted(folder.iterdir()):
        if path.is_dir() and ("=" in path.name or path.suffix == ".parquet"):
            found += _inside(path)
        elif path.is_file() and not path.name.startswith((".", "_")):
            found.append(path)
    return found


def _in_folder(space: Workspace, name: str, folder: Path, role: str) -> dict[str, Location]:
    members: dict[str, list[Path]] = {}
    for file in _inside(folder):
        members.setdefault(file.relative_to(folder).parts[0], []).append(file)
    files = [file for parts in members.values() for file in parts]
    parquet = files and all(file.suffix in (".parquet", ".parq", ".pq") for file in files)
    if parquet and not any(_named_for(kind, list(members)) for kind in _FILE_NAMES):
        return {role: Location(role, name, files, folder)}
    if len(files) == 1 and files[0].suffix == ".zip":  # as `fetch` leaves it
        return _on_disk(space, str(files[0]), role)
    sides = {one for kind in ("users", "items") for one in _named_for(kind, list(members))}
    parts = [one for one in members if one not in sides]
    in_parts = role == "ratings" and is_series(parts, space.options.shared_items)
    chosen = _choose(name, sorted(sides) if in_parts else list(members), role, in_parts)
    found = {
        kind: Location(kind, str(Path(name, one)), members[one], folder)
        for kind, one in chosen.items()
    }
    if in_parts:
        found[role] = joined(
            [Location(role, str(Path(name, one)), members[one], folder) for one in parts]
        )
    return found


def _in_zip(
    space: Workspace, name: str, path: Path, archive: zipfile.ZipFile, role: str
) -> dict[str, Location]:
    members = [
        member
        for member in archive.namelist()
        if not member.endswith("/") and not PurePosixPath(member).name.startswith(".")
    ]
    locations = {}
    for kind, member in _choose(name, members, role).items():
        entry = archive.getinfo(member)
        limits.check_unzipped(name, entry.file_size, path.stat().st_size)
        if entry.flag_bits & 1:
            raise ReticentError(f"{name} needs a password. Unzip it yourself.")
        copy = Path(archive.extract(entry, space.new_path()))
        locations[kind] = Location(kind, f"{name}/{member}", [copy])
    return locations


def _choose(
    name: str, members: Sequence[str], role: str, sides_only: bool = False
) -> dict[str, str]:
    kinds = list(_FILE_NAMES) if role == "ratings" else [role]
    if sides_only:
        kinds.remove(role)
    chosen = {}
    for kind in kinds:
        found = _named_for(kind, members)
        if kind == role and not found and len(members) == 1:
            return {role: members[0]}
        if len(found) > 1 or (kind == role and not found):
            raise ReticentError(
                f"Can't tell which file of {name} holds the {kind}, so name the files themselves. "
                f"It has: {listing(found or members)}."
            )
        if found:
            chosen[kind] = found[0]
    return chosen


def _named_for(role: str, members: Sequence[str]) -> list[str]:
    for pattern in _FILE_NAMES.get(role, []):
        if found := [one for one in members if PurePosixPath(one.lower()).match(pattern)]:
            return found
    return []


def joined(parts: Sequence[Location]) -> Location:
    """Files of one log as one table."""
    first, *others = parts
    if not others:
        return first
    return Location(first.role, f"{first.name} and {len(others):,} more", [], parts=parts)


def narrowed(location: Location, table: str | None, query: str | None) -> Location:
    if table and query:
        raise ReticentError(f"Give {location.flag}table or {location.flag}query, not both.")
    return replace(location, table=table, query=query)
