"""The contacts between sets of groups."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array

from ...arrays import Doubles, Labels, padded, pool


@dataclass(frozen=True)
class Contacts:
    """Sums of whole numbers, so the order of adding changes nothing."""

    pairs: Labels
    """The pairs of sets that are in contact, the lower first. Sorted."""
    counts: Doubles
    ends: Doubles
    """For each set, the contacts that leave its groups, whether or not they leave the set."""
    mass: Doubles
    """For each set, a measure of how much DNA it offers to ligation between cells."""

    def __len__(self) -> int:
        return len(self.ends)

    def pooled(self, labels: Labels, count: int) -> Self:
        """The contacts between the `count` sets that `labels` deal these into."""
        first, second = labels[self.pairs[:, 0]], labels[self.pairs[:, 1]]
        low, high = np.minimum(first, second), np.maximum(first, second)
        kept = (low >= 0) & (low != high)
        pairs, counts = summed(low[kept], high[kept], self.counts[kept], (count, count))
        return type(self)(
            pairs, counts, pool(labels, self.ends, count), pool(labels, self.mass, count)
        )

    def with_bins(self, bins: Labels, count: int) -> tuple[Labels, Doubles]:
        """The sorted pairs of a set and a bin that it touches, and their contacts."""
        own, other = self.pairs.T.ravel(), bins[self.pairs[:, ::-1].T.ravel()]
        kept = other >= 0
        return summed(own[kept], other[kept], np.tile(self.counts, 2)[kept], (len(self), count))


def summed(
    rows: Labels, columns: Labels, values: Doubles, shape: tuple[int, int]
) -> tuple[Labels, Doubles]:
    """Each pair of row and column once, sorted, with the sum of its values."""
    table = coo_array((values, (rows, columns)), shape).tocsr().tocoo()
    return np.stack([table.row, table.col], axis=1).astype(np.int32), table.data


def look_up(pairs: Labels, values: Doubles, wanted: Labels) -> Doubles:
    """The value of each `wanted` pair among the sorted `pairs`, or 0."""
    keys, asked = (p[:, 0].astype(np.int64) << 32 | p[:, 1] for p in (pairs, wanted))
    at = np.searchsorted(keys, asked)
    return np.asarray(np.where(padded(keys, -1)[at] == asked, padded(values)[at], 0))
