from dataclasses import replace

import numpy as np
import pytest

from reticent.auditing.attacks.attributes import AttributeAttack, attribute_leak
from reticent.auditing.attacks.edit_aware import EditAwareAttacker
from reticent.auditing.attacks.history_attackers import Histories
from reticent.data.attribute import Attribute
from reticent.data.generated import demo_data
from reticent.data.scale import IMPLICIT
from reticent.metrics.attackers import Fold
from reticent.metrics.leak import shuffled
from reticent.metrics.release import Release
from reticent.release.parity import Parity

DATA = demo_data(users=1200, seed=10)
CLICKS = replace(
    DATA, scale=IMPLICIT, ratings=replace(DATA.ratings, values=np.ones_like(DATA.ratings.values))
)
GENDER, AGE = DATA.attributes["gender"], DATA.attributes["age"]
COHORT = Attribute("cohort", 2 * GENDER.values + (AGE.values > 36), tuple("abcd"))


def thinned(data, attribute):
    parity = Parity(
        data.ratings, data.scale, [attribute], np.random.default_rng(0), match_means=False
    )
    return Release.in_place(data, data.ratings.keep(parity.kept(1)))


@pytest.mark.parametrize(("data", "attribute"), [(DATA, GENDER), (CLICKS, AGE), (CLICKS, COHORT)])
def test_it_finds_what_the_edits_hide_from_the_other_attackers(data, attribute):
    leak = attribute_leak(thinned(data, attribute), attribute, kinds=["linear", "edit-aware"])
    others = [auc.value for name, auc in leak.by_attacker.items() if name != "edit-aware"]
    assert leak.attacker == "edit-aware"
    assert leak.auc.value > max(others) + 0.05


def test_it_finds_nothing_where_labels_have_no_part_in_the_edits():
    attack = AttributeAttack(thinned(CLICKS, GENDER), shuffled(GENDER, 10))
    assert attack.leak(["edit-aware"]).auc.value < 0.55


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_it_never_reads_a_targets_unedited_ratings():
    columns = np.arange(len(DATA.items))
    released = Histories(thinned(DATA, GENDER).ratings, DATA.scale, columns)
    train, test = np.arange(400), np.arange(400, 1200)
    fold = Fold(train, GENDER.values[train].astype(int), test)
    forgotten = DATA.ratings.keep(DATA.ratings.users() < 400)
    with_them, without = (
        EditAwareAttacker(released, replace(released, ratings=clean))(None, fold)
        for clean in (DATA.ratings, forgotten)
    )
    np.testing.assert_array_equal(with_them, without)
