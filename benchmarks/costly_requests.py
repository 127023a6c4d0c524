"""The costliest valid requests to the API, in usual steps, on MovieLens 1M."""

import asyncio
import json
import random
import time
from statistics import median

from yardstick import real_data

import reticent
from reticent.service import create_app
from reticent.service.api import MAX_BODY_BYTES
from reticent.service.step import (
    MOST_CHOICES,
    MOST_RECOMMENDATIONS,
    MOST_REPLIES,
)

MOST_STEPS = 100
SIZES = (30, 300, MOST_REPLIES // 2, MOST_REPLIES)


async def cpu_seconds(app, body):
    """The time of one request through the whole app, or None if it is refused."""
    messages = []
    content = json.dumps(body, separators=(",", ":")).encode()

    async def receive():
        return {"type": "http.request", "body": content}

    async def send(message):
        messages.append(message)

    path = "/v1/search" if "text" in body else "/v1/step"
    scope = {"type": "http", "method": "POST", "path": path}
    start = time.thread_time()
    await app(scope | {"headers": [], "query_string": b""}, receive, send)
    return time.thread_time() - start if messages[0]["status"] == 200 else None


def usual_requests(model, rng):
    """Every step of some interviews."""
    for _ in range(10):
        session = model.start()
        while session.questions:
            replies = ["like", "dislike", "unknown"]
            session = session.answer({item: rng.choice(replies) for item in session.questions})
            yield {"answers": session.answers}


def costly_requests(model, rng):
    best = [pick.item for pick in model.start().recommend(len(model.items))]
    options = {"reasons": True, "n": MOST_RECOMMENDATIONS, "variety": 0.5, "novelty": 0.5}
    opening = {"favourites": best[-MOST_CHOICES:], "categories": model.categories}
    # Whatever room is left in the body goes to a list of ids, each of which must be looked up.
    options["exclude"] = [min(best, key=len)] * (MAX_BODY_BYTES // 4 - 5 * MOST_REPLIES)
    for size in SIZES:
        for kind in "like", "dislike", "unknown", 2:
            replies = dict.fromkeys(best[:size], kind)
            for field in "answers", "known":
                yield f"{size} × {kind} in {field}", {field: replies, **options}
            stale = {"answers": replies, **options, **opening, "model": "older"}
            yield f"{size} × {kind}, an opening and an older model", stale
    for size in 30, MOST_CHOICES:
        yield f"{size} favourites", {"favourites": best[:size], **options}
    absent = {f"x{number}": number for number in range(MOST_REPLIES)}
    yield "unknown ids and ratings", {"answers": absent, "model": "older"}
    yield "every item available", {**options, "available": best, "answers": {best[0]: "like"}}
    yield "a long search", {"text": "international-conversations " * 8, "n": 100}
    yield "a search with typos", {"text": "sxxonger conxxracy " * 4, "n": 100}


async def measure(model):
    app = create_app(model, allow_exact=True, page=False)
    rng = random.Random(0)
    usual = median([await cpu_seconds(app, body) for body in usual_requests(model, rng)])
    costs = {}
    for name, body in costly_requests(model, rng):
        if await cpu_seconds(app, body):
            costs[name] = min([await cpu_seconds(app, body) for _ in range(2)]) / usual
    print(f"{model.method}: a usual step takes {usual * 1000:.2f} ms. Of {len(costs)} requests:")
    for name in sorted(costs, key=costs.get, reverse=True)[:3]:
        print(f"  {costs[name]:5.0f} steps (at most {MOST_STEPS}) for {name}")


def main():
    data = real_data("ml-1m")
    for method in "mixture", "treemulti":
        asyncio.run(measure(reticent.train(data, method=method)))


if __name__ == "__main__":
    main()
