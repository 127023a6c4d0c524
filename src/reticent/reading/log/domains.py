"""Several ratings files: whose ids are the same people, and whose are the same items."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import PurePath

import numpy as np

from reticent.data.scale import Scale, shared_scale
from reticent.errors import ReticentError
from reticent.reading.ids import IdColumn
from reticent.reading.log.events import Events, scale_of
from reticent.reading.series import is_series
from reticent.reading.workspace import Workspace

MOST_NAMED = 4
"""The notes on more files than this are merged."""
_MOST_SHOPS = 9
_CHANCE_OVERLAP = 0.05
_SHOP = re.compile(r"(shop|store|site|domain|tenant)[-_ ]?\d", re.IGNORECASE)


def domain_names(files: Sequence[str]) -> list[str]:
    """Short and distinct: the files' names, or else their folders', or else numbers."""
    paths = [PurePath(file.replace(":", "")) for file in files]
    for names in (
        [path.name.split(".")[0] for path in paths],
        [path.parent.name for path in paths],
    ):
        if all(names) and len(set(names)) == len(names):
            return names
    return [f"domain{number + 1}" for number in range(len(files))]


def prefixed(domain: str, name: str) -> str:
    return f"{domain}:{name}"


def user_renames(
    space: Workspace, files: Mapping[str, Events], links: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    """For each domain, the ids of its users that change. Linked users take the first file's."""
    first, *others = files
    people = {domain: events.users.used() for domain, events in files.items()}
    readings = [{b: a for a, b in links.items()}, dict(links)]  # the columns come in either order

    def matches(to_first: dict[str, str]) -> int:
        later = set().union(*(people[domain] for domain in others))
        return sum(old in later and new in people[first] for old, new in to_first.items())

    to_first = max(readings, key=matches) if links else {}
    fewer, more = sorted(map(matches, readings)) if links else (0, 0)
    if fewer and more - fewer <= len(files):  # then one user could turn the order round
        space.guessed["link"] = "in the order that pairs more users"
    if links and not matches(to_first):
        pair = next(iter(links.items()))
        raise ReticentError(
            f"No row of --link, such as {pair}, pairs a user of {files[first].name} "
            "with a user of another file."
        )
    renames: dict[str, dict[str, str]] = {domain: {} for domain in files}
    if space.options.separate_users:
        renames = {one: {name: prefixed(one, name) for name in people[one]} for one in files}
    for domain in others:
        linked = people[domain] & to_first.keys()
        renames[domain] |= {old: renames[first].get(to_first[old], to_first[old]) for old in linked}
        if links and not space.options.separate_users:
            space.count(
                files[domain].name,
                len((people[domain] - linked) & people[first]),
                "users outside --link who were joined by id (--separate-users keeps them apart)",
            )
    return renames


def renamed(space: Workspace, domain: str, events: Events, users: Mapping[str, str]) -> Events:
    items = events.items
    if not space.options.shared_items:
        items = IdColumn([prefixed(domain, name) for name in items.names], items.codes)
    names = [users.get(name, name) for name in events.users.names]
    return replace(events, users=IdColumn(names, events.users.codes), items=items)


def report_overlap(space: Workspace, files: Mapping[str, Events]) -> None:
    """A file that shares no user is refused, since it would pass for having no straddlers."""
    people = {domain: events.users.used() for domain, events in files.items()}
    homes = Counter(user for users in people.values() for user in users)
    if len(files) > MOST_NAMED:
        shared = sum(count > 1 for count in homes.values())
        space.note(f"Users in more than one of the {len(files):,} files: {shared:,}.")
    else:
        for one, other in combinations(files, 2):
            space.note(
                f"Users in both {one} ({len(people[one]):,}) and {other} "
                f"({len(people[other]):,}): {len(people[one] & people[other]):,}."
            )
    alone = [domain for domain in files if all(homes[user] == 1 for user in people[domain])]
    if alone and not space.options.separate_users:
        one = alone[0]
        other = next(domain for domain in files if domain != one)
        raise ReticentError(
            f"{files[one].name} has no user in common with the other ratings: it has ids such as "
            f"{min(people[one])!r}, and {files[other].name} has {min(people[other])!r}. Map the "
            "ids with --link FILE, or say with --separate-users that these are different people."
        )


def check_separate(space: Workspace, files: Sequence[Events]) -> None:
    """Files are separate shops by default. Refuse those that look as much like parts of one log."""
    options = space.options
    if options.shared_items or options.separate_items:
        return
    catalogues = [events.items.used() for events in files]
    shops = Counter(item for items in catalogues for item in items)
    shared = sum(count > 1 for count in shops.values())
    if shared < _CHANCE_OVERLAP * min(map(len, catalogues)):
        return
    sign = _sign_of_one_log(files)
    if sign and not options.separate_users and options.link is None:
        raise ReticentError(
            f"The {len(files):,} ratings files have item ids in common, and {sign}. If they are "
            "parts of one log, give --shared-items. If they are separate shops, give "
            "--separate-items."
        )
    space.note(
        "Item ids that are in several files, and are read as different items unless you give "
        f"--shared-items: {shared:,}."
    )


def _sign_of_one_log(files: Sequence[Events]) -> str | None:
    names = [events.name for events in files]
    if all(_SHOP.search("/".join(PurePath(name).parts[-2:])) for name in names):
        return None
    if len(files) > 2 and is_series(names, any_number=True):
        return "their names differ only by a number"
    if len(files) > _MOST_SHOPS:
        return "are too many to be taken for shops"
    times = [events.times for events in files if events.times is not None]
    spans = sorted((np.nanmin(own), np.nanmax(own)) for own in times)
    in_turn = all(start < end <= later for (start, end), (later, _) in pairwise(spans))
    return "each starts after another ends" if in_turn and len(times) == len(files) else None


def common_scale(space: Workspace, files: Sequence[Events]) -> Scale:
    scales = [
        scale_of(space, one.name, one.column, *np.unique(one.values, return_counts=True))
        for one in files
    ]
    for other, scale in zip(files, scales, strict=True):
        if (scale.high, scale.implicit) != (scales[0].high, scales[0].implicit):
            raise ReticentError(
                f"{files[0].name} has {scales[0]}, but {other.name} has {scale}. Use "
                "--implicit to count every row as a like, or put them on one --scale."
            )
    return shared_scale(scales).liking_above(space.options.like_above)
