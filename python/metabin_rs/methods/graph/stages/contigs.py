"""Makes contigs the groups: each takes in the tiles whose reads lie on it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .... import _core, units
from ....inputs.contigs import Assembly
from ...binning import Binning, ContigBins
from ..arrays import Labels, best_rows, follow, padded
from ..overlap.groups import Groups
from ..overlap.tiles import Tiles
from ..setting import Setting
from .joining import join
from .placing import Assignment

# A tile's reads vote on its contig, thinned to this depth.
VOTING_DEPTH = 4.0
# A tile goes to a contig that has this share of its reads.
TILE_SHARE = 1 / 3
# A contig this long stays a group of its own. A shorter one may join a neighbour, as tiles do.
OWN_GROUP = 1_000
# An assembly of these reads holds more of them than this, unless the data is very shallow.
USUAL_SHARE = 0.2


@dataclass(frozen=True)
class Layout:
    """Where the reads lie on an assembly."""

    assembly: Assembly
    groups: Groups
    """The contigs and the tiles on none, joined. Its membership is that of the tiles."""
    of_contig: Labels
    """Each contig's group."""
    of_fragment: Labels
    """The contig, or -1, of at least those fragments that are in no tile."""
    share: float
    """Of the tiled reads, the share that lies on contigs."""

    @classmethod
    def of(
        cls,
        assembly: Assembly,
        tiles: Tiles,
        seeds: tuple[int, int],
        setting: Setting,
    ) -> Self:
        runtime, count = setting.runtime, len(assembly.names)
        lengths = np.fromiter(map(len, assembly.sequences), np.int64)
        tiles.context.need(
            "placing reads on contigs", tiles.seed_map_bytes(int(lengths.sum()), seeds)
        )
        seed_map, original = _index(assembly, lengths, seeds, runtime)
        tiles.store.restore(runtime)
        of_read = tiles.tiling.tiles()
        voting = tiles.thinned(of_read, VOTING_DEPTH)
        places, of_fragment = seed_map.locate(runtime, tiles.store, voting | (of_read < 0), False)
        voters, votes = of_read[voting], places[voting]
        nodes = _elect(runtime, voters, votes, len(tiles.groups), count, least=TILE_SHARE)
        loose, mass = nodes < 0, tiles.groups.seeds.astype(np.float64)
        nodes[loose] = count + np.arange(loose.sum())
        graph = tiles.groups.graph.contract(runtime, nodes, count + int(loose.sum()))
        # A short contig may win no tile, so each goes where most of its reads went.
        placed = votes >= 0
        hosts = _elect(runtime, votes[placed], nodes[voters[placed]], count, len(graph), least=0)
        of_contig = np.where(hosts >= 0, hosts, np.arange(count, dtype=np.int32))[original]

        joined = join(Groups.of(graph, runtime), setting, fixed=of_contig[lengths >= OWN_GROUP])
        of_node = joined.membership
        groups = replace(joined, membership=of_node[nodes])
        share = float(mass[~loose].sum() / max(mass.sum(), 1))
        return cls(assembly, groups, of_node[of_contig], of_fragment, share)

    def label(self, binning: Binning, state: Assignment, tiles: Tiles, setting: Setting) -> Binning:
        """Adds the contigs' bins, and gives them to the fragments that overlap no other read."""
        labels, sure = state.bins[self.of_contig], setting.model.calibrated(state.probabilities)
        percent = np.where(labels >= 0, 100 * sure[self.of_contig] + 0.5, 0).astype(np.uint8)
        count = len(tiles.groups)
        one_bin = np.zeros(count, np.int32), np.ones(count, np.float32)
        tiled, _, _ = tiles.tiling.assign(setting.runtime, tiles.store, tiles.duplicates, *one_bin)
        alone = np.flatnonzero(tiled < 0)
        found = alone[follow(self.of_fragment[alone], labels) >= 0]
        binning.labels[found] = labels[self.of_fragment[found]]
        binning.confidence[found] = percent[self.of_fragment[found]]
        notes = list(binning.notes)
        if self.share < USUAL_SHARE:
            notes.append(
                f"Only {units.share(self.share, 1)} of the reads that overlap others lie on the "
                "contigs. Contigs with no reads stay unbinned; is this the reads' own assembly?"
            )
        return replace(
            binning,
            alone=binning.alone - len(found),
            parameters=binning.parameters | {"share_on_contigs": self.share},
            contigs=ContigBins(self.assembly, labels, percent),
            notes=notes,
        )


def _index(
    assembly: Assembly, lengths: NDArray[np.int64], seeds: tuple[int, int], runtime: _core.Runtime
) -> tuple[_core.SeedMap, Labels]:
    """The seed map of the contigs, and the contig that stands for each of them in it.

    Merged assemblies hold a locus twice, and no read would lie on either copy. So a contig that
    lies mostly in longer ones counts as part of the one that has most of it.
    """
    count, order = len(lengths), np.argsort(-lengths, kind="stable").astype(np.int32)
    pieces, ranks = _core.pack_contigs(runtime, [assembly.sequences[i] for i in order])
    every = np.ones(pieces.reads, bool)
    longest, _ = _core.SeedMap(runtime, pieces, ranks, *seeds).locate(runtime, pieces, every, True)
    longest[longest >= ranks] = -1
    copied = 2 * np.bincount(ranks, longest >= 0, count) > np.bincount(ranks, minlength=count)
    within = np.where(
        copied,
        _elect(runtime, ranks, longest, count, count, least=0),
        np.arange(count, dtype=np.int32),
    )
    while (within != within[within]).any():
        within = within[within]
    return _core.SeedMap(runtime, pieces, order[within[ranks]], *seeds), order[
        within[np.argsort(order)]
    ]


def _elect(
    runtime: _core.Runtime, voters: Labels, votes: Labels, count: int, choices: int, least: float
) -> Labels:
    """For each of `count` voters its commonest vote, if that has the share `least`, or else -1."""
    keys = (voters.astype(np.int64) * choices + votes)[votes >= 0]
    keys, tally = np.unique(keys, return_counts=True)
    owners, chosen = (part.astype(np.int32) for part in np.divmod(keys, max(choices, 1)))
    enough = tally >= least * np.bincount(voters, minlength=count)[owners]
    best = best_rows(runtime, owners[enough], tally[enough].astype(np.float32), count)
    return padded(chosen[enough], -1)[best]
