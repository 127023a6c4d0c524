"""The steps of reading, in order."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from reticent.arrays import Floats
from reticent.data.dataset import Dataset
from reticent.data.fees import is_likely_fee
from reticent.data.item_details import on_sale
from reticent.data.scale import Scale
from reticent.data.vocabulary import Vocabulary
from reticent.errors import ReticentError, listing
from reticent.progress import stage
from reticent.reading.attributes import with_attributes
from reticent.reading.formats.tables import open_table
from reticent.reading.ids import id_text
from reticent.reading.item_key import LogItems, item_weights
from reticent.reading.items import ItemsFile, read_items, with_items
from reticent.reading.lists import id_pairs
from reticent.reading.locations import Location, joined, locate, narrowed
from reticent.reading.log.domains import (
    MOST_NAMED,
    check_separate,
    common_scale,
    domain_names,
    prefixed,
    renamed,
    report_overlap,
    user_renames,
)
from reticent.reading.log.events import Events, read_events
from reticent.reading.log.matrix import (
    assemble,
    filtered,
    note_repeats,
    without_items,
    without_returns,
)
from reticent.reading.log.titles import commonest_names
from reticent.reading.options import ITEM_COLUMN_OPTIONS, Input, ReadOptions
from reticent.reading.series import series_name
from reticent.reading.side_tables import align
from reticent.reading.table import Table
from reticent.reading.workspace import Workspace, sentences, workspace

Rename = Callable[[str], str]
Located = Sequence[tuple[str, Mapping[str, Location]]]
"""For each input, its domain and the tables that it holds."""
Sides = Sequence[tuple[str | None, Location]]
_ROLES = ("ratings", "link", "users", "items")
_MOST_FEES = 30


def read_dataset(inputs: Sequence[Input], options: ReadOptions) -> Dataset:
    """What `read` does, without logging the notes."""
    if not inputs:
        raise ReticentError("There is nothing to read. Give at least one table of ratings.")
    if len(inputs) == 1 and (options.link is not None or options.separate_users):
        raise ReticentError("--link and --separate-users need two or more ratings files.")
    with stage("Reading"), workspace(options) as space:
        logs, located = _by_domain(options, [locate(space, given, "ratings") for given in inputs])
        titled = not (options.verbatim or _has_items_file(options, located))
        files, user_ids = _read_ratings(space, logs, titled)
        named = [(one.users, one.items, one.titles) for one in files if one.titles is not None]
        titles = commonest_names(space, named) if named else {}
        del named  # so that `assemble` can free the columns
        data = _merged(space, files)
        weigh = partial(item_weights, data.ratings, data.users)
        items = items_files(space, located, data.items, weigh)
        del weigh  # so that filtering can free the ratings
        data = filtered(space, without_items(space, data, excluded_items(space, items)))
        if titles:
            data = replace(data, titles=[titles.get(item, item) for item in data.items])
        return described(space, data, located, items, user_ids, data.graded)


def _by_domain(
    options: ReadOptions, found: Sequence[Mapping[str, Location]]
) -> tuple[dict[str, Location], Located]:
    """Each domain's ratings. Files whose names differ only by a date make one table."""
    apart = options.separate_items or options.separate_users or options.link is not None
    groups: dict[object, list[Mapping[str, Location]]] = {}
    for number, tables in enumerate(found):
        log = tables["ratings"]
        alone = apart or not log.paths or log.parts
        group = number if alone else series_name(log.name, options.shared_items)
        groups.setdefault(group, []).append(tables)
    names = [
        str(group) if len(inputs) > 1 else inputs[0]["ratings"].name
        for group, inputs in groups.items()
    ]
    domains = dict(zip(domain_names(names), groups.values(), strict=True))
    logs = {one: joined([tables["ratings"] for tables in domains[one]]) for one in domains}
    return logs, [(one, tables) for one in domains for tables in domains[one]]


def _merged(space: Workspace, files: list[Events]) -> Dataset:
    scale = common_scale(space, files)
    n_rows = sum(len(events.values) for events in files)
    data = assemble(files, scale)
    note_repeats(space, n_rows - len(data.ratings), data.ratings.times is not None, scale)
    return without_returns(space, data)


def items_files(
    space: Workspace, located: Located, items: Vocabulary, weigh: Callable[[], Floats]
) -> list[ItemsFile]:
    log = LogItems(items, weigh, _has_domains(space, located))
    renames = {one: partial(prefixed, one) if log.prefixed else str for one, _ in located}
    files = [
        read_items(table, log, rename)
        for table, rename in _side_tables(space, located, "item", items, renames)
    ]
    logs = {one.sha256 for one in space.sources if one.role == "ratings" and one.sha256}
    same_file = any(one.role == "items" and one.sha256 in logs for one in space.sources)
    same_table = same_file and not space.options.items_table  # another sheet is another table
    if same_table or any(file.is_log for file in files):
        space.guessed["log_as_items"] = "the last row of each item"
    return files


