"""How sure a mean of noisy evaluations is."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple


class Estimate(NamedTuple):
    """A mean of independent samples, and the sum of their squared distances from it."""

    samples: int = 0
    mean: float = 0.0
    squares: float = 0.0

    @classmethod
    def of(cls, values: Sequence[float]) -> "Estimate":
        if len(values) <= 1:
            return cls(len(values), *values)
        # Rounding must not make equal values look noisy.
        mean = min(max(fmean(values), min(values)), max(values))
        return cls(len(values), mean, math.dist(values, [mean] * len(values)) ** 2)

    def pooled(self, other: "Estimate") -> "Estimate":
        """Of both sets of samples, by Chan's pairwise formula."""
        if not (self.samples and other.samples):
            return other if other.samples else self
        samples, shift = self.samples + other.samples, other.mean - self.mean
        share = other.samples / samples
        squares = self.squares + other.squares + shift * shift * self.samples * share
        return Estimate(samples, self.mean + shift * share, squares)

    @property
    def standard_error(self) -> float | None:
        if self.samples < 2:
            return None
        return math.sqrt(self.squares / (self.samples - 1) / self.samples)

    def interval(self, surprises: Sequence[float] = ()) -> tuple[float, float] | None:
        """Student's 95% interval.

        A rare outcome, such as one failed training in a hundred, is often missing from the samples.
        So the interval is widened to what it would be had one more sample lain as far from the mean
        as any of `surprises`.
        """
        if (error := self.standard_error) is None:
            return None
        margin = student(0.975, self.samples - 1) * error
        ends = [self.mean - margin, self.mean + margin]
        for surprise in surprises:
            low, high = self.pooled(Estimate(1, self.mean + surprise)).interval() or ends
            ends.append(high if surprise > 0 else low)
        return min(ends), max(ends)


def student(share: float, freedom: int) -> float:
    """A quantile of Student's t: exact for one or two degrees of freedom, else Fisher's series."""
    if freedom == 1:
        return math.tan(math.pi * (share - 0.5))
    if freedom == 2:
        return (2 * share - 1) / math.sqrt(2 * share * (1 - share))
    z = NormalDist().inv_cdf(share)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))
