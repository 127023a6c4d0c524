"""Users of a data set, taking an interview through the public API."""


def ratings_of(data, user):
    span = data.ratings.span(user)
    items = data.items.take(data.ratings.items[span])
    return dict(zip(items, data.ratings.values[span].tolist(), strict=True))


def finish(session, reply):
    while questions := session.questions:
        session = session.answer({item: reply(item) for item in questions})
    return session


def interview(model, data, user, stars=False):
    ratings = ratings_of(data, user)

    def reply(item):
        if item not in ratings:
            return "unknown"
        if stars:
            return ratings[item]
        return "like" if ratings[item] > data.scale.like_above else "dislike"

    return finish(model.start(), reply)


def outcome(session):
    """Everything that a session says, in a form that can be compared."""
    return (
        session.questions,
        session.recommend(10),
        session.predict(["1", "7", "30", "not in the catalogue"]).tolist(),
        session.exposure(),
        session.preview(),
    )
