"""Phase 3: K-means with a generous K, merging to find the number of species, and K-means again."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...runtime.context import Context
from ..binning import UNBINNED
from .footrule import Ranks, distances, nearest, rank
from .gaps import close_gaps
from .kmeans import KMeans, Partition
from .merging import MergingRule, merge_clusters
from .phase2 import Profiles

ALPHA = 0.85
"""Clusters merge when the distance within them is over this share of the distance across."""
# As in the authors' program.
_RESTARTS = 10
# Shorter groups have too few 4-mers to rank, and shape no cluster.
_KILOBASE = 1000
# The first K gives every genome several clusters, as in the authors' program.
_BASES_PER_CLUSTER = 500_000
# That rule leaves too few for a small input, which gets up to this many, of several groups each.
_FEW_CLUSTERS, _GROUPS_PER_CLUSTER = 64, 3
# K-means runs again until merging lowers the count by less than a tenth.
_SETTLED = 0.9
# Among many relatives the rule would merge without end. It stops when clusters average this.
_BASES_PER_BIN = 3_000_000
# That alone lets a whole family merge while odd stretches make up the count. Few genomes top this.
_LONGEST_BIN = 6_500_000
# Each group has its ranks, a copy if it is an outlier, and some labels and distances. One that
# shapes the clusters also has its weighted counts, a copy of those that move, and each run's end.
_GROUP_BYTES, _SHAPING_BYTES = 136 * 2 + 128, 136 * 18 + 16 * _RESTARTS
# Merging holds up to seven square tables of floats.
_TABLE_BYTES = 56


@dataclass(frozen=True)
class Clustering:
    """A row for each group."""

    labels: NDArray[np.int32]
    """Its bin, or `UNBINNED` if it has no correct r-mer or fits no bin."""
    stability: NDArray[np.float64]
    """The estimated chance that Phase 3, started afresh, would put it with its bin again."""
    first_k: int
    """The number of clusters before any merging."""


def _agrees(
    clusters: NDArray[np.intp], labels: NDArray[np.intp], length: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Whether most of the sequence in each group's cluster lies in the group's own bin."""
    bins = int(labels.max()) + 1
    table = np.bincount(clusters * bins + labels, length, (int(clusters.max()) + 1) * bins)
    agrees: NDArray[np.bool_] = table.reshape(-1, bins).argmax(axis=1)[clusters] == labels
    return agrees


def _merge_by_rule(
    kmeans: KMeans, partition: Partition, lengths: NDArray[np.int64], rule: MergingRule
) -> Partition:
    """Merges by the paper's rule and runs K-means, in turn."""
    while True:
        before, weights = len(partition.centres), kmeans.inlier_weights(partition)
        labels = merge_clusters(kmeans.ranks, weights, partition.labels, lengths, rule)
        partition = kmeans.refine(labels)
        if len(partition.centres) > _SETTLED * before:
            return partition


def _most_typical(runs: list[Partition], lengths: NDArray[np.int64]) -> Partition:
    """The run whose bins share the most sequence with those of the others.

    K-means' own cost cannot choose: it is least where a wide genome is cut in two.
    """
    labels = [run.labels for run in runs]
    shared = np.array([[lengths @ _agrees(a, b, lengths) for a in labels] for b in labels])
    return runs[int((shared + shared.T).sum(axis=1).argmax())]


def _place(
    ranks: Ranks, kmeans: KMeans, final: Partition
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each profile's nearest bin, and whether it fits there.

    An outlier fits only if no other bin is nearly as close. The rest are mostly of another species.
    """
    labels, apart = nearest(ranks, final.centres, kmeans.context)
    fits = apart <= kmeans.reach(final)[labels]
    far = np.flatnonzero(~fits)
    outliers, close = ranks[far], np.zeros(len(far), np.intp)
    for centre in final.centres:
        close += ALPHA * distances(outliers, centre, kmeans.context) < apart[far]
    fits[far] = close <= 1
    return labels, fits


def cluster_groups(
    profiles: Profiles,
    context: Context,
    bins: int | None = None,
    *,
    alpha: float = ALPHA,
    seed: int = 0,
) -> Clustering:
    """Sort groups into `bins` bins, or into as many as there seem to be species.

    There are never more bins than groups.
    """
    labels = np.full(len(profiles.length), UNBINNED, np.int32)
    stability = np.zeros(len(labels))
    usable = profiles.length > 0
    if not usable.any():
        return Clustering(labels, stability, 0)
    length = profiles.length[usable]
    shaping = length >= min(_KILOBASE, np.sort(length)[-(bins or 1) :][0])
    groups = int(shaping.sum())
    bases = int(length[shaping].sum())
    generous = bases // _BASES_PER_CLUSTER + 1
    few = min(_FEW_CLUSTERS, groups // _GROUPS_PER_CLUSTER)
    first_k = min(max(generous, few, bins or 1), groups)
    held = _GROUP_BYTES * len(usable) + _SHAPING_BYTES * groups
    context.need(f"clustering {groups} groups", held + _TABLE_BYTES * first_k**2)

    # A group weighs as the square of its length. Short groups are mostly the odd stretches of a
    # genome, and by length alone they draw the centres away from the species.
    kilobases = (length[shaping] + _KILOBASE - 1) // _KILOBASE
    counts = profiles.counts[np.flatnonzero(usable)[shaping]] * kilobases[:, None]
    kmeans = KMeans(counts, kilobases**2, context)
    rule = MergingRule(alpha, max(bases // _BASES_PER_BIN, bins or 1), _LONGEST_BIN)
    runs = []
    for number in range(_RESTARTS):
        first = kmeans.start(first_k, np.random.default_rng([seed, number]))
        merged = _merge_by_rule(kmeans, first, length[shaping], rule)
        runs.append(close_gaps(kmeans, merged, length[shaping], _LONGEST_BIN, bins))
    final = _most_typical(runs, length[shaping])

    ranks = rank(profiles.counts)[usable]
    placed, fits = _place(ranks, kmeans, final)
    placed[shaping] = final.labels
    votes = sum(_agrees(nearest(ranks, run.centres, context)[0], placed, length) for run in runs)
    labels[usable] = np.where(fits, placed, UNBINNED)
    # Laplace's rule: ten runs cannot show that anything is certain.
    stability[usable] = fits * (votes + 1) / (len(runs) + 2)
    return Clustering(labels, stability, first_k)
