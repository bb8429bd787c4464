"""Parts a bin's contigs in two by their 4-mers, and asks the markers if that is two genomes.

Doubled markers count genomes, not bases, and a few contigs hold few of them. But they show which
contigs to start from, and they tell a second genome from an island or a prophage.
"""

import numpy as np
from numpy.typing import NDArray

from .library import Hits

# Past this length a contig's 4-mers vary more by where it lies in its genome than by chance.
EVEN_LENGTH = 4_000
ROUNDS = 6
# The second part is expected to have at least this share of the contigs.
LEAST_PRIOR = 0.1
# So many markers must be in both parts. One may be a gene that came with an island.
FEWEST_SHARED = 2
# Two genomes share markers as chance has it, and two parts of one share none. The parts must share
# this much of what chance gives.
LEAST_OF_CHANCE = 0.3
# No prokaryote has more bases to a set of markers, so any more are the first genome's islands.
MOST_BASES_A_SET = 15_000_000


def foreign_share(
    found: Hits,
    doubled: NDArray[np.intp],
    weights: NDArray[np.float64],
    tetramers: NDArray[np.uint32],
) -> float:
    """The bases of a second genome over those of the first, or 0 if the contigs show none.

    `found` are the marker genes, and `doubled` the markers that two contigs have.
    """
    pairs = np.array([found.contig[found.marker == marker][:2] for marker in doubled])
    lengths = tetramers.sum(axis=1)
    apart = _apart(tetramers, pairs)
    apart ^= 2 * lengths[apart].sum() > lengths.sum()
    theirs, ours = (
        np.bincount(found.marker[side[found.contig]], minlength=len(weights)) > 0
        for side in (apart, ~apart)
    )
    shared = np.count_nonzero((theirs & ours)[doubled])
    by_chance = float(np.count_nonzero(theirs * weights) * (weights @ ours))
    if shared < max(FEWEST_SHARED, LEAST_OF_CHANCE * by_chance):
        return 0
    bases = min(lengths[apart].sum(), MOST_BASES_A_SET * (weights @ theirs))
    return float(bases / (lengths.sum() - bases))


def _apart(tetramers: NDArray[np.uint32], pairs: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The contigs that are more like the odd one of each pair than like the rest."""
    counts = tetramers.sum(axis=1) + 1.0
    trust = 1 / (1 / counts + 1 / EVEN_LENGTH)
    # A root has the same noise at any frequency: a variance of a quarter over the count.
    roots = np.sqrt(tetramers / counts[:, None])
    roots -= _mean(roots, trust)
    oddness = np.einsum("ij,ij->i", roots, roots) - roots.shape[1] / 4 / counts
    second = np.zeros(len(roots))
    second[pairs[np.arange(len(pairs)), oddness[pairs].argmax(axis=1)]] = 1
    for _ in range(ROUNDS):
        first = 1 - second
        origin = _mean(roots, trust * first)
        axis = _mean(roots, trust * second) - origin
        # The first part lies at 0 on this axis, and the second at 1.
        places = (np.einsum("ij,j->i", roots, axis) - origin @ axis) / (axis @ axis + 1e-12)
        variance = np.average(trust * places**2, weights=first) + 1e-12
        prior = np.log(max(second.mean(), LEAST_PRIOR) / first.mean())
        second = 1 / (1 + np.exp(-np.clip((places - 0.5) * trust / variance + prior, -30, 30)))
    return second > 0.5


def _mean(rows: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Without BLAS, whose sums depend on its threads."""
    mean: NDArray[np.float64] = np.einsum("i,ij->j", weights, rows) / weights.sum()
    return mean
