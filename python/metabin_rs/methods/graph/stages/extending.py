"""Joins short groups across weak contacts, now that their composition can confirm them.

In a thin genome most contacts are one pair of mates, which may be a chimera. Chimeras join
strangers, so composition tells them, and the groups of such a genome come out twice as long.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Mask, marked, number, where
from ..evidence import Question
from ..evidence.links import Links, Scale
from ..overlap.groups import Groups
from ..setting import Setting
from .asking import Inquiry
from .joining import surest_joins
from .measuring import Measures

ROUNDS = 3
# Longer groups are left to merging, whose errors placing can undo.
LONG_ENOUGH = 4_000
# The probability needed to join a group, which rises with the length at stake.
LENGTHS, NEEDED = (500, 4_000), (0.9, 0.975)


def extend(
    joined: Groups, closed: Mask, measures: Measures, setting: Setting
) -> tuple[Groups, Mask, Measures]:
    """The same three, for longer groups. The membership of `joined` carries over."""
    runtime, first = setting.runtime, measures.first(joined, setting)
    links = Links(scale=Scale.of(joined, setting.read_length))
    evidence = links, *measures.evidence(first, setting)
    free = measures.measured & ~closed
    touching = joined.touching(free, runtime)
    members, changed = where(touching), free[touching]
    level = joined.pooled(number(touching), len(members), runtime)
    level, free = replace(level, membership=np.arange(len(members), dtype=np.int32)), changed
    for _ in range(ROUNDS):
        sets = first.pooled(level, free, members)
        inquiry = Inquiry(Question(sets, sets, sets.measured), evidence, setting)
        pairs = inquiry.candidates()
        fresh = changed[pairs[:, 0]] | changed[pairs[:, 1]]
        pairs = pairs[fresh & (level.length[pairs[:, 0]] < LONG_ENOUGH)]
        pairs = surest_joins(inquiry, "extend", pairs, LENGTHS, NEEDED)
        level, labels = level.joined(pairs, runtime)
        changed, free = marked(labels[pairs[:, 0]], len(level)), marked(labels[free], len(level))
    leaders = np.empty(len(level), np.int32)
    leaders[level.membership] = members
    pairs = np.stack([members, leaders[level.membership]], axis=1)
    longer, labels = joined.joined(pairs, runtime)
    closed = marked(labels[closed], len(longer))
    return longer, closed, measures.pooled(first, replace(longer, membership=labels))
