"""The three reports as their readers meet them: on a phone, in the dark and on paper."""

import base64
import io
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from pypdf import PdfReader
from selenium import webdriver

import reticent
from reticent.data.generated import demo_data
from reticent.interview.evaluation.report import render_evaluation
from reticent.straddlers import experiments
from reticent.straddlers.experiments import hammocks
from reticent.straddlers.report import render_hammocks

pytestmark = pytest.mark.slow

PHONE = 390
PRINTED_A4 = 688  # pixels between the margins
OPEN_ALL = "document.querySelectorAll('details').forEach(part => part.open = true)"
CUT_OFF = """() => [document.documentElement, ...document.querySelectorAll('.scroll, pre, figure')]
    .filter(box => box.scrollWidth > box.clientWidth + 1
        || box.getBoundingClientRect().right > innerWidth + 1)
    .map(box => box.outerHTML.slice(0, 120))"""
BROKEN_FLAGS = """() => {
    const texts = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT);
    const broken = [];
    while (texts.nextNode()) {
        for (const flag of texts.currentNode.data.matchAll(/--[a-z-]+/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, flag.index);
            range.setEnd(texts.currentNode, flag.index + flag[0].length);
            if (range.getClientRects().length > 1) broken.push(flag[0]);
        }
    }
    return broken;
}"""


@pytest.fixture(scope="module", params=["audit", "evaluation", "hammocks"])
def html(request, tmp_path_factory):
    data = demo_data(users=300, seed=10)
    if request.param == "audit":
        path = tmp_path_factory.mktemp("audit") / "audit.html"
        reticent.write_report(reticent.audit(data), path)
        return path.read_text("utf-8")
    if request.param == "evaluation":
        return render_evaluation(reticent.evaluate(data, methods=["popular", "mean"], questions=2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(experiments, "TRIALS", 100)
        return render_hammocks(hammocks(data, with_experiments=True))


@pytest.fixture
def report(browser, html):
    with browser.new_context(viewport={"width": PHONE, "height": 800}) as context:
        page = context.new_page()
        page.set_content(html)
        page.evaluate(OPEN_ALL)
        yield page


@pytest.mark.parametrize(
    ("media", "width"), [("screen", PHONE), ("screen", 800), ("print", PRINTED_A4)]
)
def test_nothing_is_cut_off(report, media, width):
    report.emulate_media(media=media)
    report.set_viewport_size({"width": width, "height": 800})
    assert report.evaluate(CUT_OFF) == []


def test_a_cell_names_its_column_where_a_phone_hides_the_header(report):
    table = report.locator("table.wide, table.wider").first
    labels = (
        table.locator("tbody tr")
        .first.locator("> *")
        .evaluate_all("cells => cells.map(cell => getComputedStyle(cell, '::before').content)")
    )
    assert not table.locator("thead").is_visible()
    assert [label.strip('" ') for label in labels] == table.locator("thead th").all_text_contents()


def test_no_line_breaks_inside_a_flag(report):
    assert "<code" not in report.inner_text("main")
    for width in range(320, 480, 20):
        report.set_viewport_size({"width": width, "height": 800})
        assert report.evaluate(BROKEN_FLAGS) == []


def test_links_lead_to_sections(report):
    targets = report.locator("a[href^='#']").evaluate_all(
        "links => links.map(a => a.hash.slice(1))"
    )
    assert all(report.locator(f"[id='{target}']").count() == 1 for target in targets)


def test_the_dark_theme_is_legible_and_reaches_the_plots_but_not_the_printer(report):
    def brightness(selector, style):
        colour = report.locator(selector).first.evaluate(f"e => getComputedStyle(e).{style}")
        return sum(map(int, colour.strip("rgb()").split(","))) / 765

    report.emulate_media(color_scheme="dark")
    assert brightness("body", "backgroundColor") < 0.2 < 0.6 < brightness("svg text", "fill")
    found = Axe().run(report, context={"exclude": ["svg > *"]}).response["violations"]
    assert [(rule["id"], rule["nodes"][0]["html"]) for rule in found] == []
    report.emulate_media(media="print")
    assert brightness("svg text", "fill") < 0.5 < brightness("body", "backgroundColor")


def words_in(pdf):
    return "".join(
        "".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages
    )


def printed_by_chromium(path, request):
    with request.getfixturevalue("browser").new_context() as context:
        page = context.new_page()
        page.goto(path.as_uri())
        assert not page.locator(".folded").last.is_visible()
        return page.pdf()


def printed_by_firefox(path, _):
    firefox, driver = map(shutil.which, ("firefox", "geckodriver"))
    if not (firefox and driver):
        pytest.skip("there is no firefox or geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = firefox
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as window:
        window.get(path.as_uri())
        assert not window.find_elements("css selector", ".folded")[-1].is_displayed()
        return base64.b64decode(window.print_page())


@pytest.mark.parametrize("printed", [printed_by_chromium, printed_by_firefox])
def test_folded_sections_are_printed(printed, request, tmp_path):
    result = reticent.audit(demo_data(users=100, seed=10), attacks=["straddlers", "probing"])
    reticent.write_report(result, tmp_path / "audit.html")
    words = words_in(printed(tmp_path / "audit.html", request))
    assert words.count("Theattackbesideitscontrol") == len(result.findings) == 2


@pytest.mark.parametrize("paper", ["A4", "A5"])
def test_no_printed_page_ends_with_a_heading(report, paper):
    # A mark that takes no room shows where a heading ends.
    report.locator("h2, h3, summary, caption, thead th:last-child").evaluate_all(
        "all => all.forEach(heading => heading.innerHTML += '<i style=font-size:2px> @@</i>')"
    )
    pages = [page.extract_text() for page in PdfReader(io.BytesIO(report.pdf(format=paper))).pages]
    assert len(pages[0]) > 400  # the title is not left alone on its page
    assert sum("@@" in text for text in pages) > 2
    assert [text[-80:] for text in pages if text.rstrip().endswith("@@")] == []
