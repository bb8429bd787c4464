"""How groups differ from their rivals.

Sister species differ less in composition than the regions of one genome do. But a group and its
rival are the same region in both, so the difference between them is the species' alone. Groups
that differ from their rivals in the same direction are of the same species.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .... import _core
from ..arrays import (
    Floats,
    Labels,
    Rows,
    count_of,
    floats,
    log2,
    marked,
    number,
    padded,
    pool,
    signed_log,
    where,
)
from ..model.axes import AXES
from ..model.features import Describe, Features
from . import Question, View
from .sets import Sets

# Where two sister species lie side by side, about this share of the shallower's reads are rivals.
_RIVAL_SHARE = 0.2
# Keeps the contrast of a set with hardly any rivals near zero.
_FEW = np.float32(0.03)
# Repeats make rivals too, but seldom over more than this weight, which is about kilobases.
_LONG = 1.0
# Rival reads from two strains differ at about two or three bases, and those of two species at more.
_STRAIN_MISMATCHES = 4.0
# A bin holds two species if more than this share of it is there twice, by rivals that differ at so
# many bases. Repeats and strains reach two thirds of that share.
_TWICE, _SPECIES_MISMATCHES = 0.5, 7.0
# It is split if this share of it has long rivals within it that differ at this share of a read's
# bases, as strains do not, and by so many doublings in depth, as the copies of a repeat do not.
_PARTED, _PARTED_DIVERGENCE, _PARTED_STEPS = 0.13, 0.06, (0.5, 3.0)
# A set counts as heavier by this, so that none is split for a few repeats.
_REPEATS = 100


@dataclass(frozen=True)
class Rivalries:
    """Between measured groups, by their rows, and from each end."""

    one: Labels
    other: Labels
    share: Floats
    """Of the one's length, the share that the other rivals."""
    mismatches: Floats
    """The bases that tell two of their reads apart, on average."""

    @classmethod
    def of(cls, first: Sets, read_length: int) -> Self:
        groups, edges = first.groups, first.groups.edges(first.runtime, rivals_only=True)
        kept = (first.rows[edges.ends] >= 0).all(axis=1)
        ends, rivals = edges.ends[kept], edges.rivals[kept]
        reads_per_kb = 1000 * groups.seeds / np.maximum(groups.length, 1) / read_length
        shallower = np.minimum(reads_per_kb[ends[:, 0]], reads_per_kb[ends[:, 1]])
        one, other = first.rows[ends.T.ravel()], first.rows[ends.T[::-1].ravel()]
        extent = np.tile(rivals / (_RIVAL_SHARE * np.maximum(shallower, 1)), 2)
        extent = np.minimum(extent, np.minimum(first.weight[one], first.weight[other]))
        whole = np.maximum(pool(one, extent, len(first.weight)), first.weight)
        return cls(
            one,
            other,
            floats(extent / whole[one]),
            floats(np.tile(edges.rivalry[kept] / rivals, 2)),
        )


@dataclass(frozen=True)
class Rivals:
    rivalries: Rivalries
    first: Sets
    rows: Labels
    """For each row of the first groups' tables, its row in those below: -1 if it has no rival."""
    contrast: Floats
    """Its composition less that of its rivals."""
    moments: Floats
    """The same in depth, and the share of it that is rivalled."""
    read_length: int

    @classmethod
    def of(cls, first: Sets, points: Floats, depth: Floats, read_length: int) -> Self:
        found = Rivalries.of(first, read_length)
        rivalled = floats(pool(found.one, found.share, len(first.weight)))
        rows, own = number(rivalled > 0), where(rivalled > 0)
        terms = (
            rows[np.concatenate([own, found.one])],
            np.concatenate([own, found.other]),
            np.concatenate([rivalled[own], -found.share]),
        )
        contrast, step = (
            _core.weighted_sums(first.runtime, table, len(own) + 1, terms)
            for table in (points, depth[:, None].copy())
        )
        moments = np.column_stack([step, padded(rivalled[own])])
        return cls(found, first, rows, contrast, moments, read_length)

    def look(self, question: Question) -> View:
        sets = _Table.of(self, question.sets)
        items = sets if question.held is None else _Table.of(self, question.items)
        return _View(question, items, sets, self)

    def refitted(self, clusters: Sets) -> Self:
        return self


