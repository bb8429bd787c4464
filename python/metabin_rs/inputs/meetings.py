"""How unlike some sets of reads are, by how often reads that share a word are of the same set.

For sets of one library, the chance that two such reads are from sets a and b is the product of
those sets' shares. The distance is how much more often than that they are from one set, on a
scale from 0 to 1.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .. import _core

Words = NDArray[np.uint64]
Table = NDArray[np.float64]

MOST_SAMPLED = 64
"""The most sets for `Meetings.sampled`: a power of two."""

# Two sets are unlike from this distance, which words that they split 57:43 either way give.
_UNLIKE = 0.02
# A word seen more often than this weighs no more, or the deepest genome alone would decide.
_MOST_WEIGHT = 8


@dataclass(frozen=True)
class Meetings:
    shares: Table
    """For each two sets, their share of all couples of reads that share a word."""
    noise: float
    """The standard deviation that chance gives to a sum of them."""

    @classmethod
    def of(cls, words: list[Words]) -> Self:
        """From the words in each set."""
        from scipy.sparse import csr_array

        sets = np.repeat(np.arange(len(words)), [len(own) for own in words])
        _, rows, seen = np.unique(np.concatenate(words), return_inverse=True, return_counts=True)
        if seen.max(initial=0) < 2:
            return cls(np.zeros((len(words), len(words))), 1)
        couples = seen * (seen - 1.0)
        weight = np.minimum(seen - 1, _MOST_WEIGHT) / np.maximum(couples, 1)
        table = csr_array((np.sqrt(weight)[rows], (rows, sets)), shape=(len(seen), len(words)))
        met = (table.T @ table).toarray() - np.diag(np.bincount(sets, weight[rows], len(words)))
        total = weight @ couples
        return cls(met / total, float(np.sqrt(2 * weight**2 @ couples) / total))

    @classmethod
    def sampled(cls, entries: list[Words]) -> Self:
        """From each set's entries in the store's sketch, and a few couples for each word.

        It takes one sort, since the molecules of a word fall in no order of their sets.
        """
        count, low = len(entries), np.uint64(MOST_SAMPLED - 1)
        sets = np.repeat(np.arange(count, dtype=np.uint64), [len(own) for own in entries])
        keys, shift = np.concatenate(entries), np.uint64(low.bit_count())
        # The set takes the lowest bits, shuffled so that any copy of a molecule may come first.
        keys = np.sort(keys & ~low | (sets ^ keys >> shift) & low)
        keys = keys[np.diff(keys >> shift, prepend=~np.uint64(0)) != 0]
        sets = (keys ^ keys >> shift) & low
        words = keys >> np.uint64(_core.Store.MOLECULE_BITS)
        chosen = words[1:] == words[:-1]
        chosen[_MOST_WEIGHT:] &= words[_MOST_WEIGHT:-1] != words[: -_MOST_WEIGHT - 1]
        cells = (sets[1:] * np.uint64(count) + sets[:-1])[chosen].astype(np.intp)
        met = np.bincount(cells, minlength=count * count).reshape(count, count)
        total = max(len(cells), 1)
        return cls((met + met.T) / (2 * total), total**-0.5)

    def pooled(self, starts: NDArray[np.intp]) -> Self:
        """With the sets from each of `starts` up to the next as one."""
        rows = np.add.reduceat(self.shares, starts)
        return replace(self, shares=np.add.reduceat(rows, starts, axis=1))

    def compared(self, deviations: float) -> tuple[Table, Table]:
        """For each two sets, their distance; and that over the least that makes them unlike, which
        is also so many standard `deviations` above what chance gives."""
        own = np.maximum(self.shares.sum(axis=0), 1e-9)
        lift = self.shares / np.outer(own, own)
        same = np.add.outer(lift.diagonal(), lift.diagonal())
        apart, whole = same - 2 * lift, np.maximum(same + 2 * lift, 1e-9)
        chance = self.noise * np.add.outer(1 / own, 1 / own)
        return apart / whole, apart / np.maximum(_UNLIKE * whole, deviations * chance)

    def neighbours(self, deviations: float) -> tuple[Table, Table]:
        """The same, for each set and the next."""
        distance, excess = self.compared(deviations)
        return distance.diagonal(1), excess.diagonal(1)