def excluded_items(space: Workspace, files: Sequence[ItemsFile]) -> set[str]:
    return set(map(id_text, space.options.exclude_items)).union(*(one.excluded for one in files))


def described(
    space: Workspace,
    data: Dataset,
    located: Located,
    items: Sequence[ItemsFile],
    user_ids: Mapping[str, Mapping[str, str]],
    graded: bool,
) -> Dataset:
    """With the side tables and the notes.

    `user_ids` has each domain's ids that changed. `graded` says whether any strength is below 1.
    """
    renames = {one: partial(_changed, user_ids.get(one, {})) for one, _ in located}
    users = [
        align(table.loaded(), "user", data.users, rename)
        for table, rename in _side_tables(space, located, "user", data.users, renames)
    ]
    data = with_attributes(space, data, users)
    data = with_items(data, items, excluded_items(space, items))
    for file in items:
        off_sale = on_sale(file.columns).count(False)
        space.count(file.side.table.name, off_sale, "rows that are off sale, and so not offered")
    if _has_domains(space, located):
        data = _with_domains(data)
    _note_scale(space, data.scale, graded)
    if data.scale.implicit:
        _note_fees(space, data)
    if len(located) > MOST_NAMED:
        for role in _ROLES:
            names = [one.name for one in space.sources if one.role == role]
            if len(names) > 1:
                space.merge_notes(names, f"The {len(names):,} {role} files")
    return replace(
        data,
        sources=tuple(sorted(space.sources, key=lambda one: _ROLES.index(one.role))),
        notes=sentences(space.notes),
        examples=sentences(space.examples),
        guessed=_guessed(space, data.scale),
        strengths=dict(space.options.strengths or {}),
        item_options=_item_options(space.options, bool(items)),
    )


def _item_options(options: ReadOptions, has_file: bool) -> dict[str, str | list[str]]:
    """Without an items file, the title column is one of the log's."""
    stated = {name: getattr(options, name) for name in ITEM_COLUMN_OPTIONS if has_file}
    stated["exclude_items"] = list(map(id_text, options.exclude_items))
    return {name: value for name, value in stated.items() if value}


def _has_items_file(options: ReadOptions, located: Located) -> bool:
    named = options.items is not None or options.items_table or options.items_query
    return bool(named) or any("items" in tables for _, tables in located)


def _has_domains(space: Workspace, located: Located) -> bool:
    return len({domain for domain, _ in located}) > 1 and not space.options.shared_items


def _note_scale(space: Workspace, scale: Scale, graded: bool) -> None:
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


def _note_fees(space: Workspace, data: Dataset) -> None:
    titled = zip(data.items, data.titles, strict=True)
    fees = {item: title for item, title in titled if is_likely_fee(title)}
    if fees:
        space.note(f"Items that look like fees, which `reticent inspect` lists: {len(fees):,}.")
        ids = shlex.quote(",".join(list(fees)[:_MOST_FEES]))
        space.example(
            f"These look like fees: {listing(fees.values(), _MOST_FEES)}. "
            f"To leave them out, give --exclude-items {ids}"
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
    space: Workspace, logs: Mapping[str, Location], titled: bool
) -> tuple[list[Events], dict[str, dict[str, str]]]:
    """Each domain's rows under their final ids, and its user ids that changed."""
    options = space.options
    files = {
        domain: read_events(open_table(space, narrowed(log, options.table, options.query)), titled)
        for domain, log in logs.items()
    }
    if len(files) == 1:
        return list(files.values()), {}
    check_separate(space, list(files.values()))
    links = {}
    if options.link is not None:
        links = id_pairs(open_table(space, locate(space, options.link, "link")["link"]))
    user_ids = user_renames(space, files, links)
    files = {one: renamed(space, one, files[one], user_ids[one]) for one in files}
    report_overlap(space, files)
    return list(files.values()), user_ids


def _side_locations(space: Workspace, located: Located, role: str) -> Sides:
    """The table that was named, under None, or else those beside each domain's ratings."""
    given = getattr(space.options, role)
    table = getattr(space.options, f"{role}_table")
    query = getattr(space.options, f"{role}_query")
    if given is not None:
        return [(None, narrowed(locate(space, given, role)[role], table, query))]
    if table or query:
        return [
            (domain, narrowed(replace(tables["ratings"], role=role), table, query))
            for domain, tables in located
        ]
    return [(domain, tables[role]) for domain, tables in located if role in tables]


def _side_tables(
    space: Workspace, located: Located, role: str, ids: Vocabulary, renames: Mapping[str, Rename]
) -> Iterator[tuple[Table, Rename]]:
    """Each table of users or of items, and what gives its ids as the ratings have them."""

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

    for domain, location in _side_locations(space, located, f"{role}s"):
        table = open_table(space, location, ids=ids if role == "user" else ())
        yield table, renames[domain] if domain else in_any_domain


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
