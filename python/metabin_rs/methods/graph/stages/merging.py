"""Merges groups into clusters from the bottom up, the surest pairs first."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Floats, Labels, Mask, best_rows, count_of, follow, logit, number, where
from ..evidence import Question
from ..evidence.sets import Sets
from ..overlap.groups import Groups
from .asking import Inquiry
from .measuring import Grouping

# For each round: the probability needed to merge, and the shortest cluster that takes part. What
# is still short after a few rounds is left for placing, which costs less.
SCHEDULE = (
    *[(0.98, 500)] * 2,
    *[(0.95, 1_000)] * 2,
    *[(0.9, 1_200)] * 2,
    *[(0.82, 1_500)] * 2,
    *[(0.72, 2_500)] * 3,
    *[(0.6, 4_000)] * 3,
    *[(0.5, 8_000)] * 7,
)
# The clusters after this many rounds are the *blocks*.
SURE_ROUNDS = 6
# From this round on the merges are few and weighty, and have a network of their own.
FEW_AND_WEIGHTY = 14
# The round before which the library's biases are learnt.
REFIT = 7
# The rounds in which bins merge, once they have drawn in what they lacked. It takes more than even
# odds, since a wrong bin is worse than a genome in two.
LATE_ROUNDS, LATE_NEEDED = 3, 0.6
# A cluster adds little to one this many times longer.
OUTWEIGHED = 3.0
BEYOND_DOUBT = 0.999


@dataclass
class Clusters:
    """Sets of some of the groups, as they merge."""

    grouping: Grouping
    members: Labels
    level: Groups
    """Its membership is that of `members`."""
    free: Mask
    """Which members may merge."""
    whole: bool = False
    """Whether they are bins, which have drawn in their long groups."""

    @classmethod
    def of(cls, grouping: Grouping, labels: Labels, free: Mask) -> Self:
        """From each group's cluster, or -1."""
        members, runtime = where(labels >= 0), grouping.setting.runtime
        level = grouping.groups.pooled(labels, count_of(labels), runtime)
        free = (free & ~grouping.closed)[members]
        return cls(grouping, members, replace(level, membership=labels[members]), free)

    def labels(self) -> Labels:
        """Each group's cluster, or -1."""
        labels = np.full(len(self.grouping.groups), -1, np.int32)
        labels[self.members] = self.level.membership
        return labels

    def longer_than(self, length: float) -> Mask:
        """Which clusters are so long, and free to merge."""
        active = np.zeros(len(self.level), bool)
        active[self.level.membership[self.free]] = True
        return np.asarray(active & (self.level.length >= length))

    def sets(self, active: Mask) -> Sets:
        return self.grouping.first.pooled(self.level, active, self.members)

    def scored(self, active: Mask, round_: int) -> tuple[Labels, Floats]:
        """The pairs of `active` clusters that are worth a look, and the log-odds of each."""
        sets, grouping = self.sets(active), self.grouping
        question = Question(sets, sets, sets.measured, round=round_, whole=self.whole)
        inquiry = Inquiry(question, grouping.evidence, grouping.setting)
        pairs = inquiry.candidates()
        return pairs, inquiry.score("merge" if round_ < FEW_AND_WEIGHTY else "unite", pairs)

    def merge(self, pairs: Labels) -> Labels:
        """Returns the new number of each cluster."""
        if not len(pairs):
            return np.arange(len(self.level), dtype=np.int32)
        self.level, labels = self.level.joined(pairs, self.grouping.setting.runtime)
        return labels

    def merge_surest(self, active: Mask, needed: float, round_: int) -> Labels:
        pairs, logits = self.scored(active, round_)
        count, length = len(self.level), self.level.length
        best = best_rows(self.grouping.setting.runtime, pairs[:, 0], logits, count)
        best = best[best >= 0]
        best = best[logits[best] > logit(needed)]
        (shorter, longer), logits = pairs[best].T, logits[best]
        # One wrong link in a chain of merges would spoil all that hangs on it, and two clusters
        # that each suit a third may be rivals. So of merges that change the same cluster, only
        # the surest is made in a round, unless it is beyond doubt or adds little.
        weighty = OUTWEIGHED * length[shorter] > length[longer]
        surest = np.full(count, -np.inf, np.float32)
        surest[shorter] = logits
        np.maximum.at(surest, longer[weighty], logits[weighty])
        first = (logits >= surest[shorter]) & (~weighty | (logits >= surest[longer]))
        return self.merge(pairs[best[first | (logits > logit(BEYOND_DOUBT))]])


def merge(grouping: Grouping) -> tuple[Clusters, list[Labels]]:
    """The clusters, and each member's cluster at the start and after each round."""
    # Short groups that touch the core take no part, but they are what lies between its groups.
    core = grouping.core
    near = grouping.groups.touching(core, grouping.setting.runtime)
    clusters = Clusters.of(grouping, number(core | near | grouping.closed), core)
    history = [clusters.level.membership]
    for index, (needed, shortest) in enumerate(SCHEDULE):
        active = clusters.longer_than(shortest)
        if index == REFIT:
            clusters.grouping = clusters.grouping.refitted(clusters.sets(active))
        clusters.merge_surest(active, needed, index)
        history.append(clusters.level.membership)
    return clusters, history


def merge_bins(grouping: Grouping, held: Labels, count: int) -> Labels:
    """The new number of each of `count` bins, which hold the groups as `held` says."""
    clusters = replace(Clusters.of(grouping, held, held >= 0), whole=True)
    numbers = np.arange(count, dtype=np.int32)
    numbers[len(clusters.level) :] = -1
    for index in range(len(SCHEDULE) + 1, len(SCHEDULE) + 1 + LATE_ROUNDS):
        before = len(clusters.level)
        numbers = follow(
            numbers, clusters.merge_surest(clusters.longer_than(1), LATE_NEEDED, index)
        )
        if len(clusters.level) == before:
            break
    return numbers
