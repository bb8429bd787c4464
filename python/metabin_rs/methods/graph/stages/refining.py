"""Looks again at the tiles where two bins meet.

A stretch that two genomes share is one tile with reads of both. A pair that has one mate there
and the other in a tile of one genome alone must follow the second, so each tile needs a
probability of its own.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Labels, Rows, floats, log2, where
from ..evidence import Question
from ..evidence.links import Links
from ..evidence.sets import Sets
from ..model.features import Features
from ..overlap.groups import Groups
from ..setting import Setting
from .asking import Inquiry
from .placing import Assignment


def refine(
    tiles: Groups, of_tile: Labels, groups: Groups, state: Assignment, setting: Setting
) -> Assignment:
    """From the groups' assignment, the tiles'. `of_tile` is each tile's group."""
    runtime, held = setting.runtime, state.held(groups.length)
    whole, held = groups.pooled(held, state.count, runtime), held[of_tile]
    state = Assignment(state.bins[of_tile], state.probabilities[of_tile], state.count)
    asked = where(tiles.graph.straddling(runtime, state.bins, held))
    items, bins = (Sets.unmeasured(g, runtime) for g in (tiles, replace(whole, membership=held)))
    inquiry = Inquiry(Question(items, bins, asked, held, state.leaning), [Links()], setting)
    asked = asked[state.bins[asked] >= 0]
    pairs = inquiry.candidates(np.stack([asked, state.bins[asked]], axis=1))

    def around(rows: Rows) -> Features:
        tile, bin_ = pairs[rows].T
        group, own, sure = of_tile[tile], state.bins[tile], state.probabilities[tile]
        depth = whole.log_depth
        return {
            "in_it": floats(own == bin_),
            "probability_in_it": sure * (own == bin_),
            "doubt": log2(1 - sure, 0.001),
            "group_length": log2(groups.length[group], 1),
            "group_depth_step": groups.log_depth[group] - depth[bin_],
            "bin_depth_step": (depth[own] - depth[bin_]) * (own >= 0),
        }

    return state.chosen(pairs, inquiry.score("refine", pairs, around), runtime)
