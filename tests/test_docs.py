"""The examples in the docs run, and their links lead somewhere."""

import io
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from reticent.cli.app import build_app
from reticent.demo import DemoFolder

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# Blocks marked `shell` or `py` need a server, a cluster or a download.
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMANDS = get_command(build_app()).commands
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands_in(block):
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", "").splitlines())
    return [words[1:] for words in lines if words[:1] == ["reticent"]]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
@pytest.mark.slow
def test_examples_run_on_the_demo_files(page, cli, tmp_path, monkeypatch):
    DemoFolder(tmp_path).fill()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr("sys.stdin", io.StringIO("l\nn\nq\n"))
    names = {}
    for language, block in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
            continue
        for arguments in commands_in(block):
            run = cli(*arguments)
            assert run.status == 0, f"reticent {shlex.join(arguments)}\n{run.err}"


@each_page
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_docs_and_the_flags_agree(name):
    spellings = [
        {*parameter.opts, *parameter.secondary_opts}
        for parameter in COMMANDS[name].params
        if parameter.param_type_name == "option" and not parameter.hidden
    ]
    text = "".join(page.read_text() for page in PAGES).replace("\\\n", "")
    documented = flags_in(text)
    assert [flag for flag in spellings if not flag & documented] == []
    uses = re.findall(rf"(?<![\w/-])reticent {name}\b[^`|#\n]*", text)
    assert uses
    assert flags_in(" ".join(uses)) <= {"--help"}.union(*spellings)
