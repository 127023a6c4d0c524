"""A small shop whose files never change, since the released ledger was charged for these bytes."""

import csv
from random import Random

USERS, FILMS, BOOKS, STRADDLERS = 300, 48, 16, 2
GENRES = ("space", "romance", "crime", "horror")
FILES = ["ratings.csv", "--users", "users.csv", "--items", "items.csv"]


def write_sample(folder):
    draw = Random(0).random  # the one method whose sequence Python promises to keep
    ratings, users = [("user", "item", "rating", "time")], [("user", "gender", "age")]
    for user in range(1, USERS + 1):
        taste = [draw() for _ in GENRES]
        gender = "F" if taste[1] + draw() > 1 else "M"
        users.append((user, gender, 18 + int(30 * taste[2] + 20 * draw())))
        for item in range(1, FILMS + BOOKS + 1):
            fondness = taste[item % len(GENRES)]
            on_shelf = user <= STRADDLERS or (item > FILMS) == (user % 6 == 0)
            if on_shelf and draw() < 0.75 * fondness**2 + 2 / (4 + item % FILMS):
                stars = 1 + int(3 * fondness + 2 * draw())
                ratings.append((user, item, stars, 1_700_000_000 + int(3e7 * draw())))
    items = [("item", "title", "genre", "domain")] + [
        (item, f"Title {item}", GENRES[item % len(GENRES)], "books" if item > FILMS else "films")
        for item in range(1, FILMS + BOOKS + 1)
    ]
    for name, rows in {"ratings": ratings, "users": users, "items": items}.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
