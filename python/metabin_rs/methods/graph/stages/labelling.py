"""Hands each group's bin down to its fragments, and describes the bins."""

import numpy as np

from .... import _core
from ...binning import Binning
from ..arrays import Labels
from ..overlap.tiles import Tiles
from .judging import Judged
from .measuring import Grouping
from .refining import refine


def label(tiles: Tiles, of_tile: Labels, grouping: Grouping, judged: Judged, w: int) -> Binning:
    """`w` is the length of a seed."""
    setting, state, estimates, store = grouping.setting, judged.state, judged.estimates, tiles.store
    refined = refine(tiles.groups, of_tile, grouping.groups, state, setting)
    sure = setting.model.calibrated(refined.probabilities)
    labels, confidence, alone = tiles.tiling.assign(
        setting.runtime, store, tiles.duplicates, refined.bins, sure
    )
    # Depth counts every base read, where seeds leave out the reads' ends and the duplicates.
    bases_per_seed = setting.read_length / max(setting.read_length + 1 - w, 1)
    copies = np.full(state.count, store.fragments / max(store.fragments - len(tiles.duplicates), 1))
    if store.copied:
        # The deeper a genome, the more of its single reads pass for copies by chance.
        none = _core.Duplicates.listed(np.empty(0, np.uint32))
        originals, _, _ = tiles.tiling.assign(setting.runtime, store, none, refined.bins, sure)
        every, own = (np.bincount(of + 1, minlength=state.count + 1) for of in (labels, originals))
        copies = every[1:] / np.maximum(own[1:], 1)
    bins = grouping.sets(state.held(grouping.groups.length), state.count)
    return Binning(
        labels,
        confidence,
        genome_size=estimates.size.astype(np.float64),
        composition=bins.mean(grouping.points)[bins.rows],
        mixture=1 - estimates.purity.astype(np.float64),
        alone=alone,
        element=estimates.element,
        depth=estimates.depth.astype(np.float64) * bases_per_seed * copies,
    )
