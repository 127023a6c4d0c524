"""What a rating means."""

from dataclasses import dataclass

from reticent.arrays import Floats, Mask


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    like_above: float
    levels: tuple[float, ...] = ()
    """The values that ratings take, or nothing where the scale is continuous."""

    @property
    def implicit(self) -> bool:
        """Clicks, plays or purchases: every event is a like, and no rating can be predicted."""
        return self.low == self.high

    def liked(self, ratings: Floats) -> Mask:
        return ratings > self.like_above


IMPLICIT = Scale(low=1.0, high=1.0, like_above=0.0, levels=(1.0,))
FIVE_STARS = Scale(low=1.0, high=5.0, like_above=3.0, levels=(1.0, 2.0, 3.0, 4.0, 5.0))
