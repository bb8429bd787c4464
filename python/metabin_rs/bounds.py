"""The binomial bounds of MetaCluster 4.0, from which both methods take their parameters.

Equation numbers are those of the appendix to Wang, Leung, Yiu and Chin, J Comput Biol 2012.
Arguments typed `ArrayLike` broadcast against each other.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, bdtrc, betaincc, binom

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

DESIGN_DEPTH = 15
"""The shallowest genome that the paper sets out to group."""
WMER_COVERAGE = 0.99
"""The share of a genome's w-mers that two reads must hold."""
MIN_W = 20
"""Below this, species of one genus share over 1% of their w-mers."""
MAX_W = 36
"""The paper's value. A longer w-mer only loses the shallow genomes."""
MIN_R = 12
"""Shorter r-mers recur by chance in even a small group."""
MAX_R = 16
"""The paper's value for groups of 8 kb, and the longest r-mer that fits in 32 bits."""


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def _integers(values: ArrayLike) -> Integers:
    return np.rint(_floats(values)).astype(np.int64)


def _first(holds: Callable[[Integers], NDArray[np.bool_]], low: int, high: Integers) -> Integers:
    """By bisection, the least value from `low` at which `holds` turns true, or else `high`."""
    floor = np.full_like(high, low)
    while (floor < high).any():
        middle = (floor + high) // 2
        found = holds(middle) | (floor == high)
        floor, high = np.where(found, floor, middle + 1), np.where(found, middle, high)
    return high


def window_share(length: ArrayLike, read_length: float) -> Floats:
    """The share of the reads over a base that hold all `length` bases from it on."""
    return np.maximum(read_length - _floats(length) + 1, 0) / read_length


def wmer_chance(w: ArrayLike, read_length: float, error_rate: float, mismatches: int = 0) -> Floats:
    """Eq. 1: the chance that a read over a w-mer's first base holds it, within `mismatches`.

    The equation is printed for one mismatch, but the paper's w of 36 follows from none.
    """
    return window_share(w, read_length) * _floats(bdtr(mismatches, _integers(w), error_rate))


def wmer_coverage(
    w: ArrayLike, read_length: float, error_rate: float, depth: float, mismatches: int = 0
) -> Floats:
    """Eq. 2: the chance that two or more reads hold a given w-mer."""
    chance = wmer_chance(w, read_length, error_rate, mismatches)
    return _floats(bdtrc(1, max(round(depth), 1), chance))


def largest_w(
    read_length: float, error_rate: float, depth: float = DESIGN_DEPTH, mismatches: int = 0
) -> int:
    """The longest w-mer whose coverage (Eq. 2) reaches 99%, or 0 if there is none."""
    lengths = np.arange(1, int(read_length) + 1)
    coverage = wmer_coverage(lengths, read_length, error_rate, depth, mismatches)
    return int(lengths[coverage >= WMER_COVERAGE].max(initial=0))


def choose_w(read_length: float, error_rate: float, depth: float = DESIGN_DEPTH) -> int:
    """The w for genomes at `depth` and deeper: `largest_w`, kept from `MIN_W` to `MAX_W`."""
    return min(max(largest_w(read_length, error_rate, depth), MIN_W), MAX_W)


@dataclass(frozen=True)
class MergeModel:
    """Eq. 3-4: the community that Phase 1 assumes when it weighs a merge of two groups."""

    read_length: float
    w: int
    depth: float = DESIGN_DEPTH
    species: int = 100
    genome_length: float = 3e6
    shared: float = 0.001
    """The share of its w-mers that a genome has in common with another."""
    tolerance: float = 0.03
    """The highest chance of joining two species at which a merge goes ahead."""

    @property
    def mean_frequency(self) -> float:
        """How many reads span a w-mer that one genome has once."""
        return self.depth * float(window_share(self.w, self.read_length))

    def _as_rare(self, frequency: ArrayLike, genomes: int) -> Floats:
        """F': the chance that a w-mer of `genomes` genomes is read from 2 to `frequency` times."""
        draws = genomes * self.mean_frequency * self.genome_length
        # This is `bdtr`, but for any number of draws and for frequencies that are not whole.
        upper, lower = (
            betaincc(x + 1, draws - x, 1 / self.genome_length) for x in (_floats(frequency), 1.0)
        )
        return _floats(upper - lower)

    def false_merge_chance(
        self, size1: ArrayLike, size2: ArrayLike, frequency: ArrayLike
    ) -> Floats:
        """Eq. 3: the chance that two groups are of two species, given a w-mer that they share.

        The sizes count distinct w-mers, and `frequency` is at least 2. Eq. 4 truncates the chance
        that two groups of one genome meet, and turns negative near 2,450 w-mers; this is exact.
        """
        size1, share2 = _floats(size1), _floats(size2) / self.genome_length
        apart = (self.species - 1) * size1 * share2 * self.shared * self._as_rare(frequency, 2)
        together = (1 - (1 - np.minimum(share2, 1)) ** size1) * self._as_rare(frequency, 1)
        return _floats(apart / np.maximum(apart + together, np.finfo(np.float64).tiny))

    def merge_limit(self, frequency: ArrayLike) -> Integers:
        """The largest size at which two equal groups may merge, or 0 if none may.

        Eq. 3 depends on the product of the sizes, so unequal groups may merge while their product
        is within this limit's square.
        """
        beyond = np.full(np.shape(frequency), int(self.genome_length) + 1)

        def refused(size: Integers) -> NDArray[np.bool_]:
            return self.false_merge_chance(size, size, frequency) > self.tolerance

        return _first(refused, 1, beyond) - 1


