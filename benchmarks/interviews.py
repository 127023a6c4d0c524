"""What `train --interviews` gains when people have seen twice what they rated.

MovieLens 1M's ratings stand for all that its users have seen. Training gets a random half of the
ratings of 3,000 users. Others answer from all of theirs, but for a fifth that scores their picks.
"""

from dataclasses import replace

import numpy as np
from yardstick import real_data

import reticent
from reticent.interview.model import parts_of
from reticent.metrics.metrics import ndcg
from reticent.ranking.evidence import Evidence, parse_reply

TRAINING, SHARING = 3000, 1000


def people(data, users, rng):
    """Each one's answers by item, and the likes that are held back."""
    for user in users:
        span = data.ratings.span(user)
        items = np.array(data.items.take(data.ratings.items[span]).ids)
        liked, hidden = data.scale.liked(data.ratings.values[span]), rng.random(len(items)) < 0.2
        replies = np.where(liked, "like", "dislike")
        yield (
            dict(zip(items[~hidden].tolist(), replies[~hidden].tolist(), strict=True)),
            set(items[hidden & liked]),
        )


def interview(model, opinions):
    session = model.start()
    while session.questions:
        session = session.answer({it: opinions.get(it, "unknown") for it in session.questions})
    return session


def quality(session, opinions, wanted):
    return ndcg([pick.item for pick in session.recommend(10, exclude=opinions)], wanted)


def forecasts(model, answers):
    """The mean log loss of the answers, each forecast from those before it, and the chance seen."""
    parts, evidence, rows = parts_of(model), Evidence(), []
    for item, reply in answers.items():
        row, answer = parts.catalogue.row(item), parse_reply(reply, parts.schema.scale)
        chances = parts.interviewer.believe(evidence).answer_probabilities(row)
        rows.append([-np.log(chances[answer]), sum(p for it, p in chances.items() if it.kind)])
        evidence = evidence.with_answers({row: answer})
    return np.mean(rows, axis=0)


def main():
    rng, data = np.random.default_rng(10), real_data("ml-1m")
    training, sharing, tested = np.split(
        rng.permutation(len(data.users)), [TRAINING, TRAINING + SHARING]
    )
    rated = data.take_users(np.sort(training))
    rated = replace(rated, ratings=rated.ratings.keep(rng.random(len(rated.ratings)) < 0.5))
    plain = reticent.train(rated)
    outcomes = [
        {"model": plain.id, "answers": interview(plain, opinions).answers}
        for opinions, _ in people(data, sharing, rng)
    ]
    tested = [(opinions, wanted) for opinions, wanted in people(data, tested, rng) if wanted]
    asked = [interview(plain, opinions).answers for opinions, _ in tested]
    seen = np.mean([reply != "unknown" for answers in asked for reply in answers.values()])
    print(f"{len(tested):,} test users had seen {seen:.0%} of the plain model's questions.")
    baseline = None
    for count in (0, 100, SHARING):
        model = reticent.train(rated, interviews=outcomes[:count]) if count else plain
        scores = np.array(
            [
                [quality(interview(model, opinions), opinions, wanted), *forecasts(model, answers)]
                for (opinions, wanted), answers in zip(tested, asked, strict=True)
            ]
        )
        baseline = scores if baseline is None else baseline
        mean, change = scores.mean(axis=0), (scores - baseline).mean(axis=0)
        margin = 1.96 * (scores - baseline).std(axis=0) / np.sqrt(len(scores))
        print(
            f"{count:5} interviews: NDCG@10 {mean[0]:.4f} ({change[0]:+.4f} ± {margin[0]:.4f}), "
            f"log loss {mean[1]:.3f} ({change[1]:+.3f} ± {margin[1]:.3f}), "
            f"forecast seen {mean[2]:.0%}"
        )


if __name__ == "__main__":
    main()
