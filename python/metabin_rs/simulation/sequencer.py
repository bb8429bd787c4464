"""The faults that reading adds to true bases."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .bases import Letters, Places, letters, substitute, with_indels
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

    whole = _add_indels(reads, protocol, rng) if protocol.indel_rate else length

    shortest = max(int(protocol.trimmed_to * length), SHORTEST_READ)
    cut = rng.integers(shortest, length, count, endpoint=True)
    return np.asarray(
        np.minimum(np.where(rng.random(count) < protocol.trimmed, cut, length), whole), np.int64
    )


def _add_indels(reads: Letters, protocol: Protocol, rng: np.random.Generator) -> Places:
    """Changes `reads` in place, and returns how many bases each now has, kept or not."""
    flat, length = reads.reshape(-1), reads.shape[1]
    count = rng.binomial(flat.size, protocol.indel_rate)
    sites = rng.integers(0, flat.size, count)
    runs = np.flatnonzero(flat[1:] == flat[:-1])
    in_run = (rng.random(count) < protocol.homopolymer_indels) & (len(runs) > 0)
    sites[in_run] = rng.choice(runs, in_run.sum())
    changed, copies = with_indels(flat, sites, rng.choice([-1, 1], count), ~in_run, rng)
    lengths: Places = copies.reshape(reads.shape).sum(1, dtype=np.int64)
    windows = sliding_window_view(np.pad(changed, (0, length)), length)
    reads[:] = windows[np.cumsum(lengths) - lengths]
    return lengths


def _overwrite_tails(reads: Letters, rows: Places, starts: Places, tail: bytes) -> None:
    """Writes `tail` from each start, then G, which is what no signal reads as in two colours."""
    length = reads.shape[1]
    shifted = sliding_window_view(letters(bytes(length) + tail + b"G" * length), length)
    tails = shifted[length - starts]
    reads[rows] = np.where(tails, tails, reads[rows])
