"""Sets of groups, and their means over whatever is measured of each group."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from .... import _core
from ..arrays import Floats, Labels, Mask, floats, number, padded, pool, where
from ..overlap.groups import Groups

# The weight of what was not measured.
_NOTHING = np.float32(1e-3)
# How a genome varies is learnt from so many groups at most, of this weight and share of their set.
_MOST_TELLING, _TELLING_WEIGHT, _TELLING_SHARE = 20_000, 1.0, 0.2


@dataclass(frozen=True)
class Terms:
    """For each measured group in a set: the set's row, its own, and its share of the weight."""

    to: Labels
    of: Labels
    shares: Floats


@dataclass(frozen=True)
class Sets:
    """The nodes of a graph, each a set of the first groups.

    Those that are measured have a row in every table, and the others share a last, blank one.
    """

    groups: Groups
    """Its `membership` is that of `members`."""
    runtime: _core.Runtime = field(repr=False)
    rows: Labels
    """Each set's row, or -1 for the last."""
    weight: Floats
    """By row, the inverse variance of a set's composition. A kilobase read evenly has about 1."""
    members: Labels | None = None
    """The first groups that take part. None stands for all."""
    terms: Terms | None = None
    """None where the sets are the first groups themselves."""

    @classmethod
    def first(cls, groups: Groups, measured: Mask, weight: Floats, runtime: _core.Runtime) -> Self:
        """Each group as a set. `weight` is that of the `measured` ones."""
        return cls(groups, runtime, number(measured), np.append(weight, _NOTHING))

    @classmethod
    def unmeasured(cls, groups: Groups, runtime: _core.Runtime) -> Self:
        none = np.broadcast_to(np.int32(-1), len(groups))
        return cls(groups, runtime, none, np.array([_NOTHING]))

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def measured(self) -> Labels:
        """The sets that have a row, in its order."""
        return where(self.rows >= 0)

    def pooled(self, level: Groups, wanted: Mask, members: Labels | None = None) -> Self:
        """The sets that `level.membership` makes of these first groups, or of their `members`.

        The `wanted` sets are measured, if any of their groups is.
        """
        of = self.rows if members is None else self.rows[members]
        to = np.where(of >= 0, level.membership, np.int32(-1))
        kept = padded(wanted)[to]
        to, of = to[kept], of[kept]
        weight = floats(pool(to, self.weight[of], len(level)))
        rows = number(weight > 0)
        terms = Terms(rows[to], of, self.weight[of] / weight[to])
        weight = np.append(weight[weight > 0], _NOTHING)
        return type(self)(level, self.runtime, rows, weight, members, terms)

    def mean(self, table: Floats) -> Floats:
        """From a table of the first groups, that of these sets."""
        if self.terms is None:
            return table
        terms = self.terms.to, self.terms.of, self.terms.shares
        return _core.weighted_sums(self.runtime, table, len(self.weight), terms)

    def total(self, table: Floats) -> Floats:
        if self.terms is None:
            return table
        terms = self.terms.to, self.terms.of, np.ones_like(self.terms.shares)
        return _core.weighted_sums(self.runtime, table, len(self.weight), terms)

    def labels(self, count: int) -> Labels:
        """The set of each of all `count` first groups, or -1."""
        if self.members is None:
            return self.groups.membership
        labels = np.full(count, -1, np.int32)
        labels[self.members] = self.groups.membership
        return labels

    def row_pairs(self, others: Self, pairs: Labels) -> Labels:
        """The rows of pairs of one of these and one of `others`, counted from 0."""
        one = self.rows[pairs[:, 0]]
        rows = np.stack([one, others.rows[pairs[:, 1]]], axis=1)
        blank = np.array([len(self.weight) - 1, len(others.weight) - 1], np.int32)
        return np.where(rows < 0, blank, rows)

    def telling_members(self, weight: Floats) -> Terms:
        """A sample of the groups that show how a genome varies: heavy, in far heavier sets.

        `weight` is that of the first groups.
        """
        assert self.terms
        to, of, shares = self.terms.to, self.terms.of, self.terms.shares
        rows = np.flatnonzero((weight[of] >= _TELLING_WEIGHT) & (shares <= _TELLING_SHARE))
        rows = rows[:: len(rows) // _MOST_TELLING + 1]
        return Terms(to[rows], of[rows], shares[rows])
