"""Every public name is documented, its example runs, and docs/api.md is current."""

import doctest
import inspect
import re
import runpy
import shutil
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

import reticent
from reticent.demo import DemoFolder

ROOT = Path(__file__).parents[1]
reference = SimpleNamespace(**runpy.run_path(ROOT / "docs" / "build_api.py"))
NAMES = reference.public_names()
EXAMPLES = {
    name: text for name in NAMES if (text := reference.sections(NAMES[name]).get("Example"))
}


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    reticent.train(DemoFolder(folder).fill()).save(folder / "demo.reticent")
    return folder


def test_the_version_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert reticent.__version__ == project["version"]


def test_the_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run docs/build_api.py"


@pytest.mark.parametrize("name", NAMES)
def test_arguments_and_results_are_documented(name):
    public = NAMES[name]
    sections = reference.sections(public)
    parameters = reference.parameters(public)
    assert sections[""]
    if parameters is None:
        return
    signature = inspect.signature(public)
    assert {*reference.entries(public, "Args")} == {*parameters}
    assert "Example" in sections
    assert "Returns" in sections or signature.return_annotation in (None, "None")
    assert not re.search(r"\bobject\b", str(signature))


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.slow
def test_the_example_runs(name, demo_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo_folder, tmp_path / "demo"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    example = doctest.DocTestParser().get_doctest(
        EXAMPLES[name], {"reticent": reticent}, name, "", 0
    )
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(example)
    assert (failed, attempted > 0) == (0, True)
