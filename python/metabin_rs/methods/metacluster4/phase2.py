"""Phase 2: each group's 4-mer profile, from the r-mers that it holds too often to be errors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ... import _core, bounds
from ...library import Library
from ...runtime.context import Context
from .phase1 import Groups

# The table of t ends here. Deeper groups take its last value, which errors reach at 10^6 x.
_DEEPEST = 1 << 14
# Each thread counts one group at a time, in three slots of eight bytes for each r-mer.
_RMER_BYTES = 24
# Each read is listed under its group. A group has its plan, its list and two copies of its profile.
_READ_BYTES, _GROUP_BYTES = 4, 1250


@dataclass(frozen=True)
class Profiles:
    """A row for each group."""

    counts: NDArray[np.uint32]
    """The 136 folded 4-mers, counted in every correct r-mer."""
    length: NDArray[np.int64]
    """The number of correct r-mers: about the bases of genome that the group covers."""
    r: NDArray[np.int64]
    t: NDArray[np.uint32]
    """The least count of a correct r-mer."""


def profile_groups(
    store: _core.Store, context: Context, library: Library, groups: Groups
) -> Profiles:
    """Count each group's r-mers, with r and t from Eq. 5-8, in a table sized by Eq. 11."""
    length, error_rate = max(library.read_length, bounds.MAX_R), library.error_rate
    r = bounds.choose_r(groups.size, groups.depth, length, error_rate)
    size = groups.size + length
    expected = bounds.expected_wmers(size, groups.depth, length, bounds.MAX_R, error_rate)
    # Eq. 11 takes every error to be new, but at great depth they run through the 3r variants.
    expected = np.minimum(expected, size * (1 + 3 * r))
    tables = _RMER_BYTES * int(np.sort(expected)[-context.threads :].sum())
    lists = _READ_BYTES * store.reads + _GROUP_BYTES * len(size)
    context.need(f"profiling {len(size)} groups on {context.threads} threads", tables + lists)
    coverages = np.arange(_DEEPEST)
    used = set(np.unique(r).tolist())
    thresholds: list[list[int]] = [
        bounds.choose_t(each, coverages, error_rate).tolist() if each in used else []
        for each in range(bounds.MAX_R + 1)
    ]
    counts, correct, t = _core.profile_rmers(
        context.runtime,
        store,
        np.ascontiguousarray(groups.labels, np.int32),
        r.tolist(),
        expected.astype(np.int64).tolist(),
        thresholds,
    )
    return Profiles(counts.reshape(-1, len(_core.tetramer_names())), correct.astype(np.int64), r, t)
