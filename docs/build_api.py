"""Write api.md from the public docstrings: `python docs/build_api.py`."""

import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path

import reticent
from reticent.service import create_app

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# Python API

This page lists every public name, and `python docs/build_api.py` writes it from the docstrings.
In Python, `help(reticent.train)` also shows the types, the errors and an example.

An argument that is also a command's flag has the flag's name: `min_group` is `--min-group`. Bad
input raises `ReticentError`, and `reticent.__version__` is the installed version.
"""
SECTION = re.compile(r"^(Args|Attributes|Returns|Raises|Example):\n", re.MULTILINE)
ENTRY = re.compile(r"^([\w*, ]+): (.*(?:\n +.*)*)", re.MULTILINE)
WIDTH = 100


def public_names():
    """Each function, class, method and property, by its dotted name. Functions come first."""
    found = {}
    for name in sorted(reticent.__all__, key=str.swapcase):
        found[name] = public = getattr(reticent, name)
        for member, value in vars(public).items() if inspect.isclass(public) else ():
            documented = inspect.isfunction(value) or isinstance(value, property | cached_property)
            if documented and not member.startswith("_"):
                found[f"{name}.{member}"] = value
    return found | {"service.create_app": create_app}


def is_member(name):
    return "." in name and name.partition(".")[0] in reticent.__all__


def sections(public):
    """A docstring's sections by their headings. The text before the first is under ""."""
    opening, *parts = SECTION.split(inspect.getdoc(public) or "")
    bodies = (textwrap.dedent(body).strip() for body in parts[1::2])
    return {"": opening.strip(), **dict(zip(parts[::2], bodies, strict=True))}


def entries(public, heading):
    """The names and descriptions in one section, such as Args."""
    found = ENTRY.findall(sections(public).get(heading, ""))
    return {name: " ".join(text.split()) for name, text in found}


def parameters(public):
    """None for a property, and for a class that users do not build themselves."""
    if not callable(public) or (inspect.isclass(public) and "Args" not in sections(public)):
        return None
    return {
        name: parameter.replace(annotation=parameter.empty)
        for name, parameter in inspect.signature(public).parameters.items()
        if name != "self"
    }


def call(name, public):
    """The signature without its types. A long one leaves its options to the list below it."""
    arguments = parameters(public).values()
    whole = f"{name}{inspect.Signature(arguments)}"
    if len(whole) <= WIDTH:
        return whole
    positional = [str(each) for each in arguments if each.kind != each.KEYWORD_ONLY]
    return f"{name}({', '.join([*positional, '*', '...'])})"


def described_elsewhere(name, public):
    """The arguments that need no second description, and a link to the first."""
    own = entries(public, "Args")
    if name == "read":
        return [argument for argument in own if argument != "data"], "[Inputs](inputs.md)"
    if name == "evaluate":
        trains = entries(reticent.train, "Args")
        return [each for each in own if own[each] == trains.get(each)], "[`train`](#train)"
    return [], ""


def argument_list(name, public):
    elsewhere, link = described_elsewhere(name, public)
    lines = []
    for argument, text in entries(public, "Args").items():
        parameter = parameters(public)[argument]
        name_will_do = parameter.default is None or str(parameter) in call(name, public)
        if argument not in elsewhere:
            lines.append(f"- `{argument if name_will_do else parameter}`: {text}")
    if elsewhere:
        lines.append(f"- See {link} for `{'`, `'.join(elsewhere)}`.")
    return "\n".join(lines)


def attribute_list(name, public, names):
    attributes = entries(public, "Attributes")
    for member, value in names.items():
        owner, _, attribute = member.partition(".")
        if owner == name and not callable(value):
            attributes[attribute] = " ".join(sections(value)[""].split())
    return "\n".join(f"- `.{attribute}`: {text}" for attribute, text in attributes.items())


def entry(name, public, names):
    """The paragraphs on one function, class or method."""
    text = sections(public)
    if is_member(name):
        yield f"### `{call(name, public)}`"
    else:
        yield f"## {name}"
        if parameters(public) is not None:
            yield f"`{call(name, public)}`"
    yield text[""]
    yield argument_list(name, public)
    yield attribute_list(name, public, names)
    if returned := text.get("Returns"):
        yield f"**Returns:** {returned}"


def page():
    names = public_names()
    links = (f"[{x}](#{x.lower().replace('.', '')})" for x in names if not is_member(x))
    blocks = [INTRODUCTION.strip(), textwrap.fill(", ".join(links), WIDTH)]
    for name, public in names.items():
        if callable(public):
            blocks += entry(name, public, names)
    text = "\n\n".join(filter(None, blocks)) + "\n"
    return re.sub(r"(?<=\s)docs/([\w-]+\.md)", r"[\1](\1)", text)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
