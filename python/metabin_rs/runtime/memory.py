"""The memory model: what the process holds, and what the work ahead will add.

What is held is measured. What lies ahead is declared, by a stage through `Context.need` or for
the default method by its `Plan`, in bytes that are rounded up from the peaks measured on deep and
shallow communities. No choice made here changes a label.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NoReturn, Protocol, Self

from .. import _core
from ..errors import LimitError
from . import machine
from .addresses import address_limit

_MB = 1 << 20
# The interpreter with numpy, as a run finds it, and with the libraries that a run imports.
_AT_START, _FIXED = 50 * _MB, 110 * _MB
# The fitted model, which is loaded after the reads.
_MODEL = 30 * _MB
# Each thread's buffers; and for each read, its page of overlaps.
_THREAD, _THREAD_PER_READ = 20 * _MB, 0.5
# What is mapped but not held, and so counts only against `ulimit -v`: the libraries; each thread's
# stacks and BLAS buffers; and as a factor, what the allocators have in reserve.
_MAPPED, _MAPPED_PER_THREAD, _RESERVED = 400 * _MB, 50 * _MB, 1.25
# What is held differs a little from run to run, so a figure that is advised has this margin.
_MARGIN = 1.05
# While reading: the least that later stages need for each read, and the part of the store that is
# always filled, to have a fair sample of the input.
_PER_READ, _SAMPLE = 4, 8 * _MB
# What is advised from such a sample: for later stages, however few the reads; for each base, where
# most genomes are deep and where most are barely covered; and in case the rest compresses better.
_ADVISED, _ADVISED_PER_BASE, _REST = 200 * _MB, (0.25, 3.5), 1.1
# What the allocator adds to the store, the index and the graphs, as a factor.
_OVERHEAD = 1.15
# And what freed memory adds, while it is not given back at once.
_UNRETURNED = 1.5
# For each base: the packed reads with their lengths.
_STORE = 0.27
# From so many bases on, a lower peak is worth a little time: on shallow samples, and on any.
_LARGE_IF_SHALLOW, _LARGE = 5e8, 2e9
# What is foreseen of the later stages can be so many times what they take.
_FORESIGHT = 2
# For each read: its overlaps; the first, smallest tiles with their links; and its tile and label.
_BEST_OVERLAPS, _FIRST_TILES, _LABELS = 20, 18, 5
# For each tile: the stages' arrays; and until it is known, its share of the graph, where coverage
# is deep and where it is thin.
_TILE, _GRAPH, _THIN_GRAPH = 220, 320, 100
# Joining holds the tiles' graph and two smaller ones: so many times the first.
_JOINING = 1.6
# For each group: its composition, up to three times, and more for each sample. Then its
# candidates, which are gone before the tiles' arrays are made.
_GROUP, _GROUP_PER_SAMPLE, _CANDIDATES = 1400, 48, 500
# Where coverage is deep, the fewest bases to a tile and tiles to a group. Where it is thin, the
# fewest bases to each.
_TILE_BASES, _DEEP_GROUP_TILES = 100, 20
_THIN_TILE_BASES, _THIN_GROUP_BASES = 150, 300
# For each base: the index in four passes, and in as many as are bearable. Small inputs take two,
# which is a little faster; one is slower.
_INDEX, _LEAST_INDEX, _SMALL_INDEX = 0.19, 0.03, 500 * _MB
# For each base: the records of one sweep, likewise. Small inputs take one sweep.
_RECORDS, _LEAST_RECORDS, _SMALL_RECORDS = 0.1, 0.02, 400 * _MB
# No pass, sweep or section is worth making smaller.
_SMALLEST = 8 * _MB


def most_threads(limit: int) -> int:
    """As many as leave three quarters of `limit`, and of the address space, for the reads."""
    mapped = (address_limit() - _MAPPED) / (_MAPPED_PER_THREAD + _THREAD)
    return max(int(min(limit / _THREAD, mapped) / 4), 1)


def within_addresses(limit: int, threads: int) -> int:
    """`limit`, or the less that `ulimit -v` leaves. Raises `LimitError` if that is too little to
    load the libraries, which would fail in ways that cannot be caught."""
    addresses = address_limit()
    if addresses == math.inf:
        return limit
    _core.Runtime.share_one_heap()
    if addresses < (least := _addresses_for(_FIXED + threads * _THREAD, threads)):
        raise LimitError(
            f"ulimit allows {addresses // _MB}M of address space, and the smallest run needs "
            f"ulimit -v {math.ceil(least / _MB) << 10}"
        )
    return min(limit, int((addresses - _addresses_for(0, threads)) / _RESERVED))


def _addresses_for(memory: float, threads: int) -> float:
    return _MAPPED + threads * _MAPPED_PER_THREAD + memory * _RESERVED


class Budget:
    """The bytes that a run may hold. What its caller held before is not counted."""

    def __init__(self, limit: int, threads: int, runtime: _core.Runtime) -> None:
        self.limit, self.threads, self._runtime = limit, threads, runtime
        self._callers = max(machine.resident_memory() - _AT_START, 0)

    def held(self) -> int:
        """What the run holds now."""
        if machine.resident_memory() - self._callers > self.limit / 4:
            self._runtime.release_memory()
        return max(machine.resident_memory() - self._callers, _FIXED)

    def room(self) -> int:
        """What is left beside that and the threads' buffers."""
        return max(self.limit - self.held() - self.threads * _THREAD, 0)

    def load[T](self, loader: Callable[[int, int], T]) -> T:
        """Runs `loader(room, per_read)`, and advises a limit if the reads need more."""
        held = self.held() + self.threads * _THREAD
        try:
            return loader(max(int((self.limit - held) / _OVERHEAD), _SAMPLE), _PER_READ)
        except _core.Full as full:
            reads, bases, taken, buffers, share = full.args
        advice = f"it was full after {reads:,} reads"
        if share:
            scale, fixed = _REST / min(share, 1), held + buffers * _OVERHEAD + _ADVISED
            sampled = (taken * _OVERHEAD + per_base * bases for per_base in _ADVISED_PER_BASE)
            deep, shallow = (self._figure(fixed + scale * sample) for sample in sampled)
            advice = f"about {deep} would do, or {shallow} if many genomes are under 10x"
        raise LimitError(
            f"the reads do not fit in the {self.limit // _MB}M of memory allowed; {advice}"
        )

    def grant(self, work: str, least: float, wanted: float) -> tuple[int, bool]:
        """As `Context.need`, and whether that comes near the limit."""
        held = self.held() + self.threads * _THREAD
        room = self.limit - held
        if least > room:
            self.refuse(work, held + least)
        granted = min(max(least, wanted), room)
        return math.ceil(granted), granted * _UNRETURNED > room

    def refuse(self, work: str, enough: float) -> NoReturn:
        raise LimitError(
            f"{work} needs more than the {self.limit // _MB}M of memory allowed; "
            f"about {self._figure(enough * _MARGIN)} would do"
        )

    def _figure(self, memory: float) -> str:
        addresses = _addresses_for(memory, self.threads)
        more = f" with ulimit -v {math.ceil(addresses / _MB) << 10}"
        return f"{math.ceil(memory / _MB)}M{more if addresses > address_limit() else ''}"


