"""The graph of groups at one level of contraction."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .... import _core
from ..arrays import Floats, Labels, Mask, follow


@dataclass(frozen=True)
class Edges:
    """What lies between pairs of groups."""

    ends: Labels
    """The two groups of each edge, the lower first. Sorted."""
    mates: NDArray[np.uint32]
    """Pairs with a mate in each."""
    links: NDArray[np.uint32]
    """Reads whose best overlap at one end is in the other group."""
    rivals: NDArray[np.uint32]
    """Reads whose rival is in the other group."""
    rivalry: NDArray[np.uint32]
    """The bases that tell those rivals apart."""

    @property
    def firm(self) -> Mask:
        """Which hold more than one pair of mates, which may be a chimera."""
        return (self.links > 0) | (self.mates > 1)


@dataclass(frozen=True)
class Groups:
    """The nodes of a graph, and which of them each node of an earlier graph has become."""

    graph: _core.Graph
    membership: Labels
    length: Floats
    """The bases of genome that each stands for."""
    seeds: Floats
    """The seeds in its reads: about its bases, less a seed's length for each read."""
    log_depth: Floats
    """The base-2 logarithm of the reads that hold a seed, averaged along it."""
    spread: Floats
    """The standard deviation of that logarithm."""
    log_coverage: Floats
    """The base-2 logarithm of the other molecules that hold a seed, averaged over its reads."""
    rivals: Floats
    """Its reads whose rival is also in it."""
    rivalry: Floats
    """The bases that tell those rivals apart."""

    @classmethod
    def of(cls, graph: _core.Graph, runtime: _core.Runtime, members: Labels | None = None) -> Self:
        membership = np.arange(len(graph), dtype=np.int32) if members is None else members
        columns = zip(graph.GROUP_COLUMNS, graph.groups(runtime), strict=True)
        return cls(graph, membership, **dict(columns))

    def __len__(self) -> int:
        return len(self.graph)

    def edges(self, runtime: _core.Runtime, rivals_only: bool = False) -> Edges:
        rows = self.graph.edges(runtime, rivals_only)
        sums = dict(zip(self.graph.EDGE_COLUMNS, rows[:, 2:].T, strict=True))
        ends = rows[:, :2].astype(np.int32)
        return Edges(ends, sums["mates"], sums["links"], sums["rivals"], sums["rivalry"])

    def touching(self, chosen: Mask, runtime: _core.Runtime) -> Mask:
        """Which groups have a contact with a `chosen` one."""
        none = np.full(len(self), -1, np.int32)
        return self.graph.straddling(runtime, none, none + chosen)

    def pooled(self, labels: Labels, count: int, runtime: _core.Runtime) -> Self:
        """The level at which each group has become its label, or is gone if it has none."""
        return self.of(self.graph.contract(runtime, labels, count), runtime, labels)

    def joined(self, pairs: Labels, runtime: _core.Runtime) -> tuple[Self, Labels]:
        """The level at which each pair is one group, and the new number of every group."""
        graph, labels = self.graph.join(runtime, np.ascontiguousarray(pairs))
        return self.of(graph, runtime, follow(self.membership, labels)), labels
