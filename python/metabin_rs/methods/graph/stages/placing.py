"""Gives groups their likeliest bin, and the probability that it is right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .... import _core
from ..arrays import (
    Floats,
    Labels,
    Mask,
    Rows,
    best_rows,
    count_of,
    floats,
    follow,
    padded,
    pool,
    where,
)
from ..evidence import Question
from ..evidence.sets import Sets
from ..model.features import Features
from .asking import Inquiry
from .measuring import Grouping

# A group speaks for its bin from this probability up, or from this share of the bin's mean. So a
# mixture of thin genomes lives on, and goes on drawing the groups that would dirty other bins.
TRUSTED, OF_MEAN = 0.7, 0.9
# A group this sure is not looked at again.
SETTLED = 0.99
# Blocks are placed from this length up.
SHORTEST_BLOCK = 5_000
BLOCK_ROUNDS = 2


@dataclass(frozen=True)
class Assignment:
    """For each of some items, its likeliest bin or -1, and the probability that a read of it is
    of that bin's main species."""

    bins: Labels
    probabilities: Floats
    count: int

    @classmethod
    def of(cls, bins: Labels) -> Self:
        return cls(bins, np.where(bins >= 0, np.float32(TRUSTED), np.float32(0)), count_of(bins))

    @property
    def leaning(self) -> tuple[Labels, Floats]:
        return self.bins, floats(self.probabilities)

    def sureness(self, length: Floats) -> Floats:
        """For each bin and last for none, the mean probability over what it probably holds."""
        held = length * self.probabilities
        sums = [pool(self.bins, part, self.count + 1) for part in (held * self.probabilities, held)]
        return floats(sums[0] / np.maximum(sums[1], 1e-9))

    def held(self, length: Floats) -> Labels:
        """The bin of each item that speaks for it, and -1 for the others."""
        needed = np.minimum(OF_MEAN * self.sureness(length), np.float32(TRUSTED))
        return np.where(self.probabilities >= needed[self.bins], self.bins, np.int32(-1))

    def renumbered(self, numbers: Labels) -> Self:
        bins = follow(self.bins, numbers)
        return type(self)(bins, self.probabilities * (bins >= 0), count_of(numbers))

    def only(self, kept: Mask) -> Self:
        """With the other items in no bin."""
        bins = np.where(kept, self.bins, np.int32(-1))
        return replace(self, bins=bins, probabilities=self.probabilities * kept)

    def chosen(self, pairs: Labels, logits: Floats, runtime: _core.Runtime) -> Self:
        """After the items of `pairs` have chosen. The logits are against no option being right."""
        owners, odds = pairs[:, 0], np.exp(np.clip(logits, -30, 30))
        best = best_rows(runtime, owners, odds, len(self.bins))
        items = np.flatnonzero(best >= 0)
        bins, probabilities = self.bins.copy(), self.probabilities.copy()
        bins[items] = pairs[best[items], 1]
        probabilities[items] = odds[best[items]] / (1 + pool(owners, odds, len(bins))[items])
        return replace(self, bins=bins, probabilities=probabilities)


def place(
    grouping: Grouping,
    items: Sets,
    state: Assignment,
    asked: Mask,
    origin: Labels,
    hopeful: Mask | None = None,
) -> Assignment:
    """One round, in which the `asked` items choose, each as if it were not in its bin.

    `origin` is each item's bin by merging. An item with no `hopeful` bin to choose is passed over.
    """
    runtime, length = grouping.setting.runtime, items.groups.length
    held, sureness = state.held(length), state.sureness(length)
    whole = items.groups.pooled(held, state.count, runtime)
    whole = replace(whole, membership=follow(items.groups.membership, held))
    bins = grouping.first.pooled(whole, np.ones(state.count, bool), items.members)
    # An item that is most of its bin stays: the rest is too little to judge it by.
    main = (held >= 0) & (2 * length >= padded(whole.length)[held])
    state = replace(state, probabilities=np.where(main, np.float32(SETTLED), state.probabilities))
    ids = where(asked & ~main)
    question = Question(items, bins, ids, held, state.leaning)
    inquiry = Inquiry(question, grouping.evidence, grouping.setting)
    ids = ids[state.bins[ids] >= 0]
    pairs = inquiry.candidates(np.stack([ids, state.bins[ids]], axis=1))
    pairs = pairs[whole.length[pairs[:, 1]] > 0]
    if hopeful is not None:
        worth = np.zeros(len(items), bool)
        worth[pairs[hopeful[pairs[:, 1]], 0]] = True
        pairs = pairs[worth[pairs[:, 0]]]

    def history(rows: Rows) -> Features:
        item, bin_ = pairs[rows].T
        return {
            "merged_into_it": floats(origin[item] == bin_),
            "merged_into_any": floats(origin[item] >= 0),
            "other_doubt": np.log2(np.float32(1.005) - sureness[bin_]),
        }

    return state.chosen(pairs, inquiry.score("place", pairs, history), runtime)


def place_blocks(grouping: Grouping, blocks: Labels, bins: Labels) -> Labels:
    """Each group's bin, unless its block is likelier to be of another species.

    *Blocks* are the clusters of the first and surest merges. The groups of a block hold one
    another in a wrong bin, and leave it only together.
    """
    items, origin = grouping.sets(blocks, count_of(blocks)), np.full(count_of(blocks), -1, np.int32)
    origin[blocks[blocks >= 0]] = bins[blocks >= 0]
    state, long = Assignment.of(origin), items.groups.length >= SHORTEST_BLOCK
    for _ in range(BLOCK_ROUNDS):
        state = place(grouping, items, state, long & (state.probabilities < SETTLED), origin)
    return follow(blocks, state.held(items.groups.length))


def place_groups(
    grouping: Grouping,
    state: Assignment,
    rounds: Sequence[Mask],
    origin: Labels,
    hopeful: Mask | None = None,
) -> Assignment:
    """In each round, those of its groups choose that are not settled."""
    for asked in rounds:
        asked = asked & (state.probabilities < SETTLED) & ~grouping.closed
        state = place(grouping, grouping.first, state, asked, origin, hopeful)
    return state
