"""Write api.md from the public docstrings: `python docs/build_api.py`."""

import ast
import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path

import reticent
from reticent.service import create_app

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# Python API

This page lists every public name. `python docs/build_api.py` writes it from the docstrings.
The examples run in the folder that `reticent demo` writes, after `import reticent`.
`reticent.__version__` is the installed version, and the [glossary](glossary.md) explains the terms.

In the signatures, `PathLike` is a string or a `pathlib.Path`, and `Floats` and `Ints` are NumPy
arrays. A `Reply` is `"like"`, `"dislike"`, `"unknown"` (not seen), `"skip"` or a rating.
"""
SECTION = re.compile(r"^(Args|Attributes|Returns|Raises|Example):\n", re.MULTILINE)
ENTRY = re.compile(r"^([\w*, ]+): (.*(?:\n +.*)*)", re.MULTILINE)
COLUMNS = {
    "Args": "Argument | Meaning",
    "Attributes": "Attribute | Meaning",
    "Raises": "Raises | When",
}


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


def sections(public):
    """A docstring's sections by their headings. The text before the first is under ""."""
    opening, *parts = SECTION.split(inspect.getdoc(public) or "")
    bodies = (textwrap.dedent(body).strip() for body in parts[1::2])
    return {"": opening.strip(), **dict(zip(parts[::2], bodies, strict=True))}


def definition(public):
    """The `def` as it is written, so that type aliases keep their names.

    A class has one only if it documents arguments, since users do not build the others.
    """
    if inspect.isclass(public):
        if "Args" not in sections(public):
            return None
        public = public.__init__
    function = getattr(public, "fget", None) or getattr(public, "func", public)
    node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    node.args.args = [argument for argument in node.args.args if argument.arg != "self"]
    if node.args.kwarg and hasattr(function, "__signature__"):  # it spells its `**options` out
        options = list(function.__signature__.parameters.values())[len(node.args.args) :]
        node.args.kwarg = None
        node.args.kwonlyargs = [ast.arg(one.name, ast.Name(one.annotation)) for one in options]
        node.args.kw_defaults = [ast.Constant(one.default) for one in options]
    return node


def signature(name, public):
    if (node := definition(public)) is None:
        return None
    returns = ast.unparse(node.returns).strip("'")
    if not callable(public):
        return f"{name}: {returns}"
    arguments = ast.unparse(node.args).replace("=", " = ")
    ending = "" if inspect.isclass(public) else f" -> {returns}"
    if len(line := f"{name}({arguments}){ending}") <= 100:
        return line
    lines = re.split(r", (?=\*|\w+: )", arguments)
    return f"{name}(\n" + "".join(f"    {line},\n" for line in lines) + f"){ending}"


def rendered(heading, body):
    if heading == "Example":
        return f"```pycon\n{body}\n```"
    if heading not in COLUMNS:
        return f"**{heading}:** {body}" if heading else body
    rows = (
        f"| `{name}` | " + " ".join(text.split()).replace("|", r"\|") + " |"
        for name, text in ENTRY.findall(body)
    )
    return "\n".join([f"| {COLUMNS[heading]} |", "| --- | --- |", *rows])


def page():
    names = public_names()
    members = {name for name in names if name.partition(".")[0] in names and "." in name}
    links = (f"[{x}](#{x.lower().replace('.', '')})" for x in names if x not in members)
    blocks = [INTRODUCTION.strip(), textwrap.fill(" · ".join(links), 100)]
    for name, public in names.items():
        blocks.append(f"{'###' if name in members else '##'} {name}")
        if line := signature(name, public):
            blocks.append(f"```py\n{line}\n```")
        blocks += [rendered(*section) for section in sections(public).items()]
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
