"""Finds the axes along which composition best tells genomes apart."""

import numpy as np
from scipy.linalg import eigh

from metabin_rs import _core
from metabin_rs.methods.graph.arrays import Floats
from metabin_rs.methods.graph.measures import COUNTED_DEPTH, roots, weights
from metabin_rs.methods.graph.profiles import AXES

from .genomes import Source

WINDOW, WINDOWS = 4_000, 300
# Some sums of 4-mers cannot vary along a sequence, but do at the ends of reads. This much of the
# mean variance is added in every direction, so that they do not look sharp.
RIDGE = 0.03


def _classes() -> Floats:
    """For each 4-mer, numbered by bits 1 and 2 of its letters, a 1 in the column of its class."""
    table = np.zeros((256, 136), np.float32)
    for column, name in enumerate(_core.tetramer_names()):
        for word in (name, name[::-1].translate(str.maketrans("ACGT", "TGCA"))):
            table[sum((ord(base) >> 1 & 3) << 2 * i for i, base in enumerate(word)), column] = 1
    return table


def fit_axes(sources: list[Source]) -> tuple[Floats, Floats]:
    """The model's `axes` and `centre`."""
    classes = _classes()
    weight = weights(np.full(1, WINDOW, np.float32), np.full(1, COUNTED_DEPTH, np.float32), 0)
    means, residuals = [], []
    for source in sources:
        codes = np.frombuffer(b"".join(source.sequences), np.uint8) >> 1 & 3
        starts = np.linspace(0, len(codes) - WINDOW, min(WINDOWS, len(codes) // WINDOW), dtype=int)
        windows = np.stack([codes[start : start + WINDOW] for start in starts])
        words = sum(windows[:, i : WINDOW - 3 + i] << 2 * i for i in range(4))
        counts = np.stack([np.bincount(row, minlength=256) for row in np.asarray(words)])
        points = roots(counts.astype(np.float32) @ classes, weight)
        means.append(points.mean(axis=0))
        residuals.append(points - means[-1])
    within = np.cov(np.vstack(residuals).T) * weight[0]
    within += RIDGE * np.trace(within) / len(within) * np.eye(len(within))
    _, vectors = eigh(np.cov(np.transpose(means)), within)
    return vectors[:, ::-1][:, :AXES].astype(np.float32), np.mean(means, axis=0, dtype=np.float32)
