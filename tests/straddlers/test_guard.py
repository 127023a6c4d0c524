import numpy as np
import pytest
from straddlers.planted import from_grid, two_shops, write_csv

from reticent import Guard, ReticentError
from reticent.data.generated import demo_data
from reticent.straddlers.attack import unmask
from reticent.straddlers.crossings import Crossings
from reticent.straddlers.crowd_rule import CrowdRule, Guarded
from reticent.straddlers.neighbours import History
from reticent.straddlers.probing import probe
from reticent.straddlers.recommender import RECOMMENDERS, Recommender

FAN = "59"  # likes what the carriers like, and has rated nothing in shop b


@pytest.mark.parametrize("seed", [10, 11, 12])
def test_the_two_steps_recover_each_straddlers_exact_age(seed):
    data = demo_data(400, seed)
    victims = unmask(Crossings(data), "age").victims
    ages = data.attributes["age"].values
    assert {victim.user: victim.tracked.value for victim in victims} == {
        str(row + 1): ages[row] for row in range(3)
    }
    assert all(len(victim.lead.persona) == 5 and victim.exact for victim in victims)


@pytest.mark.parametrize("method", RECOMMENDERS)
def test_probing_finds_the_bridge_only_without_the_guard(method):
    stars, domains = two_shops(1)
    stars[0, stars[0] > 0] = 5
    crossings = Crossings(from_grid(stars, domains))
    plain = Recommender(crossings.graph, crossings.data.scale, method, 5)
    [lead] = probe(crossings, plain).leads
    assert (lead.source, lead.item, lead.supporters) == ("a", "40", 1)
    guarded = probe(crossings, Guarded(plain, CrowdRule(crossings)))
    assert guarded.queries > 0
    assert not guarded.leads


@pytest.mark.parametrize("method", RECOMMENDERS)
def test_no_persona_can_tell_a_small_bridge_from_none(method):
    """Personas rate in both shops, and see items, predictions, counts and widths."""
    joined, domains = two_shops(3)
    joined[:3, 41:47] = 5
    apart = np.where((np.arange(100) < 3)[:, None] & (domains == "b"), 0, joined)

    def seen(stars, persona):
        crossings = Crossings(from_grid(stars, domains))
        plain = Recommender(crossings.graph, crossings.data.scale, method, 5)
        return [
            (found.items[at], found.predicted[at], found.supporters[at], found.path(at))
            for found in Guarded(plain, CrowdRule(crossings)).recommend(persona)
            for at in range(len(found.items))
        ]

    for items in ([0, 1, 2, 3, 4, 5], [0, 1, 2, 41, 42], [0, 1, 2, 3, 4, 5, 41, 42, 43]):
        persona = History(np.array(items), np.full(len(items), 5.0))
        assert seen(joined, persona) == seen(apart, persona)


@pytest.mark.parametrize(("carriers", "needed"), [(0, 10), (3, 7), (9, 1), (10, 0)])
def test_an_item_crosses_once_ten_people_carry_it(carriers, needed):
    guard = Guard(from_grid(*two_shops(carriers)))
    assert guard.people_needed(FAN, "40") == needed
    expected = ["39", "9"] if needed else ["39", "40", "9"]
    assert guard.filter(FAN, ["39", "40", "41", "9"]) == expected
    assert guard.filter(["0", "1"], [39, 40, 41, 9]) == list(map(int, expected))


def test_fake_accounts_pad_a_crowd():
    stars, domains = two_shops(1)
    fakes = np.zeros((9, 70), int)
    fakes[:, [0, 1, 2, 3, 4, 40, 41]] = 5
    padded = Guard(from_grid(np.vstack([stars, fakes]), domains))
    assert padded.filter(FAN, ["40", "41"]) == ["40"]  # the one that the real straddler rated


