"""Fit the chances of answers to real interviews, since people have seen more than they rated."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize
from scipy.special import logsumexp

from reticent.arrays import Floats
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.mixture.kernels.answers import Reporting, answer_chances
from reticent.ranking.evidence import Evidence, Kind


def recalibrated(mixture: Mixture, people: Sequence[Evidence]) -> Mixture:
    """The mixture whose `seen_exponent` and `like_odds` make these people's answers likeliest.

    Which questions were asked depends only on earlier answers, so it drops out of the likelihood.
    """
    observed = [mixture.observations(person.by_item) for person in people]
    users = np.repeat(np.arange(len(people)), [each.items.size for each in observed])
    items, columns = np.unique(np.hstack([each.items[0] for each in observed]), return_inverse=True)
    columns = columns + len(items) * np.hstack([each.kinds[0] for each in observed])
    given = sp.csr_array(
        (np.ones(len(users)), (users, columns)), (len(people), Kind.SKIP * len(items))
    )
    openings = (mixture.opening.effects_of_one(it.favourites, it.categories) for it in people)
    priors = np.vstack([opening.prior.log_weights for opening in openings])
    _, disliked, liked = np.hstack([mixture.likelihood.chances_of(item) for item in items])

    def loss(logs: Floats) -> float:
        seen_exponent, like_odds = np.exp(logs).tolist()
        how = Reporting(seen_exponent=seen_exponent, like_odds=like_odds)
        corrected = answer_chances(disliked, liked, how)
        log_chances = np.log(corrected).reshape(-1, priors.shape[1])
        # The standard normal prior keeps both factors near 1 where the answers say little.
        return float(logs @ logs / 2 - logsumexp(priors + given @ log_chances, axis=1).sum())

    best = minimize(loss, np.zeros(2), method="L-BFGS-B", bounds=[(-2.5, 2.5)] * 2, tol=1e-7)
    seen_exponent, like_odds = np.exp(best.x).round(3).tolist()
    config = mixture.config.model_copy(
        update={"seen_exponent": seen_exponent, "like_odds": like_odds}
    )
    return Mixture(mixture.parameters, mixture.schema, mixture.settings, config)
