"""Hands each group's bin down to its fragments, and describes the bins."""

import numpy as np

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
    copies = store.fragments / max(store.fragments - len(tiles.duplicates), 1)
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