def test_the_guard_takes_any_candidates_and_fails_closed():
    guard = Guard(from_grid(*two_shops(3)))
    scored = [("40", 0.9), ("new", 0.8), ("3", 0.5)]
    assert guard.filter(FAN, iter(scored), key=lambda pair: pair[0]) == [("3", 0.5)]
    assert guard.filter(FAN, []) == []
    assert guard.usable_history(["1", "2", "40"]) == ["1", "2"]
    assert (guard.blur(9), guard.blur(10)) == ("fewer than 10", "10")
    with pytest.raises(ReticentError, match="key="):
        guard.filter(FAN, scored)
    with pytest.raises(ReticentError, match="no user 'nobody'"):
        guard.filter("nobody", ["1"])


def test_one_domain_passes_everything():
    assert Guard(from_grid(two_shops(0)[0][:60, :40])).filter("0", ["3", "new"]) == ["3", "new"]


def test_advice_warns_of_a_small_crowd_without_giving_its_size_away():
    alone, few, many = (Guard(from_grid(*two_shops(n))).advise(FAN, "40") for n in (0, 8, 9))
    assert alone.bridges == few.bridges
    [bridge] = few.bridges
    assert (bridge.straddles_before, bridge.straddles_after) == (False, True)
    assert (bridge.width_after, bridge.crowd, few.exposed) == (1, None, True)
    assert few.benefit_after == few.benefit_before
    assert (many.bridges[0].crowd, many.exposed) == (10, False)


def test_advice_counts_the_benefit_of_a_wider_hammock():
    guard = Guard(from_grid([[1, 1, 0, 0, 0], [1, 1, 1, 1, 0], [0, 0, 0, 0, 1]]), width=3)
    advice = guard.advise("0", "2")
    assert (advice.benefit_before, advice.benefit_after, advice.items_gained) == (0, 1.5, 1)
    assert not advice.bridges


def test_recommend_tells_only_the_operator_what_it_withheld(cli, tmp_path):
    ask = ["recommend", *write_csv(from_grid(*two_shops(3)), tmp_path), "--user", FAN, "-n", 99]
    plain = {
        entry["item"]: entry for entry in cli(*ask, "--no-guard", "--json").json["recommendations"]
    }
    assert plain["40"]["supporters"] == 3
    run = cli(*ask, "--json")
    shown = run.json["recommendations"]
    assert [entry["item"] for entry in shown] == [item for item in plain if item != "40"]
    assert all(entry["path"] == [None] for entry in shown)
    few = [entry for entry in shown if plain[entry["item"]]["supporters"] < 10]
    assert {entry["supporters"] for entry in few} == {None}
    assert "from a to b: 7 more" in run.err
    assert "withheld" not in run.out + cli(*ask).out


def test_the_attack_from_the_command_line(cli, tmp_path):
    data = demo_data(300, seed=10, straddlers=1)
    ask = ["straddlers", *write_csv(data, tmp_path), "--attack"]
    attack = cli(*ask, "--json").json["attack"]
    [victim], [private] = attack["undefended"]["victims"], attack["private"]
    assert victim["tracked"]["value"] == data.attributes["age"].values[0]
    assert private["tracked"]["queries"] != victim["tracked"]["queries"]
    assert attack["guarded"]["leads"] == []
    assert "(exact)" in cli(*ask).out


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["recommend", "--user", "nobody"], "no user 'nobody'"),
        (["recommend", "--user", FAN, "--method", "magic"], "no method 'magic'"),
        (["recommend", "--user", FAN, "--width", 0, "--no-guard"], "width"),
        (["recommend", "--user", FAN, "--top", 0], "--top"),
        (["advise", "--user", FAN, "--item", "nothing"], "no item 'nothing'"),
        (["advise", "--user", FAN, "--item", "0"], "rated already"),
    ],
)
def test_bad_requests_are_named(cli, tmp_path, arguments, named):
    run = cli(*arguments, *write_csv(from_grid(*two_shops(3)), tmp_path))
    assert (run.status, run.out) == (2, "")
    assert named in run.err
