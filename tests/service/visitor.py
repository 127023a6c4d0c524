"""What a person does on the page, and what they should then see."""

import json
import re
from dataclasses import replace

from playwright.sync_api import expect

from reticent.interview.model import Model, parts_of
from reticent.privacy.guarantee import Guarantee

BUTTONS = {"like": "Like", "dislike": "Dislike", "unknown": "Don’t know it", "skip": "Skip"}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def pass_opening(page):
    page.locator("#interview").wait_for()
    if page.locator("#opening").is_visible():
        page.locator("#next").click()
    return page


def share(frame, address):
    site = address.removeprefix("http://")
    frame.get_by_label(f"Give my answers to {site}").check()
    press(frame, f"Share with {site}")


def framing(address, width=1200):
    return f'<iframe src="{address}" width="{width}" height="700"></iframe>'.encode()


def answer(page, session, *replies):
    """Answer lone questions on the page and in Python alike."""
    for reply in replies:
        press(page, BUTTONS.get(reply, f"{reply} out of 5"))
        session = session.answer({session.questions[0]: reply})
    return session


def tile(page, item):
    return page.locator(f'.tile:has([data-item="{item}"])')


def mark(page, marks):
    """Tap items on a wall. What is not a like takes a second step."""
    for item, reply in marks.items():
        tile(page, item).click()
        if reply != "like":
            press(page.locator("#tray"), BUTTONS.get(reply, f"{reply} out of 5"))


def unfold(page, part="#history"):
    if page.locator(part).get_attribute("open") is None:
        page.locator(f"{part} > summary").click()
    return page


def erase(page):
    unfold(unfold(page), "#erasing")
    press(page, "Yes, erase them and start again")


def saved_outcome(page):
    with page.expect_download() as saving:
        press(unfold(page), "Download my answers")
    return json.loads(saving.value.path().read_text())


def expect_picks(page, session):
    expect(page.locator("#picks .title")).to_have_text([it.title for it in session.recommend()])


def expect_meter(page, session):
    chances = session.exposure()["gender"].probabilities
    either = f"{chances['F']:.0%} likely female|{chances['M']:.0%} likely male"
    reading = page.locator(".attribute", has_text="gender").locator(".now .value")
    expect(reading).to_have_text(re.compile(either))


def expect_session(page, session):
    expect(page.locator("#questions .title")).to_have_text([it.title for it in session.preview()])
    expect_picks(page, session)
    expect_meter(page, session)


def with_guarantee(model):
    """A stand-in for a private model, whose results repeat."""
    return Model(replace(parts_of(model), guarantee=Guarantee(4, 1e-6, 0.3, False, ())))


def with_catalogue(model, **changes):
    trained = parts_of(model)
    return Model(replace(trained, catalogue=replace(trained.catalogue, **changes)))
