"""From hits to the number of copies of each marker."""

import numpy as np
from numpy.typing import NDArray

from .library import BIT, Hits, Markers

# Chance alignments reach this about once in ten megabases, and then mostly fail their cutoff.
LEAST_SCORE = 30 * BIT
# The ends of neighbouring contigs repeat each other by up to the assembler's k: 141 bases.
SHARED_CODONS = 48


def _held(hits: Hits, lengths: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The columns that the ends of each hit's contig would be in, were the profile endless."""
    start = np.minimum(hits.last - hits.end // 3, hits.first)
    return start, hits.last + (lengths[hits.contig] - hits.end) // 3


def genes(
    hits: Hits, lengths: NDArray[np.int64], markers: Markers, *, strict: bool = False
) -> Hits:
    """The hits that count, given their contigs' `lengths`.

    A gene belongs to the contig that holds its middle. So a gene in pieces counts once, and the
    share of genes that count is the share of the genome that is there.
    """
    columns = markers.lengths[hits.marker]
    cutoffs = (markers.strict_cutoffs if strict else markers.cutoffs)[hits.marker]
    start, stop = _held(hits, lengths)
    visible = (np.minimum(stop, columns) - np.maximum(start, 0)) / columns
    strong = hits.score >= np.maximum(cutoffs * visible, LEAST_SCORE)
    hits = hits[strong & (start <= columns // 2) & (columns // 2 < stop)]
    # Two on one contig are a duplication or a frameshift, and no sign of a second genome.
    _, rows = np.unique(hits.contig * len(markers.lengths) + hits.marker, return_index=True)
    return hits[rows]


def count_copies(found: Hits, lengths: NDArray[np.int64], markers: Markers) -> NDArray[np.int64]:
    """Each marker's copies among the `genes`. Two contigs that meet at its middle share one."""
    middle = markers.lengths[found.marker] // 2
    start, stop = _held(found, lengths)
    sides = middle - start > SHARED_CODONS, stop - middle > SHARED_CODONS
    counts = [np.bincount(found.marker[side], minlength=len(markers.lengths)) for side in sides]
    copies: NDArray[np.int64] = np.maximum(*counts)
    # A scrap of a contig has neither side.
    copies[found.marker] = np.maximum(copies[found.marker], 1)
    return copies
