"""The flags that say what a domain, a straddler and a crowd are."""

from typing import Annotated, TypeAlias

from typer import Option

WidthFlag: TypeAlias = Annotated[
    int, Option(metavar="N", help="How many shared items make two users neighbours.")
]
MinCrowdFlag: TypeAlias = Annotated[
    int, Option(metavar="N", help="A bridge with fewer straddlers than this exposes them.")
]
DomainColumnFlag: TypeAlias = Annotated[
    str | None,
    Option(
        metavar="COLUMN",
        help="The items column that names domains.  [default: domain, shop or store; "
        "without one, domains are found from the ratings]",
    ),
]
