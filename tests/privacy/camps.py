"""Two camps of users with planted tastes, as files."""

import numpy as np

import reticent

FILES = ("ratings.csv", "--users", "users.csv", "--items", "items.csv")


def write_camps(folder, users=400, extra_ratings="", extra_users=""):
    """Women rate and like items 1 to 15, and men 16 to 30. Nobody has rated 31 to 35."""
    rng = np.random.default_rng(0)
    ratings, people = ["user,item,rating\n"], ["user,gender,age\n"]
    for user in range(1, users + 1):
        own = (np.arange(30) < 15) == (user % 2 == 0)
        for item in np.flatnonzero(rng.random(30) < np.where(own, 0.55, 0.1)):
            stars = rng.choice([4, 5] if own[item] else [1, 2])
            ratings.append(f"{user},{item + 1}.0,{stars}\n")
        people.append(f"{user},{'Female' if user % 2 == 0 else 'Male'},{rng.integers(20, 30)}\n")
    items = (f"{item},Film {item},{'Drama' if item <= 15 else 'Action'}\n" for item in range(1, 36))
    folder.mkdir(exist_ok=True)
    (folder / "ratings.csv").write_text("".join(ratings) + extra_ratings)
    (folder / "users.csv").write_text("".join(people) + extra_users)
    (folder / "items.csv").write_text("item,title,genres\n" + "".join(items))


def read_camps(folder, **options):
    sides = {"users": folder / "users.csv", "items": folder / "items.csv"}
    return reticent.read(folder / "ratings.csv", **sides | options)
