"""A matrix product that gives the same bits on every processor, as BLAS does not."""

from evod.core.arrays import Floats
from evod.training.compiling import compiled
from evod.training.lanes import WIDTH, fma, splat, totals, vectors, zeros


def products(left: Floats, right: Floats) -> Floats:
    """`left @ right.T`, for rows of whole aligned vectors."""
    result = zeros(len(left), len(right) // WIDTH + 1)
    _products(left, right, result, zeros(WIDTH))
    return result.reshape(len(left), -1)[:, : len(right)]


@compiled
def _products(left: Floats, right: Floats, result: Floats, scratch: Floats) -> None:
    a, b, into, sums = vectors(left), vectors(right), vectors(result), vectors(scratch)
    length, last = left.shape[1] // WIDTH, len(right) - 1
    for group in range(result.shape[1]):
        for i in range(len(left)):
            for j in range(0, min(WIDTH, len(right) - group * WIDTH), 2):
                one, other = group * WIDTH + j, min(group * WIDTH + j + 1, last)
                x = y = splat(0.0)
                for n in range(length):
                    x = fma(a[i * length + n], b[one * length + n], x)
                    y = fma(a[i * length + n], b[other * length + n], y)
                sums[j], sums[j + 1] = x, y
            into[i * result.shape[1] + group] = totals(sums, 0)
