"""Finds where one sample ends and the next begins, in a file that several were joined into."""

import numpy as np
from numpy.typing import NDArray

from .meetings import Meetings, Words

# No sample is made of fewer stretches.
_SHORTEST = 2
# The most unlike of many stretches are compared, so chance reaches further than between lanes.
_DEVIATIONS = 6
# Samples of one study share species. Stretches that share next to nothing are more likely those of
# reads that were sorted by their place in a reference.
_APART = 0.9


def run_starts(stretches: list[Words]) -> NDArray[np.intp]:
    """The first stretch of each run of like ones, given each one's entries in the sketch.

    The most alike of neighbouring runs are joined, until all that are left are unlike.
    """
    starts = np.arange(len(stretches))
    meetings = Meetings.sampled(stretches)
    while len(starts) > 1:
        distance, excess = meetings.pooled(starts).neighbours(_DEVIATIONS)
        short = np.diff(starts, append=len(stretches)) < _SHORTEST
        # A stretch that holds the end of one sample and the start of the next is unlike both.
        joinable = excess <= 1 if (excess <= 1).any() else short[:-1] | short[1:]
        if not joinable.any():
            return starts[:1] if np.median(distance) > _APART else starts
        starts = np.delete(starts, 1 + np.where(joinable, distance, np.inf).argmin())
    return starts
