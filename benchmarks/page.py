"""The size of the exported page on MovieLens 1M, and the time of a step in Chromium."""

import gzip
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright
from yardstick import real_data

import reticent
from reticent.service.site import site_files, write_site

FRAME_MS = 16
INTERVIEWS = 5
MODELS = {
    "mixture": {},
    "mixture, 6 a screen": {"per_screen": 6},
    "treemulti": {"method": "treemulti"},
}
# A step lasts from the click until the next questions, the picks and the meter are laid out.
# The previews and the reasons are computed once that frame has been drawn.
ANSWER_ALL = """async (draws) => {
  const afterFrame = (delay) =>
    new Promise((done) => requestAnimationFrame(() => setTimeout(done, delay))).then(now);
  const [times, now] = [[], () => performance.now()];
  while (document.querySelector(".question")) {
    await afterFrame(600); // the page ignores presses for half a second
    const choices = [...document.querySelectorAll(".question")].map((question) => {
      const all = question.querySelectorAll(".choice");
      return all[Math.floor(draws.pop() * all.length)];
    });
    if (choices.length > 1) for (const choice of choices.splice(0)) choice.click();
    document.body.offsetHeight;
    const [drawn, start] = [afterFrame(0), now()];
    (choices[0] ?? document.getElementById("next")).click();
    document.body.offsetHeight;
    const [step, previewed] = [now() - start, afterFrame(0)];
    times.push([step, (await previewed) - (await drawn)]);
  }
  return times;
}"""


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def step_times(browser, address):
    """Each interview is in a new tab, so that no code has been warmed up."""
    rng, times = np.random.default_rng(0), []
    for _ in range(INTERVIEWS):
        with browser.new_page() as page:
            page.goto(address)
            for chip in rng.choice(8, 3, replace=False):
                page.locator("#categories .chip").nth(chip).click()
            for text in rng.choice(["alien", "toy story", "godfather", "fargo", "jaws"], 3):
                page.locator("#search").fill(text)
                page.locator("#found button").first.click()
            page.locator("#next").click()
            times += page.evaluate(ANSWER_ALL, rng.random(100).tolist())
    return np.array(times)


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
            times, previews = step_times(browser, f"http://127.0.0.1:{server.server_port}/").T
            median, slow, slowest = np.percentile(times, [50, 95, 100])
            print(
                f"{name:20} {size / 1e6:.2f} MB gzipped. Step: median {median:.1f} ms, "
                f"95% {slow:.1f}, slowest {slowest:.1f}. "
                f"{np.sum(times <= FRAME_MS)} of {len(times)} fit in a frame. "
                f"Previews and reasons: median {np.median(previews):.1f} ms."
            )


if __name__ == "__main__":
    main()
