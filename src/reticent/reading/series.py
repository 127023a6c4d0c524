"""Files that are parts of one log, such as one for each day.

Only their names decide, so that no user's rows can.
"""

import re
from collections.abc import Sequence

_MONTHS_AND_DAYS = (
    "january february march april may june july august september october november december "
    "monday tuesday wednesday thursday friday saturday sunday"
)
_CALENDAR = "|".join(f"{name}|{name[:3]}" for name in _MONTHS_AND_DAYS.split())
_PERIODS = "day|week|month|year|hour|quarter|q|w|part|chunk|batch|page|shard"
_TH = "(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"""
    (?<!\d) (?:19|20)\d\d (?:[-_./T: ]?\d\d?){{0,5}} (?:\.\d{{3,6}})? (?:[-+]\d\d:?00)? (?!\d)
    | (?<!\d) [0-3]\d[0-3]\d(?:19|20)\d\d (?!\d)                # the year last
    | (?<!\d) 2\d(?:0[1-9]|1[0-2])[0-3]\d (?!\d)                # a year of two digits
    | (?<!\d) (?:0[1-9]|1[0-2])[-_.][0-3]\d (?![-_.]?\d)        # no year
    | (?<!\d) \d\d?[-_.]\d\d?[-_.](?:\d\d){{1,2}} (?!\d)
    | (?<!\d) 1\d{{9}}(?:\d{{3}})? (?!\d)                       # Unix time
    | (?:(?<!\d)\d\d?{_TH}[-_ ]?)? (?<![a-z]) (?:{_CALENDAR}|sept) (?![a-z]) (?:[-_ ]?\d+{_TH})?
    | (?<![a-z]) (?:{_PERIODS}) [-_= ]? \d+
    | \(\d+\)                                                   # a browser's second download
    """,
    re.VERBOSE | re.IGNORECASE,
)
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)


def series_name(path: str, any_number: bool = False) -> str:
    """The path without its dates, which the parts of one log have in common."""
    undated = _DATE.sub("", _COMPRESSED.sub("", path))
    if any_number:
        undated = re.sub(r"\d+", "", undated)
    # The marks that joined a date to the rest go with it.
    return re.sub(r"[-_ ]+(?=[-_ ./\\]|$)|(?<=[/\\])[-_ ]+|^[-_ ]+", "", undated)


def is_series(paths: Sequence[str], any_number: bool = False) -> bool:
    return len(paths) > 1 and len({series_name(path, any_number) for path in paths}) == 1
