"""The steps of reading, in order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from reticent.data.dataset import Dataset
from reticent.data.scale import Scale
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError, listing
from reticent.progress import stage
from reticent.reading.attributes import with_attributes
from reticent.reading.formats.tables import open_table
from reticent.reading.items import with_items
from reticent.reading.lists import id_pairs
from reticent.reading.locations import Location, locate, narrowed
from reticent.reading.log.domains import (
    common_scale,
    domain_names,
    prefixed,
    renamed,
    report_overlap,
    user_renames,
)
from reticent.reading.log.events import Events, read_events
from reticent.reading.log.matrix import assemble, filtered, note_repeats, without_returns
from reticent.reading.options import Input, ReadOptions
from reticent.reading.side_tables import SideTable, align
from reticent.reading.workspace import Workspace, sentences, workspace

Rename = Callable[[str], str]
Sides = Mapping[str, Mapping[str | None, Location]]


def read_dataset(inputs: Sequence[Input], options: ReadOptions) -> Dataset:
    """What `read` does, without logging the notes."""
    if not inputs:
        raise ReticentError("There is nothing to read. Give at least one table of ratings.")
    if len(inputs) == 1 and (options.link is not None or options.separate_users):
        raise ReticentError("--link and --separate-users need two or more ratings files.")
    with stage("Reading"), workspace(options) as space:
        found = [locate(space, given, "ratings") for given in inputs]
        domains = domain_names([locations["ratings"].name for locations in found])
        located = dict(zip(domains, found, strict=True))
        sides = side_locations(space, located)
        files, user_ids = _read_ratings(space, located)
        scale = common_scale(space, files)
        n_rows = sum(len(events.values) for events in files)
        data = assemble(files, scale)
        note_repeats(space, n_rows - len(data.ratings), data.ratings.times is not None, scale)
        data = filtered(space, without_returns(space, data))
        user_ids = {one: user_ids.get(one, {}) for one in domains}
        return described(space, data, sides, user_ids, data.graded)


def side_locations(space: Workspace, located: Mapping[str, Mapping[str, Location]]) -> Sides:
    return {role: _side_locations(space, located, role) for role in ("users", "items")}


def described(
    space: Workspace,
    data: Dataset,
    sides: Sides,
    user_ids: Mapping[str, Mapping[str, str]],
    graded: bool,
) -> Dataset:
    """With the side tables and the notes.

    `user_ids` has each domain's ids that changed. `graded` says whether any strength is below 1.
    """
    apart = len(user_ids) > 1 and not space.options.shared_items
    scale = data.scale
    as_user = {one: partial(_changed, changed) for one, changed in user_ids.items()}
    as_item = {one: partial(prefixed, one) if apart else str for one in user_ids}
    data = with_attributes(space, data, _sides(space, sides["users"], "user", data.users, as_user))
    data = with_items(space, data, _sides(space, sides["items"], "item", data.items, as_item))
    if apart:
        data = _with_domains(data)
    if not scale.implicit:
        unclear = scale.low == 0 and (scale.high > 1 or space.options.layout == "wide")
        zero = " If 0 means not rated, give --not-rated 0." if unclear else ""
        space.note(
            f"The data has {scale}. Above {scale.like_above:g} is a like; see --like-above.{zero}"
        )
    elif graded:
        space.note("The data is a log of events, each counted by its strength; see --strengths.")
    else:
        space.note("The data is implicit: every row that is kept counts as a like.")
    return replace(
        data,
        sources=tuple(space.sources),
        notes=sentences(space.notes),
        examples=sentences(space.examples),
        guessed=_guessed(space, scale),
    )


def _guessed(space: Workspace, scale: Scale) -> dict[str, str]:
    options = space.options
    guessed = dict(space.guessed)
    if not scale.implicit:
        guessed["levels"] = " ".join(f"{level:g}" for level in scale.levels) or "continuous"
        if "scale" in guessed:
            guessed["scale"] = f"{scale.low:g} {scale.high:g}"
            if options.like_above is None:
                guessed["like_above"] = f"{scale.like_above:g}"
    if options.min_item_ratings > 1:
        guessed["min_item_ratings"] = str(options.min_item_ratings)
    return guessed


def _read_ratings(
    space: Workspace, located: Mapping[str, Mapping[str, Location]]
) -> tuple[list[Events], dict[str, dict[str, str]]]:
    """Each file's rows under their final ids, and each domain's user ids that changed."""
    options = space.options
    files = {
        domain: read_events(
            open_table(space, narrowed(locations["ratings"], options.table, options.query))
        )
        for domain, locations in located.items()
    }
    if len(files) == 1:
        return list(files.values()), {}
    links = {}
    if options.link is not None:
        links = id_pairs(open_table(space, locate(space, options.link, "link")["link"]))
    user_ids = user_renames(space, files, links)
    files = {one: renamed(space, one, files[one], user_ids[one]) for one in files}
    report_overlap(space, files)
    return list(files.values()), user_ids


def _side_locations(
    space: Workspace, located: Mapping[str, Mapping[str, Location]], role: str
) -> dict[str | None, Location]:
    """The table that was named, under None, or else those beside each domain's ratings."""
    given, table, query = (getattr(space.options, role + end) for end in ("", "_table", "_query"))
    if given is not None:
        return {None: narrowed(locate(space, given, role)[role], table, query)}
    if table or query:
        home = {
            domain: replace(locations["ratings"], role=role)
            for domain, locations in located.items()
        }
        return {domain: narrowed(location, table, query) for domain, location in home.items()}
    return {domain: locations[role] for domain, locations in located.items() if role in locations}


def _sides(
    space: Workspace,
    locations: Mapping[str | None, Location],
    role: str,
    ids: Vocabulary,
    renames: Mapping[str, Rename],
) -> list[SideTable]:
    def in_any_domain(name: str) -> str:
        """An id as given, or with its domain if only one has it."""
        if name in ids or len(renames) == 1:
            return name
        found = {rename(name) for rename in renames.values() if rename(name) in ids}
        if len(found) > 1:
            raise ReticentError(
                f"The {role} {name!r} of --{role}s could be any of {listing(sorted(found))}. "
                "Write the ids in that form"
                + (", or use --shared-items if they are one item." if role == "item" else ".")
            )
        if found:
            space.guessed["domains"] = "that of the ratings with the same id"
        return found.pop() if found else name

    return [
        align(
            open_table(space, location, ids=ids if role == "user" else ()),
            role,
            ids,
            renames[domain] if domain else in_any_domain,
        )
        for domain, location in locations.items()
    ]


def _changed(ids: Mapping[str, str], name: str) -> str:
    return ids.get(name, name)


def _with_domains(data: Dataset) -> Dataset:
    rated, unrated = (
        {"domain": [item.partition(":")[0] if ":" in item else "" for item in items]}
        for items in (data.items, data.unrated.ids)
    )
    return replace(
        data,
        item_columns={**data.item_columns, **rated},
        unrated=replace(data.unrated, columns={**data.unrated.columns, **unrated}),
    )
