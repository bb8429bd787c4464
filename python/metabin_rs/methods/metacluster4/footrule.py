"""Spearman's footrule: the sum of absolute differences between two profiles' ranks."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ranks = NDArray[np.uint8]

# Profiles compared with a centre at a time: the working array stays in the second-level cache.
_BLOCK = 2048


def rank(profiles: ArrayLike) -> Ranks:
    """Each row as a permutation of 0 to 135. Ties go by column, the same way in every row."""
    order = np.argsort(profiles, axis=1, kind="stable")
    ranks = np.empty(order.shape, np.uint8)
    np.put_along_axis(ranks, order, np.arange(order.shape[1], dtype=np.uint8), axis=1)
    return ranks


class Points:
    """Ranked profiles, laid out to be compared with many centres."""

    def __init__(self, ranks: Ranks) -> None:
        self.ranks = ranks
        self._blocks = [ranks[at : at + _BLOCK].T.copy() for at in range(0, len(ranks), _BLOCK)]

    def distances(self, centres: Ranks) -> NDArray[np.uint16]:
        """The footrule from each centre (a row) to each point (a column)."""
        sums = np.empty((len(centres), len(self.ranks)), np.uint16)
        for number, block in enumerate(self._blocks):
            work = np.empty_like(block)
            for centre, row in zip(centres, sums[:, number * _BLOCK :][:, :_BLOCK], strict=True):
                # Filling first is faster than broadcasting, for which numpy has no vector loop.
                work[:] = centre[:, None]
                np.add.reduce(np.maximum(work, block, out=work), dtype=np.uint16, out=row)
        # |a - b| = 2 max(a, b) - a - b, and every permutation has the same sum.
        width = self.ranks.shape[1]
        sums *= 2
        sums -= width * (width - 1)
        return sums


def summed_distances(
    ranks: Ranks, weights: NDArray[np.int64], labels: NDArray[np.intp], clusters: int
) -> NDArray[np.float64]:
    """For every two clusters, the footrule summed over all pairs of their members, by weight.

    Two ranks differ by the number of levels that part them, so the weight below each level gives
    the sums in time linear in the members.
    """
    width = ranks.shape[1]
    total = np.zeros((clusters, clusters))
    for column in ranks.T:
        levels = np.bincount(labels * width + column, weights, clusters * width)
        below = levels.reshape(clusters, width).cumsum(axis=1)
        total += below @ (below[:, -1:] - below).T
    return total + total.T


def nearest(ranks: Ranks, centres: Ranks) -> NDArray[np.intp]:
    """Each profile's closest centre, found a block at a time to bound the memory."""
    blocks = (Points(ranks[at : at + _BLOCK]) for at in range(0, len(ranks), _BLOCK))
    return np.concatenate([block.distances(centres).argmin(axis=0) for block in blocks])
