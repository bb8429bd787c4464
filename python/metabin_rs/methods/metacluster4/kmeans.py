"""K-means under Spearman's footrule."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event

import numpy as np
from numpy.typing import NDArray

from .footrule import Points, Ranks, rank

# Both are the settings of the authors' program.
RESTARTS, _MAX_ITERATIONS = 10, 200


@dataclass(frozen=True)
class Partition:
    """Where one run of K-means ended."""

    labels: NDArray[np.intp]
    centres: Ranks
    cost: int
    """The weighted sum of each profile's distance from its centre."""


def pooled(
    counts: NDArray[np.uint32], labels: NDArray[np.intp], clusters: int
) -> NDArray[np.int64]:
    """The sum of each cluster's rows."""
    order = np.argsort(labels, kind="stable")
    present, starts = np.unique(labels[order], return_index=True)
    sums = np.zeros((clusters, counts.shape[1]), np.int64)
    sums[present] = np.add.reduceat(counts[order], starts, dtype=np.int64)
    return sums


class KMeans:
    """Clusters of 4-mer counts. A centre is its members' mean counts, ranked."""

    def __init__(self, counts: NDArray[np.uint32], weights: NDArray[np.int64]) -> None:
        self.counts, self.weights = counts, weights
        self.points = Points(rank(counts))
        self._abandoned = Event()

    def restarts(self, clusters: int, seed: int, threads: int) -> list[Partition]:
        """Runs from random centres, each with a seed of its own."""

        def run(number: int) -> Partition:
            random = np.random.default_rng([seed, number])
            chances = self.weights / self.weights.sum()
            chosen = random.choice(len(chances), clusters, replace=False, p=chances)
            return self._settle(self.points.ranks[chosen])

        with ThreadPoolExecutor(threads) as pool:
            try:
                return list(pool.map(run, range(RESTARTS)))
            except BaseException:
                self._abandoned.set()  # or Ctrl-C would wait for the runs to end
                raise

    def refine(self, labels: NDArray[np.intp]) -> Partition:
        """A run from the centres of the given clusters."""
        return self._settle(rank(pooled(self.counts, labels, int(labels.max()) + 1)))

    def _settle(self, centres: Ranks) -> Partition:
        distances = self.points.distances(centres)
        labels = _assign(distances)
        for _ in range(_MAX_ITERATIONS):
            former, centres = centres, rank(pooled(self.counts, labels, len(centres)))
            moved = (centres != former).any(axis=1)
            if not moved.any() or self._abandoned.is_set():
                break
            distances[moved] = self.points.distances(centres[moved])
            labels = _assign(distances)
        cost = distances[labels, np.arange(len(labels))] @ self.weights
        return Partition(labels, centres, int(cost))


def _assign(distances: NDArray[np.uint16]) -> NDArray[np.intp]:
    """Each point's nearest centre. A centre left with none takes the worst placed that is spare."""
    labels: NDArray[np.intp] = distances.argmin(axis=0)
    sizes = np.bincount(labels, minlength=len(distances))
    for empty in np.flatnonzero(sizes == 0):
        point = np.where(sizes[labels] > 1, distances.min(axis=0) + 1, 0).argmax()
        sizes[labels[point]] -= 1
        labels[point] = empty
    return labels
