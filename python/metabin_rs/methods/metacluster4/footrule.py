"""Spearman's footrule: the sum of absolute differences between two profiles' ranks."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ... import _core
from ...runtime.context import Context

Ranks = NDArray[np.uint8]
ROWS_AT_ONCE = 2048
"""A thin sample has millions of groups, so profiles are sorted and summed a few at a time."""


def rank(profiles: ArrayLike) -> Ranks:
    """Each row as a permutation of 0 to 135. Ties go by column, the same way in every row."""
    counts = np.asarray(profiles)
    ranks, levels = np.empty(counts.shape, np.uint8), np.arange(counts.shape[1], dtype=np.uint8)
    for start in range(0, len(counts), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        order = np.argsort(counts[rows], axis=1, kind="stable")
        np.put_along_axis(ranks[rows], order, levels, axis=1)
    return ranks


def nearest(
    ranks: Ranks, centres: Ranks, context: Context
) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Each profile's closest centre, the first of equals, and its distance."""
    labels, apart = _core.nearest_by_footrule(context.runtime, ranks, centres)
    return labels.astype(np.intp), apart.astype(np.int64)


def distances(ranks: Ranks, centre: Ranks, context: Context) -> NDArray[np.int64]:
    """Each profile's distance from one centre."""
    return nearest(ranks, centre[None], context)[1]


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
