"""What a program can see of Reticent through its public names, as plain JSON values."""

import dataclasses
import inspect
import io
import json
from collections.abc import Mapping
from contextlib import redirect_stdout
from importlib.metadata import entry_points
from itertools import cycle
from unittest.mock import patch

from fastapi.testclient import TestClient
from released.sample import FILES

import reticent
from reticent.service import create_app

# How each person answers, in turn, and how their interview starts.
PEOPLE = {
    "fan": (["like"], {}),
    "stranger": (["unknown"], {}),
    "mixed": (["dislike", "like", "skip", "unknown", "like"], {}),
    "rater": ([5, 2, "unknown", 4, 1, 3], {"known": {"9": 5, "14": "dislike"}}),
    "abroad": (["like", "unknown", "dislike"], {"available": [str(i) for i in range(1, 65, 2)]}),
    "opener": (["like", "dislike"], {"favourites": ["5", "21"], "categories": ["crime"]}),
}
COMMANDS = {
    "inspect": ["inspect", *FILES],
    "train": ["train", *FILES, "--questions", "3", "-o", "new.reticent"],
    "train --protect": [
        *("train", *FILES, "--questions", "2"),
        *("--protect", "gender", "--max-auc", "0.8", "-o", "discreet.reticent"),
    ],
    "ask": ["ask", "new.reticent"],
    "export": ["export", "new.reticent", "-o", "site", "--allow-exact"],
    "evaluate": ["evaluate", *FILES, "--methods", "popular", "--questions", "2"],
    "audit": ["audit", *FILES, "--model", "new.reticent", "--attributes", "gender"],
    "protect": ["protect", *FILES, "--max-unique", "0.9", "--seed", "1", "-o", "release.csv",
                "--key", "key.csv"],
    "audit --source": ["audit", "release.csv", "--source", *FILES, "--key", "key.csv",
                       "--attacks", "attributes", "--attributes", "age"],
    "straddlers": ["straddlers", *FILES, "--attack", "--attribute", "age"],
    "hammocks": ["hammocks", *FILES, "--widths", "1,5"],
    "recommend": ["recommend", *FILES, "--user", "4"],
    "advise": ["advise", *FILES, "--user", "4", "--item", "50"],
    "stats": ["stats", *FILES, "--ledger", "new.sqlite", "--avg", "age", "--bounds", "18", "70"],
    "train --epsilon": ["train", *FILES, "--scale", "1", "5", "--questions", "2", "--no-holdout",
                        "--epsilon", "50", "--ledger", "training.sqlite", "--budget", "120",
                        "--delta-budget", "1e-5", "-o", "private.reticent"],
    "ledger": ["ledger", "training.sqlite"],
    "synthesize": ["synthesize", *FILES, "--scale", "1", "5", "--epsilon", "50", "--no-holdout",
                   "-o", "copy.csv"],
}  # fmt: skip
LEDGER_QUERY = ["stats", *FILES, "--ledger", "ledger.sqlite", "--count", "--epsilon", "0.25"]


def interviewed(model, person):
    """The session in which this person has answered every question."""
    replies, opening = PEOPLE[person]
    session = model.start(**opening)
    replies = cycle(replies)
    while session.questions:
        session = session.answer({item: next(replies) for item in session.questions})
    return session


def results(session):
    """What later releases must repeat. Questions and the order of picks are free to change."""
    return {
        "answers": session.answers,
        "predicted": session.predict(["1", "7", "30", "60", "absent"]).tolist(),
        "vector": None if session.vector is None else len(session.vector),
        "exposure": {
            name: [dict(guess.probabilities), guess.mean, guess.std]
            for name, guess in session.exposure().items()
        },
    }


def contents(model):
    """What a model file holds beside its method."""
    guarantee = model.guarantee
    return {
        "id": model.id,
        "method": model.method,
        "titles": {item: model.title(item) for item in model.items},
        "available": sorted(pick.item for pick in model.start().recommend(len(model.items))),
        "categories": list(model.categories),
        "searchable": sorted(found.item for found in model.search("title", len(model.items))),
        "guarantee": guarantee and [guarantee.epsilon, guarantee.delta, list(guarantee.public)],
    }


