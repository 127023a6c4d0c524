"""What a person does on the page, and what they should then see."""

from dataclasses import replace

from playwright.sync_api import expect

from reticent.interview.model import Model, parts_of

BUTTONS = {"like": "Like", "dislike": "Dislike", "unknown": "Not seen", "skip": "Skip"}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def answer(page, session, *replies):
    """Answer lone questions on the page and in Python alike."""
    for reply in replies:
        press(page, BUTTONS.get(reply, f"{reply} out of 5"))
        session = session.answer({session.questions[0]: reply})
    return session


def expect_picks(page, session):
    expect(page.locator("#picks .title")).to_have_text([it.title for it in session.recommend()])


def expect_meter(page, session):
    chances = session.exposure()["gender"].probabilities
    guess = max(chances, key=chances.get)
    reading = page.locator(".attribute", has_text="gender").locator(".now")
    expect(reading).to_contain_text(f"{chances[guess]:.0%} likely “{guess}”")


def expect_session(page, session):
    expect(page.locator(".question h3")).to_have_text([it.title for it in session.preview()])
    expect(page.locator("#answers li")).to_have_count(len(session.answers))
    expect_picks(page, session)
    expect_meter(page, session)


def with_catalogue(model, **changes):
    trained = parts_of(model)
    return Model(replace(trained, catalogue=replace(trained.catalogue, **changes)))
