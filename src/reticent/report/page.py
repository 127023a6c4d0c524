"""Self-contained HTML pages. Whatever a template prints is escaped, unless it is a plot."""

from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from reticent.files import PathLike, whole_file
from reticent.measures.estimate import Estimate

_TEMPLATES = Environment(
    loader=PackageLoader("reticent.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["number"] = lambda value, spec=",": format(value, spec)
_TEMPLATES.tests["estimate"] = lambda value: isinstance(value, Estimate)


def render_page(template: str, /, **context: object) -> str:
    """Fill a template of report/templates, which extends base.html."""
    return _TEMPLATES.get_template(template).render(version=version("reticent"), **context)


def write_page(path: PathLike, html: str, *, private: bool = False) -> None:
    """A private page, such as one that names users, is readable by its owner alone."""
    with whole_file(path, private=private) as draft:
        draft.write_text(html, encoding="utf-8")
