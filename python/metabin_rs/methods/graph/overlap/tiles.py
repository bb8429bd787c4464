"""The stages that touch every read: in memory, through scratch files, or on a cluster."""

import shutil
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .... import _core
from ....library import Library
from ....runtime.context import Context
from ....runtime.memory import Plan
from ..arrays import Floats, Labels, padded
from ..model.axes import Axes, Counts
from .groups import Groups
from .linking import link_on

# Where no read has a rival, overlaps alone gather reads into tiles of this many bases.
TILE_LENGTH = 200
# In bytes: a read's tile, owner and place; and a seed in a map, with those that errors add.
_PLACED_READ, _SEED = 20, 45


@dataclass(frozen=True)
class Tiles:
    """Every read's tile, and the evidence between the tiles.

    The store's bases may be left spilled: call its `restore` before any other use of them.
    """

    store: _core.Store
    duplicates: _core.Duplicates
    tiling: _core.Tiling
    groups: Groups
    context: Context
    plan: Plan
    spilled: Path | None

    @classmethod
    def of(
        cls,
        store: _core.Store,
        rules: _core.OverlapRules,
        context: Context,
        library: Library | None = None,
    ) -> Self:
        """With `library`, the memory that the later stages need is foreseen."""
        runtime, workers = context.runtime, context.workers
        plan = Plan.of(store, library, context.budget)
        folder = context.new_folder()
        spilled = context.new_folder() / "store" if plan.spill_bases or workers else None
        if plan.tight:
            context.be_frugal()
        with context.stage("linking reads"):
            duplicates = _core.Duplicates(runtime, store, plan.index_bytes)
            if workers and spilled:
                store.spill(runtime, spilled)
                overlaps = link_on(workers, store, spilled, duplicates, rules, folder)
            else:
                spill = folder if plan.spill else None
                overlaps = _core.OverlapTable(
                    runtime, store, duplicates, rules, plan.index_bytes, spill, spilled
                )
        with context.stage("tiling"):
            tiling, graph = overlaps.tile(runtime, store, rules, TILE_LENGTH, plan.record_bytes)
            del overlaps
            shutil.rmtree(folder, ignore_errors=True)
        plan = plan.with_tiles(graph)
        return cls(store, duplicates, tiling, Groups.of(graph, runtime), context, plan, spilled)

    def composition(self, groups: Labels, count: int, shares: Floats, axes: Axes) -> Counts:
        """The projected 4-mers of `count` groups, given each tile's group and the share of its
        reads to count. A spilled store is counted a section at a time."""
        context, workers, starts = self.context, self.context.workers, self.store.chunk_starts()
        sections = self.plan.with_groups(count).sections
        order = groups, count, shares, axes
        if not self.spilled:
            return _project(context, self.store, self.tiling, *order)
        sections = min(workers.count() if workers else sections, len(starts) - 1)
        ends = np.linspace(0, len(starts) - 1, sections + 1).astype(int).tolist()
        orders = (
            ((self.spilled, (a, b)), self.tiling.section(starts[a], starts[b]), *order)
            for a, b in pairwise(ends)
        )
        parts = (
            workers.map(_project, orders) if workers else (_project(context, *o) for o in orders)
        )
        counts = next(parts)
        for part in parts:
            counts += part
            del part
        context.runtime.release_memory()  # or numpy's arrays would come on top of the sections
        return counts

    def seed_map_bytes(self, length: float, seeds: tuple[int, int]) -> int:
        """What it adds to memory to index `length` bases of genome, with the reads restored."""
        restored = self.plan.store if self.spilled else 0
        return int(restored + _PLACED_READ * self.store.reads + _SEED * length / (2 * seeds[1] + 1))

    def thinned(self, of_read: Labels, depth: float) -> NDArray[np.bool_]:
        """A sample of the tiled reads that is nowhere deeper than `depth`."""
        shares: Floats = padded(depth / np.exp2(self.groups.log_depth))
        draws = np.random.default_rng(0).random(len(of_read), np.float32)
        return np.asarray(draws < shares[of_read])


def _project(
    context: Context,
    store: _core.Store | tuple[Path, tuple[int, int]],
    tiling: _core.Tiling,
    groups: Labels,
    count: int,
    shares: Floats,
    axes: Axes,
) -> Counts:
    """`store` may be the path of a spilled one, and a range of its chunks."""
    store = _core.Store.open(context.runtime, *store) if isinstance(store, tuple) else store
    return tiling.composition(context.runtime, store, groups, count, shares, axes.projection())
