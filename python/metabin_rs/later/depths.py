"""From the reads in a bin's windows to its depth, and to whether they are its own."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core, units
from ..result.abundance import Abundance, ratio

# A bin with fewer unique inner windows than this is measured on all that it has.
FEWEST_WINDOWS = 5
# A window is an outlier this many deviations above the mean. Beside chance, G+C content and
# replication spread the depth by about this share.
DEVIATIONS, SPREAD = 4, 0.3
# From this many reads a window, an empty one is sequence that the sample's strain lacks.
SELDOM_EMPTY = 3
# A bin's own reads fill at least this share of the windows that so many reads should fill, and of
# those that any similar read reaches. A relative's match only where the two are most alike.
LEAST_FILLED = 0.5
# Errors and a strain's differences spoil at most this many reads for each that matches. Any more
# that merely resemble the bin are taken for a relative's.
MOST_SPOILT = 0.15


@dataclass(frozen=True, eq=False)
class Profile:
    """An earlier result's bins in later samples. A bin without contigs has NaN for its figures."""

    abundance: Abundance
    """Its `unbinned_reads` are those that match no bin."""
    breadth: NDArray[np.float64]
    """By bin and sample, the share of the bin's unique sequence that reads cover."""

    @property
    def sample_reads(self) -> NDArray[np.int64]:
        total: NDArray[np.int64] = self.abundance.reads.sum(axis=0) + self.abundance.unbinned_reads
        return total

    @property
    def unmatched(self) -> NDArray[np.float64]:
        """For each sample, the share of its reads that match no bin."""
        return ratio(self.abundance.unbinned_reads, self.sample_reads)

    @property
    def headline(self) -> str:
        table = self.abundance
        return (
            f"Found {table.present.any(axis=1).sum():,} of {units.count(len(table.names), 'bin')} "
            f"in {units.count(len(table.samples), 'sample')}; "
            f"{units.share(int(table.unbinned_reads.sum()), int(self.sample_reads.sum()))} "
            "of the reads match none."
        )


class Measure(NamedTuple):
    reads: int
    depth: float
    breadth: float


def measure(counts: NDArray[np.uint64], sound: NDArray[np.bool_]) -> Measure:
    """`counts` has each window's matching reads, their bases, and its resembling reads.

    The `sound` windows decide. Reads and depth are 0 if the reads are those of a relative.
    """
    if not len(counts):
        return Measure(0, np.nan, np.nan)
    used = counts[sound] if sound.sum() >= FEWEST_WINDOWS else counts
    reads, bases, resembling = used.T.astype(np.float64, order="C")
    breadth = float(np.mean(reads > 0))
    reached = np.mean(reads + resembling > 0)
    usual = reads <= _ceiling(reads)
    rate, filled = reads[usual].mean(), np.mean(reads[usual] > 0)
    if not rate or filled < LEAST_FILLED * -np.expm1(-rate) or breadth < LEAST_FILLED * reached:
        return Measure(0, 0, breadth)
    shared = min(filled / -np.expm1(-rate), 1) if rate >= SELDOM_EMPTY else 1
    spoilt = min(resembling[usual].mean() / rate, MOST_SPOILT)
    depth = bases[usual].mean() / _core.Reference.WINDOW * (1 + spoilt) / shared
    matching, others = counts[:, 0].sum(), counts[:, 2].sum()
    return Measure(int(matching + min(others, MOST_SPOILT * matching)), depth, breadth)


def _ceiling(reads: NDArray[np.float64]) -> float:
    """The most reads in a window that no other genome or repeat adds to."""
    while True:
        mean = reads.mean()
        # The constant leaves room for a duplicated pair where reads are rare.
        ceiling: float = mean + DEVIATIONS * np.sqrt(mean + (SPREAD * mean) ** 2) + 2
        if reads.max() <= ceiling:
            return ceiling
        reads = reads[reads <= ceiling]
