"""The kinds of evidence that groups are of one species, behind one interface.

A stage puts a `Question` to each kind of `Evidence`, and knows nothing else of them.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Floats, Labels
from ..model.features import Describe, Features
from .sets import Sets


@dataclass(frozen=True)
class Question:
    """With which of `sets` does each of the `asked` `items` belong?"""

    items: Sets
    sets: Sets
    asked: Labels
    held: Labels | None = None
    """The set that each item is part of, or -1. None where the items are the sets themselves."""
    leaning: tuple[Labels, Floats] | None = None
    """With `held`: each item's likeliest set so far, and the probability of that."""
    round: int = 0
    whole: bool = False
    """Whether the sets are bins, which have drawn in all their long groups."""

    def own_share(self, pairs: Labels) -> Floats:
        """For each pair of an item and a set, the share of the set's weight that is the item's."""
        if self.held is None:
            return np.zeros(len(pairs), np.float32)
        item, other = pairs.T
        share = self.items.weight[self.items.rows[item]] / self.sets.weight[self.sets.rows[other]]
        return np.where(self.held[item] == other, np.minimum(share, np.float32(0.9)), np.float32(0))


class View:
    """What one kind of evidence has to say to a question. By default, nothing."""

    def candidates(self) -> Labels:
        """The pairs of an item and a set that are worth a look."""
        return np.empty((0, 2), np.int32)

    def describe(self, pairs: Labels) -> Describe:
        """The features of the pairs that all kinds have put forward."""
        return lambda rows: {}

    def amend(self, pairs: Labels, logits: Floats) -> Floats:
        """A network's log-odds for the pairs, with what it was not fitted on added."""
        return logits

    def summary(self) -> Features:
        """The features of each set as a whole."""
        return {}

    def sides(self) -> Floats | float:
        """For each item of a set that plainly holds two species, over zero if it is of the one
        and under zero if of the other. Zero for all other items."""
        return 0.0

    def least_mixture(self) -> Floats | float:
        """The share of each set that must be of other species, whatever a network makes of it.

        A network knows only the kinds of mixture that it was fitted on.
        """
        return 0.0


class Evidence(Protocol):
    def look(self, question: Question) -> View: ...

    def refitted(self, clusters: Sets) -> Evidence:
        """The same, corrected by how groups vary within these clusters."""
