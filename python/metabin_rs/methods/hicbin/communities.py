"""Leiden clustering of the normalised contacts."""

from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np
from graspologic_native import leiden_csr
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..agreement import agreement
from ..binning import MIXED_FROM
from ..graph.arrays import Floats, Labels, count_of
from ..graph.stages.judging import Estimates
from ..graph.stages.measuring import Grouping
from ..graph.stages.placing import Assignment

# Modularity's own resolution is 1. Many genomes of unlike sizes need a finer one.
RESOLUTIONS = (0.5, 1, 2, 4, 8, 16, 32)
# A mixed bin is split if the parts keep at most this share of its rivals. Any cut parts about
# half of the paralogues, and only one between genomes parts nearly all rivals.
RIVALS_KEPT = 1 / 3
# A bin over this percentage of contamination is clustered again, as in HiCBin. It is split if no
# part keeps more than this share of it, since Leiden also cuts a single genome.
CONTAMINATED, CONTAMINATION_KEPT = 10, 1 / 2


def leiden(network: csr_array, resolution: float) -> Labels:
    count = network.shape[0]
    labels = np.arange(count, dtype=np.int32)
    if network.nnz:
        parts = network.indptr.astype(np.int64), network.indices.astype(np.int32), network.data
        _, found = leiden_csr(*parts, count, resolution=resolution, iterations=2, seed=1)
        labels[list(found)] = list(found.values())
    return labels


def best_communities(network: csr_array, known: Labels, pool: Executor) -> Labels:
    """The clusters at the resolution that agrees best with the `known` labels, by ARI and NMI."""
    sure = known >= 0

    def merit(labels: Labels) -> float:
        found, species = labels[sure].astype(np.int64), known[sure]
        _, cells = np.unique(found << 32 | species, return_counts=True)
        scores = agreement(cells, np.bincount(found), np.bincount(species))
        return scores.ari + scores.nmi

    return max(pool.map(lambda resolution: leiden(network, resolution), RESOLUTIONS), key=merit)


def split_mixed(
    bins: Labels,
    network: csr_array,
    nodes: NDArray[np.intp],
    grouping: Grouping,
    large: Callable[[Labels, Floats], Labels],
) -> Labels:
    """Clusters each mixed bin again by itself. `large` keeps the clusters that can be bins."""
    count, length = count_of(bins), grouping.groups.length
    runtime = grouping.setting.runtime
    whole = grouping.groups.pooled(bins, count, runtime)
    purity = Estimates.of(
        grouping, Assignment(bins, np.ones_like(length), count), bins, final=True
    ).purity
    for mixed in np.flatnonzero(purity <= 1 - MIXED_FROM):
        parts = large(_clustered_again(bins, mixed, network, nodes), length)
        found = int(parts.max()) + 1
        if (
            found > 1
            and grouping.groups.pooled(parts, found, runtime).rivals.sum()
            <= RIVALS_KEPT * whole.rivals[mixed]
        ):
            bins = _replaced(bins, mixed, parts)
    return large(bins, length)


def split_contaminated(
    bins: Labels,
    network: csr_array,
    nodes: NDArray[np.intp],
    large: Callable[[Labels], Labels],
    contamination: Callable[[Labels], NDArray[np.float64]],
) -> Labels:
    """As `split_mixed`, for the bins whose marker genes show `contamination`."""
    percents = contamination(bins)
    for mixed in np.flatnonzero(percents > CONTAMINATED):
        parts = large(_clustered_again(bins, mixed, network, nodes))
        limit = CONTAMINATION_KEPT * percents[mixed]
        if parts.max() > 0 and not (contamination(parts) > limit).any():
            bins = _replaced(bins, mixed, parts)
    return large(bins)


def _clustered_again(
    bins: Labels, mixed: np.integer, network: csr_array, nodes: NDArray[np.intp]
) -> Labels:
    inside = np.flatnonzero(bins[nodes] == mixed)
    parts = np.full(len(bins), -1, np.int32)
    parts[nodes[inside]] = leiden(network[inside][:, inside], 1)
    return parts


def _replaced(bins: Labels, mixed: np.integer, parts: Labels) -> Labels:
    return np.where(parts >= 0, parts + bins.max() + 1, np.where(bins == mixed, -1, bins))