def run(arguments):
    """The JSON that a command prints."""
    main = entry_points(group="console_scripts")["reticent"].load()
    with (
        patch("sys.argv", ["reticent", *arguments, "--json"]),
        patch("sys.stdin", io.StringIO("l\nn\nq\n")),
        redirect_stdout(io.StringIO()) as printed,
    ):
        try:
            main()
        except SystemExit as stop:
            if stop.code:
                raise
    return json.loads(printed.getvalue())


def key_paths(value, path=""):
    """Every path to a key in a JSON value. A `*` stands for any position or id."""
    if isinstance(value, list):
        return {found for entry in value for found in key_paths(entry, f"{path}.*")}
    if not isinstance(value, dict):
        return set()
    paths = [(f"{path}.{'*' if key.isdigit() else key}", entry) for key, entry in value.items()]
    return {found for at, entry in paths for found in {at, *key_paths(entry, at)}}


def route_keys(model):
    """The keys in each route's response, and in the description that clients are made from."""
    client = TestClient(create_app(model, exposure=True, allow_exact=True))
    body = {"answers": {"1": "like"}, "known": {"2": 4}, "model": "old", "n": 2, "exclude": ["3"]}
    described = client.get("/openapi.json").json()
    operations = {
        f"{verb} {path} {operation['operationId']} {status}"
        for path, verbs in described["paths"].items()
        for verb, operation in verbs.items()
        for status in operation["responses"]
    }
    schemas = {
        name: each["properties"] for name, each in described["components"]["schemas"].items()
    }
    return {
        "step": key_paths(client.post("/v1/step", json=body).json()),
        "refusal": key_paths(client.post("/v1/step", json={"n": -1}).json()),
        "health": key_paths(client.get("/healthz").json()),
        "operations": operations,
        "schemas": {f"{name}.{key}" for name, keys in schemas.items() for key in keys},
        "files": {
            path for path in ("/", "/model.bin", "/theme.css") if client.get(path).is_success
        },
    }


def public_results(model):
    data = reticent.read("ratings.csv", users="users.csv", items="items.csv")
    release = reticent.protect(data, max_unique=0.9, seed=1)
    session = model.start()
    return {
        "recommend": session.recommend(1),
        "exposure": session.exposure(),
        "preview": session.preview(),
        "advise": reticent.Guard(data).advise(["1", "2", "3", "4", "5"], "50"),
        "evaluate": reticent.evaluate(data, methods=["popular"], questions=[2]),
        "audit": reticent.audit(data, model=reticent.train(data, method="popular", questions=2)),
        "audit of a release": reticent.audit(
            release.data, source=data, key=release.key, attacks=["attributes"], attributes=["age"]
        ),
        "protect": release,
        "search": model.search("title", 1),
        "reasons": model.start(categories=["crime"]).recommend(1)[0].because,
        "holdout": reticent.train(data, method="popular", questions=2, holdout=True).holdout,
        "synthesize": reticent.synthesize(data, epsilon=50, size=300),
    }


def field_paths(value, path=""):
    """Every path to a field or property of a result. A `*` stands for any entry."""
    if isinstance(value, Mapping | list | tuple) and not hasattr(value, "_fields"):
        entries = value.values() if isinstance(value, Mapping) else value
        return {found for entry in entries for found in field_paths(entry, f"{path}.*")}
    if not type(value).__module__.startswith("reticent") or isinstance(value, reticent.Dataset):
        return set()
    names = {name for name, _ in inspect.getmembers(type(value), inspect.isdatadescriptor)}
    names |= set(getattr(value, "__dict__", ()))
    if dataclasses.is_dataclass(value):
        names |= {field.name for field in dataclasses.fields(value)}
    names = [name for name in names if not name.startswith(("_", "model_"))]
    paths = [(f"{path}.{name}", getattr(value, name)) for name in names]
    return {found for at, entry in paths for found in {at, *field_paths(entry, at)}}


def signature(function):
    """Each argument's name, kind and default."""
    return [
        [name, each.kind.name, "required" if each.default is each.empty else repr(each.default)]
        for name, each in inspect.signature(function).parameters.items()
        if name != "self"
    ]


def flags(command):
    """Each flag's default, how many values it takes, and whether it is required."""
    arguments = [each.name for each in command.params if not each.opts[0].startswith("-")]
    return {
        flag if flag.startswith("-") else f"argument {arguments.index(each.name)}": [
            repr(each.default), each.nargs, each.required,
        ]
        for each in command.params
        for flag in (*each.opts, *each.secondary_opts)
    }  # fmt: skip
