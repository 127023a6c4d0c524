import json
import shutil
import subprocess
import threading
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from service.visitor import pass_opening

import reticent
from reticent.data.generated import demo_data
from reticent.data.scale import IMPLICIT
from reticent.service.site import site_files, write_site


@pytest.fixture(scope="session")
def data():
    data = demo_data(users=400, seed=10)
    return replace(data, listed=np.ones(len(data.items), bool))  # as if from an items file


@pytest.fixture(scope="session")
def trained(data):
    """A model with vectors for each set of options, trained once."""
    vectors = dict(zip(data.users, np.random.default_rng(10).normal(size=(400, 3)), strict=True))
    return cache(partial(reticent.train, data, user_vectors=vectors))


@pytest.fixture(scope="session")
def model(trained):
    return trained(questions=5)


@pytest.fixture(scope="session")
def wall(trained):
    return trained(per_screen=12)


@pytest.fixture(scope="session")
def shop_model(data):
    """From purchases, which have no stars."""
    purchases = replace(data.ratings, values=np.ones_like(data.ratings.values))
    return reticent.train(replace(data, ratings=purchases, scale=IMPLICIT))


@pytest.fixture
def node(tmp_path):
    """Run an ES module in a folder, and return the JSON that it prints."""
    program = shutil.which("node") or pytest.skip("there is no node on PATH")

    def run(script, given=None, folder=tmp_path):
        command = [program, "--input-type=module", "--eval", script]
        done = subprocess.run(
            command, input=json.dumps(given), cwd=folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "demo.reticent"
    model.save(path)
    return path


# The page ignores presses for half a second after each step, which most tests need not wait for.
NO_SETTLING = """{
  const wait = setTimeout;
  window.setTimeout = (work, delay) => (delay === 500 ? work() : wait(work, delay));
}"""


@pytest.fixture(scope="module")
def context(browser, request):
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(15_000)
        if not getattr(request.module, "REAL_TIME", False):
            context.add_init_script(NO_SETTLING)
        yield context


@pytest.fixture
def page(context):
    """A tab, which fails the test if a script throws or breaks the content security policy.

    A new tab costs more than most tests, so it stays open for the next unless a test closes it.
    """
    if not context.pages:
        tab = context.new_page()
        tab.on("pageerror", lambda error: tab.faults.append(error.message))
        tab.on("console", lambda line: "violates" in line.text and tab.faults.append(line.text))
    page = context.pages[0]
    page.faults = []
    page.set_viewport_size({"width": 1280, "height": 720})
    page.emulate_media(color_scheme="light")
    yield page
    assert not page.faults


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def ports():
    """They stay taken, so that no test finds what another left in an origin's storage."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def host(tmp_path_factory, ports):
    """Put files on a plain web server, at an origin of their own, and return its address."""

    def start(files):
        folder = tmp_path_factory.mktemp("site")
        write_site(files, folder)
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=folder))
        ports.enter_context(server)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    with ExitStack() as servers:
        yield start


@pytest.fixture
def visit(page, host):
    """Export a model, and open its page. Unless `opening` is set, go on to the first question."""

    def open_page(model, opening=False, **options):
        page.goto(host(site_files(model, **options)))
        page.locator("#interview").wait_for()
        return page if opening else pass_opening(page)

    return open_page
