"""Joins tiles into groups of several kilobases, wherever their contacts leave no doubt."""

from collections.abc import Sequence

import numpy as np

from .... import _core
from ..arrays import (
    Doubles,
    Labels,
    Mask,
    best_rows,
    count_of,
    logit,
    marked,
    pool,
    where,
)
from ..evidence import Question
from ..evidence.links import Links
from ..evidence.sets import Sets
from ..overlap.groups import Groups
from ..setting import Setting
from .asking import Inquiry

ROUNDS = 7
# A group this long has a composition of its own, which is a better witness than one contact.
LONG_ENOUGH = 8_000
# The probability needed to join a group, which rises with the length at stake.
LENGTHS, NEEDED = (30, 300, 3_000), (0.9, 0.96, 0.985)
# Closed molecules are sought between these lengths, from this depth up.
RING_LENGTHS, RING_DEPTH = (1_000, 400_000), 4.0
# Two versions of a stretch also form a ring, as does a tangle within a longer group. So a ring must
# have this share of the reads of the groups that it touches, and at most this share of its reads
# may rival each other.
RING_SHARE, RING_RIVALS = 0.9, 0.08


def join(tiles: Groups, setting: Setting, fixed: Labels | None = None) -> Groups:
    """In each round, a group may join one longer neighbour, unless it holds a `fixed` tile.

    Two long groups therefore never become one through a short one that touches both.
    """
    groups, runtime, changed = tiles, setting.runtime, np.ones(len(tiles), bool)
    for _ in range(ROUNDS):
        sets, every = Sets.unmeasured(groups, runtime), np.arange(len(groups), dtype=np.int32)
        inquiry = Inquiry(Question(sets, sets, every), [Links()], setting)
        pairs, free = inquiry.candidates(), groups.length < LONG_ENOUGH
        if fixed is not None:
            free[groups.membership[fixed]] = False
        pairs = pairs[free[pairs[:, 0]] & (changed[pairs[:, 0]] | changed[pairs[:, 1]])]
        pairs = surest_joins(inquiry, "join", pairs, LENGTHS, NEEDED)
        if not len(pairs):
            break
        groups, labels = groups.joined(pairs, runtime)
        changed = marked(labels[pairs[:, 0]], len(groups))
    return groups


def surest_joins(
    inquiry: Inquiry, network: str, pairs: Labels, lengths: Sequence[int], needed: Sequence[float]
) -> Labels:
    """Each group's best pair, if that has the probability `needed` at the group's length."""
    sets, logits = inquiry.question.sets, inquiry.score(network, pairs)
    groups = sets.groups
    best = best_rows(sets.runtime, pairs[:, 0], logits, len(groups))
    best = best[best >= 0]
    at_stake = np.log(groups.length[pairs[best, 0]])
    least: Doubles = np.interp(
        at_stake, np.log(lengths), [logit(probability) for probability in needed]
    )
    sure: Mask = logits[best] > least
    chosen: Labels = best[sure]
    return pairs[chosen]


def close_rings(tiles: Groups, groups: Groups, setting: Setting) -> tuple[Groups, Mask]:
    """Makes each closed molecule one group, and says which groups those are."""
    runtime, rings = setting.runtime, tiles.graph.rings(setting.runtime, RING_LENGTHS[1])
    members = where(rings >= 0)
    _, ring = np.unique(rings[members], return_inverse=True)
    rings[members] = ring
    whole, group = tiles.pooled(rings, count_of(rings), runtime), groups.membership[members]
    touched = _core.distinct_pairs(runtime, [np.stack([rings[members], group], axis=1)], None)
    true = (whole.length >= RING_LENGTHS[0]) & (whole.log_depth >= np.log2(RING_DEPTH))
    true &= whole.seeds >= RING_SHARE * pool(touched[:, 0], groups.seeds[touched[:, 1]], len(whole))
    true &= whole.rivals <= RING_RIVALS * whole.seeds / setting.read_length
    touched, leaders = touched[true[touched[:, 0]]], np.empty(len(whole), np.int32)
    leaders[touched[:, 0]] = touched[:, 1]
    closed = leaders[true]
    if len(closed):
        pairs = np.stack([touched[:, 1], leaders[touched[:, 0]]], axis=1)
        groups, labels = groups.joined(pairs, runtime)
        closed = labels[closed]
    return groups, marked(closed, len(groups))
