"""Composition: 4-mers in the reading frame, along the axes that best tell genomes apart."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from .... import _core
from ..arrays import Floats, Labels, Rows, floats, log2, pool
from ..model.axes import AXES, WIDTH
from ..model.features import Describe, Features
from ..setting import Setting
from . import Question, View
from .sets import Sets

# The axes, in bands of falling power to tell genomes apart.
BANDS = [0, 8, 24, 56, WIDTH]
# The built-in axes count for this many groups against the library's own.
_PRIOR_GROUPS = 400.0
# Parts of one genome seldom lie further apart than this squared distance, plus the second figure
# over the lighter's weight.
_PARTS_APART, _PARTS_NOISE = 6.0, 500.0
# A bin's widest direction is sought in so many of its heaviest groups, and so many axes.
_SHAPE_GROUPS, _SHAPE_AXES = 400, 48


@dataclass(frozen=True)
class Composition:
    """Tables with a row for each measured group, and a last of zeros."""

    points: Floats
    moments: Floats
    """The share of G and C, the squared length of the point, and its variance along an axis."""
    setting: Setting

    @classmethod
    def of(cls, points: Floats, gc: Floats, weight: Floats, setting: Setting) -> Self:
        squares = np.concatenate(setting.in_blocks(lambda r: _squares(points[r]), len(points)))
        return cls(points, np.stack([gc, squares, 1 / weight], axis=1), setting)

    def look(self, question: Question) -> CompositionView:
        sets = Table.of(self, question.sets)
        items = sets if question.held is None else Table.of(self, question.items)
        return CompositionView(question, items, sets)

    def refitted(self, clusters: Sets) -> Self:
        """Whitened, so that this library's genomes vary alike in every direction."""
        weight = floats(1 / self.moments[:, 2])
        some = clusters.telling_members(weight)
        apart = self.points[some.of] - clusters.mean(self.points)[some.to]
        apart *= np.sqrt(weight[some.of])[:, None]
        variance = apart.T @ apart + _PRIOR_GROUPS * np.eye(WIDTH)
        values, vectors = np.linalg.eigh(variance / (len(apart) + _PRIOR_GROUPS))
        whitening = floats(vectors / np.sqrt(values) @ vectors.T)
        points = np.empty_like(self.points)
        self.setting.in_blocks(
            lambda rows: np.matmul(self.points[rows], whitening, out=points[rows]), len(points)
        )
        return self.of(points, self.moments[:, 0], weight, self.setting)


@dataclass(frozen=True)
class Table:
    """The composition of some sets, by row."""

    points: Floats
    gc: Floats
    square: Floats
    """The squared length of the point."""
    scatter: Floats
    """The logarithm of its groups' variance about it, over that of one genome's."""
    grain: Floats
    """The logarithm of the variance of one of its groups."""

    @classmethod
    def of(cls, first: Composition, sets: Sets) -> Self:
        points, (gc, squares, variance) = sets.mean(first.points), sets.mean(first.moments).T
        square = squares if sets.terms is None else _squares(points)
        variance = np.maximum(variance, np.float32(1e-3))
        usual = AXES * np.maximum(variance - 1 / sets.weight, variance / 10)
        scatter = log2(np.maximum(squares - square, 0) / usual, 0.25)
        return cls(points, gc, square, scatter, log2(variance))


