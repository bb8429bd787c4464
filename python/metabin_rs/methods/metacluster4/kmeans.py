"""K-means under Spearman's footrule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...runtime.context import Context
from .footrule import ROWS_AT_ONCE, Ranks, nearest, rank

# As in the authors' program.
_MAX_ITERATIONS = 200
# An outlier lies this many standard deviations beyond its cluster's mean distance from the centre.
_DEVIATIONS = 2
# A cluster of fewer members needs them all for its centre, or it dwindles to one.
_FEW = 8


@dataclass(frozen=True)
class Partition:
    """Where one run of K-means ended."""

    labels: NDArray[np.intp]
    centres: Ranks
    distances: NDArray[np.int64]
    """Each profile's distance from the closest centre."""


def pooled(
    counts: NDArray[np.integer], labels: NDArray[np.intp], clusters: int
) -> NDArray[np.int64]:
    """The sum of each cluster's rows."""
    sums = np.zeros((clusters, counts.shape[1]), np.int64)
    order = np.argsort(labels, kind="stable")
    for start in range(0, len(order), ROWS_AT_ONCE):
        rows = order[start : start + ROWS_AT_ONCE]
        present, starts = np.unique(labels[rows], return_index=True)
        sums[present] += np.add.reduceat(counts[rows], starts, dtype=np.int64)
    return sums


class KMeans:
    """Clusters of 4-mer counts.

    A centre is the mean counts, ranked, of the members within their mean distance from it. Among
    the rest are other species' strays, which would draw it towards them.
    """

    def __init__(
        self, counts: NDArray[np.integer], weights: NDArray[np.int64], context: Context
    ) -> None:
        self.counts, self.weights, self.context = counts, weights, context
        self.ranks = rank(counts)

    def start(self, clusters: int, random: np.random.Generator) -> Partition:
        """A run from random centres."""
        chances = self.weights / self.weights.sum()
        chosen = random.choice(len(chances), clusters, False, chances)
        return self._settle(self.ranks[chosen])

    def refine(self, labels: NDArray[np.intp]) -> Partition:
        """A run from the means of the given clusters."""
        return self._settle(rank(pooled(self.counts, labels, int(labels.max()) + 1)))

    def reach(self, partition: Partition) -> NDArray[np.float64]:
        """For each cluster, the distance from its centre beyond which a profile is an outlier."""
        labels, apart = partition.labels, partition.distances
        means = self._means(apart, labels)
        variances = self._means((apart - means[labels]) ** 2, labels)
        reach: NDArray[np.float64] = means + _DEVIATIONS * np.sqrt(variances)
        return reach

    def inlier_weights(self, partition: Partition) -> NDArray[np.int64]:
        """The weights, but none for the outliers, which would blur the tests for merging."""
        is_outlier = partition.distances > self.reach(partition)[partition.labels]
        return np.where(is_outlier, 0, self.weights)

    def _means(self, values: NDArray[np.number], labels: NDArray[np.intp]) -> NDArray[np.float64]:
        """Each cluster's mean of `values`, by weight."""
        means = np.bincount(labels, self.weights * values) / np.bincount(labels, self.weights)
        return means.astype(np.float64)

    def _settle(self, centres: Ranks) -> Partition:
        count = len(centres)
        closest, apart = nearest(self.ranks, centres, self.context)
        # The last row of the sums is for the profiles that shape no centre.
        sums = np.zeros((count + 1, self.counts.shape[1]), np.int64)
        shaped = np.full(len(apart), count)
        seen = {centres.tobytes()}
        for _ in range(_MAX_ITERATIONS):
            labels = _fill_empty(closest, apart, count)
            limits = np.where(np.bincount(labels) < _FEW, np.inf, self._means(apart, labels))
            before, shaped = shaped, np.where(apart <= limits[labels], labels, count)
            changed = np.flatnonzero(shaped != before)
            sums += pooled(self.counts[changed], shaped[changed], count + 1)
            sums -= pooled(self.counts[changed], before[changed], count + 1)
            fresh = rank(sums[:count])
            # A profile at the mean distance can go in and out for ever.
            if (state := fresh.tobytes()) in seen:
                break
            seen.add(state)
            self._follow(fresh, (fresh != centres).any(axis=1), closest, apart)
            centres = fresh
        return Partition(_fill_empty(closest, apart, count), centres, apart)

    def _follow(
        self,
        centres: Ranks,
        moved: NDArray[np.bool_],
        closest: NDArray[np.intp],
        apart: NDArray[np.int64],
    ) -> None:
        """Brings each profile's closest centre and distance up to date, in place.

        The centres that stayed were no closer than its own. So a profile need look at them only if
        its own has moved, and all that moved now lie further off.
        """
        near, distance = nearest(self.ranks, centres[moved], self.context)
        near = np.flatnonzero(moved)[near]
        won = (distance < apart) | ((distance == apart) & (near <= closest))
        open_ = np.flatnonzero(~won & moved[closest])
        closest[won], apart[won] = near[won], distance[won]
        closest[open_], apart[open_] = nearest(self.ranks[open_], centres, self.context)


def _fill_empty(
    closest: NDArray[np.intp], apart: NDArray[np.int64], clusters: int
) -> NDArray[np.intp]:
    """The labels, once each centre that is nobody's closest has taken the worst placed to spare."""
    labels = closest.copy()
    sizes = np.bincount(labels, minlength=clusters)
    for empty in np.flatnonzero(sizes == 0):
        point = np.where(sizes[labels] > 1, apart + 1, 0).argmax()
        sizes[labels[point]] -= 1
        labels[point] = empty
    return labels
