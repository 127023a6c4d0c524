"""The page in a cross-site frame in Firefox and WebKit, through WebDriver."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.support.ui import WebDriverWait
from service.visitor import framing

from reticent.service.site import site_files

LISTEN = b"<script>addEventListener('message', ({ data }) => (window.heard = data))</script>"
STORED = "return [sessionStorage.length, localStorage.length]"


def program(name):
    return shutil.which(name) or pytest.skip(f"there is no {name} on PATH")


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox")
    options.add_argument("-headless")
    # As in every Firefox before 148, only the referrer then names the parent.
    options.set_preference("dom.location.ancestorOrigins.enabled", False)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


@contextmanager
def webkit():
    driver_path = program("WebKitWebDriver")
    command = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x1024x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            display = {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            service = webdriver.WebKitGTKService(driver_path, env=os.environ | display)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
                yield driver
        finally:
            screen.terminate()


class Visitor:
    def __init__(self, driver):
        self.driver, self.until = driver, WebDriverWait(driver, 30, 0.05).until

    def find(self, selector):
        ready = f"#reticent:not(.settling) #interview:not([hidden]) {selector}"
        return self.until(lambda driver: driver.find_element("css selector", ready))

    def open(self, shop):
        self.driver.get(shop)
        self.driver.switch_to.frame(0)
        self.find("#heading")

    def press(self, *selectors):
        for selector in selectors:
            found = self.find(selector)
            self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
            found.click()

    def expect_picks(self, session):
        titles = [pick.title for pick in session.recommend()]
        self.until(lambda _: self.texts("#picks .title") == titles)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)"
        return self.driver.execute_script(script, selector)


@pytest.mark.slow
@pytest.mark.parametrize(("browser", "referrer_only"), [(firefox, True), (webkit, False)])
def test_an_interview_is_kept_shared_and_erased(browser, referrer_only, host, wall):
    # To a browser, localhost is another site than 127.0.0.1, and its storage is a third party's.
    interview = host(site_files(wall)).replace("127.0.0.1", "localhost")
    shop = host({"index.html": LISTEN + framing(interview, 390)})
    session = wall.start(categories=wall.categories[:1], favourites=["1"])
    with browser() as driver:
        visitor = Visitor(driver)
        visitor.open(shop)
        assert driver.execute_script("return !location.ancestorOrigins") == referrer_only
        visitor.press("#categories button")
        visitor.find("#search").send_keys("orbitl com")
        visitor.press("#found button", "#next")
        for _ in range(2):
            liked, disliked, *rest = session.questions
            visitor.press(f'[data-item="{liked}"]', f'[data-item="{disliked}"]', "#tray .dislike")
            visitor.press("#next")
            marks = {liked: "like", disliked: "dislike"}
            session = session.answer(dict.fromkeys(rest, "unknown") | marks)
            visitor.expect_picks(session)
            visitor.open(shop)
            visitor.expect_picks(session)
        assert visitor.texts("#kept")[0].startswith("They are kept in this tab")

        visitor.press("#stop", "#remember", "#agree")
        assert visitor.texts("#share") == [f"Share with {shop.removeprefix('http://')}"]
        visitor.press("#share")
        driver.switch_to.default_content()
        outcome = visitor.until(lambda _: driver.execute_script("return window.heard"))
        assert (outcome["answers"], outcome["favourites"]) == (session.answers, ["1"])
        assert outcome["vector"] == pytest.approx(session.vector.tolist(), abs=1e-5)

        visitor.open(shop)
        visitor.expect_picks(session)
        assert driver.execute_script(STORED) == [0, 1]
        visitor.press("#history > summary", "#erasing > summary", "#erase")
        visitor.open(shop)
        visitor.expect_picks(wall.start())
        assert driver.execute_script(STORED) == [0, 0]
