"""Composition and coverage together: which sets are alike, and how many others are as like."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .... import _core
from ..arrays import (
    Floats,
    Labels,
    Rows,
    floats,
    follow,
    log2,
    padded,
    paired,
    pool,
    signed_log,
    where,
)
from ..model.axes import AXES, WIDTH
from ..model.features import Describe, Features, united
from ..setting import Setting
from . import Question, View
from .composition import Composition, CompositionView
from .coverage import Coverage, CoverageView
from .coverage import Table as CoverageTable
from .sets import Sets

# A cluster puts forward so many near it, sought along so many axes, and so many of the longest.
NEAR, SEARCH_AXES, NEAR_LONG, LONGEST = 2, 46, 2, 256
# A group puts forward so many bins. The last must be within this many nats of the first.
ALIKE, WITHIN = 3, 3.0
# Depth and shares are stretched so that a kilobase varies about as much in them as in composition.
_DEPTH_SCALE, _SHARE_SCALE = 2.5, 10.0
# No two sets are told apart more finely than sets with this variance: that of some 500 kb.
_FINEST = 0.002
# Composition has heavy tails, so a squared distance in units of noise costs this, not a half.
_COST = 0.35
# What bins would draw in is measured on so many groups, in classes of length with these limits.
_SAMPLED, _CLASSES = 30_000, (350, 700, 1_400, 3_000)
# A group fits a bin well if its squared distance is under this many times that of noise.
_GOOD_FIT = 1.25


@dataclass(frozen=True)
class Likeness:
    composition: Composition
    coverage: Coverage
    first: Sets
    setting: Setting

    def look(self, question: Question) -> View:
        kind = _AmongSets if question.held is None else _ToBins
        return kind(question, self.composition.look(question), self.coverage.look(question), self)

    def refitted(self, clusters: Sets) -> Self:
        composition, coverage = (
            self.composition.refitted(clusters),
            self.coverage.refitted(clusters),
        )
        return replace(self, composition=composition, coverage=coverage)

    @cached_property
    def sample(self) -> _Sample:
        length = self.first.groups.length[self.first.measured].astype(np.float64)
        step = max(length.sum() / _SAMPLED, 1)
        draws = np.diff(np.cumsum(length) // step, prepend=0)
        rows = where(draws > 0)
        coverage = CoverageTable.of(self.coverage, self.first)
        rest = _rest(coverage, self.first.weight, floats(padded(length)), rows)
        classes = np.searchsorted(_CLASSES, length[rows])
        points, weight = self.composition.points[rows], self.first.weight[rows]
        return _Sample(points, rest, weight, classes, step * draws[rows], step)


@dataclass(frozen=True)
class _Sample:
    """Groups drawn by their length."""

    points: Floats
    rest: Floats
    weight: Floats
    classes: np.typing.NDArray[np.intp]
    stands_for: np.typing.NDArray[np.float64]
    step: float


def _place(coverage: CoverageTable, rows: Rows | Labels) -> Floats:
    """Coverage as coordinates."""
    depth, shares = coverage.depth[rows], coverage.shares[rows]
    return np.column_stack([np.float32(_DEPTH_SCALE) * depth, np.float32(_SHARE_SCALE) * shares])


def _temperature(weight: Floats) -> Floats:
    """The squared distance, halved, that costs a set of this weight one nat."""
    return floats((1 / weight + _FINEST) / (2 * _COST))


def _rest(coverage: CoverageTable, weight: Floats, length: Floats, rows: Rows | Labels) -> Floats:
    """The coordinates after composition, whose product with `_ToBins.targets` ranks the bins."""
    heat = _temperature(weight[rows])
    ones = np.ones_like(heat)
    return np.column_stack([_place(coverage, rows), ones, heat, heat * np.sqrt(length[rows])])


@dataclass(frozen=True)
class _Likeness(View):
    question: Question
    composition: CompositionView
    coverage: CoverageView
    source: Likeness

    def _misfits(self, pairs: Labels) -> Features:
        """How badly each item fits its set and the reverse, on scales fit for comparing."""
        question = self.question
        weights = [
            sets.weight[sets.rows[ends]]
            for sets, ends in zip((question.items, question.sets), pairs.T, strict=True)
        ]
        apart, found = self.composition.distances(pairs).sum(axis=0), {}
        sides = ("own", "other"), weights, weights[::-1], self.coverage.misfits(pairs)
        for side, own, other, coverage in zip(*sides, strict=True):
            found[f"{side}_composition"] = (apart - AXES / other) / (1 / own + _FINEST)
            found[f"{side}_all"] = found[f"{side}_composition"] + coverage
        return found

    def _with_parts(self, pairs: Labels, more: Describe) -> Describe:
        parts = self.composition.describe(pairs), self.coverage.describe(pairs), more
        return lambda rows: united([part(rows) for part in parts])


def _gaps(owners: Labels, misfits: Floats, sets: Sets) -> Floats:
    """How much worse each fit is than its owner's best alternative, which may be none."""
    gaps = misfits - _core.least_of_others(
        sets.runtime, np.ascontiguousarray(owners), misfits, len(sets)
    )
    return signed_log(np.maximum(gaps, np.float32(-1e4)))


