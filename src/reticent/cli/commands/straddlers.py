"""reticent straddlers"""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from reticent.cli import flags
from reticent.cli.data_options import DataOptions, reads_data
from reticent.cli.output import JsonFlag, note, print_json, print_table, printable, say
from reticent.errors import listing
from reticent.straddlers.defaults import MIN_CROWD, WIDTH

if TYPE_CHECKING:
    from reticent.data.dataset import Dataset
    from reticent.straddlers.attack import StraddlerAttack, Victim
    from reticent.straddlers.bridges import Bridge, Straddlers

_WIDTHS_SHOWN = (1, 2, 5, 10, 20, 50)
_ITEMS_SHOWN = 2


@reads_data
def command(
    inputs: DataOptions,
    width: flags.Width = WIDTH,
    min_crowd: flags.MinCrowd = MIN_CROWD,
    domain_column: flags.DomainColumn = None,
    attack: Annotated[
        bool, Option("--attack", help="Probe and track them, with and without the defences.")
    ] = False,
    attribute: Annotated[
        str | None, Option(metavar="COLUMN", help="What to attack.  [default: the first number]")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Who bridges which domains, and in how small a crowd."""
    from reticent.straddlers.attack import attack_straddlers, choose_attribute
    from reticent.straddlers.bridges import find_straddlers
    from reticent.straddlers.crossings import Crossings

    data = inputs.read()
    secret = choose_attribute(data, attribute)
    crossings = Crossings(data, width=width, min_crowd=min_crowd, domain_column=domain_column)
    found = find_straddlers(crossings)
    if found.too_small:
        note(
            f"Not checked, as fewer than {min_crowd} users are at home there: "
            f"{listing(found.too_small)}."
        )
    outcome = attack_straddlers(crossings, secret) if attack or attribute else None
    if json:
        print_json({**vars(found), "attack": outcome})
    else:
        _print_findings(data, found)
        if outcome:
            _print_attack(outcome)


def _print_findings(data: "Dataset", found: "Straddlers") -> None:
    origin = f"the column {found.domain_column!r}" if found.domain_column else "the ratings"
    if len(found.domains) < 2:
        say(f"Going by {origin}, there are no separate domains, and so no bridges.")
        return
    say(f"Domains, going by {origin}:\n")
    print_table(
        ["domain", "items", "users at home", "most rated"],
        [[d.name, f"{d.items:,}", f"{d.users:,}", "; ".join(d.examples)] for d in found.domains],
        "lrrl",
    )
    if found.bridges:
        say("\nBridges, with the crowd at each width (--json has every width):\n")
        widths = sorted({*_WIDTHS_SHOWN, found.width})
        print_table(
            ["bridge", *map(str, widths), ""],
            [
                [
                    " + ".join(bridge.domains),
                    *(_crowd(bridge, width, found.width) for width in widths),
                    "exposed" if bridge.exposed else "",
                ]
                for bridge in found.bridges
            ],
        )
    if not found.straddlers:
        say(f"\nNo one is exposed: no bridge has a crowd under {found.min_crowd}.")
        return
    say(f"\nExposed, in a crowd under {found.min_crowd} at width {found.width}:\n")
    rows = []
    for person in found.straddlers:
        titles = [data.titles[row] for row in data.items.rows(person.items[:_ITEMS_SHOWN])]
        more = len(person.items) - len(titles)
        items = "; ".join(titles) + (f" and {more} more" if more else "")
        rows.append([person.user, " + ".join(person.domains), person.width, person.crowd, items])
    print_table(["user", "bridge", "width", "crowd", "exposed by"], rows, "llrrl")


def _crowd(bridge: "Bridge", width: int, exact_width: int) -> str:
    if width == exact_width:
        return f"{bridge.crowd:,}"
    step = next((step for step in bridge.by_width if step.width >= width), None)
    if step and step.crowd_interval:
        return "{:,} to {:,} (sampled)".format(*step.crowd_interval)
    return f"{step.crowd:,}" if step else "none sampled" if bridge.sampled else "0"


def _print_attack(attack: "StraddlerAttack") -> None:
    probing = attack.undefended.probing
    victims = attack.undefended.victims
    say(f"\nProbing found {len(probing.leads)} leads in {probing.queries:,} queries.")
    if probing.leads:
        say()
        print_table(
            ["from", "the persona rates", "and is offered", "supporters", "this fits"],
            [
                [
                    lead.source,
                    ", ".join(lead.persona),
                    lead.item,
                    lead.supporters,
                    listing(lead.fits),
                ]
                for lead in probing.leads
            ],
            "lllrl",
        )
        say()
    say(f"Behind the guard it found {len(attack.guarded.leads)}.")
    if probing.leads and attack.attribute is None:
        say("Give --users to see what trackers would then recover.")
    if victims:
        say(f"\nTrackers then ask for each one's {printable(attack.attribute)}:\n")
        private = [_value(victim.tracked.value) for victim in attack.private or ()]
        print_table(
            ["user", "truth", "from exact statistics", "from reticent stats"],
            [
                [victim.user, _value(victim.truth), _recovered(victim), noisy]
                for victim, noisy in zip(victims, private, strict=True)
            ],
        )


def _recovered(victim: "Victim") -> str:
    return _value(victim.tracked.value) + (" (exact)" if victim.exact else "")


def _value(value: float | str | None) -> str:
    return "-" if value is None else value if isinstance(value, str) else f"{value:.6g}"
