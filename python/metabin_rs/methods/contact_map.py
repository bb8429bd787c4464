"""The contact map of the report: a few strips of each bin against all others."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

# The map has about this many strips, and shows this many bins at most.
STRIPS = 120


@dataclass(frozen=True, eq=False)
class ContactMap:
    bins: NDArray[np.int32]
    """Each strip's bin."""
    enrichment: NDArray[np.float64]
    """Between each two strips: the contacts, over those that random pairing would give them."""

    @classmethod
    def of(
        cls,
        pairs: NDArray[np.int32],
        contacts: NDArray[np.float64],
        bins: NDArray[np.int32],
        length: NDArray[np.float32],
    ) -> Self:
        """From the `contacts` of `pairs` of groups, and each group's bin and length.

        Each bin is cut into strips of like length. The order of its groups means nothing.
        """
        sizes = np.bincount(bins + 1, length, 1)[1:]
        shown = np.argsort(-sizes, kind="stable")[: min(STRIPS, np.count_nonzero(sizes))]
        strip, owners = np.full(len(bins), -1, np.int32), list[int]()
        for bin_ in shown:
            members = np.flatnonzero(bins == bin_)
            before = np.cumsum(length[members], dtype=np.float64) - length[members]
            _, parts = np.unique(before * STRIPS // sizes[shown].sum(), return_inverse=True)
            strip[members] = len(owners) + parts
            owners += [int(bin_)] * (int(parts.max()) + 1)
        ends = strip[pairs]
        kept = (ends >= 0).all(axis=1)
        cells = ends[kept] @ np.array([len(owners), 1])
        sums = np.bincount(cells, contacts[kept], len(owners) ** 2)
        counts = sums.reshape(len(owners), len(owners))
        counts = counts + counts.T
        sums = counts.sum(axis=0)
        return cls(
            np.array(owners, np.int32), counts * sums.sum() / np.maximum(np.outer(sums, sums), 1)
        )

    def renumbered(self, bins: NDArray[np.int32]) -> Self:
        """In the order of each strip's new bin, and without the strips that have none."""
        order = np.argsort(bins, kind="stable")[np.count_nonzero(bins < 0) :]
        return type(self)(bins[order], self.enrichment[np.ix_(order, order)])
