"""Finds the lanes of one sample that are really different samples, so that they are evidence.

Lanes of one library hold each word of the community in the same proportion. They keep one sample
number in the store, and so give the labels that one file of their reads would.
"""

import logging
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from ..runtime.context import Context
from .reads import Reads

log = logging.getLogger("metabin_rs")

# Two lanes are unlike from this distance, which words that they split 57:43 either way give,
_UNLIKE = 0.02
# if it is also this many standard deviations above what chance gives.
_DEVIATIONS = 4
# The words to sample, and more for each lane. One in about so many bases starts a candidate.
_WORDS, _WORDS_A_LANE, _BASES_A_WORD = 200_000, 10_000, 500
# A word seen more often than this weighs no more, or the deepest genome alone would decide.
_MOST_WEIGHT = 8


def part_unlike_lanes(reads: Reads, context: Context) -> None:
    """Gives each set of like lanes a sample number of its own in the store.

    The outputs keep the user's samples.
    """
    lanes, store = reads.lanes, reads.store
    filled = Counter(lane.sample for lane in lanes if lane.fragments)
    if max(filled.values(), default=0) < 2:
        return
    ends = np.cumsum([lane.reads for lane in lanes])
    lane_of_chunk = np.searchsorted(ends, store.chunk_starts()[:-1], side="right")
    one_in = store.bases // (_BASES_A_WORD * (_WORDS + _WORDS_A_LANE * len(lanes)))
    chunks = store.sketch(context.runtime, one_in)
    numbers, owners = np.zeros(len(lanes), int), list[str]()
    for sample in reads.samples:
        own = [at for at, lane in enumerate(lanes) if lane.sample == sample and lane.fragments]
        entries = [
            np.unique(np.concatenate([chunks[c] for c in np.flatnonzero(lane_of_chunk == at)]))
            for at in own
        ]
        sets = like_sets([words >> np.uint64(store.MOLECULE_BITS) for words in entries])
        count = int(sets.max(initial=0)) + 1
        numbers[own] = len(owners) + sets
        owners += [sample] * count
        if count > 1:
            log.warning(
                "the %d lanes of %r look like %d different samples. Their differences are used in "
                "binning; for the abundances of each, name them in a sheet for --samples",
                *(len(own), sample, count),
            )
    store.set_samples(context.runtime, numbers[lane_of_chunk].tolist())
    reads.store_samples = owners


def like_sets(words: list[NDArray[np.uint64]]) -> NDArray[np.intp]:
    """Each lane's set, given the words in it. The largest lanes found the sets."""
    if len(words) < 2:
        return np.zeros(len(words), np.intp)
    excess = _excess(words)
    founders, sets = list[int](), np.zeros(len(words), np.intp)
    for lane in np.argsort([-len(own) for own in words], kind="stable").tolist():
        nearest = min(founders, key=excess[lane].__getitem__, default=None)
        if nearest is None or excess[lane, nearest] > 1:
            founders.append(nearest := lane)
        sets[lane] = nearest
    return np.unique(sets, return_inverse=True)[1]


def _excess(words: list[NDArray[np.uint64]]) -> NDArray[np.float64]:
    """For each two lanes, their distance over the least that makes them unlike.

    Take two reads that share a word. For lanes of one library, the chance that they are from lanes
    a and b is the product of those lanes' shares. The distance is how much more often than that
    they are from the same lane, from 0 to 1.
    """
    from scipy.sparse import csr_array

    lanes = np.repeat(np.arange(len(words)), [len(own) for own in words])
    _, rows, seen = np.unique(np.concatenate(words), return_inverse=True, return_counts=True)
    if seen.max(initial=0) < 2:
        return np.zeros((len(words), len(words)))
    couples = seen * (seen - 1.0)
    weight = np.minimum(seen - 1, _MOST_WEIGHT) / np.maximum(couples, 1)
    table = csr_array((np.sqrt(weight)[rows], (rows, lanes)), shape=(len(seen), len(words)))
    meetings = (table.T @ table).toarray() - np.diag(np.bincount(lanes, weight[rows], len(words)))
    total = weight @ couples
    shares = np.maximum(meetings.sum(axis=0) / total, 1e-9)
    lift = meetings / total / np.outer(shares, shares)
    same = np.add.outer(lift.diagonal(), lift.diagonal())
    chance = np.sqrt(2 * weight**2 @ couples) / total * np.add.outer(1 / shares, 1 / shares)
    least = np.maximum(_UNLIKE * (same + 2 * lift), _DEVIATIONS * chance)
    return np.asarray((same - 2 * lift) / least)
