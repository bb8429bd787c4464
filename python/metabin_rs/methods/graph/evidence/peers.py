"""A set beside the others of its sample: is it small for a genome, and how crowded is its depth?

Two half-sized clusters of one depth, with no third at that depth, are likely one genome however
unlike they are. Sizes are relative, so that a sample of plasmids is judged as one of genomes is.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Floats, Labels, Rows, floats, log2
from ..model.features import Describe, Features
from . import Question, View
from .sets import Sets

# Depths are tallied in so many steps a doubling, and are one within so many steps either way.
_STEPS, _NEAR = 10, 3


class Peers:
    def look(self, question: Question) -> View:
        return _View.of(question)

    def refitted(self, clusters: Sets) -> Self:
        return self


@dataclass(frozen=True)
class _View(View):
    question: Question
    size: Floats
    """The logarithm of each set's length over that of the sample's usual set."""
    thinness: Floats
    """One over its depth. Much changes between 1x and 3x, and little from 30x to 90x."""
    step: Labels
    crowd: Floats
    """By step of depth, the length of the sets that lie near it."""

    @classmethod
    def of(cls, question: Question) -> Self:
        groups = question.sets.groups
        length = groups.length * (question.sets.rows >= 0)
        # Thin sets are mostly pieces, so they say less of what is usual.
        say = length * np.minimum(np.exp2(2 * groups.log_depth - 4), 1, dtype=np.float64)
        logs = log2(groups.length, 1)
        usual = np.float32(say @ logs / max(say.sum(), 1))
        step = (_STEPS * np.maximum(groups.log_depth, 0)).astype(np.int32)
        tally = np.bincount(step, length, 2 * _NEAR + 1)
        crowd = np.convolve(tally, np.ones(2 * _NEAR + 1), "same")
        return cls(question, logs - usual, np.exp2(-groups.log_depth), step, floats(crowd))

    def _others(self, sets: Labels, less: Floats | float = 0) -> Floats:
        """The length of the other sets at the depth of each, over its own."""
        length = self.question.sets.groups.length[sets]
        return log2(np.maximum(self.crowd[self.step[sets]] - length - less, 0) / (length + 1), 0.05)

    def describe(self, pairs: Labels) -> Describe:
        question = self.question

        def among_sets(rows: Rows) -> Features:
            own, other = pairs[rows].T
            near = np.abs(self.step[own] - self.step[other]) <= _NEAR
            return {
                "own_size": self.size[own],
                "other_size": self.size[other],
                "joint_size": np.logaddexp2(self.size[own], self.size[other]),
                "other_peers": self._others(other, near * question.sets.groups.length[own]),
                "own_thinness": self.thinness[own],
                "other_thinness": self.thinness[other],
                "whole": np.full(len(own), question.whole, np.float32),
            }

        def to_bins(rows: Rows) -> Features:
            other = pairs[rows, 1]
            return {f"other_{name}": column[other] for name, column in whole.items()}

        whole = {} if question.held is None else self.summary()
        return among_sets if question.held is None else to_bins

    def summary(self) -> Features:
        every = np.arange(len(self.size), dtype=np.int32)
        return {"size": self.size, "thinness": self.thinness, "peers": self._others(every)}
