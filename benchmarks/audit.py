"""The audit's cost and strength.

python benchmarks/audit.py cost       the full audit of MovieLens 1M, as a ratio of one ALS fit
python benchmarks/audit.py strength   shuffled labels, and a naive defence that it must catch
python benchmarks/audit.py model      what the file of a tree and of a private model leak
python benchmarks/audit.py copies     real rows under new ids, and a private copy, beside a control
python benchmarks/audit.py own        what ALS's user vectors and top-ten lists leak
python benchmarks/audit.py baskets    a shop's log of 50,000 users with two purchases each
python benchmarks/audit.py ratings    25 million ratings, against 2.5 million
python benchmarks/audit.py shop       8 million purchases by 2 million users
"""

import sys
import time
from dataclasses import replace

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from power_law import power_law_data
from yardstick import fit_peer_als, peak_gib, real_data

import reticent
from reticent.auditing.attacks.attributes import AttributeAttack
from reticent.data.ratings import Ratings
from reticent.data.vocabulary import Vocabulary
from reticent.metrics.release import Release

MOST_ALS_FITS = 10
MOST_ALS_FITS_WITH_MODEL = 20
MOST_GIB = 2
MOST_GROWTH = 13
MOST_GIB_AT_SIZE = 8


def cost():
    data = real_data("ml-1m")
    als = cpu_seconds(lambda: fit_peer_als(data))[1]
    result, seconds = timed_audit(data)
    for name, inference in result.attributes.items():
        outcome = inference.outcome
        curve = ", ".join(f"{n}: {auc.value:.3f}" for n, auc in inference.by_ratings.items())
        print(f"{name}: AUC {outcome.attack}, control {outcome.control.value:.3f}; {curve}")
        print_tail(outcome)
    for match in result.reidentification:
        print(f"{match.knowledge}: {match.unique.attack:.1%}")
    print(result)
    print(f"{seconds / als:.1f} times one ALS fit of {als:.2f} CPU-seconds")
    strong = result.attributes["gender"].auc >= 0.85
    result, with_model = timed_audit(data, model=reticent.train(data))
    print_findings(result)
    print(f"With a model, {with_model / als:.1f} times")
    quick = seconds <= MOST_ALS_FITS * als and with_model <= MOST_ALS_FITS_WITH_MODEL * als
    return strong and quick and peak_gib() < MOST_GIB


def strength():
    data = real_data("ml-1m")
    gender, rng = data.attributes["gender"], np.random.default_rng(0)
    shuffled = replace(gender, values=rng.permutation(gender.values))
    result = reticent.audit(replace(data, attributes={"gender": shuffled}), attacks=["attributes"])
    nothing = result.attributes["gender"].outcome
    print(f"Shuffled labels: AUC {nothing.attack}, found: {nothing.found}")

    leak = AttributeAttack(
        Release.in_place(data, with_typical_items(data, gender)), gender
    ).predict()
    for attacker, auc in leak.by_attacker.items():
        print(f"Naive defence, {attacker}: {auc}")
    print(f"Naive defence, as reported: {leak.auc}")
    return not nothing.found and leak.auc.value >= 0.95


def with_typical_items(data, gender, share=0.1):
    """Add to each history a tenth more items: the most typical of the other gender."""
    dense = data.ratings.matrix(data.ratings.values).toarray()
    rated, second = dense > 0, gender.values == 1
    rates = [(rated[group].sum(axis=0) + 5) / group.sum() for group in (~second, second)]
    leaning = np.argsort((rates[1] - rates[0]) / np.sqrt(rates[1] + rates[0]))
    means = np.round(dense.sum(axis=0) / np.maximum(rated.sum(axis=0), 1))
    for user, seen in enumerate(rated):
        typical = leaning if second[user] else leaning[::-1]
        added = typical[~seen[typical]][: int(np.ceil(share * seen.sum()))]
        dense[user, added] = means[added]
    return Ratings.from_triples(*np.nonzero(dense), dense[dense > 0], dense.shape)


