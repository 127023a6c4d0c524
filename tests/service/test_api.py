import json
from dataclasses import replace
from functools import partial
from unittest.mock import ANY

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from service.visitor import with_catalogue

import reticent
import reticent.service
from reticent.data.vocabulary import Vocabulary
from reticent.service.api import MAX_BODY_BYTES
from reticent.service.step import MOST_EXPLAINED, MOST_REPLIES

SHOP = "https://shop.example"
create_app = partial(reticent.service.create_app, allow_exact=True)


@pytest.fixture(scope="module")
def client(model_file):
    return TestClient(create_app(model_file))


def step(client, path="/v1/step", **body):
    response = client.post(path, json=body)
    assert response.status_code == 200, response.text
    return response.json()


def items(entries):
    return [entry["item"] for entry in entries]


def described(picks):
    return [
        vars(it) | {"because": [vars(reason) for reason in it.because], "reason": ANY}
        for it in picks
    ]


def test_a_whole_interview_equals_a_session(client, model):
    session = model.start()
    for reply in ["like", "skip", 2, "unknown", "dislike", None]:
        assert step(client, answers=session.answers, reasons=True) == {
            "model": model.id,
            "questions": [{"item": it, "title": model.title(it)} for it in session.questions],
            "recommendations": described(session.recommend()),
            "ignored": [],
            "vector": pytest.approx(session.vector.tolist()),
        }
        session = session.answer(dict.fromkeys(session.questions, reply))
    assert len(session.answers) == 5


def test_items_come_with_their_link_price_and_picture_and_picks_with_a_sentence(model, tmp_path):
    details = {"link": "/p/{}", "price": "{}.50 EUR", "picture": "https://img.example/{}"}
    columns = {f"{name}s": list(map(form.format, model.items)) for name, form in details.items()}
    (wording := tmp_path / "de.json").write_text('{"because_favourite": "Wegen {title}"}')
    client = TestClient(create_app(with_catalogue(model, **columns), wording=wording, page=False))
    response = step(client, favourites=["1"])
    matches = step(client, "/v1/search", text="comet")["matches"]
    for entry in [*response["questions"], *response["recommendations"], *matches]:
        assert all(entry[name] == form.format(entry["item"]) for name, form in details.items())
    assert response["recommendations"][0]["reason"] == "Wegen The Orbital Comet"
    [pick] = step(client, reasons=True, n=1)["recommendations"]
    assert pick["reason"] == "Popular with many people"


def test_known_ratings_exclusions_and_length(client, model):
    session = model.start(known={"7": 5})
    best = [entry.item for entry in session.recommend(4)]
    response = step(client, known={"7": 5}, n=3, exclude=[best[0], "gone"])
    assert items(response["questions"]) == session.questions
    assert items(response["recommendations"]) == best[1:]


def test_an_opening_from_the_list_and_the_search_shapes_the_step(client, model):
    offer = client.get("/v1/categories").json()
    assert offer == {"model": model.id, "categories": list(model.categories), "search": True}
    [match] = step(client, "/v1/search", text="orbitl com", n=1)["matches"]
    assert match == {"item": "1", "title": "The Orbital Comet"}
    opening = {"favourites": ["1"], "categories": ["horror"], "known": {"7": 5}}
    opening["available"] = model.items[::2]
    session, controls = model.start(**opening), {"novelty": 0.5, "variety": 1}
    picks = session.recommend(**controls, categories=["space", "horror"])

    response = step(client, **opening, **controls, only_categories=["space", "horror"])
    assert items(response["questions"]) == session.questions
    assert response["recommendations"] == described(picks)
    assert any(pick.because for pick in picks)


@pytest.mark.parametrize(
    ("fields", "explained"),
    [
        ({}, False),
        ({"model": "older"}, False),
        ({"reasons": True}, True),
        ({"categories": []}, True),
        ({"favourites": ["1"], "reasons": False}, False),
    ],
)
def test_reasons_come_with_an_opening_or_on_request(client, fields, explained):
    picks = step(client, answers={"7": "like"}, **fields)["recommendations"]
    assert any(pick["because"] for pick in picks) == explained