class _AmongSets(_Likeness):
    def candidates(self) -> Labels:
        sets, points = self.question.sets, self.composition.sets.points
        ids, rows = sets.measured, np.arange(len(sets.weight) - 1, dtype=np.int32)
        place = _place(self.coverage.sets, slice(None))
        rest = np.column_stack([place, np.ones(len(place), np.float32)])
        parts = [(points, SEARCH_AXES), (rest, place.shape[1])]
        near = _core.near_neighbours(sets.runtime, parts, rows, NEAR, self.question.round)
        longest = np.argsort(-sets.groups.length[ids], kind="stable")[:LONGEST].astype(np.int32)
        targets = np.hstack([points[longest], place[longest]])
        noise = AXES / sets.weight[longest]
        targets = np.column_stack([targets, (noise - np.sum(targets * targets, axis=1)) / 2])
        parts = [(points, WIDTH), (rest, rest.shape[1])]
        best, _ = _core.best_targets(sets.runtime, parts, rows, targets, NEAR_LONG + 1)
        best = follow(best, longest)
        best[(best != rows[:, None]).all(axis=1), -1] = -1  # the spare is for a target's own place
        return paired(ids, follow(np.hstack([near, best]), ids))

    def describe(self, pairs: Labels) -> Describe:
        misfits = self.source.setting.gathered(lambda rows: self._misfits(pairs[rows]), len(pairs))

        def both_ends(kind: str) -> Features:
            both = np.concatenate([misfits[f"own_{kind}"], misfits[f"other_{kind}"]])
            own, other = np.split(_gaps(pairs.T.ravel(), both, self.question.sets), 2)
            return {f"own_gap_in_{kind}": own, f"other_gap_in_{kind}": other}

        gaps = both_ends("composition") | both_ends("all")
        return self._with_parts(pairs, lambda rows: {name: gaps[name][rows] for name in gaps})


