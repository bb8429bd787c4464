"""The stages that touch every read, and the memory that each may take."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ... import _core
from ...context import Context
from .arrays import Labels, follow, number
from .groups import Groups
from .measures import COUNTED_DEPTH, Measures
from .model import Model
from .stage import Setting

# Where no read has a rival, overlaps alone gather reads into tiles of this many bases.
TILE_LENGTH = 200
# A shorter group has too few 4-mers to be worth counting.
SHORTEST_MEASURED = 100


@dataclass(frozen=True)
class Tiles:
    """Every read's tile, and the evidence between the tiles."""

    store: _core.Store
    duplicates: _core.Duplicates
    tiling: _core.Tiling
    groups: Groups

    @classmethod
    def of(cls, store: _core.Store, rules: _core.OverlapRules, context: Context) -> Self:
        runtime = context.runtime
        room = max(store.bases * 3 // 8, 64 << 20)
        with context.stage("linking reads"):
            duplicates = _core.Duplicates(runtime, store, room)
            ties = _core.Ties(runtime, store, duplicates, rules, room, None)
        with context.stage("tiling"):
            tiling, graph = ties.tile(runtime, store, rules, TILE_LENGTH, room)
        return cls(store, duplicates, tiling, Groups.of(graph, runtime))

    def measure(self, groups: Groups, model: Model, setting: Setting) -> tuple[Labels, Measures]:
        """The measures of the groups that are long enough, and each group's row in them."""
        chosen = groups.length >= SHORTEST_MEASURED
        rows, count, runtime = number(chosen), int(chosen.sum()), setting.runtime
        tiles = follow(groups.membership, rows)
        shares = np.minimum(COUNTED_DEPTH / np.exp2(self.groups.log_depth), 1, dtype=np.float32)
        counts = self.tiling.composition(runtime, self.store, tiles, count, shares)
        reads = np.empty((count, 0), np.float32)
        if self.store.samples > 1:
            reads = self.tiling.reads_by_sample(runtime, self.store, tiles, count).astype(
                np.float32
            )
        length, depth = groups.length[chosen], groups.log_depth[chosen]
        return rows, Measures.of(counts, length, depth, reads, model, setting)
