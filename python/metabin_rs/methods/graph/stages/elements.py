"""Deals with the lesser bins: plasmids and other elements, and pieces of chromosomes."""

import numpy as np

from ..arrays import follow, padded
from .judging import Estimates
from .measuring import Grouping
from .placing import Assignment, place

# A lesser bin joins another from this probability up. A plasmid touches no chromosome and resembles
# its host only loosely, so that takes a sample with few that could be it, or Hi-C.
EVIDENT = 0.7
# A piece of a thinner genome stays: it draws the groups that would dirty other bins.
FREED_DEPTH = 3.0


def give_to_hosts(grouping: Grouping, state: Assignment, estimates: Estimates) -> Assignment:
    """Each lesser bin joins its evident host whole.

    If it has none an element stays a bin, and a piece of a chromosome is broken up for placing.
    """
    lesser = estimates.element | (estimates.minor & (estimates.depth >= FREED_DEPTH))
    every, none = np.arange(state.count, dtype=np.int32), np.full(state.count, -1, np.int32)
    held = state.held(grouping.groups.length)
    hosts = Assignment(np.where(lesser, none, every), 1 - lesser.astype(np.float32), state.count)
    hosts = place(grouping, grouping.sets(held, state.count), hosts, lesser, none)
    joins = lesser & (hosts.probabilities >= EVIDENT)
    numbers = np.where(joins, hosts.bins, np.where(lesser & ~estimates.element, none, every))
    sure = padded(np.where(joins, hosts.probabilities, np.float32(1)))
    moved = Assignment(
        follow(state.bins, numbers), state.probabilities * sure[state.bins], state.count
    )
    return moved.only(moved.bins >= 0)
