"""Download MovieLens. Nothing else in Reticent calls a remote service."""

from dataclasses import dataclass
from pathlib import Path

import pooch

from reticent.errors import ReticentError, listing
from reticent.files import PathLike, check_writable, whole_file
from reticent.progress import stage
from reticent.reading.addresses import masked

HOME = "https://files.grouplens.org/datasets/movielens/"
SHA256 = {
    "ml-100k": "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
    "ml-1m": "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
}
LICENCE = (
    "MovieLens belongs to GroupLens Research at the University of Minnesota, and may be used for "
    "research. Passing it on or using it commercially needs their permission, and you may not "
    "claim their endorsement. Publications must cite Harper and Konstan (2015), The MovieLens "
    "Datasets: History and Context. The README in the zip has the full terms."
)
TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Fetched:
    path: str
    sha256: str
    downloaded: bool
    licence: str = LICENCE


def fetch(name: str, *, output: PathLike = ".", mirror: str | None = None) -> Fetched:
    """Put NAME.zip in the folder `output`, unless it is there already."""
    if name not in SHA256:
        raise ReticentError(f"There is no data set {name!r}. Choose from: {listing(SHA256)}.")
    path = Path(output) / f"{name}.zip"
    url = f"{(mirror or HOME).rstrip('/')}/{name}.zip"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        check_writable(path)
        present = pooch.file_hash(path) if path.exists() else None
    except OSError as error:
        raise ReticentError(f"Can't write {path}: {error.strerror}.") from error
    if present not in (None, SHA256[name]):
        raise ReticentError(f"{path} exists with other contents. Move it, or choose another -o.")
    if present is None:
        _download(name, url, path)
    return Fetched(str(path), SHA256[name], downloaded=present is None)


def _download(name: str, url: str, path: Path) -> None:
    by_hand = (
        "Name another host with --mirror URL, or download it by hand and give the zip to any "
        f"command: reticent inspect {path}"
    )
    with stage(f"Downloading {name}"), whole_file(path) as draft:
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, str(draft), None)
        except OSError as error:  # which the errors of `requests` are too
            status = getattr(getattr(error, "response", None), "status_code", None)
            cause = f"HTTP status {status}" if status else error.strerror or type(error).__name__
            raise ReticentError(f"Can't download {masked(url)} ({cause}). {by_hand}") from None
        if (found := pooch.file_hash(draft)) != SHA256[name]:
            raise ReticentError(
                f"{masked(url)} has the SHA-256 {found}, not {SHA256[name]}, so it was not kept. "
                f"{by_hand}"
            )
