"""Output files appear whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeAlias

from reticent.errors import ReticentError

PathLike: TypeAlias = str | os.PathLike[str]


def check_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a hopeless or harmful destination before the slow work that would fill it."""
    path = Path(path)
    if path.is_dir():
        raise ReticentError(f"{path} is a folder. Name a file to write.")
    if not path.parent.is_dir():
        raise ReticentError(f"Can't write {path}: the folder {path.parent} does not exist.")
    if path.exists() and not path.is_file():
        raise ReticentError(f"{path} is not an ordinary file. Name a file to write.")
    if path.exists() and any(Path(other).exists() and path.samefile(other) for other in inputs):
        raise ReticentError(f"{path} is one of the inputs. Write to another file.")
    try:
        TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise ReticentError(
            f"Can't write {path}: {error.strerror}. Choose another folder."
        ) from error


@contextmanager
def whole_file(path: PathLike, *, private: bool = False) -> Iterator[Path]:
    """Yield a draft to write to, which takes the place of `path` only if the block succeeds."""
    check_writable(path)
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        if target.exists() and not private:
            draft.chmod(target.stat().st_mode | 0o600)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise ReticentError(f"Can't write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):  # it is gone, or was never made
            draft.unlink()
