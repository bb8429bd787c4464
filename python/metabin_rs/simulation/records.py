"""Batches of reads and of truth as the bytes of their files, with no loop over reads."""

import numpy as np
from numpy.typing import NDArray

from .bases import Letters, Places, letters

NAME_DIGITS = 10


def names(first: int, count: int) -> Letters:
    """`r` and a serial number, which says nothing of the read's genome."""
    text = np.full((1 + NAME_DIGITS, count), ord("r"), np.uint8)
    left = np.arange(first, first + count)
    for digit in text[:0:-1]:
        tens = left // 10
        digit[:], left = left - 10 * tens + ord("0"), tens
    return text.T


def read_records(
    names: Letters, suffix: bytes, reads: Letters, lengths: Places, qualities: bytes | None
) -> bytes:
    """FASTQ, or FASTA if there are no `qualities`."""
    fields = [reads] if qualities is None else [reads, np.tile(letters(qualities), (len(reads), 1))]
    trimmed = np.flatnonzero(lengths < reads.shape[1])
    for field in fields:
        field[trimmed] *= np.arange(reads.shape[1]) < lengths[trimmed, None]
    if qualities is None:
        text = _rows(b">", names, suffix + b"\n", reads, b"\n")
    else:
        text = _rows(b"@", names, suffix + b"\n", reads, b"\n+\n", fields[1], b"\n")
    return _without_gaps(text) if len(trimmed) else text


def truth_rows(names: Letters, species: NDArray[np.bytes_]) -> bytes:
    padded = species.view(np.uint8).reshape(len(species), species.itemsize)
    return _without_gaps(_rows(names, b"\t", padded, b"\n"))


def _rows(*fields: bytes | Letters) -> bytes:
    """Joins fields side by side. One given as bytes is the same on every row."""
    count = next(len(field) for field in fields if not isinstance(field, bytes))
    columns = [
        np.broadcast_to(letters(field), (count, len(field))) if isinstance(field, bytes) else field
        for field in fields
    ]
    rows = np.empty((count, sum(column.shape[1] for column in columns)), np.uint8)
    return np.concatenate(columns, axis=1, out=rows).tobytes()


def _without_gaps(text: bytes) -> bytes:
    """Zero bytes fill the unused ends of fields."""
    return text.translate(None, b"\0")