@dataclass(frozen=True)
class _Table:
    rows: Labels
    """For each row of the sets' tables, its row in those below, counted from 0."""
    contrast: Floats
    square: Floats
    step: Floats
    rivalled: Floats

    @classmethod
    def of(cls, first: Rivals, sets: Sets) -> Self:
        rows, contrast, moments = first.rows, first.contrast, first.moments
        if sets.terms:
            kept = rows[sets.terms.of] >= 0
            to, of = sets.terms.to[kept], rows[sets.terms.of[kept]]
            rows = number(marked(to, len(sets.weight)))
            terms = rows[to], of, sets.terms.shares[kept]
            contrast, moments = (
                _core.weighted_sums(sets.runtime, table, count_of(rows) + 1, terms)
                for table in (contrast, moments)
            )
        rows = np.where(rows < 0, np.int32(len(contrast) - 1), rows)
        square = np.einsum("ij,ij->i", contrast, contrast)
        return cls(rows, contrast, square, moments[:, 0], moments[:, 1])


@dataclass(frozen=True)
class _View(View):
    question: Question
    items: _Table
    sets: _Table
    source: Rivals

    def describe(self, pairs: Labels) -> Describe:
        question, items, sets = self.question, self.items, self.sets

        def features(rows: Rows) -> Features:
            some = pairs[rows]
            one, other = question.items.rows[some[:, 0]], question.sets.rows[some[:, 1]]
            own_weight, weight = question.items.weight[one], question.sets.weight[other]
            one, other, inside = items.rows[one], sets.rows[other], question.own_share(some)
            product = _core.products(items.contrast, sets.contrast, np.stack([one, other], axis=1))
            agreement = (product - inside * items.square[one]) / (1 - inside)
            step = (sets.step[other] - inside * items.step[one]) / (1 - inside)
            own_share, share = items.rivalled[one] + _FEW, sets.rivalled[other] + _FEW
            both = own_share * share
            return {
                "own_rivalled": log2(own_share),
                "own_contrast": log2(items.square[one] * own_weight / own_share, 10),
                "own_depth_contrast": signed_log(4 * items.step[one] / own_share),
                "other_rivalled": log2(share),
                "other_contrast": log2(sets.square[other] * weight / share, 10),
                "other_depth_contrast": signed_log(4 * step / share),
                "contrast_agreement": signed_log(10 * agreement / both),
                "contrast_agreement_in_noise": signed_log(
                    agreement * np.sqrt(own_weight * weight / both / AXES)
                ),
                "depth_contrast_agreement": signed_log(50 * items.step[one] * step / both),
            }

        return features

    @cached_property
    def _rivalled(self) -> Features:
        """The shares of each set that are rivalled in several ways."""
        sets, found, first = self.question.sets, self.source.rivalries, self.source.first
        labels = sets.labels(len(first))[first.measured]
        own, extent = labels[found.one], found.share * first.weight[found.one]
        inside, weight = labels[found.other] == own, sets.weight[sets.rows]
        long, unlike = extent > _LONG, found.mismatches > _STRAIN_MISMATCHES
        kinds = {
            "rivalled_inside": inside,
            "rivalled_inside_by_species": inside & unlike,
            "rivalled_inside_at_length": inside & long,
            "rivalled_inside_at_length_by_species": inside & long & unlike,
            "rivalled_outside": ~inside,
        }
        return {k: floats(pool(own, extent * kinds[k], len(sets)) / weight) for k in kinds}

    def summary(self) -> Features:
        shares = {name: log2(share, 0.003) for name, share in self._rivalled.items()}
        rows = self.sets.rows[self.question.sets.rows]
        share = self.sets.rivalled[rows] + _FEW
        return shares | {"contrast": log2(self.sets.square[rows] / share**2, 0.1)}

    def sides(self) -> Floats:
        sets, found, first = self.question.sets, self.source.rivalries, self.source.first
        one, other = first.measured[found.one], first.measured[found.other]
        labels, depth = sets.labels(len(first)), first.groups.log_depth
        extent, step = found.share * first.weight[found.one], depth[one] - depth[other]
        telling = (labels[one] == labels[other]) & (extent > _LONG)
        telling &= found.mismatches > _PARTED_DIVERGENCE * self.source.read_length
        telling &= (np.abs(step) > _PARTED_STEPS[0]) & (np.abs(step) < _PARTED_STEPS[1])
        twice = pool(labels[one], extent * telling, len(sets)) / (sets.weight[sets.rows] + _REPEATS)
        votes = pool(one, extent * telling * np.sign(step), len(first))
        return floats(votes * padded(twice > _PARTED)[labels])

    def least_mixture(self) -> Floats:
        groups = self.question.sets.groups
        twice = self._rivalled["rivalled_inside_at_length_by_species"]
        sure = (twice > _TWICE) & (groups.rivalry > _SPECIES_MISMATCHES * groups.rivals)
        return floats(sure * np.minimum(twice, 1) / 2)