@dataclass(frozen=True)
class CompositionView(View):
    question: Question
    items: Table
    sets: Table

    def distances(self, pairs: Labels) -> Floats:
        """By band, the squared distance of each item from its set, as if it were not in it."""
        rows = self.question.items.row_pairs(self.question.sets, pairs)
        apart = _core.distances(self.items.points, self.sets.points, rows, BANDS)
        apart *= (self.question.items.rows[pairs[:, 0]] >= 0) / (
            1 - self.question.own_share(pairs)
        ) ** 2
        return apart

    def describe(self, pairs: Labels) -> Describe:
        question, items, sets = self.question, self.items, self.sets

        def features(rows: Rows) -> Features:
            some = pairs[rows]
            one, other = question.items.rows[some[:, 0]], question.sets.rows[some[:, 1]]
            own_weight, weight = question.items.weight[one], question.sets.weight[other]
            bands, variance = self.distances(some), 1 / own_weight + 1 / weight
            total, squares = bands.sum(axis=0), (items.square[one], sets.square[other])
            limit = _PARTS_APART + _PARTS_NOISE / np.minimum(own_weight, weight)
            found = {
                f"distance_in_axes_{start}_on": log2(band / variance, 0.1)
                for (start, _), band in zip(pairwise(BANDS), bands, strict=True)
            }
            return found | {
                "distance": log2(total, 0.1),
                "distance_in_noise": log2(total / variance, 1),
                "distance_past_limit": log2(np.maximum(total - limit, 0), 1),
                "alignment": (squares[0] + squares[1] - total) / (2 * squares[1] + 1),
                "own_weight": log2(own_weight, 0.03),
                "own_scatter": items.scatter[one],
                "own_grain": items.grain[one],
                "other_weight": log2(weight),
                "other_scatter": sets.scatter[other],
                "other_grain": sets.grain[other],
                "other_oddness": log2(squares[1], 1),
                "other_gc": sets.gc[other],
                "gc_step": (items.gc[one] - sets.gc[other]) * (one >= 0),
            }

        return features

    def summary(self) -> Features:
        sets, rows = self.question.sets, self.question.sets.rows
        widest, lumpiness = self._shapes()[rows].T
        return {
            "gc": self.sets.gc[rows],
            "oddness": log2(self.sets.square[rows], 1),
            "scatter": self.sets.scatter[rows],
            "grain": self.sets.grain[rows],
            "weight": log2(sets.weight[rows]),
            "widest_scatter": widest,
            "lumpiness": lumpiness,
            "drift": self._drift()[rows],
        }

    def _drift(self) -> Floats:
        """By row, the squared distance of a set's lighter groups from its heavier ones, past noise.
        Thinner species leave short groups, so they pull the first away."""
        sets, weight = self.question.sets, self.question.items.weight
        assert sets.terms
        to, of, count = sets.terms.to, sets.terms.of, len(sets.weight)
        light = weight[of] * np.exp2(self.sets.grain[to]) < 1
        halves = pool(2 * to + light, weight[of], 2 * count) + 1e-3
        shares = floats(weight[of] / halves[2 * to + light] * np.where(light, 1, -1))
        apart = _core.weighted_sums(sets.runtime, self.items.points, count, (to, of, shares))
        noise = AXES * (1 / halves).reshape(-1, 2).sum(axis=1)
        return log2(np.maximum(_squares(apart) - noise, 0), 0.25)

    def _shapes(self) -> Floats:
        """By row: the scatter along a set's widest direction over what chance gives, and how far
        its groups lie at two places along it, not at one with a tail."""
        sets, weight = self.question.sets, self.question.items.weight
        assert sets.terms
        order = np.lexsort([-sets.terms.shares, sets.terms.to])
        starts = np.searchsorted(sets.terms.to[order], np.arange(len(sets.weight) + 1))
        members, found = sets.terms.of[order], np.zeros((len(sets.weight), 2), np.float32)
        for row in np.flatnonzero(np.diff(starts) >= 8):
            some = members[starts[row] : starts[row + 1]][:_SHAPE_GROUPS]
            apart = self.items.points[some, :_SHAPE_AXES] - self.sets.points[row, :_SHAPE_AXES]
            apart *= np.sqrt(weight[some])[:, None]
            values, vectors = np.linalg.eigh(apart.T @ apart)
            by_chance = values.mean() * (1 + np.sqrt(_SHAPE_AXES / len(some))) ** 2 + 1e-9
            along = np.abs(apart @ vectors[:, -1])
            found[row] = (
                np.log2(values[-1] / by_chance + 0.1),
                np.median(along) / np.sqrt(np.mean(along**2) + 1e-9),
            )
        return found


def _squares(points: Floats) -> Floats:
    return floats(np.einsum("ij,ij->i", points, points))
