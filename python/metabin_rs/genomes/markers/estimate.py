"""From one genome's marker genes to its domain, completeness and contamination."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..classes import MAX_CONTAMINATION
from .copies import count_copies, genes
from .library import DOMAINS, Hits, Markers
from .mixture import FEWEST_SHARED, foreign_share

# Plasmids and phages carry the odd marker.
FEWEST_MARKERS = 3
# Genomes under this size have shed many genes that all others keep.
REDUCED_BELOW = 1_500_000
# No prokaryote spreads its markers over more bases than this.
LARGEST_PROKARYOTE = 20_000_000
# Eukaryotes have most archaeal markers, but in more bases than archaea and not in operons.
LARGEST_ARCHAEON = 5_500_000
# Nearer hits are two models on one gene.
NEIGHBOURS = 150, 1_000
LEAST_IN_OPERONS = 0.08
# Under this completeness, a doubled marker or two would be scaled into a large contamination.
LEAST_SCALE = 0.5
# One marker of the other domain may be a transferred gene, or a distant homologue.
FEWEST_STRANGERS = 2
# Fewer signs than this may be paralogues, and never make a scrap of a genome contaminated.
FEWEST_SIGNS = 3


class Estimate(NamedTuple):
    domain: str = ""
    completeness: float = np.nan
    contamination: float = np.nan


def estimate(
    hits: Hits,
    lengths: NDArray[np.int64],
    size: int,
    markers: Markers,
    tetramers: Callable[[], NDArray[np.uint32]],
) -> Estimate:
    """For a genome of `size` bases with these `hits`, on contigs of `lengths`.

    `tetramers` gives the contigs' 4-mer counts, and is called only if markers are doubled.
    """
    found, strong = genes(hits, lengths, markers), genes(hits, lengths, markers, strict=True)
    sure = count_copies(strong, lengths, markers)
    copies = count_copies(found, lengths, markers)
    present = copies > 0
    if present.sum() < FEWEST_MARKERS:
        return Estimate()
    telling = markers.weights[:, 0] * markers.exclusive
    shares = telling @ present / telling.sum(axis=1)
    # A scrap may have only the operons that both domains share, and that weigh more in archaea.
    domain = int(np.argmax(shares))
    (usual, reduced), singles = markers.weights[domain], markers.singles[domain]
    if size > LARGEST_PROKARYOTE * (usual @ copies):
        return Estimate()
    in_bacteria, in_archaea = shares
    sparse = size > LARGEST_ARCHAEON * (markers.weights[:, 0] @ copies).max()
    if sparse and 2 * in_archaea > in_bacteria and _in_operons(found, lengths) < LEAST_IN_OPERONS:
        return Estimate()

    weights = reduced if size < REDUCED_BELOW * (reduced @ copies) else usual
    completeness = min(weights @ present, 1)
    extra = np.maximum(sure - 1, 0) * (singles > 0)
    # A second genome doubles only the markers that both have, and another domain's doubles few.
    doubled = singles @ extra / (singles @ (sure > 0) or 1)
    # A pure genome has a doubled marker as often as not, so the first does not count.
    doubled *= 1 - 1 / max(extra.sum(), 1)
    strangers = np.count_nonzero(telling[1 - domain] * present)
    foreign = max(doubled * singles.sum(), shares[1 - domain] * (strangers >= FEWEST_STRANGERS))
    contamination = 100 * foreign / max(completeness, LEAST_SCALE)
    if extra.sum() + strangers < FEWEST_SIGNS:
        contamination = min(contamination, MAX_CONTAMINATION)
    twice = np.flatnonzero((sure > 1) & (singles + usual > 0))
    if len(twice) >= FEWEST_SHARED:
        contamination = max(contamination, 100 * foreign_share(strong, twice, usual, tetramers()))
    return Estimate(DOMAINS[domain], 100 * completeness, contamination)


def _in_operons(found: Hits, lengths: NDArray[np.int64]) -> float:
    """The share of the genes that another closely follows."""
    places = np.sort((found.contig << 32) + found.places(lengths))
    gaps = np.diff(places)
    return float(np.mean((NEIGHBOURS[0] < gaps) & (gaps < NEIGHBOURS[1])))
