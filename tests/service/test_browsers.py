"""A whole interview and its hand-over in Firefox and WebKit, through WebDriver."""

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
        ready = f"body:not(.settling) #interview:not([hidden]) {selector}"
        return self.until(lambda driver: driver.find_element("css selector", ready))

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)"
        return self.driver.execute_script(script, selector)


@pytest.mark.parametrize(("browser", "referrer_only"), [(firefox, True), (webkit, False)])
def test_a_whole_interview_and_the_hand_over(browser, referrer_only, host, model):
    shop = host({"index.html": LISTEN + framing(host(site_files(model)), 390)})
    session = model.start(categories=model.categories[:1], favourites=["1"])
    with browser() as driver:
        visitor = Visitor(driver)
        driver.get(shop)
        driver.switch_to.frame(0)
        assert driver.execute_script("return !location.ancestorOrigins") == referrer_only
        visitor.find("#categories button").click()
        visitor.find("#search").send_keys("orbitl com")
        visitor.find("#found button").click()
        visitor.find("#next").click()
        for reply in ["like", "dislike", "unknown", "skip", "like"]:
            visitor.find(f"button.{reply}").click()
            session = session.answer({session.questions[0]: reply})
            assert visitor.texts("#picks .title") == [it.title for it in session.recommend()]
        visitor.find("#agree").click()
        assert visitor.texts("#hand-over") == [f"Share with {shop.removeprefix('http://')}"]
        visitor.find("#hand-over").click()
        driver.switch_to.default_content()
        outcome = visitor.until(lambda _: driver.execute_script("return window.heard"))
    assert (outcome["answers"], outcome["favourites"]) == (session.answers, ["1"])
    assert outcome["vector"] == pytest.approx(session.vector.tolist(), abs=1e-5)
