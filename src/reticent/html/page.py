"""Self-contained HTML pages. Whatever a template prints is escaped, unless it is a plot."""

import re
from collections.abc import Sequence
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from reticent.escaping import escape_controls
from reticent.files import PathLike, whole_file
from reticent.metrics.estimate import Estimate


def _label_cells(rows: Markup, header: Sequence[object]) -> Markup:
    """Give each cell its column's name, which a narrow screen shows in place of the header."""

    def label_row(row: re.Match[str]) -> str:
        names = iter(header)
        return re.sub(
            r"<t[dh]\b", lambda cell: f'{cell[0]} data-label="{escape(next(names))}"', row[0]
        )

    return Markup(re.sub(r"(?s)<tr\b.*?</tr>", label_row, rows))


def _mark_flags(text: str) -> Markup:
    """A browser would break a line inside a flag such as --max-auc."""
    escaped = str(escape(text))
    return Markup(re.sub(r"(?<![\w-])--[a-z-]{1,24}", r'<code class="whole">\g<0></code>', escaped))


_TEMPLATES = Environment(
    loader=PackageLoader("reticent", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["number"] = lambda value, spec=",": format(value, spec)
_TEMPLATES.filters["label_cells"] = _label_cells
_TEMPLATES.filters["mark_flags"] = _mark_flags
_TEMPLATES.tests["estimate"] = lambda value: isinstance(value, Estimate)


def render_page(template: str, /, **context: object) -> str:
    """Fill a template that extends base.html. It is named by its path in the package."""
    page = _TEMPLATES.get_template(template).render(version=version("reticent"), **context)
    return escape_controls(page)


def write_page(path: PathLike, html: str, *, private: bool = False) -> None:
    """A private page, such as one that names users, is readable by its owner alone."""
    with whole_file(path, private=private) as draft:
        draft.write_text(html, encoding="utf-8")