def variant_chance(length: ArrayLike, errors: ArrayLike, error_rate: float) -> Floats:
    """Eq. 6: the chance of reading `length` bases as one given variant with `errors` changes."""
    errors = _floats(errors)
    return _floats((1 - error_rate) ** (_floats(length) - errors) * (error_rate / 3) ** errors)


def missed_chance(r: ArrayLike, t: ArrayLike, reads: ArrayLike, error_rate: float) -> Floats:
    """Eq. 5: the chance that under `t` of the `reads` over an r-mer hold it with no error."""
    reads = _integers(reads)
    most = np.minimum(_integers(t) - 1, reads)
    return _floats(bdtr(most, reads, variant_chance(r, 0, error_rate)))


def repeated_error_chance(
    r: ArrayLike, t: ArrayLike, reads: ArrayLike, error_rate: float
) -> Floats:
    """Eq. 7: the chance that `t` or more of the `reads` over an r-mer make one given error."""
    reads = _integers(reads)
    most = np.minimum(_integers(t) - 1, reads)
    return _floats(bdtrc(most, reads, variant_chance(r, 1, error_rate)))


def false_rmers(r: ArrayLike, t: ArrayLike, reads: ArrayLike, error_rate: float) -> Floats:
    """Eq. 8: the wrong r-mers expected to be read `t` times or more, for each right one."""
    return 3 * _floats(r) * repeated_error_chance(r, t, reads, error_rate)


def solid_count(reads: ArrayLike, error_rate: float, chance: float) -> Integers:
    """The least count at which an allele among `reads` is an error with under `chance`.

    This is Eq. 7 for a single base. Where no count would do, the result is `reads + 1`.
    """

    def unlikely(t: Integers) -> NDArray[np.bool_]:
        return repeated_error_chance(1, t, reads, error_rate) < chance

    return _first(unlikely, 1, _integers(reads) + 1)


def mismatch_limit(overlap: ArrayLike, error_rate: float, chance: float) -> Integers:
    """The most mismatches that errors give two reads over `overlap` bases, but for `chance`."""
    overlap = _integers(overlap)
    return _first(lambda most: _floats(bdtrc(most, overlap, 2 * error_rate)) < chance, 0, overlap)


def choose_t(r: ArrayLike, reads: ArrayLike, error_rate: float) -> Integers:
    """The count from which an r-mer under `reads` reads is right: the least Eq. 5 + Eq. 8."""
    r, reads = np.broadcast_arrays(_floats(r), _floats(reads))
    right, wrong = variant_chance(r, 0, error_rate), variant_chance(r, 1, error_rate)
    reads = np.rint(reads)

    # Raising t by one drops the r-mers seen exactly t times, which pays while most are wrong.
    # The binomial terms are compared as logarithms, because deep groups underflow the sums.
    def mostly_right(t: Integers) -> NDArray[np.bool_]:
        with np.errstate(divide="ignore", invalid="ignore"):
            odds = t * np.log(right / wrong) + (reads - t) * np.log((1 - right) / (1 - wrong))
        return ~(_floats(odds) < np.log(3 * _floats(r)))

    return _first(mostly_right, 1, np.maximum(_integers(reads), 1))


def choose_r(size: ArrayLike, depth: ArrayLike, read_length: float, error_rate: float) -> Integers:
    """The r with the least expected error for a group of `size` bases at `depth`.

    Eq. 5 and 8 alone always favour a shorter r-mer, because they assume that no two of a group's
    r-mers are within one mismatch. The chance that this fails is therefore a third term.
    """
    r = np.arange(MIN_R, MAX_R + 1)
    reads = _floats(depth)[..., None] * window_share(r, read_length)
    t = choose_t(r, reads, error_rate)
    clash = 2 * _floats(size)[..., None] * (1 + 3 * r) / 4.0**r
    error = missed_chance(r, t, reads, error_rate) + false_rmers(r, t, reads, error_rate) + clash
    return _integers(r[error.argmin(axis=-1)])


def altered_wmer_chance(w: int, error_rate: float, *, as_printed: bool = False) -> float:
    """Eq. 9: the chance that a w-mer is read with errors.

    The printed equation leaves out that each error may be any of three bases.
    """
    errors = np.arange(1, w + 1)
    variants = binom(w, errors) * (1.0 if as_printed else 3.0) ** errors
    return float(np.sum(variants * variant_chance(w, errors, error_rate)))


def expected_wmers(
    genome_length: ArrayLike,
    depth: ArrayLike,
    read_length: float,
    w: int,
    error_rate: float,
    *,
    as_printed: bool = False,
) -> Floats:
    """Eq. 10-11: at most how many distinct w-mers, right or wrong, a genome's reads hold."""
    genome_length = _floats(genome_length)
    sampled = _floats(depth) * genome_length * window_share(w, read_length)
    extra = sampled * altered_wmer_chance(w, error_rate, as_printed=as_printed)
    return genome_length - w + 1 + extra
