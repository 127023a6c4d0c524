"""Write the fixtures of a release: `python -m released.record FOLDER`, with that release's code.

Names of models after FOLDER record those alone, which is enough for a new format of model file.
A recorded model, session or ledger is never rewritten. A later release gets a folder of its own.
"""

import inspect
import json
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from released import observe
from released.sample import write_sample
from typer.main import get_command

import reticent
from reticent.cli.app import build_app
from reticent.service import create_app

VECTORS = {str(user): [user % 3, user % 5 / 4, 1.0] for user in range(1, 301)}
ITEM_VECTORS = {str(item): [item % 4 == 1, item % 7 / 6] for item in range(1, 65)}
MODELS = {
    "mixture-stars": {"answers": "stars", "questions": 5, "user_vectors": VECTORS},
    "mixture-content": {"questions": 5, "item_vectors": ITEM_VECTORS, "stop_early": 0.01},
    "mixture-private": {"questions": 3, "epsilon": 50},
    "mixture-implicit": {"questions": 2},
    "mixture-protected": {
        "questions": 4, "protect": ["gender"], "max_auc": 0.62, "sensitive": ["genre=horror"],
    },
    "treemulti-grid": {
        "method": "treemulti", "questions": 2, "per_screen": 2, "available": range(1, 50),
    },
    "weight": {"method": "weight", "questions": 3},
}  # fmt: skip


def record_models(folder, names=MODELS):
    recorded = {}
    for name in names:
        implicit = name.endswith("implicit")
        data = reticent.read("ratings.csv", users="users.csv", items="items.csv", implicit=implicit)
        reticent.train(data, **MODELS[name]).save(folder / f"{name}.reticent")
        model = reticent.load(folder / f"{name}.reticent")
        people = [person for person in observe.PEOPLE if not (implicit and person == "rater")]
        opening = observe.PEOPLE["opener"][1]
        if "protect" in MODELS[name]:  # its budget leaves no room for an opening
            people.remove("opener")
            opening = {}
        saved = model.start(known={"9": "like"}, available=model.items[:40], **opening)
        saved = saved.answer(dict.fromkeys(saved.questions, "like"))
        recorded[name] = {
            "model": observe.contents(model),
            "interviews": {
                person: observe.results(observe.interviewed(model, person)) for person in people
            },
            "saved": saved.to_json(),
            "resumed": observe.results(saved),
        }
    return recorded


def record_arguments():
    callables = {"service.create_app": create_app, "Guard": reticent.Guard}
    for name in reticent.__all__:
        public = getattr(reticent, name)
        members = vars(public).items() if inspect.isclass(public) else ()
        named = {name: public} | {f"{name}.{m}": v for m, v in members if not m.startswith("_")}
        callables |= {path: each for path, each in named.items() if inspect.isfunction(each)}
    return {path: observe.signature(each) for path, each in callables.items()}


def record_flags():
    return {
        name: observe.flags(command) for name, command in get_command(build_app()).commands.items()
    }


def record_fields(model):
    """Only the fields that the release's docs name are promised."""
    root = Path(reticent.__file__).parents[2]
    text = "".join(page.read_text() for page in [root / "README.md", *root.glob("docs/*.md")])
    documented = {"*", *re.findall(r"[.`](\w+)", text)}
    return {
        name: {path for path in observe.field_paths(result) if {*path.split(".")[1:]} <= documented}
        for name, result in observe.public_results(model).items()
    }


def record(folder):
    models = record_models(folder)
    model = reticent.load(folder / "mixture-stars.reticent")
    receipt = observe.run([*observe.LEDGER_QUERY, "--where", "gender = F", "--budget", "0.6"])
    printed = {name: observe.run(line) for name, line in observe.COMMANDS.items()}
    shutil.copy("ledger.sqlite", folder)
    shutil.copy("training.sqlite", folder)
    return {
        "models": models,
        "ledger": {"value": receipt["value"], "training": printed["ledger"] | {"ledger": None}},
        "arguments": record_arguments(),
        "flags": record_flags(),
        "keys": {name: observe.key_paths(value) for name, value in printed.items()},
        "routes": observe.route_keys(model),
        "fields": record_fields(model),
    }


if __name__ == "__main__":
    target, names = Path(sys.argv[1]).resolve(), sys.argv[2:]
    with TemporaryDirectory() as scratch, chdir(scratch):
        write_sample(Path())
        topics = {"models": record_models(target, names)} if names else record(target)
        for topic, entries in topics.items():
            lines = (
                f"{json.dumps(key)}: {json.dumps(entry, default=sorted)}"
                for key, entry in entries.items()
            )
            (target / f"{topic}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
