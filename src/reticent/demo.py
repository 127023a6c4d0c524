"""The whole product on generated data."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from reticent.data.dataset import Dataset
from reticent.data.generated import demo_data
from reticent.errors import ReticentError
from reticent.files import whole_file
from reticent.interview.model import Model
from reticent.interview.session import Session
from reticent.reading import read

USERS = 1500
EPSILON = 8
GENERATED = "This data is generated. No person or title in it is real."
NOTICE = "Reticent's demo wrote this folder. The data is generated: no person or title is real.\n"


@dataclass(frozen=True)
class DemoFolder:
    path: Path

    def fill(self) -> Dataset:
        """Write the generated files, and read them back as a user would."""
        self._claim()
        data = demo_data(USERS)
        ratings = data.ratings
        gender = data.attributes["gender"]
        assert ratings.times is not None
        tables: dict[str, dict[str, Iterable[object]]] = {
            "ratings": {
                "user": data.users.take(ratings.users()),
                "item": data.items.take(ratings.items),
                "rating": ratings.values.astype(int),
                "time": ratings.times.astype(int),
            },
            "users": {
                "user": data.users,
                "gender": (gender.classes[label] for label in gender.values.astype(int)),
                "age": data.attributes["age"].values.astype(int),
            },
            "items": {"item": data.items, "title": data.titles, **data.item_columns},
        }
        paths = [self._write(name, list(table), table.values()) for name, table in tables.items()]
        return read(paths[0], users=paths[1], items=paths[2], scale=(1, 5))

    def _claim(self) -> None:
        notice = self.path / "README.txt"
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            ours = notice.is_file() and notice.read_bytes() == NOTICE.encode()
            if not ours and any(self.path.iterdir()):
                raise ReticentError(
                    f"{self.path} holds other files, which the demo could overwrite. "
                    "Name a new folder with -o."
                )
            with whole_file(notice) as draft:
                draft.write_bytes(NOTICE.encode())
        except OSError as error:
            raise ReticentError(
                f"Can't write to {self.path}: {error.strerror}. Name another folder with -o."
            ) from error

    def _write(self, name: str, header: Sequence[str], columns: Iterable[Iterable[object]]) -> Path:
        path = self.path / f"{name}.csv"
        with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *zip(*columns, strict=True)])
        return path


def interview_fan(model: Model, data: Dataset, loved: str, hated: str) -> Session:
    """Answer as someone who likes one genre, dislikes another and has seen nothing else."""
    genres = dict(zip(data.items, data.item_columns["genre"], strict=True))
    favourite = model.start().recommend(3, categories=[loved])[-1].item
    session = model.start(categories=[loved], favourites=[favourite])
    opinions = {loved: "like", hated: "dislike"}
    while questions := session.questions:
        session = session.answer(
            {item: opinions.get(genres[item], "unknown") for item in questions}
        )
    return session
