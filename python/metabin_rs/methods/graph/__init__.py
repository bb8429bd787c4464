"""The default method: reads, tiles, groups, clusters, bins."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ... import _core
from ...context import Context
from ...library import estimate
from ...options import Options
from ..binning import Binning
from .arrays import follow, number, sum_rows
from .bins import are_bins
from .groups import Groups
from .joining import Joining
from .merging import Merging
from .model import built_in
from .overlaps import choose_seeds, overlap_rules
from .placing import Placing
from .stage import Setting, run
from .tiles import Tiles


def bin_store(store: _core.Store, context: Context, options: Options) -> Binning:
    """Bin the reads of `store`."""
    model, runtime = built_in(), context.runtime
    library = estimate(store, context, options)
    w, radius = choose_seeds(library, options.w)
    tiles = Tiles.of(store, overlap_rules(library, w, radius), context)
    with ThreadPoolExecutor(context.threads) as pool:
        setting = Setting.of(store, library, runtime, pool)
        with context.stage("joining tiles"):
            joining = Joining(tiles.groups, setting)
            run(joining, model.networks["join"])
        with context.stage("counting 4-mers"):
            measured, measures = tiles.measure(joining.groups, model, setting)
        with context.stage("clustering"):
            groups = Groups.of(joining.groups.graph, runtime)
            merging = Merging(groups, measured, measures, setting)
            run(merging, model.networks["merge"])
            bins = follow(merging.groups.membership, number(are_bins(merging.groups, runtime)))
        with context.stage("placing"):
            placing = Placing(groups, measured, merging.measures, bins, setting)
            run(placing, model.networks["place"])
            of_tile = joining.groups.membership
            labels, confidence, alone = tiles.tiling.decide(
                runtime, store, tiles.duplicates, placing.bins[of_tile], placing.chances[of_tile]
            )
    count, held = int(bins.max(initial=-1)) + 1, placing.trusted()
    whole = Groups.of(groups.graph.contract(runtime, held, count), runtime)
    counts = sum_rows(held[measured >= 0], measures.counts.astype(np.float32), count)
    return Binning(
        labels,
        confidence,
        whole.length.astype(np.float64),
        counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        np.minimum(whole.rivals * library.read_length / (whole.seeds + 1), 1).astype(np.float64),
        alone,
        {"w": w, "radius": radius, **vars(library), "duplicates": len(tiles.duplicates)},
    )