class Coverage(Protocol):
    """The bases of genome that two or more reads cover, and those of them that only a few do."""

    @property
    def covered(self) -> int: ...
    @property
    def thin(self) -> int: ...


@dataclass(frozen=True)
class Plan:
    """The sizes that the default method's memory depends on, each foreseen until it is known."""

    budget: Budget
    fixed: float
    """What every stage holds, contigs and Hi-C reads included."""
    pages: float
    """What the threads hold besides, until the tiles are made."""
    store: float
    reads: int
    bases: int
    tiles: float
    graph: float
    groups: float
    per_group: int

    @classmethod
    def of(cls, store: _core.Store, library: Coverage | None, budget: Budget) -> Self:
        """Raises `LimitError` unless linking and tiling fit."""
        covered, thin = (library.covered, library.thin) if library else (0, 0)
        deep_tiles = min((covered - thin) / _TILE_BASES, store.reads / 2)
        thin_tiles = min(thin / _THIN_TILE_BASES, store.reads / 2 - deep_tiles)
        tiles = deep_tiles + thin_tiles
        lengths = max(store.nbytes - store.bases / 4, 0)
        others = max(budget.held() - store.nbytes * _OVERHEAD, _FIXED) + _MODEL
        plan = cls(
            budget,
            others + budget.threads * _THREAD + lengths,
            budget.threads * _THREAD_PER_READ * store.reads,
            store.nbytes * _OVERHEAD,
            store.reads,
            store.bases,
            tiles,
            _GRAPH * deep_tiles + _THIN_GRAPH * thin_tiles,
            min(thin / _THIN_GROUP_BASES + tiles / _DEEP_GROUP_TILES, tiles),
            _GROUP + _GROUP_PER_SAMPLE * store.samples,
        )
        plan._require(plan._least_to_tile)
        return plan

    def with_tiles(self, graph: _core.Graph) -> Self:
        """Raises `LimitError` unless so many tiles fit."""
        plan = replace(self, tiles=len(graph), graph=graph.nbytes)
        plan._require(replace(plan, groups=0)._later)
        return plan

    def with_groups(self, count: int) -> Self:
        """Raises `LimitError` unless so many groups fit."""
        plan = replace(self, groups=count)
        plan._require(plan._later)
        return plan

    @property
    def spill(self) -> bool:
        """Whether the overlaps go through files. They stay while that costs few more passes."""
        linking = self._linking + _INDEX / 2 * self.bases * _OVERHEAD
        tiling = self._tiling + _RECORDS / 2 * self.bases * _OVERHEAD
        return _BEST_OVERLAPS * self.reads + max(linking, tiling) > self._room

    @property
    def spill_bases(self) -> bool:
        """Whether the bases go to a file once the reads are linked."""
        return self.tight or self.bases > (_LARGE_IF_SHALLOW if self._shallow else _LARGE)

    @property
    def tight(self) -> bool:
        """Whether the run would come near the limit if it held everything."""
        linking = self._overlaps + self.pages + _INDEX * self.bases * _OVERHEAD
        tiling = self._overlaps + self._tiling + _RECORDS * self.bases * _OVERHEAD
        peak = self.store + max(linking, tiling, self._later)
        return self.spill or peak * _UNRETURNED > self._room

    @property
    def index_bytes(self) -> int:
        """Where linking sets the peak of a large run, it takes twice the passes."""
        halved = self.bases > _LARGE and not self._shallow
        wanted = _wanted_index(self.bases) / (2 if halved else 1)
        return _within(wanted, self._room - self._linking - self._overlaps)

    @property
    def record_bytes(self) -> int:
        held = self._overlaps + self._tiling + (0 if self.spill_bases else self.store)
        return _within(max(_RECORDS * self.bases, _SMALL_RECORDS), self._room - held)

    @property
    def sections(self) -> int:
        """The parts in which a spilled store is read back: each has its reads' tiles, twice."""
        whole = self.store + 3 * _LABELS * self.reads
        return math.ceil(whole / _within(whole, self._room - self._later + _TILE * self.tiles / 2))

    @property
    def _shallow(self) -> bool:
        """Whether the later stages will add more to the store than linking does."""
        linking = _BEST_OVERLAPS * self.reads + _wanted_index(self.bases)
        return self._later > _FORESIGHT * linking

    @property
    def _room(self) -> float:
        return self.budget.limit - self.fixed

    @property
    def _overlaps(self) -> int:
        return 0 if self.spill else _BEST_OVERLAPS * self.reads

    @property
    def _linking(self) -> float:
        return self.pages + self.store

    @property
    def _tiling(self) -> float:
        last = _LABELS * self.reads + self.graph * _OVERHEAD
        return self.pages + max(_FIRST_TILES * self.reads, last)

    @property
    def _least_to_tile(self) -> float:
        linking = self._linking + _LEAST_INDEX * self.bases
        return max(linking, self._tiling + _LEAST_RECORDS * self.bases) + _SMALLEST

    @property
    def _later(self) -> float:
        """The peak from joining to writing, without the store."""
        graph = self.graph * _OVERHEAD
        passing = max(_TILE * self.tiles, _CANDIDATES * self.groups)
        placing = graph + self.per_group * self.groups + passing
        return _LABELS * self.reads + max(_JOINING * graph, placing)

    def _require(self, room: float) -> None:
        if room > self._room:
            enough = self.fixed + max(self._least_to_tile, self._later)
            self.budget.refuse("binning these reads", enough)


def worker_index_bytes(bases: int, workers: list[tuple[int, int]]) -> int:
    """The index that fits beside the store on all `workers`, given as their threads and memory."""
    store_bytes = _STORE * bases
    least = min(memory - threads * _THREAD for threads, memory in workers)
    room = least - _FIXED - store_bytes * _OVERHEAD
    if room < _LEAST_INDEX * bases:
        raise LimitError(
            f"a worker has too little memory to hold the reads, which take "
            f"{store_bytes / _MB:.0f}M; give each worker twice that, and at least 1G"
        )
    return _within(_wanted_index(bases), room)


def _wanted_index(bases: int) -> float:
    return max(_INDEX * bases, min(2 * _INDEX * bases, _SMALL_INDEX))


def _within(wanted: float, room: float) -> int:
    return int(max(min(wanted, room / _OVERHEAD), _SMALLEST))
