"""Bases as arrays of the letters A, C, G, T and N."""

import numpy as np
from numpy.typing import NDArray

Letters = NDArray[np.uint8]
Places = NDArray[np.int64]

_FOLDED = dict(zip(b"ACGTUacgtu", b"ACGTTACGTT", strict=True))
_CLEAN = bytes(_FOLDED.get(byte, ord("N")) for byte in range(256))
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")
# Each row turns every base into another, and leaves N alone.
_SUBSTITUTES = np.array([list(bytes.maketrans(b"ACGT", to)) for to in (b"CGTA", b"GTAC", b"TACG")])


def letters(text: bytes) -> Letters:
    return np.frombuffer(text, np.uint8)


def clean(sequence: bytes) -> bytes:
    """Upper case, with T for U and N for anything else."""
    return sequence.translate(_CLEAN)


def reverse_complement(bases: Letters) -> Letters:
    return letters(bases.tobytes().translate(_COMPLEMENT))[::-1]


def substitute(bases: Letters, where: Places, rng: np.random.Generator) -> None:
    bases[where] = _SUBSTITUTES[rng.integers(0, 3, len(where)), bases[where]]