def test_a_long_request_is_explained_by_some_of_its_likes(client, data, model):
    genres = dict(zip(data.items, data.item_columns["genre"], strict=True))
    liked = [item for item in model.items if genres[item] == "horror"][:20]
    unseen = [item for item in model.items if genres[item] != "horror"][::2]
    answers = dict.fromkeys(liked, "like") | dict.fromkeys(unseen, "unknown")
    picks = step(client, answers=answers, reasons=True, n=100)["recommendations"]
    assert items(picks) == [pick.item for pick in model.start().answer(answers).recommend(100)]
    named = {reason["item"] for pick in picks for reason in pick["because"]}
    assert set() < named <= set(liked)
    assert not any(pick["because"] for pick in picks[MOST_EXPLAINED:])
    backwards = dict(reversed(answers.items()))
    assert step(client, answers=backwards, reasons=True, n=100)["recommendations"] == picks


def test_answers_and_known_ratings_share_a_limit(client):
    known = dict.fromkeys(map("absent {}".format, range(MOST_REPLIES)), 4)
    assert len(step(client, known=known)["ignored"]) == MOST_REPLIES
    response = client.post("/v1/step", json={"known": known, "answers": {"7": "like"}})
    assert response.status_code == 422
    assert "may hold 2,500 items together" in response.json()["detail"]


def test_search_is_never_a_get_and_needs_its_text(client):
    assert client.get("/v1/search?text=comet").status_code == 405
    assert client.post("/v1/search", json={}).json() == {"detail": "text is required."}


def test_what_a_model_lacks_is_reported_and_never_logged(client, caplog):
    assert step(client, known={"absent": 5}) == step(client) | {"ignored": ["absent"]}
    stale = step(client, favourites=["1", "gone"], categories=["opera"], model="older")
    assert stale == step(client, favourites=["1"]) | {"ignored": ["gone", "opera"]}
    assert not [record for record in caplog.records if record.name == "reticent"]


def test_exposure_is_returned_only_when_turned_on(client, model):
    assert "exposure" not in step(client)
    guesses = model.start().answer({"7": "like"}).exposure()
    telling = TestClient(create_app(model, exposure=True))
    assert step(telling, answers={"7": "like"})["exposure"] == {
        "gender": {"probabilities": guesses["gender"].probabilities},
        "age": {"mean": guesses["age"].mean, "std": guesses["age"].std},
    }


def test_a_fixed_list_has_an_api_but_no_page_or_vector(data):
    client = TestClient(create_app(reticent.train(data, method="popular")))
    assert set(step(client)) == {"model", "questions", "recommendations", "ignored"}
    assert "has no page" in client.get("/").text


