"""The faults that reading adds to true bases."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .bases import Letters, Places, letters, substitute
from .protocol import SHORTEST_READ, Protocol

ADAPTERS = (b"AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC", b"AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGT")
"""TruSeq's, as the first and the second mate read them."""
BEST_ERROR_RATE = 1e-4
"""That of Phred 40, the top of Illumina's scale."""


def error_rates(protocol: Protocol) -> NDArray[np.float64]:
    """The chance of a substitution at each place in a read."""
    slope = np.linspace(1, protocol.error_rise, protocol.read_length, dtype=np.float64)
    return slope * (protocol.error_rate / float(slope.mean()))


def qualities(protocol: Protocol) -> bytes:
    """The quality line of every read: it states each place's error rate."""
    phred = -10 * np.log10(np.maximum(error_rates(protocol), BEST_ERROR_RATE))
    return bytes(np.rint(phred + ord("!")).astype(np.uint8))


def sequence(
    reads: Letters, inserts: Places, mate: int, protocol: Protocol, rng: np.random.Generator
) -> Places:
    """Adds the faults to `reads` in place, and returns each read's length after trimming."""
    count, length = reads.shape
    short = np.flatnonzero(inserts < length)
    _overwrite_tails(reads, short, inserts[short], ADAPTERS[mate])
    dark = np.flatnonzero(rng.random(count) < protocol.poly_g)
    _overwrite_tails(reads, dark, rng.integers(SHORTEST_READ, length, len(dark)), b"")

    flat = reads.reshape(-1)
    columns = np.repeat(np.arange(length), rng.binomial(count, error_rates(protocol)))
    substitute(flat, rng.integers(0, count, len(columns)) * length + columns, rng)
    flat[rng.integers(0, flat.size, rng.binomial(flat.size, protocol.unknown))] = ord("N")

    shortest = max(int(protocol.trimmed_to * length), SHORTEST_READ)
    cut = rng.integers(shortest, length, count, endpoint=True)
    return np.where(rng.random(count) < protocol.trimmed, cut, length)


def _overwrite_tails(reads: Letters, rows: Places, starts: Places, tail: bytes) -> None:
    """Writes `tail` from each start, then G, which is what no signal reads as in two colours."""
    length = reads.shape[1]
    shifted = sliding_window_view(letters(bytes(length) + tail + b"G" * length), length)
    tails = shifted[length - starts]
    reads[rows] = np.where(tails, tails, reads[rows])
