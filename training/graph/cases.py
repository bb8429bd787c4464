"""Communities whose truth is known, simulated and tiled once and then kept in a folder."""

import pickle
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from metabin_rs import Context, Options, _core, gather_lanes, load_reads, simulate
from metabin_rs.library import Library, estimate
from metabin_rs.methods.graph.arrays import Labels
from metabin_rs.methods.graph.overlap.groups import Groups
from metabin_rs.methods.graph.overlap.seeds import choose_seeds, overlap_rules
from metabin_rs.methods.graph.overlap.tiles import Tiles
from metabin_rs.runtime.memory import Plan

from . import genomes
from .communities import Community, draw


@dataclass(frozen=True)
class Truth:
    reads: csr_array
    """Each node's reads of each species, and in the last column those of elements."""
    total: NDArray[np.float64]
    """Each species' reads, less duplicates."""
    depth: NDArray[np.float64]
    """Each species' depth, less duplicates."""
    size: NDArray[np.float64]

    def pooled(self, labels: Labels, count: int) -> Self:
        """For the `count` sets that `labels` put the nodes in."""
        members = np.flatnonzero(labels >= 0)
        ones = np.ones(len(members), np.float32)
        sums = csr_array((ones, (labels[members], members)), (count, len(labels)))
        return replace(self, reads=csr_array(sums @ self.reads))


def save(path: Path, value: object) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    partial.rename(path)


def restore(path: Path) -> Any:
    return pickle.loads(path.read_bytes())


def make(community: Community, seed: int, folder: Path, context: Context) -> None:
    """Leaves the community's store, tiles and truth in `folder`."""
    with tempfile.TemporaryDirectory() as scratch:
        members, protocol = community.genomes, community.protocol
        made = simulate(members, scratch, protocol=protocol, seed=seed, format="fasta", truth=False)
        store = load_reads(gather_lanes(samples=made.sheet), context, keep_streams=False).store
    library = estimate(store, context, Options())
    tiles = Tiles.of(store, overlap_rules(library, *choose_seeds(library, None)), context)
    mates, count = store.reads // store.fragments, len(made.species_names)
    of_read, species = tiles.tiling.tiles(), made.species.repeat(mates)
    tiled = of_read >= 0
    of_elements = of_read[tiled & community.element[made.genome].repeat(mates)]
    rows = np.concatenate([of_read[tiled], of_elements])
    columns = np.concatenate([species[tiled], np.full_like(of_elements, count)])
    shape = len(tiles.groups), count + 1
    reads = csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
    total = np.bincount(species, minlength=count) * (1 - len(tiles.duplicates) / store.fragments)
    size = np.array([community.size[name] for name in made.species_names], np.float64)
    truth = Truth(reads, total, total * store.bases / store.reads / size, size)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "store").unlink(missing_ok=True)
    store.restore(context.runtime)
    store.spill(context.runtime, folder / "store")
    save(folder / "tiling", tiles.tiling)
    paired_share = mates - 1.0
    save(folder / "tiles", (tiles.groups.graph, library, paired_share, truth))


def make_missing(source: Path, folders: Sequence[Path]) -> None:
    """From the genomes in `source`. Each folder is named by the number of its community."""
    missing = [folder for folder in folders if not (folder / "tiles").exists()]
    sources = genomes.load(source) if missing else []
    for folder in missing:
        with Context(threads=1) as context:
            make(draw(sources, int(folder.name)), int(folder.name), folder, context)


def open_tiles(folder: Path, graph: _core.Graph, library: Library, context: Context) -> Tiles:
    store = _core.Store.open(context.runtime, folder / "store")
    none = _core.Duplicates.listed(np.zeros(0, np.uint32))
    groups, plan = Groups.of(graph, context.runtime), Plan.of(store, library, context.budget)
    return Tiles(store, none, restore(folder / "tiling"), groups, context, plan, None)
