"""The rules by which two reads overlap or are rivals, from the binomial bounds."""

import numpy as np

from .... import _core, bounds
from ....errors import UsageError
from ....library import Library

# Seeds are as long as still covers a genome of this depth (Eq. 1-2), within these limits. The
# whole overlap is checked anyway, so a longer seed buys nothing but smaller pileups.
DESIGN_DEPTH = 8
SHORTEST_SEED, LONGEST_SEED, LONGEST_ALLOWED = 21, 25, 27
# With fewer seeds than this in a read, too many reads have an error in every one.
SEEDS_PER_READ = 3.5
# How seldom sequencing errors may pass for an allele, in one column of one pileup.
FALSE_ALLELE_CHANCE = 3e-4
# How seldom two reads of one locus may have too many errors to overlap.
FALSE_RIVAL_CHANCE = 1e-3
# Real errors come in bursts, so reads are never held to a finer rate than this.
LEAST_ERROR_RATE = 0.004


def check_w(w: int | None) -> None:
    """Raises `UsageError` unless the index can take seeds of this length."""
    if w is not None and (w % 2 == 0 or not SHORTEST_SEED <= w <= LONGEST_ALLOWED):
        raise UsageError(
            f"the graph method needs an odd w from {SHORTEST_SEED} to {LONGEST_ALLOWED}, not {w}"
        )


def choose_seeds(library: Library, w: int | None) -> tuple[int, int]:
    """The length of a seed, and the radius within which no other is indexed."""
    check_w(w)
    if w is None:
        w = bounds.largest_w(max(library.read_length, 1), library.error_rate, DESIGN_DEPTH)
        w = min(max(w - 1 + w % 2, SHORTEST_SEED), LONGEST_SEED)
    spacing = (library.read_length - w + 1) / SEEDS_PER_READ
    return w, int(np.clip((spacing - 2) // 2, 2, min(w // 2 - 4, 8)))


def overlap_rules(library: Library, w: int, radius: int) -> _core.OverlapRules:
    error_rate = max(library.error_rate, LEAST_ERROR_RATE)
    solid = bounds.solid_count(
        np.arange(_core.OverlapRules.PANEL + 1), error_rate, FALSE_ALLELE_CHANCE
    )
    columns = np.arange(_core.OverlapRules.MAX_COLUMNS + 1)
    limits = np.minimum(bounds.mismatch_limit(columns, error_rate, FALSE_RIVAL_CHANCE), 255)
    accuracy = float(bounds.variant_chance(w, 0, library.error_rate)) * library.known_seeds
    return _core.OverlapRules(
        w, radius, library.read_length, accuracy, solid.tolist(), limits.tolist()
    )
