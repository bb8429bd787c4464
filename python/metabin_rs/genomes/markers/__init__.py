"""How complete and how contaminated genomes are, by their single-copy marker genes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...runtime.context import Context
from .estimate import estimate
from .library import shipped

__all__ = ["Assessment", "assess"]

# A run of so many Ns is a gap in a scaffold, which cuts a gene as a contig's end does.
GAP = 10


@dataclass(frozen=True, eq=False)
class Assessment:
    """A row for each genome. Both figures are percent, and NaN where markers cannot tell."""

    domain: tuple[str, ...]
    """"bacteria" or "archaea". Empty for a eukaryote, and for what has hardly any markers."""
    completeness: NDArray[np.float64]
    contamination: NDArray[np.float64]


def assess(context: Context, genomes: Sequence[Sequence[bytes]]) -> Assessment:
    """Judges each genome by its own contigs. One call for many is faster than a call for each."""
    markers = shipped()
    parted = [[part for contig in genome for part in _between_gaps(contig)] for genome in genomes]
    found = markers.searcher(context.runtime).search(list(chain.from_iterable(parted)))
    starts = np.cumsum([0, *map(len, parted)])
    rows = []
    for genome, parts, span in zip(genomes, parted, pairwise(starts), strict=True):
        hits = found[slice(*np.searchsorted(found.contig, span))].on(np.arange(*span))
        lengths = np.fromiter(map(len, parts), np.int64)
        tetramers = partial(_core.count_tetramers, context.runtime, parts)
        rows.append(estimate(hits, lengths, sum(map(len, genome)), markers, tetramers))
    return Assessment(
        tuple(row.domain for row in rows),
        np.array([row.completeness for row in rows], float),
        np.array([row.contamination for row in rows], float),
    )


def _between_gaps(contig: bytes) -> list[bytes]:
    parts = (part for some in contig.split(b"N" * GAP) for part in some.split(b"n" * GAP))
    return [bases for part in parts if (bases := part.strip(b"Nn"))]
