"""What a private model or a synthetic copy promises."""

import math
from dataclasses import dataclass
from statistics import NormalDist

DEFAULT_DELTA = 1e-6
ITEMS_FILE = "the items file"


@dataclass(frozen=True)
class Guarantee:
    """(ε, δ)-differential privacy, for adding or removing one user with all of their data.

    Attributes:
        epsilon: The ε.
        delta: The δ.
        rho: What the noise amounts to in zero-concentrated differential privacy.
        guests: Whether guests were kept, with each of their sessions counted as a user.
        public: What was taken to be public, and so is not protected.
    """

    epsilon: float
    delta: float
    rho: float
    guests: bool
    public: tuple[str, ...]

    @property
    def max_auc(self) -> float:
        """The best AUC that any attacker can reach in telling whether a user was in the data."""
        return min(NormalDist().cdf(math.sqrt(self.rho)) + self.delta, 1)

    def __str__(self) -> str:
        unit = "user or guest session" if self.guests else "user"
        return (
            f"Differentially private with ε = {self.epsilon:g} and δ = {self.delta:g}, for one "
            f"{unit} with all of their ratings and attributes."
        )
