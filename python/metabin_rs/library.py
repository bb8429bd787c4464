"""Estimates of a library's read length, error rate and depth, from the bases alone."""

import logging
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import _core
from .options import Options
from .runtime.context import Context

_SEED_LENGTH = 25
_RADIUS = 4
# Where no more reads than this share a seed, coverage has gaps.
_FEW = 4
# Reads too thin to check against each other are taken to be ordinary Illumina reads: the estimate
# starts from one error in a hundred bases, which any real evidence outweighs.
_PRIOR_ERRORS, _PRIOR_BASES = 1, 100
# The choice of pileups and the error rate settle each other in fewer rounds than this.
_ROUNDS = 8
# Real errors crowd into some reads, so pileups are never held to a finer rate than this.
_ORDINARY_RATE = 0.01
# Reads that differ by so many standard deviations more than that are copies of a repeat.
_REPEAT_DEVIATIONS = 4
_FIELDS = "size", "compared", "mismatches", "indels", "checked", "errors"
_SIGHTING = np.dtype([(name, np.uint32) for name in _FIELDS])


@dataclass(frozen=True)
class Library:
    """What the bounds need to know of the reads."""

    read_length: int
    """As `mean_length` gives it."""
    error_rate: float
    """Substitutions and indels per base."""
    depth: float
    """The depth at the median read, among those that overlap another and are in no repeat."""
    covered: int = 0
    """The bases of genome at which two or more reads share a seed."""
    thin: int = 0
    """Those of them at which only a few do."""
    known_seeds: float = 1.0
    """The share of seeds that hold no N. The others are not indexed."""


def mean_length(store: _core.Store) -> float:
    """After trimming, and without the reads left too short to use, unless all are."""
    return store.usable[1] or store.bases / max(store.reads, 1)


def estimate(store: _core.Store, context: Context, options: Options) -> Library:
    """Measure the library, except for the figures that `options` gives."""
    store.restore(context.runtime)  # an earlier run on these reads may have spilled them
    fields, scale = _core.survey(context.runtime, store, _SEED_LENGTH, _RADIUS)
    pileups = fields.view(_SIGHTING)
    length = options.read_length or round(mean_length(store))
    measured = _error_rate(pileups)
    error_rate = measured if options.error_rate is None else options.error_rate
    expected = 2 * max(measured, _ORDINARY_RATE) * pileups["compared"]
    limit = expected + _REPEAT_DEVIATIONS * np.sqrt(expected)
    sizes = pileups["size"][pileups["mismatches"] <= limit]
    depth, known = 0.0, store.known_share(context.runtime, _SEED_LENGTH)
    if len(sizes):
        entries = np.cumsum(sizes, dtype=np.int64)
        others = int(sizes[np.searchsorted(entries, entries[-1] / 2)]) - 1
        spanning = max(length - _SEED_LENGTH + 1, 1) / max(length, 1)
        depth = others / (spanning * known * (1 - error_rate) ** _SEED_LENGTH)
    covered, thin = len(pileups) * scale, int(np.count_nonzero(pileups["size"] <= _FEW)) * scale
    library = Library(length, error_rate, options.depth or depth, covered, thin, known)
    logging.getLogger("metabin_rs").info(
        "reads of %d bp, %.2f%% errors, typical depth %.1fx",
        library.read_length,
        100 * library.error_rate,
        library.depth,
    )
    return library


def _error_rate(pileups: NDArray[np.void]) -> float:
    """From the pileups that agree at least as well as errors alone would have them.

    Copies of a repeat or of a relative's gene differ more, however many they are. Pileups are
    chosen on one half of their columns and measured on the other, so the choice lowers nothing.
    """
    _, compared, mismatches, indels, checked, errors = (pileups[f].astype(int) for f in _FIELDS)
    rate, chosen = 1.0, np.ones(len(pileups), bool)
    for _ in range(_ROUNDS):
        chosen = mismatches <= 2 * max(rate, _ORDINARY_RATE) * compared
        rate = (errors @ chosen + _PRIOR_ERRORS) / (checked @ chosen + _PRIOR_BASES)
    # Either of two reads may have the indel, and in either half of the columns.
    return float(rate + indels @ chosen / (4 * (compared @ chosen) + _PRIOR_BASES))
