"""The released names that are gone on purpose, each with its upgrade step in the changelog."""

from fnmatch import fnmatchcase

# "OWNER NAME", as a failing test prints it. The owner is a function, a command or a result, and
# the name an argument, a flag, or the path of a key or field. `*` matches anything.
REMOVED = [
    "audit attacks",  # its default is None, which runs them all
    # These described the edits that hid an attribute.
    "audit* .attributes.*.by_attacker.edit-aware*",
    "protect .attributes.*.attacker",
    "protect .attributes.*.before.*",
    "protect .attributes.*.longest*",
    "protect .attributes.*.unaware*",
    "protect .hidden*",
    "protect .strength",
    "protect *max?unique",  # its default is 0.1
]


def is_removed(owner, name):
    return any(fnmatchcase(f"{owner} {name}", pattern) for pattern in REMOVED)
