"""Joins the engine's ES modules into one, so that an export needs no build step.

It knows only the forms that the engine uses: named imports from its own files, `export` before a
declaration, and in the entry point named re-exports.
"""

import re
from graphlib import TopologicalSorter
from pathlib import Path

_IMPORT = re.compile(r'^(import|export) \{([^}]*)\} from "(\.[^"]+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?function |class |const )(\w+|\[[^]]*\])", re.MULTILINE)


def joined(entry: Path) -> str:
    """Each module gets a scope of its own, after those that it imports."""
    sources: dict[Path, str] = {}
    imports: dict[Path, list[Path]] = {}
    waiting = [entry]
    while waiting:
        if (path := waiting.pop()) not in sources:
            sources[path] = path.read_text("utf-8")
            imports[path] = [path.parent / name for *_, name in _IMPORT.findall(sources[path])]
            waiting += imports[path]
    *modules, _ = TopologicalSorter(imports).static_order()
    scopes = [_scope(path, _IMPORT.sub(_destructured, sources[path])) for path in modules]
    return "\n".join([*scopes, _IMPORT.sub(_destructured, sources[entry])])


def _scope(path: Path, source: str) -> str:
    names = ", ".join(name.strip("[],\n ") for _, name in _EXPORT.findall(source))
    body = _EXPORT.sub(r"\1\2", source)
    return f"const {path.stem}_js = (() => {{\n{body}\nreturn {{ {names} }};\n}})();\n"


def _destructured(statement: re.Match[str]) -> str:
    keyword, names, path = statement.groups()
    export = "export " if keyword == "export" else ""
    return f"{export}const {{{names.replace(' as ', ': ')}}} = {Path(path).stem}_js;\n"
