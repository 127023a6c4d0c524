"""The size of the exported page on MovieLens 1M, and the CPU time of a step in Chromium."""

import gzip
import json
import shutil
import threading
from collections import defaultdict
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright
from yardstick import real_data

import reticent
from reticent.service.site import site_files, write_site

INTERVIEWS = 4
MODELS = {
    "mixture": {},
    "mixture, a wall of 12": {"per_screen": 12},
    "treemulti": {"method": "treemulti"},
}
# A step lasts from the press until the next questions are laid out. The picks, the previews and
# the meter follow once that frame has been drawn. In haste, Next comes at once after the last tap,
# so that the page has had no time to work out the next wall.
ANSWER_ALL = """async ([draws, inHaste]) => {
  const pause = () => new Promise((done) => setTimeout(done, 600));
  const drawn = (selector) => {
    const all = document.querySelectorAll(selector);
    return all[Math.floor(draws.pop() * all.length)];
  };
  const press = (kind, button) => {
    document.body.offsetHeight;
    console.timeStamp(kind);
    button.click();
    document.body.offsetHeight;
    console.timeStamp("done");
  };
  while (document.querySelector(".question, .wall")) {
    await pause(); // the page ignores presses for half a second
    if (document.querySelector(".question")) {
      press("step", drawn(".choice"));
      continue;
    }
    for (let taps = 3; taps--; ) {
      press("tap", drawn(".tile"));
      if (taps || !inHaste) await pause();
    }
    press(inHaste ? "step in haste" : "step", document.getElementById("next"));
  }
}"""


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def step_times(browser, address):
    """Each interview is in a new tab, so that no code has been warmed up."""
    rng = np.random.default_rng(0)
    times = defaultdict(list)
    for in_haste in [False, True] * INTERVIEWS:
        with browser.new_page(viewport={"width": 390, "height": 780}) as page:
            page.goto(address)
            for chip in rng.choice(8, 3, replace=False):
                page.locator("#categories .chip").nth(chip).click()
            for text in rng.choice(["alien", "toy story", "godfather", "fargo", "jaws"], 3):
                page.locator("#search").fill(text)
                page.locator("#found button").first.click()
            page.locator("#next").click()
            browser.start_tracing(page=page, categories=["devtools.timeline"])
            page.evaluate(ANSWER_ALL, [rng.random(100).tolist(), in_haste])
            events = json.loads(browser.stop_tracing())["traceEvents"]
            stamps = [event for event in events if event["name"] == "TimeStamp"]
            for start, done in zip(stamps[::2], stamps[1::2], strict=True):
                # The thread's own clock, which other work on the machine does not move.
                times[start["args"]["data"]["message"]].append((done["tts"] - start["tts"]) / 1000)
    return times


def main():
    data = real_data("ml-1m")
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=folder))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, options in MODELS.items():
            files = site_files(reticent.train(data, **options))
            write_site(files, Path(folder))
            size = sum(len(gzip.compress(content)) for content in files.values())
            print(f"{name}: {size / 1e6:.2f} MB gzipped")
            address = f"http://127.0.0.1:{server.server_port}/"
            for kind, times in step_times(browser, address).items():
                median, slow = np.percentile(times, [50, 95])
                print(f"  {kind:14} median {median:.1f} ms, 95% {slow:.1f}, of {len(times)}")


if __name__ == "__main__":
    main()