def test_a_model_swap_in_mid_interview(client, data, model):
    answers = {}
    for _ in range(2):
        answers |= dict.fromkeys(items(step(client, answers=answers)["questions"]), "like")
    gone, kept = answers
    renamed = Vocabulary("new" if item == gone else item for item in data.items)
    newer = reticent.train(replace(data, items=renamed), questions=5)
    swapped = TestClient(create_app(newer))

    response = step(swapped, answers=answers, known={"7": 9}, model=model.id)
    assert response == step(swapped, answers={kept: "like"}) | {"ignored": [gone, "7"]}
    assert response["model"] == newer.id != model.id
    assert response["questions"]
    assert swapped.post("/v1/step", json={"answers": answers, "model": newer.id}).status_code == 422


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"answers": ', 400, "Invalid JSON"),
        ("", 400, "Invalid JSON"),
        (b'{"answers": {"\xff": "like"}}', 400, "Invalid JSON"),
        ('{"answers": {"\\ud800": "like"}}', 400, "Invalid JSON"),
        pytest.param("[" * 100_000, 400, "Invalid JSON", id="deep"),
        ("[]", 422, "The body should be an object"),
        ('{"answers": ["7"]}', 422, "answers should be an object"),
        ('{"answer": {}}', 422, "There is no field 'answer'"),
        ('{"answers": {"nope": "like"}}', 422, "There is no item 'nope'"),
        ('{"answers": {"7": 6}}', 422, "a rating from 1 to 5"),
        ('{"answers": {"7": NaN}}', 422, "nan is not an answer"),
        ('{"answers": {"7": "love"}}', 422, "'love' is not an answer for item '7'"),
        ('{"known": {"7": true}}', 422, "True is not an answer"),
        ('{"categories": ["opera"]}', 422, "There is no category 'opera'"),
        ('{"favourites": ["nope"]}', 422, "There is no item 'nope'"),
        ('{"available": []}', 422, "None of the available items"),
        ('{"novelty": 2}', 422, "novelty should be less than or equal to 1"),
        ('{"n": 1001}', 422, "n should be less than or equal to 1000"),
        pytest.param("{}".ljust(MAX_BODY_BYTES + 1), 413, "limit of 256 KiB", id="large"),
    ],
)
def test_a_bad_request_is_told_the_cause(client, body, status, cause):
    response = client.post("/v1/step", content=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_the_largest_body_and_every_item_answered(client, model):
    body = json.dumps({"answers": dict.fromkeys(model.items, "like")}).ljust(MAX_BODY_BYTES)
    response = client.post("/v1/step", content=body)
    assert response.json()["questions"] == response.json()["recommendations"] == []
    assert response.headers["Cache-Control"] == "no-store"


def test_cors_is_only_for_the_named_sites(client, model):
    def allowed(client, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        headers["Access-Control-Request-Headers"] = "content-type"
        asked = client.options("/v1/step", headers=headers)
        sent = client.post("/v1/step", json={}, headers={"Origin": origin})
        return asked.is_success, sent.headers.get("Access-Control-Allow-Origin")

    opened = TestClient(create_app(model, cors=["HTTPS://Shop.example:443/"]))
    assert allowed(opened, SHOP) == (True, SHOP)
    assert allowed(opened, "https://other.example") == allowed(client, SHOP) == (False, None)
    others = TestClient(create_app(model, cors=["http://a.example:80", "http://b.example:443"]))
    for origin in "http://a.example", "http://b.example:443":
        assert allowed(others, origin) == (True, origin)
    assert allowed(others, "http://b.example") == (False, None)
    assert client.get("/").headers["Content-Security-Policy"].endswith("frame-ancestors 'self'")
    assert opened.get("/").headers["Content-Security-Policy"].endswith(f"'self' {SHOP}")


def test_the_app_can_be_mounted_in_another(model):
    shop = FastAPI()
    shop.mount("/welcome", create_app(model))
    client = TestClient(shop)
    assert items(step(client, "/welcome/v1/step")["questions"]) == model.start().questions
    assert client.get("/welcome/healthz").json() == {"status": "ok", "model": model.id}
    assert client.get("/welcome/openapi.json").json()["servers"] == [{"url": "/welcome"}]
    assert client.get("/welcome").url.path == "/welcome/"
    assert client.get("/welcome/page/main.js").headers["Content-Type"].startswith("text/javascript")


def test_there_is_no_viewer_that_would_load_from_a_cdn(client):
    assert [client.get(path).status_code for path in ["/docs", "/redoc"]] == [404, 404]


def test_files_are_compressed_and_revalidated_without_cookies(client):
    response = client.get("/model.bin")
    assert response.headers["Content-Encoding"] == "gzip"
    assert client.get("/model.bin", headers={"Accept-Encoding": ""}).content == response.content
    again = client.get("/model.bin", headers={"If-None-Match": response.headers["ETag"]})
    assert again.status_code == 304
    assert not client.cookies
