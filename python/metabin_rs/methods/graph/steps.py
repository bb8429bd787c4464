"""The steps from groups to labels, which runs with contigs or Hi-C take in other orders."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..binning import Binning
from .arrays import Floats, Labels, follow, number, sum_rows
from .bins import are_bins
from .groups import Groups
from .measures import Measures
from .merging import Merging
from .model import Model
from .placing import TRUSTED, Placing
from .stage import Setting, run
from .tiles import Tiles


@dataclass(frozen=True)
class Clusters:
    bins: Labels
    """Each group's bin."""
    measures: Measures
    """As the clusters corrected them."""


@dataclass(frozen=True)
class Grouping:
    """The groups that tiles have joined into, measured and ready to cluster."""

    tiles: Tiles
    of_tile: Labels
    groups: Groups
    measured: Labels
    """Each group's row in `measures`, or -1."""
    measures: Measures
    model: Model
    setting: Setting

    @classmethod
    def of(cls, tiles: Tiles, joined: Groups, model: Model, setting: Setting) -> Self:
        """`joined.membership` is each tile's group."""
        measured, measures = tiles.measure(joined, model, setting)
        groups = Groups.of(joined.graph, setting.runtime)
        return cls(tiles, joined.membership, groups, measured, measures, model, setting)

    def cluster(self, merging: Merging | None = None) -> Clusters:
        merging = merging or Merging(self.groups, self.measured, self.measures, self.setting)
        run(merging, self.model.networks["merge"])
        kept = number(are_bins(merging.groups, self.setting.runtime))
        return Clusters(follow(merging.groups.membership, kept), merging.measures)

    def place(self, clusters: Clusters, placing: Placing | None = None) -> tuple[Labels, Floats]:
        """Each group's likeliest bin, and the chance that it is right."""
        placing = placing or Placing(
            self.groups, self.measured, clusters.measures, clusters.bins, self.setting
        )
        run(placing, self.model.networks["place"])
        return placing.bins, placing.chances

    def whole(self, bins: Labels, count: int) -> Groups:
        """The bins themselves, as groups."""
        runtime = self.setting.runtime
        return Groups.of(self.groups.graph.contract(runtime, bins, count), runtime)

    def mixture(self, whole: Groups) -> np.typing.NDArray[np.float64]:
        """The share of each bin's reads whose rival is in the bin too."""
        share = whole.rivals * self.setting.read_length / (whole.seeds + 1)
        return np.minimum(share, 1).astype(np.float64)

    def label(self, bins: Labels, chances: Floats) -> Binning:
        """Hands each group's bin and chance down to its fragments."""
        tiles, of_tile = self.tiles, self.of_tile
        labels, confidence, alone = tiles.tiling.decide(
            self.setting.runtime, tiles.store, tiles.duplicates, bins[of_tile], chances[of_tile]
        )
        count = int(bins.max(initial=-1)) + 1
        held = np.where(chances >= np.float32(TRUSTED), bins, np.int32(-1))
        whole = self.whole(held, count)
        counts = sum_rows(held[self.measured >= 0], self.measures.counts.astype(np.float32), count)
        return Binning(
            labels,
            confidence,
            whole.length.astype(np.float64),
            counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
            self.mixture(whole),
            alone,
        )
