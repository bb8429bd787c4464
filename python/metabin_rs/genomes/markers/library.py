"""The marker genes that ship with the package, and the search for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ... import _core

MARKERS_FILE = Path(__file__).with_name("markers.npz")
DOMAINS = ("bacteria", "archaea")
# Scores are log-odds in quarters of a bit.
BIT = 4


@dataclass(frozen=True)
class Hits:
    """A row for each stretch of a contig that codes for a part of a marker."""

    contig: NDArray[np.int64]
    marker: NDArray[np.int64]
    score: NDArray[np.int64]
    first: NDArray[np.int64]
    """The first column of the profile that is aligned."""
    last: NDArray[np.int64]
    """The column after the last one."""
    reverse: NDArray[np.int64]
    end: NDArray[np.int64]
    """The bases of the gene's strand up to the end of the alignment."""

    def __getitem__(self, rows: slice | NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def on(self, contigs: NDArray[np.intp]) -> Self:
        """Those on some contigs, given in rising order, which are numbered anew from 0."""
        own = self[np.isin(self.contig, contigs, kind="table")]
        return replace(own, contig=np.searchsorted(contigs, own.contig))

    def places(self, contig_lengths: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where the middle of each alignment is, on the contig as it is written."""
        middle = self.end - 3 * (self.last - self.first) // 2
        places = np.where(self.reverse, contig_lengths[self.contig] - middle, middle)
        return np.asarray(places, np.int64)


@dataclass(frozen=True)
class Profiles:
    """Profile hidden Markov models of proteins, laid end to end."""

    lengths: NDArray[np.int64]
    columns: NDArray[np.int8]
    """In each row, the scores of the 20 amino acids and the 7 transitions, in HMMER's order."""
    seed_thresholds: NDArray[np.int64]
    """For each profile, the least score of four residues that starts an alignment."""
    codons: NDArray[np.int8]
    """For equal ranges of G+C, each codon's odds of being in a gene's frame."""

    def searcher(self, runtime: _core.Runtime) -> Searcher:
        lengths, thresholds = self.lengths.tolist(), self.seed_thresholds.tolist()
        core = _core.MarkerSearcher(runtime, lengths, self.columns, thresholds, self.codons)
        return Searcher(runtime, core)


@dataclass(frozen=True)
class Searcher:
    runtime: _core.Runtime
    core: _core.MarkerSearcher

    def search(self, contigs: Sequence[bytes]) -> Hits:
        """The hits in the order of the contigs."""
        return Hits(*self.core.search(self.runtime, contigs).T)


@dataclass(frozen=True)
class Markers(Profiles):
    """Genes that a genome has once. A weight is low where a marker has others close by."""

    names: NDArray[np.str_]
    cutoffs: NDArray[np.int64]
    """The least score of a whole gene."""
    strict_cutoffs: NDArray[np.int64]
    """The same where contamination is judged, which most paralogues fail."""
    weights: NDArray[np.float64]
    """By domain, for usual and then for reduced genomes: the share that each marker stands for."""
    singles: NDArray[np.float64]
    """By domain: the weights of the markers that are hardly ever doubled, though some are rarer."""
    exclusive: NDArray[np.bool_]
    """Whether only one domain has the marker."""


@cache
def shipped() -> Markers:
    with np.load(MARKERS_FILE) as arrays:
        return Markers(**arrays)
