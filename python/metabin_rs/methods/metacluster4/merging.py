"""Merges clusters that lie little further from each other than their own members do."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .footrule import Ranks, summed_distances


@dataclass(frozen=True)
class MergingRule:
    """When clusters merge."""

    alpha: float
    fewest: int
    """Merging stops at this many clusters."""
    longest: float
    """Two clusters with more bases than this between them miss the rule."""


def merge_clusters(
    ranks: Ranks,
    weights: NDArray[np.int64],
    labels: NDArray[np.intp],
    lengths: NDArray[np.int64],
    rule: MergingRule,
) -> NDArray[np.intp]:
    """Merge the closest pair with (intra(C) + intra(D)) / 2 > alpha * inter(C, D), and repeat.

    A group that weighs nothing counts in neither distance, and follows its cluster. The clusters
    are numbered from 0 with no gaps, in `labels` and in the result.
    """
    count = int(labels.max()) + 1
    sums = summed_distances(ranks, weights, labels, count)
    weight, squares = np.bincount(labels, weights), np.bincount(labels, weights**2)
    bases, owner = np.bincount(labels, lengths), np.arange(count)

    def priorities(cluster: int) -> NDArray[np.float64]:
        """The order in which the others would merge with `cluster`."""
        pairs = weight**2 - squares
        intra = sums.diagonal() / np.maximum(pairs, 1)
        # A cluster of one group has no spread of its own, and is judged by its partner's.
        known = np.add(pairs > 0, pairs[cluster] > 0, dtype=int)
        spread = (intra + intra[cluster]) / np.maximum(known, 1)
        inter = sums[cluster] / (weight * weight[cluster])
        passes = (spread > rule.alpha * inter) & (bases + bases[cluster] <= rule.longest)
        row: NDArray[np.float64] = np.where(passes, inter, np.inf)
        row[owner != np.arange(count)] = row[cluster] = np.inf
        return row

    table = np.array([priorities(cluster) for cluster in range(count)])
    best = table.min(axis=1)
    for _ in range(count - rule.fewest):
        kept = int(best.argmin())
        gone = int(table[kept].argmin())
        if best[kept] == np.inf:
            break
        for totals in (sums, sums.T, weight, squares, bases):
            totals[kept] += totals[gone]
        owner[owner == gone] = kept
        stale = np.isfinite(best) & (np.minimum(table[kept], table[gone]) <= best)
        table[kept] = table[:, kept] = priorities(kept)
        table[gone] = table[:, gone] = np.inf
        best = np.minimum(best, table[kept])
        best[stale] = table[stale].min(axis=1)
    return np.unique(owner, return_inverse=True)[1][labels]
