"""Array types, and the few operations on labelled rows that the stages share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Labels = NDArray[np.int32]
"""A number for each row, where -1 stands for none."""
Rows = slice | NDArray[np.intp]


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, np.float32)


def follow(labels: Labels, mapping: Labels) -> Labels:
    """Each label's entry in `mapping`. None stays none."""
    return np.append(mapping, np.int32(-1))[labels]


def number(chosen: NDArray[np.bool_]) -> Labels:
    """The chosen rows numbered from 0, and -1 for the others."""
    return np.where(chosen, np.cumsum(chosen, dtype=np.int32) - 1, np.int32(-1))


def best_rows(owners: Labels, values: Floats, count: int) -> NDArray[np.intp]:
    """For each of `count` owners its row with the highest value, the last if tied, or -1."""
    highest = np.full(count, -np.inf, np.float32)
    np.maximum.at(highest, owners, values)
    rows = np.flatnonzero(values == highest[owners])
    best = np.full(count, -1, np.intp)
    np.maximum.at(best, owners[rows], rows)
    return best


def least_of_others(owners: Labels, values: Floats, count: int) -> Floats:
    """For each row, the least value among its owner's other rows, or infinity."""
    best = best_rows(owners, -values, count)
    best = best[best >= 0]
    least, second = np.full((2, count), np.inf, np.float32)
    least[owners[best]] = values[best]
    rest = values.copy()
    rest[best] = np.inf
    np.minimum.at(second, owners, rest)
    others = least[owners]
    others[best] = second[owners[best]]
    return others


def pool(labels: Labels, values: NDArray[np.floating], count: int) -> Doubles:
    """The sum of the values with each of `count` labels."""
    return np.bincount(labels + 1, values, count + 1)[1:].astype(np.float64)


def sum_rows(labels: Labels, rows: Floats, count: int, weights: Floats | None = None) -> Floats:
    """The sum of the rows with each of `count` labels."""
    from scipy.sparse import csc_array

    kept = labels >= 0
    starts = np.concatenate([[0], np.cumsum(kept)], dtype=np.int64)
    ones = np.ones(starts[-1], np.float32) if weights is None else weights[kept]
    return np.asarray(csc_array((ones, labels[kept], starts), (count, len(labels))) @ rows)


def distinct_pairs(first: Labels, second: Labels) -> Labels:
    """The pairs, sorted, once each, and without those of a row with itself or with none."""
    valid = (first != second) & (first >= 0) & (second >= 0)
    keys = np.sort(first[valid].astype(np.int64) << 32 | second[valid])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1).astype(np.int32)


def signed_log(values: Floats) -> Floats:
    return floats(np.sign(values) * np.log1p(np.abs(values)))


def logit(chance: float) -> float:
    return float(np.log(chance / (1 - chance)))