def model():
    data = real_data("ml-1m")
    for settings in {"method": "fmf", "min_group": 500}, {"epsilon": 8}:
        interview = reticent.train(data, **settings)
        print(settings)
        print_findings(reticent.audit(data, model=interview, attacks=["membership", "erasure"]))
    return True


def copies():
    data = real_data("ml-1m")
    order = np.random.default_rng(0).permutation(len(data.users))
    control, source = map(data.take_users, np.split(order, [len(order) // 5]))
    renamed = replace(source, users=Vocabulary(f"x{user}" for user in source.users))
    verdicts = []
    for copy in renamed, reticent.synthesize(source, epsilon=8).data:
        result = reticent.audit(copy, source=source, synthetic=True, control=control)
        print_findings(result)
        print(*result.fidelity.measures.items(), sep="\n")
        verdicts.append(result.verdict)
    return verdicts[0] == "leak" != verdicts[1]


def own():
    data = real_data("ml-1m")
    als, rated = fit_peer_als(data), sp.csr_matrix(data.ratings.matrix())
    top = als.recommend(np.arange(len(data.users)), rated, 10)[0]
    result = reticent.audit(
        data,
        user_vectors=dict(zip(data.users, als.user_factors, strict=True)),
        recommendations=lambda user: data.items.take(top[data.users.row(user)]),
        attacks=["vectors"],
        attributes=["gender"],
    )
    print_findings(result)
    return result.verdict == "leak"


def baskets(users=50_000, clusters=10, items=2000):
    """Each user buys within one cluster of taste, and the share of women differs by cluster."""
    rng = np.random.default_rng(10)
    cluster, weights = rng.integers(clusters, size=users), np.arange(1, items + 1) ** -0.8
    bought = cluster[:, None] * items + rng.choice(items, (users, 2), p=weights / weights.sum())
    female = rng.random(users) < np.linspace(0.1, 0.9, clusters)[cluster]
    log = pa.table({"user": np.repeat(np.arange(users), 2), "item": bought.ravel()})
    people = pa.table({"user": np.arange(users), "gender": np.where(female, "F", "M")})
    result, _ = timed_audit(reticent.read(log, users=people))
    print(result)
    return result.attributes["gender"].verdict == "leak"


def ratings():
    _, small = timed_audit(power_law_data(2_500_000, 16_000, 20_000))
    _, large = timed_audit(power_law_data(25_000_000, 160_000, 60_000))
    print(f"Ten times the ratings took {large / small:.1f} times as long")
    return large / small <= MOST_GROWTH and peak_gib() < MOST_GIB_AT_SIZE


def shop():
    timed_audit(power_law_data(8_000_000, 2_000_000, 500_000, implicit=True))
    return peak_gib() < MOST_GIB_AT_SIZE


def print_findings(result):
    for finding in result.findings:
        print(f"{finding.title}: {finding.outcome.attack}. {finding.detail}", flush=True)


def print_tail(outcome):
    print(f"  found at 1% false positives: {outcome.tail.true_positive_rate:.1%}")
    for group in outcome.tail.by_length:
        print(f"  {group.shortest} to {group.longest} ratings: AUC {group.auc}")


def cpu_seconds(job):
    start = time.process_time()
    return job(), time.process_time() - start


def timed_audit(data, **arguments):
    result, seconds = cpu_seconds(lambda: reticent.audit(data, **arguments))
    print(
        f"{data}: {seconds:.1f} CPU-seconds, peak {peak_gib():.2f} GiB", *result.notes, sep="\n  "
    )
    return result, seconds


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (cost, strength, model, copies, own, baskets, ratings, shop)
    }
    chosen = sys.argv[1] if len(sys.argv) > 1 else "cost"
    if chosen not in parts:
        sys.exit(__doc__)
    sys.exit(0 if parts[chosen]() else "A target was missed.")
