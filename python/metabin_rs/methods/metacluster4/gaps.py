"""Merges clusters that K-means cut from one cloud of groups.

A genome's groups spread mostly along one line, that of their G+C. By the paper's means, which take
in all directions, its two ends lie as far apart as two species. But no gap parts them.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .footrule import distances
from .kmeans import KMeans, Partition

# A cut through an even cloud leaves a gap of 3.5, and more where K-means chose the cut.
_WIDEST_GAP = 4.75
# Among more groups it has less choice. And a mixture of relatives is so wide that its gaps seem
# narrow, so it would swallow the rest of its genus. So a merge of more bases needs a narrower one.
_LONG, _WIDEST_GAP_IF_LONG = 4_500_000, 4.25
# A turn that must merge across wider gaps removes this share of the clusters that are too many.
_FORCED = 0.1


def gaps(kmeans: KMeans, partition: Partition) -> NDArray[np.float64]:
    """For every two clusters, how many standard deviations part them on the line between them.

    A group's place on that line is its distance from one centre less that from the other.
    Outliers are left out.
    """
    labels, count = partition.labels, len(partition.centres)
    weights = kmeans.inlier_weights(partition).astype(np.float64)
    shares = weights / np.bincount(labels, weights)[labels]
    means, squares = np.empty((2, count, count))
    for other, centre in enumerate(partition.centres):
        place = distances(kmeans.ranks, centre, kmeans.context) - partition.distances
        means[other] = np.bincount(labels, shares * place)
        squares[other] = np.bincount(labels, shares * place**2)
    variances = squares - means**2
    spread = np.sqrt(np.maximum((variances + variances.T) / 2, 1))
    found: NDArray[np.float64] = (means + means.T) / spread
    return found


def _closest_pairs(costs: NDArray[np.float64]) -> NDArray[np.intp]:
    """A column for each two clusters that are each other's cheapest, in rising order of cost."""
    np.fill_diagonal(costs, np.inf)
    own, partner, cost = np.arange(len(costs)), costs.argmin(axis=1), costs.min(axis=1)
    mutual = np.flatnonzero((partner[partner] == own) & (own < partner) & np.isfinite(cost))
    mutual = mutual[np.argsort(cost[mutual], kind="stable")]
    return np.stack([mutual, partner[mutual]])


def close_gaps(
    kmeans: KMeans,
    partition: Partition,
    lengths: NDArray[np.int64],
    longest: float,
    bins: int | None = None,
) -> Partition:
    """Merges the pairs with the narrowest gaps and runs K-means, in turn, until all gaps are wide.

    No merge makes a cluster of over `longest` bases. Given `bins`, merging ends at that many
    clusters, whatever the gaps and lengths.
    """
    while (count := len(partition.centres)) > (bins or 1):
        bases = np.bincount(partition.labels, lengths)
        together, widths = bases[:, None] + bases, gaps(kmeans, partition)
        too_long = together > longest
        too_wide = widths >= np.where(together > _LONG, _WIDEST_GAP_IF_LONG, _WIDEST_GAP)
        kept, gone = _closest_pairs(np.where(too_long | too_wide, np.inf, widths))
        if bins and not len(kept):
            # Small clusters go first, or odd stretches would make up the count.
            costs = widths * bases[:, None] * bases / together
            pairs = _closest_pairs(costs + too_long * costs.max())
            kept, gone = pairs[:, : math.ceil(_FORCED * (count - bins))]
        if not len(kept):
            break
        owner, spare = np.arange(count), count - (bins or 1)
        owner[gone[:spare]] = kept[:spare]
        partition = kmeans.refine(np.unique(owner, return_inverse=True)[1][partition.labels])
    return partition
