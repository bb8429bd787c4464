"""Finds the parts of one sample that are really different samples, so that they are evidence.

A part is a lane, or a run of reads within one. Parts of one library hold each word of the community
in the same proportion. They keep one sample number in the store, and so give the labels that one
file of their reads would.
"""

import logging
from collections import Counter
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..runtime.context import Context
from .joined import run_starts
from .meetings import MOST_SAMPLED, Meetings, Words
from .reads import Reads

log = logging.getLogger("metabin_rs")

# Two parts are unlike only this many standard deviations above what chance gives.
_DEVIATIONS = 4
# The words to sample, and more for each lane. One in about so many bases starts a candidate.
_WORDS, _WORDS_A_LANE, _BASES_A_WORD = 200_000, 10_000, 500
# A lane of fewer chunks is not searched for runs.
_FEWEST_CHUNKS = 4


def part_unlike_lanes(reads: Reads, context: Context) -> None:
    """Gives each set of like parts a sample number of its own in the store.

    The outputs keep the user's samples.
    """
    lanes, store = reads.lanes, reads.store
    limits = np.searchsorted(store.chunk_starts(), np.cumsum([0, *(lane.reads for lane in lanes)]))
    filled = Counter(lane.sample for lane in lanes if lane.fragments)
    if max(filled.values(), default=0) < 2 and np.diff(limits).max() < _FEWEST_CHUNKS:
        return
    one_in = store.bases // (_BASES_A_WORD * (_WORDS + _WORDS_A_LANE * len(lanes)))
    chunks = store.sketch(context.runtime, one_in)
    parts: dict[str, list[slice]] = {sample: [] for sample in reads.samples}
    for lane, (start, end) in zip(lanes, pairwise(limits.tolist()), strict=True):
        starts = [start + at for at in _runs(chunks[start:end])]
        parts[lane.sample] += [slice(a, b) for a, b in pairwise([*starts, end]) if a < b]
    numbers, owners = np.zeros(len(chunks), int), list[str]()
    for sample, own in parts.items():
        sets = like_sets([_words(chunks[part]) for part in own]) if own[1:] else np.zeros(1, int)
        for part, number in zip(own, sets, strict=False):
            numbers[part] = len(owners) + number
        count = int(sets.max()) + 1
        owners += [sample] * count
        if count > 1:
            whole = len(own) == filled[sample]
            log.warning(
                "the %s of %r look like %d different samples%s. Their differences are used in "
                "binning; for the abundances of each, name %s in a sheet for --samples",
                *(f"{len(own)} lanes" if whole else "reads", sample, count),
                *(("", "them") if whole else (", one after another", "their files")),
            )
    if len(owners) > len(parts):
        store.set_samples(context.runtime, numbers.tolist())
        reads.store_samples = owners


def _words(chunks: list[Words]) -> Words:
    """With one for all copies of a molecule."""
    return np.unique(np.concatenate(chunks)) >> np.uint64(_core.Store.MOLECULE_BITS)


def _runs(chunks: list[Words]) -> list[int]:
    """The first chunk of each run of like ones, in one lane."""
    if len(chunks) < _FEWEST_CHUNKS:
        return [0]
    step = -(-len(chunks) // MOST_SAMPLED)
    stretches = [np.concatenate(chunks[at : at + step]) for at in range(0, len(chunks), step)]
    return [step * int(start) for start in run_starts(stretches)]


def like_sets(words: list[Words]) -> NDArray[np.intp]:
    """Each part's set, given the words in it. The largest parts found the sets."""
    if len(words) < 2:
        return np.zeros(len(words), np.intp)
    _, excess = Meetings.of(words).compared(_DEVIATIONS)
    founders, sets = list[int](), np.zeros(len(words), np.intp)
    for lane in np.argsort([-len(own) for own in words], kind="stable").tolist():
        nearest = min(founders, key=excess[lane].__getitem__, default=None)
        if nearest is None or excess[lane, nearest] > 1:
            founders.append(nearest := lane)
        sets[lane] = nearest
    return np.unique(sets, return_inverse=True)[1]
