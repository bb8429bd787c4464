"""From groups to bins: the stages that look at no read, in their order."""

import numpy as np

from ..arrays import Labels, Mask, follow
from .bins import counted_bins, found_bins
from .elements import give_to_hosts
from .judging import Estimates
from .measuring import DEEP_SEED, Grouping
from .merging import SURE_ROUNDS, merge, merge_bins
from .placing import Assignment, place_blocks, place_groups
from .splitting import split

# A group under this probability is not looked at a second time.
FAR_OFF = 0.05
DEEP_ROUNDS = 2


def cluster(grouping: Grouping, count: int | None = None) -> tuple[Grouping, Labels]:
    """Each group's bin by merging, and the grouping as the clusters corrected it.

    `count` is the number of bins, if it is known.
    """
    clusters, history = merge(grouping)
    grouping = clusters.grouping
    if count:
        return grouping, counted_bins(clusters, history, count)
    blocks = np.full(len(grouping.groups), -1, np.int32)
    blocks[clusters.members] = history[SURE_ROUNDS]
    return grouping, split(grouping, place_blocks(grouping, blocks, found_bins(clusters)))


def settle(grouping: Grouping, origin: Labels, counted: bool) -> Assignment:
    """Places every group, the long ones first. If the bins are `counted`, none is given up."""
    core, length = grouping.core, grouping.groups.length
    state = Assignment.of(origin)
    # Repeats are short and start in no bin, but they are what ties a genome together. No member
    # is judged until they have had their turn.
    first = (core | _touching(grouping, state)) & (origin < 0)
    state = place_groups(grouping, state, [first, core, core], origin)
    hopeful = None
    if not counted:
        numbers = merge_bins(grouping, state.held(length), state.count)
        state, origin = state.renumbered(numbers), follow(origin, numbers)
        estimates = Estimates.of(grouping, state, state.held(length), final=False)
        state, hopeful = give_to_hosts(grouping, state, estimates), estimates.hopeful
        origin = np.where(origin == state.bins, origin, np.int32(-1))
    state = place_groups(grouping, state, [np.ones(len(core), bool)], origin, hopeful)
    again = _touching(grouping, state) | (core & (state.probabilities > FAR_OFF))
    # Deep groups hand their bins on from contact to contact, which takes a round for each.
    deep = again & (grouping.groups.log_depth >= np.log2(DEEP_SEED))
    return place_groups(grouping, state, [again, *[deep] * DEEP_ROUNDS], origin, hopeful)


def _touching(grouping: Grouping, state: Assignment) -> Mask:
    """Which groups have a contact in some bin."""
    groups = grouping.groups
    return groups.touching(state.held(groups.length) >= 0, grouping.setting.runtime)
