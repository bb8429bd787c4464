"""Runs the method's own stages over a case, and returns what its networks faced."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from metabin_rs import Context
from metabin_rs.library import Library
from metabin_rs.methods.graph.arrays import count_of, pool, where
from metabin_rs.methods.graph.model import Model
from metabin_rs.methods.graph.overlap.groups import Groups
from metabin_rs.methods.graph.overlap.seeds import choose_seeds
from metabin_rs.methods.graph.setting import Setting
from metabin_rs.methods.graph.stages.clustering import cluster, settle
from metabin_rs.methods.graph.stages.extending import extend
from metabin_rs.methods.graph.stages.joining import close_rings, join
from metabin_rs.methods.graph.stages.judging import judge
from metabin_rs.methods.graph.stages.measuring import Grouping, Measures
from metabin_rs.methods.graph.stages.merging import merge_bins
from metabin_rs.methods.graph.stages.placing import Assignment
from metabin_rs.methods.graph.stages.refining import refine

from .cases import Truth, open_tiles, restore, save
from .examples import Choices, Judgements, Listener, Table
from .families import halved, harder

Examples = dict[str, list[Choices | Judgements]]
# Communities with so few bins are also forced into fewer, so that the judge sees mixed ones. Those
# count for this much.
FEW_BINS, FORCED_WEIGHT = 30, 0.5


class Passes:
    """Each method is one pass over the case in a folder. Later ones need what earlier ones left."""

    def __init__(self, model: Model, context: Context, seed: Sequence[int] = (0,)) -> None:
        self.model, self.context, self.rng = model, context, np.random.default_rng(seed)

    @contextmanager
    def _listening(
        self, library: Library, features: dict[str, float], truth: Truth, *wanted: str
    ) -> Iterator[Listener]:
        length = library.read_length
        seed_share = (length + 1 - choose_seeds(library, None)[0]) / length
        with ThreadPoolExecutor(self.context.threads) as pool:
            given = self.context.runtime, pool, self.model, length, features
            listener = Listener(*given, truth, self.rng, seed_share, wanted)
            yield listener
        # A large community has more to teach than a small one, but not in proportion.
        for name in listener.examples.keys() - {"judge"}:
            total = sum(float(part.weight.sum()) for part in listener.examples[name])
            for part in listener.examples[name]:
                part.weight[:] /= max(total, 1) ** 0.6

    def _tiles(self, folder: Path) -> tuple[Groups, Library, dict[str, float], Truth]:
        graph, library, paired_share, truth = restore(folder / "tiles")
        tiles = Groups.of(graph, self.context.runtime)
        return tiles, library, Setting.features(library, paired_share, tiles), truth

    def join(self, folder: Path) -> Examples:
        tiles, library, features, truth = self._tiles(folder)
        with self._listening(library, features, truth, "join") as listener:
            join(tiles, listener)
        return listener.examples

    def measure(self, folder: Path) -> None:
        tiles, library, features, truth = self._tiles(folder)
        with self._listening(library, features, truth) as listener:
            joined, closed = close_rings(tiles, join(tiles, listener), listener)
            stored = open_tiles(folder, tiles.graph, library, self.context)
            measures = Measures.of(stored, joined, listener)
        known = library, features, truth.pooled(joined.membership, len(joined))
        save(folder / "joined", (joined.graph, joined.membership, closed, measures, known))

    def extend(self, folder: Path) -> Examples:
        graph, _, closed, measures, known = restore(folder / "joined")
        with self._listening(*known, "extend") as listener:
            extend(Groups.of(graph, listener.runtime), closed, measures, listener)
        return listener.examples

    def group(self, folder: Path) -> None:
        graph, of_tile, closed, measures, (library, features, truth) = restore(folder / "joined")
        with self._listening(library, features, truth) as listener:
            joined = Groups.of(graph, listener.runtime)
            groups, closed, measures = extend(joined, closed, measures, listener)
        known = library, features, truth.pooled(groups.membership, len(groups))
        save(folder / "groups", (groups.graph, closed, measures, known))
        save(folder / "membership", groups.membership[of_tile])
        (folder / "joined").unlink()

    def cluster(
        self, folder: Path, wanted: tuple[str, ...] = ("merge", "unite", "place", "judge")
    ) -> Examples:
        graph, closed, measures, known = restore(folder / "groups")
        measures = harder(measures, known[-1], self.rng)
        with self._listening(*known, *wanted) as listener:
            first = Grouping.of(Groups.of(graph, listener.runtime), closed, measures, listener)
            grouping, origin = cluster(first)
            state = judge(grouping, settle(grouping, origin, False), False).state
            if "unite" in wanted and state.count:
                held = halved(grouping, state.held(first.groups.length), self.rng)
                merge_bins(grouping, held, count_of(held))
        save(folder / "assignment", state)
        if "judge" in wanted and 1 < count_of(origin) <= FEW_BINS and self.rng.random() < 0.6:
            with self._listening(*known, "judge") as forced:
                count = max(int(state.count * self.rng.uniform(0.4, 0.8)), 1)
                first = Grouping.of(first.groups, closed, measures, forced)
                grouping, origin = cluster(first, count)
                judge(grouping, settle(grouping, origin, True), True)
            for part in forced.examples["judge"]:
                listener.examples["judge"].append(replace(part, weight=part.weight * FORCED_WEIGHT))
        return listener.examples

    def judge(self, folder: Path) -> Examples:
        return self.cluster(folder, wanted=("judge",))

    def _refined(self, folder: Path, *wanted: str) -> tuple[Listener, Assignment]:
        """The tiles' bins."""
        tiles, library, features, truth = self._tiles(folder)
        of_tile, state = restore(folder / "membership"), restore(folder / "assignment")
        groups = tiles.pooled(of_tile, len(state.bins), self.context.runtime)
        with self._listening(library, features, truth, *wanted) as listener:
            return listener, refine(tiles, of_tile, groups, state, listener)

    def refine(self, folder: Path) -> Examples:
        return self._refined(folder, "refine")[0].examples

    def tally(self, folder: Path) -> NDArray[np.float64]:
        """By probability in percent: the shares of the binned reads that are given it, and of
        those that are given it and right."""
        self.cluster(folder, wanted=())
        listener, state = self._refined(folder)
        tiles, bins = (
            Table(listener.truth.reads, listener.runtime),
            listener.truth.pooled(state.bins, state.count),
        )
        binned = where(state.bins >= 0)
        right = tiles.shares(
            binned, Table(bins.reads, listener.runtime).species[state.bins[binned]]
        )
        percent = (100 * state.probabilities[binned] + 0.5).astype(np.int32)
        reads = tiles.total[binned] / max(tiles.total[binned].sum(), 1)
        return np.stack([pool(percent, part, 101) for part in (reads, reads * right)])


def run[T](work: Callable[[Passes, Path], T], model: Model, number: int, folder: Path) -> T:
    """One case's part in the pass of that `number`, as a task for a process of its own."""
    with Context(threads=1) as context:
        return work(Passes(model, context, (number, int(folder.name))), folder)
