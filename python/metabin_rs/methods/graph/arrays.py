"""Array types, and the few operations on labelled rows that the stages share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ... import _core

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Labels = NDArray[np.int32]
"""A number for each row, where -1 stands for none."""
Mask = NDArray[np.bool_]
Rows = slice | NDArray[np.intp]


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, np.float32)


def padded[Number: np.generic](values: NDArray[Number], last: float = 0) -> NDArray[Number]:
    """With one more entry, which is that of the label -1."""
    return np.append(values, np.array(last, values.dtype))


def follow(labels: Labels, mapping: Labels) -> Labels:
    """Each label's entry in `mapping`. None stays none."""
    return padded(mapping, -1).take(labels)


def number(chosen: Mask) -> Labels:
    """The chosen rows numbered from 0, and -1 for the others."""
    return np.where(chosen, np.cumsum(chosen, dtype=np.int32) - 1, np.int32(-1))


def best_rows(runtime: _core.Runtime, owners: Labels, values: Floats, count: int) -> Labels:
    """For each of `count` owners its row with the highest value, the last if tied, or -1."""
    owners, values = np.ascontiguousarray(owners), np.ascontiguousarray(values, np.float32)
    return _core.best_rows(runtime, owners, values, count)


def pool(labels: Labels, values: NDArray[np.floating], count: int) -> Doubles:
    """The sum of the values with each of `count` labels."""
    return np.bincount(labels + 1, values, count + 1)[1:].astype(np.float64)


def where(chosen: Mask) -> Labels:
    return np.flatnonzero(chosen).astype(np.int32)


def marked(rows: Labels, count: int) -> Mask:
    """Which of `count` rows are among `rows`."""
    found = np.zeros(count, bool)
    found[rows] = True
    return found


def count_of(labels: Labels) -> int:
    """How many labels there are, from 0 to the highest."""
    return int(labels.max(initial=-1)) + 1


def paired(owners: Labels, options: Labels) -> Labels:
    """Each owner beside each of its row of `options`, but for those that are none."""
    rows, columns = np.nonzero(options >= 0)
    return np.stack([owners[rows], options[rows, columns]], axis=1)


def log2(values: ArrayLike, least: float = 1e-6) -> Floats:
    """The logarithm of the values plus `least`."""
    return floats(np.log2(floats(values) + np.float32(least)))


def signed_log(values: Floats) -> Floats:
    return floats(np.copysign(np.log1p(np.abs(values)), values))


def logit(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))


def sigmoid(logits: Floats) -> Floats:
    return floats(1 / (1 + np.exp(-np.clip(logits, -30, 30))))
