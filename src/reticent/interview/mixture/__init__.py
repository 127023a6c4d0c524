"""The default interview: a posterior over prototypes, and a Gaussian within each."""

from reticent.interview.mixture.config import MixtureConfig
from reticent.interview.mixture.interviewer import Mixture
from reticent.interview.mixture.training import MixtureTrainer, fit_mixture

# The names of `interviewer.Implementation`
Config = MixtureConfig
fit = fit_mixture
load = Mixture.from_arrays
PenalizedTrainer = MixtureTrainer
