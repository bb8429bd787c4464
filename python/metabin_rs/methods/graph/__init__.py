"""The default method: reads, tiles, groups, clusters, bins."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from ... import _core
from ...context import Context
from ...library import estimate
from ...options import Options
from ..binning import Binning
from .joining import Joining
from .model import built_in
from .overlaps import choose_seeds, overlap_rules
from .stage import Setting, run
from .steps import Grouping
from .tiles import Tiles


def bin_store(store: _core.Store, context: Context, options: Options) -> Binning:
    """Bin the reads of `store`."""
    model = built_in()
    library = estimate(store, context, options)
    w, radius = choose_seeds(library, options.w)
    tiles = Tiles.of(store, overlap_rules(library, w, radius), context, library)
    with ThreadPoolExecutor(context.threads) as pool:
        setting = Setting.of(store, library, context.runtime, pool)
        with context.stage("joining tiles"):
            joining = Joining(tiles.groups, setting)
            run(joining, model.networks["join"])
        with context.stage("counting 4-mers"):
            grouping = Grouping.of(tiles, joining.groups, model, setting)
        with context.stage("clustering"):
            clusters = grouping.cluster(count=options.bins)
        with context.stage("placing"):
            binning = grouping.label(*grouping.place(clusters))
    found = {"w": w, "radius": radius, **vars(library), "duplicates": len(tiles.duplicates)}
    return replace(binning, parameters=found)
