"""What a private output takes to be public, and which ways of reading the data it refuses."""

from reticent.data.dataset import GUESSES, Dataset
from reticent.errors import ReticentError
from reticent.privacy.guarantee import ITEMS_FILE
from reticent.privacy.synthesis.scales import UnknownScale, public_scale

# Each choice that the reader may make from many rows is ruled on here. Any other is refused.
UNUSED = frozenset({"scale", "like_above", "levels", "titles", "time_unit", "user_keys"})
"""The scale is chosen anew with noise, and titles from the log are left out. `check_times` and
`user_columns` refuse the last two where they matter."""
PUBLIC = {
    "encoding": "--encoding",
    "event_column": "--event-column",
    "layout": "the --*-column flags",
    "time_format": "--time-format",
}
"""With the flag that states each."""
REFUSED = {
    "min_item_ratings": "Leave out --min-item-ratings: the noise hides rare items anyway.",
    "domains": "In the items and users files, write each id with its domain, as in books:7.",
    "ids": "Give --merge-ids, which reads 7.0 as 7 in every row.",
    "start": "Remove the lines above the table's header, or read Parquet.",
    "line_breaks": "Remove the stray quotes or the line breaks in cells, or read Parquet.",
    "header": "Start the file with a header that calls the ids user and, in ratings, item.",
    "width": "Give the file a header, or mend its malformed lines.",
    "quoting": "Remove the backslashes at the ends of quoted cells, or read Parquet.",
    "mixed_encoding": "Give --encoding.",
    "keys": "Name the columns with the --*-column flags, or give every object the same keys.",
    "roles": "Give --rating-column, --event-column or --time-column, with a name or none.",
    "wide": "Write the table with one rating on each row.",
    "lists": "Give every entry a rating, or none.",
    "guest_id": "Give --guest-id, with the id that `reticent inspect` shows, or none.",
    "lengths": "Start each line with a user id.",
    "item_key": "Give --item-key.",
    "log_as_items": "Draft an items file with `reticent items`, check it, and give it to --items.",
    "link": "Remove the rows of --link whose ids are users of both files.",
    "bad_times": "Give --time-format, or --time-column none.",
}


def check_reading(data: Dataset) -> None:
    """Refuse data in which one user can change other users' rows in a way that isn't declared."""
    for name in data.guessed:
        if name not in {*UNUSED, *PUBLIC}:
            raise ReticentError(  # `stats` shows this to analysts, so it quotes no data
                f"The reader had to guess {GUESSES.get(name, name)}. That way one user could "
                f"change the rows of others. {REFUSED.get(name, '')}".strip()
            )


def check_times(data: Dataset) -> None:
    """For a half-life, which is the only use of more than the order of a user's own times."""
    if "time_unit" in data.guessed:
        raise ReticentError(
            f"The reader had to guess {GUESSES['time_unit']}. That way one user could change the "
            "ages of others' ratings. Save the times as dates, or leave out --half-life."
        )


def public_facts(data: Dataset) -> tuple[str, ...]:
    """In words that are stored with the guarantee, and so say nothing beyond these facts."""
    check_reading(data)
    scale = public_scale(data)
    if isinstance(scale, UnknownScale):
        facts = [] if scale.like_above is None else [f"that likes are above {scale.like_above:g}"]
    elif scale.implicit:
        facts = ["that the data has no ratings"]
    else:
        facts = [f"{scale}, with likes above {scale.like_above:g}"]
    if data.listed is not None:
        facts.append(ITEMS_FILE)
    return (*facts, "the files' format and column names")


def guesses_note(data: Dataset) -> str:
    """For the operator alone. Empty if nothing was guessed."""
    guessed = "".join(
        f"\n  {name.replace('_', ' ')}: {data.guessed[name]}" + (f" (see {flag})" if flag else "")
        for name, flag in PUBLIC.items()
        if name in data.guessed
    )
    return guessed and f"So are these guesses of the reader:{guessed}"
