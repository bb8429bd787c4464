"""Phase 1: fragments that overlap merge into groups of some kilobases, each of one species."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ... import _core, bounds
from ...errors import UsageError
from ...library import Library
from ...options import Options
from ...runtime.context import Context

# A w-mer is found by an exact seed of odd length. A shorter seed leaves more of the w-mer free to
# hold its one mismatch, but is more often shared by relatives.
_SHORTEST_SEED, _LONGEST_SEED = 21, 25
# One seed in nine is indexed.
_RADIUS = 4
# The core looks for the rest of a w-mer within one machine word of its seed.
_LONGEST_W = _LONGEST_SEED + 64
# The paper lets overlaps differ at 3% of bases: three times its reads' error rate.
_MISMATCH_RATE, _MISMATCHES_PER_ERROR = 0.03, 3
# A seed is taken for an error unless errors would repeat so often with under this chance.
_ERROR_CHANCE = 1e-3
# The table of errors ends at a frequency that 25,000x reaches.
_DEEPEST_SEED = 1 << 14
# The merge limits are tabled in sixteenths of a group's mean frequency, up to four times it.
_STEPS, _SPAN = 16, 4
# They have a row for every 19% of depth, up to 400x, past which a row hardly changes.
_DEPTH_FACTORS = 2 ** (np.arange(20) / 4)
# One w-mer merges equal groups of up to this many reads' length. Larger ones share many.
_SINGLE_OVERLAP_READS = 2
# No groups merge beyond the highest limit that Eq. 3 gives at the paper's own settings.
_HIGHEST_LIMIT = 26_400
# A group of this size needs as much weight for a merge as against it.
_EVEN_SIZE = 2000
# Two groups of one genome share seeds over the span of a fragment. From this many positions on
# they weigh about 4, a stray fragment weighs under 1, and a merge needs a margin of 1.
_FULL_SPAN = 200
# A pair, with the gap between its mates, spans about four times the positions of one read.
_PAIR_SPAN = 4


@dataclass(frozen=True)
class Rules:
    """What the bounds tell the Rust core."""

    w: int
    seed_length: int
    mismatch_rate: float
    """The share of an overlap at which two reads may differ."""
    solid: list[int]
    """For each frequency of a seed, the least count that its errors do not explain."""
    limits: list[list[float]]
    """For each depth, the merge limit on one seed `i / steps` times as frequent as the mean."""
    means: list[float]
    """A seed's mean frequency at each depth. Shallower groups are judged as at the first."""
    least_size: float
    """The w-mers of one read."""
    steps: int = _STEPS
    radius: int = _RADIUS
    highest_limit: float = _HIGHEST_LIMIT
    """The largest size at which equal groups merge by all the w-mers that they share."""
    even_size: float = _EVEN_SIZE
    """The size from which those w-mers must weigh more for a merge than against it."""


@dataclass(frozen=True)
class Groups:
    """The groups of Phase 1."""

    labels: NDArray[np.int32]
    """Each fragment's group, or -1 if it merged with no other."""
    size: NDArray[np.float64]
    """Each group's distinct w-mers, those with errors aside."""
    depth: NDArray[np.float64]
    """Each group's mean depth."""
    common: float = math.nan
    """The share of all w-mers that two groups have in common: the paper's `(g - 1) N / L`."""

    def fragments(self) -> NDArray[np.int64]:
        """How many fragments each group has."""
        return np.bincount(self.labels + 1, minlength=len(self.size) + 1)[1:]


def _seeds_per_depth(seed_length: int, library: Library) -> float:
    """How often a seed is read without error, for each unit of depth."""
    length = max(library.read_length, seed_length)
    return float(bounds.wmer_chance(seed_length, length, library.error_rate))


def _limits(model: bounds.MergeModel) -> NDArray[np.int64]:
    ratios = (np.arange(_STEPS * _SPAN) + 0.5) / _STEPS
    return np.trim_zeros(model.merge_limit(np.maximum(ratios * model.mean_frequency, 2)), "b")


def choose_rules(library: Library, options: Options) -> Rules:
    """Derive w from Eq. 1-2, the merge limits from Eq. 3, and the repeated errors from Eq. 7."""
    w = options.w or bounds.choose_w(library.read_length, library.error_rate)
    if not bounds.MIN_W <= w <= _LONGEST_W:
        raise UsageError(f"w must be from {bounds.MIN_W} to {_LONGEST_W} for metacluster4, not {w}")
    seed_length = min(max(w - 1 + w % 2, _SHORTEST_SEED), _LONGEST_SEED)
    length = max(library.read_length, w)
    depths = max(options.depth or 0, bounds.DESIGN_DEPTH) * _DEPTH_FACTORS
    # Until there are groups to measure it by, every w-mer is taken to be in a second genome.
    worst = 1 / (bounds.MergeModel.species - 1)
    tables = (_limits(bounds.MergeModel(length, w, depth, shared=worst)) for depth in depths)
    solid = bounds.solid_count(np.arange(_DEEPEST_SEED), library.error_rate, _ERROR_CHANCE)
    return Rules(
        w=w,
        seed_length=seed_length,
        mismatch_rate=max(_MISMATCH_RATE, _MISMATCHES_PER_ERROR * library.error_rate),
        solid=solid.tolist(),
        limits=[np.minimum(table, _SINGLE_OVERLAP_READS * length).tolist() for table in tables],
        means=(depths * _seeds_per_depth(seed_length, library)).tolist(),
        least_size=length - w + 1,
    )


def _margin(store: _core.Store, library: Library, rules: Rules) -> float:
    """How far the weight for a merge must top that against it."""
    paired = store.reads / max(store.fragments, 1) - 1
    positions = max(library.read_length - rules.seed_length + 1, 1)
    return min(positions * (1 + (_PAIR_SPAN - 1) * max(paired, 0)) / _FULL_SPAN, 1)


def group_reads(store: _core.Store, context: Context, library: Library, rules: Rules) -> Groups:
    """Merge fragments by their rarest shared w-mers, then the groups by all that they share."""
    runtime = context.runtime
    store.restore(runtime)  # an earlier run on these reads may have spilled them
    need = partial(context.need, "grouping these reads by metacluster4")
    margin = _margin(store, library, rules)
    labels, size, frequency, common = _core.merge_fragments(runtime, store, rules, margin, need)
    return Groups(labels, size, frequency / _seeds_per_depth(rules.seed_length, library), common)
