"""Coverage: depth, allowing for G+C, and the share of each sample."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .... import _core
from ..arrays import Floats, Labels, Rows, floats, log2, pool
from ..model.features import Describe, Features
from . import Question, View
from .sets import Sets

# The variance of log2 depth within a genome, until it is measured.
_USUAL_NOISE = 0.05
# An even depth at every G+C counts for this much against what the library shows.
_PRIOR_EVENNESS = 0.02
# The variance of log2 depth that even long groups of one genome have, and that of a kilobase.
_DEPTH_FLOOR, _DEPTH_NOISE = 0.01, 0.06
# The first of these, for the roots of their shares of the samples.
_SHARE_FLOOR = 0.001


@dataclass(frozen=True)
class Coverage:
    """Tables with a row for each measured group, and a last of zeros."""

    depth: Floats
    """Its base-2 logarithm, as measured."""
    gc: Floats
    weight: Floats
    reads: Floats
    """By sample. No columns if there is one sample."""
    moments: Floats
    """The logarithm of depth, allowing for G+C, and its square."""
    noise: float = _USUAL_NOISE
    """The variance of that within a genome."""

    @classmethod
    def of(cls, depth: Floats, gc: Floats, weight: Floats, reads: Floats) -> Self:
        return cls(depth, gc, weight, reads, np.stack([depth, depth * depth], axis=1))

    def look(self, question: Question) -> CoverageView:
        sets = Table.of(self, question.sets)
        items = sets if question.held is None else Table.of(self, question.items)
        return CoverageView(question, items, sets, self.noise)

    def refitted(self, clusters: Sets) -> Self:
        """Depth against G+C is a parabola, seen through its slope within each cluster."""
        terms = np.stack([self.gc - 0.5, 4 * (self.gc - 0.5) ** 2, self.depth], axis=1)
        some = clusters.telling_members(self.weight)
        apart = terms[some.of] - clusters.mean(terms)[some.to]
        apart = apart[np.abs(apart[:, 2]) < 1.5]  # Repeats and plasmids say nothing of the bias.
        design, steps = apart[:, :2], apart[:, 2]
        bias = np.linalg.solve(design.T @ design + _PRIOR_EVENNESS * np.eye(2), design.T @ steps)
        noise = (np.sum((steps - design @ bias) ** 2) + _USUAL_NOISE) / (len(steps) + 1)
        depth = self.depth - terms[:, :2] @ floats(bias)
        return replace(self, moments=np.stack([depth, depth * depth], axis=1), noise=float(noise))


@dataclass(frozen=True)
class Table:
    """The coverage of some sets, by row."""

    depth: Floats
    variance: Floats
    """Of its groups' depths."""
    shares: Floats
    """The roots of its shares of the samples, whose noise is the same at any share."""
    share_noise: Floats

    @classmethod
    def of(cls, first: Coverage, sets: Sets) -> Self:
        depth, square = sets.mean(first.moments).T
        reads = sets.total(first.reads) + np.float32(0.25)
        total = reads.sum(axis=1)
        shares = np.sqrt(reads / total[:, None])
        return cls(depth, np.maximum(square - depth * depth, 0), shares, 0.5 / (total + 1))


@dataclass(frozen=True)
class CoverageView(View):
    question: Question
    items: Table
    sets: Table
    noise: float

    def _apart(self, pairs: Labels) -> tuple[Labels, Labels, Floats, Floats]:
        """The rows of each pair, its step in depth, and its squared distance in shares."""
        question = self.question
        rows = question.items.row_pairs(question.sets, pairs)
        stretch = (question.items.rows[pairs[:, 0]] >= 0) / (1 - question.own_share(pairs))
        one, other = rows.T
        limits = [0, self.sets.shares.shape[1]]
        shares = _core.distances(self.items.shares, self.sets.shares, rows, limits)[0]
        step = self.items.depth[one] - self.sets.depth[other]
        return one, other, stretch * step, stretch * stretch * shares

    def misfits(self, pairs: Labels) -> tuple[Floats, Floats]:
        """How badly each item fits its set, and how badly the set would fit the item."""
        one, other, step, shares = self._apart(pairs)
        shares /= self.items.share_noise[one] + self.sets.share_noise[other] + _SHARE_FLOOR
        weights = self.question.items.weight[one], self.question.sets.weight[other]
        usual = np.float32(self.noise + _DEPTH_FLOOR)
        forward, backward = (step * step / (usual + _DEPTH_NOISE / w) + shares for w in weights)
        return forward, backward

    def describe(self, pairs: Labels) -> Describe:
        items, sets, freedom = self.items, self.sets, max(self.sets.shares.shape[1] - 1, 1)

        def features(rows: Rows) -> Features:
            one, other, step, shares = self._apart(pairs[rows])
            noise = items.share_noise[one] + sets.share_noise[other]
            usual = sets.variance[other] + np.float32(self.noise + _DEPTH_FLOOR)
            return {
                "even_depth_step": step,
                "even_depth_gap": log2(np.abs(step), 0.01),
                "even_depth_gap_in_noise": log2(step * step / usual, 0.1),
                "own_depth_variance": log2(items.variance[one], 0.003),
                "other_depth_variance": log2(sets.variance[other], 0.003),
                "library_depth_noise": np.full_like(step, self.noise**0.5),
                "sample_distance": log2(shares, 1e-3),
                "sample_distance_in_noise": log2(shares / noise / freedom, 0.1),
                "sample_distance_past_noise": np.sqrt(np.maximum(shares - freedom * noise, 0)),
                "sample_noise": log2(noise),
            }

        return features

    def summary(self) -> Features:
        sets = self.question.sets
        assert sets.terms
        terms, rows, limits = sets.terms, sets.rows, [0, self.sets.shares.shape[1]]
        pairs = np.stack([terms.of, terms.to], axis=1)
        apart = _core.distances(self.items.shares, self.sets.shares, pairs, limits)[0]
        apart -= max(limits[1] - 1, 0) * self.items.share_noise[terms.of]
        scatter = pool(terms.to, terms.shares * apart, len(sets.weight))[rows]
        return {
            "depth_variance": log2(self.sets.variance[rows], 0.003),
            "depth_bias": self.sets.depth[rows] - sets.groups.log_depth,
            "sample_scatter": log2(np.maximum(scatter, 0), 1e-3),
            "library_samples": np.full(len(rows), np.log2(1 + limits[1]), np.float32),
            "library_depth_noise": np.full(len(rows), self.noise**0.5, np.float32),
        }