class _ToBins(_Likeness):
    """Ranks the bins as a mixture model would.

    A thin genome falls into many short groups and a deep one into few long ones, so a group's
    length says which bins could have made it.
    """

    @cached_property
    def _priors(self) -> tuple[Floats, Floats]:
        """By row: the logarithm of the odds of a bin, and what the root of a length takes off."""
        sets, length = self.question.sets, self.source.first.groups.length
        length = floats(padded(length[self.source.first.measured], 1))
        typical = np.exp(sets.mean(np.log(length)[:, None])[:, 0])
        whole = padded(sets.groups.length[sets.measured], 1)
        return floats(np.log(whole / typical**2)), floats(4 / np.sqrt(typical))

    @cached_property
    def _targets(self) -> Floats:
        weight, (odds, cost) = self.question.sets.weight, self._priors
        centres = np.hstack([self.composition.sets.points, _place(self.coverage.sets, slice(None))])
        offset = (AXES / weight - np.sum(centres * centres, axis=1)) / 2
        return np.column_stack([centres, offset, odds, -cost])[:-1]

    def candidates(self) -> Labels:
        items, sets = self.question.items, self.question.sets
        asked = self.question.asked[items.rows[self.question.asked] >= 0]
        length = padded(items.groups.length[items.measured])
        rest = _rest(self.coverage.items, items.weight, length, slice(None))
        parts = [(self.composition.items.points, WIDTH), (rest, rest.shape[1])]
        rows = items.rows[asked]
        best, scores = _core.best_targets(items.runtime, parts, rows, self._targets, ALIKE)
        best[scores[:, -1] < scores[:, 0] - WITHIN * _temperature(items.weight[rows]), -1] = -1
        return paired(asked, follow(best, sets.measured))

    @cached_property
    def _drawn(self) -> Floats:
        """By row, and over the bin's own length: that of the groups that it suits best and well,
        in each class and then in all, and last of those that it suits best but badly."""
        sets, sample = self.question.sets, self.source.sample
        parts = [(sample.points, WIDTH), (sample.rest, sample.rest.shape[1])]
        rows = np.arange(len(sample.points), dtype=np.int32)
        best = _core.best_targets(sets.runtime, parts, rows, self._targets, 1)[0][:, 0]
        pairs = np.stack([rows, best], axis=1)[best >= 0]
        apart = _core.distances(sample.points, self.composition.sets.points, pairs, [0, WIDTH])[0]
        rows, best = pairs.T
        good = apart < _GOOD_FIT * AXES * (1 / sample.weight[rows] + 1 / sets.weight[best])
        width = len(_CLASSES) + 3
        cells = best * width + np.where(good, sample.classes[rows], width - 1)
        drawn = pool(cells, sample.stands_for[rows], len(sets.weight) * width).reshape(-1, width)
        drawn[:, -2] = drawn[:, :-2].sum(axis=1)
        length = padded(sets.groups.length[sets.measured])[:, None]
        return log2((drawn + sample.step / 4) / (length + sample.step), 0.01)

    def describe(self, pairs: Labels) -> Describe:
        items, sets, drawn = self.question.items, self.question.sets, self._drawn
        (odds, cost), setting = self._priors, self.source.setting

        def misfits(rows: Rows) -> Features:
            found, other = self._misfits(pairs[rows]), sets.rows[pairs[rows, 1]]
            prior = odds[other] - cost[other] * np.sqrt(items.groups.length[pairs[rows, 0]])
            found["own_posterior"] = found["own_all"] - prior / np.float32(_COST)
            return {kind: found[f"own_{kind}"] for kind in ("composition", "all", "posterior")}

        def gap(kind: str) -> Features:
            gaps = _gaps(pairs[:, 0], found[kind], items)
            return {f"gap_in_{kind}": gaps * (items.rows[pairs[:, 0]] >= 0)}

        found = setting.gathered(misfits, len(pairs))
        gaps = united([gap(kind) for kind in found])

        def features(rows: Rows) -> Features:
            other = sets.rows[pairs[rows, 1]]
            classes = np.searchsorted(_CLASSES, items.groups.length[pairs[rows, 0]])
            return {name: gaps[name][rows] for name in gaps} | {
                "drawn_in_class": drawn[other, classes],
                "drawn_short": drawn[other, 0],
                "drawn_well": drawn[other, -2],
                "drawn_badly": drawn[other, -1],
                "library_bins": np.full(len(other), np.log2(len(drawn)), np.float32),
            }

        return self._with_parts(pairs, features)

    def summary(self) -> Features:
        sets = self.question.sets
        rows, points = sets.rows, self.composition.sets.points
        square, ones = self.composition.sets.square, np.ones((len(points), 1), np.float32)
        targets = np.column_stack([points, (AXES / sets.weight - square) / 2])[:-1]
        every = np.arange(len(points), dtype=np.int32)
        best, scores = _core.best_targets(
            sets.runtime, [(points, WIDTH), (ones, 1)], every, targets, 2
        )
        column = (best[:, 0] == every).astype(np.intp)
        nearest, apart = best[every, column], np.minimum(square - 2 * scores[every, column], 1e3)
        depth, found = self.coverage.sets.depth, {}
        found["nearest_distance"] = log2(np.maximum(apart - AXES / sets.weight, 0), 0.25)
        found["nearest_weight_step"] = log2(sets.weight[nearest] / sets.weight, 1e-3)
        found["nearest_depth_step"] = (depth[nearest] - depth) * (nearest >= 0)
        found["library_bins"] = np.full(len(points), np.log2(len(points)), np.float32)
        found |= {f"drawn_{index}": column for index, column in enumerate(self._drawn.T)}
        own = {name: column[rows] for name, column in found.items()}
        return united([self.composition.summary(), self.coverage.summary(), own])
