"""Measures the groups that tiles have joined into, and gathers the evidence on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..arrays import Floats, Labels, Mask, floats, follow, number, padded
from ..evidence import Evidence
from ..evidence.composition import Composition
from ..evidence.coverage import Coverage
from ..evidence.likeness import Likeness
from ..evidence.links import Links, Scale
from ..evidence.peers import Peers
from ..evidence.rivals import Rivals
from ..evidence.sets import Sets
from ..overlap.groups import Groups
from ..overlap.tiles import Tiles
from ..setting import Setting

# A group that is shorter, or has fewer seeds in its reads, says too little to be worth its 4-mers.
# Most groups of a crowded sample are such, and hardly any can be binned but by its contacts.
SHORTEST, FEWEST_COUNTED = 100, 400
# Reads are thinned to this depth before their 4-mers are counted, and a group's to so many bases.
# More add little but time.
COUNTED_DEPTH, COUNTED_BASES = 5.0, 1e6
# Stretches of a genome differ, so that no group says more of the whole than one of this length.
# But a contig counts as one group for each of the second length.
REGION, LONGEST_GROUP = 20_000, 50_000
# A cluster puts forward so many that it touches.
CONTACTS = 3
# The longest groups seed clusters: so many, or one for so many bases of all groups. So do all from
# this depth up, which have contacts enough. None under this length does.
FEWEST_SEEDS, BASES_PER_SEED, DEEP_SEED, SHORTEST_SEED = 30_000, 12_000, 4.0, 500


def weights(length: Floats, depth: Floats, read_length: int) -> Floats:
    """The inverse variance of groups' composition, where a kilobase read evenly has about 1."""
    unevenness = 1 + 1 / np.clip(depth, 1, COUNTED_DEPTH)
    regions = REGION * np.maximum(length / LONGEST_GROUP, 1)
    return floats(1 / (1000 * unevenness / (length + read_length / 2) + 1000 / regions))


@dataclass(frozen=True)
class Measures:
    """Tables with a row for each measured group, and a last of zeros."""

    measured: Mask
    points: Floats
    gc: Floats
    reads: Floats
    """By sample. No columns if there is one sample."""

    @classmethod
    def of(cls, tiles: Tiles, joined: Groups, setting: Setting) -> Self:
        """`joined.membership` is each tile's group."""
        measured = (joined.length >= SHORTEST) & (joined.seeds >= FEWEST_COUNTED)
        rows, count = follow(joined.membership, number(measured)), int(measured.sum()) + 1
        depth = np.minimum(COUNTED_DEPTH, COUNTED_BASES / (joined.length + 1))[joined.membership]
        shares = np.minimum(depth / np.exp2(tiles.groups.log_depth), 1, dtype=np.float32)
        axes = setting.model.axes
        counts = tiles.composition(rows, count, shares, axes)
        gc = np.concatenate(setting.in_blocks(lambda rows: axes.convert(counts[rows]), count, 2048))
        counts[-1] = 0
        reads = np.empty((count, 0), np.float32)
        if tiles.store.samples > 1:
            reads = floats(tiles.tiling.reads_by_sample(setting.runtime, tiles.store, rows, count))
        return cls(measured, counts.view(np.float32), gc, reads)

    def first(self, joined: Groups, setting: Setting) -> Sets:
        """The groups that these are the measures of, each as a set."""
        groups = replace(joined, membership=np.arange(len(joined), dtype=np.int32))
        length, depth = groups.length[self.measured], groups.log_depth[self.measured]
        weight = weights(length, np.exp2(depth), setting.read_length)
        return Sets.first(groups, self.measured, weight, setting.runtime)

    def evidence(self, first: Sets, setting: Setting) -> tuple[Composition, Coverage]:
        depth = padded(first.groups.log_depth[self.measured])
        return (
            Composition.of(self.points, self.gc, first.weight, setting),
            Coverage.of(depth, self.gc, first.weight, self.reads),
        )

    def pooled(self, first: Sets, level: Groups) -> Self:
        """The measures of the groups that `level.membership` makes of these."""
        sets = first.pooled(level, np.ones(len(level), bool))
        gc = sets.mean(self.gc[:, None].copy())[:, 0]
        return type(self)(sets.rows >= 0, sets.mean(self.points), gc, sets.total(self.reads))


@dataclass(frozen=True)
class Grouping:
    """The groups, ready to cluster."""

    first: Sets
    closed: Mask
    """Which are whole circular molecules."""
    points: Floats
    """The composition of each measured group, along the built-in axes."""
    evidence: Sequence[Evidence]
    setting: Setting

    @classmethod
    def of(cls, joined: Groups, closed: Mask, measures: Measures, setting: Setting) -> Self:
        first = measures.first(joined, setting)
        composition, coverage = measures.evidence(first, setting)
        rivals = Rivals.of(first, measures.points, coverage.depth, setting.read_length)
        likeness = Likeness(composition, coverage, first, setting)
        links = Links(CONTACTS, Scale.of(joined, setting.read_length))
        return cls(first, closed, measures.points, (links, likeness, rivals, Peers()), setting)

    @property
    def groups(self) -> Groups:
        return self.first.groups

    @cached_property
    def core(self) -> Mask:
        """The groups that clusters are made of. The others are too many and too vague."""
        length = self.groups.length
        most = max(FEWEST_SEEDS, int(length.sum(dtype=np.float64) / BASES_PER_SEED))
        shortest = np.partition(length, -most)[-most] if most < len(length) else 0
        telling = (length >= shortest) | (self.groups.log_depth >= np.log2(DEEP_SEED))
        return np.asarray(telling & (length >= SHORTEST_SEED) & (self.first.rows >= 0))

    def sets(self, labels: Labels, count: int) -> Sets:
        """The `count` sets that `labels` put the groups in."""
        level = self.groups.pooled(labels, count, self.setting.runtime)
        return self.first.pooled(level, np.ones(count, bool))

    def refitted(self, clusters: Sets) -> Self:
        return replace(self, evidence=[kind.refitted(clusters) for kind in self.evidence])

    def knowing(self, more: Evidence) -> Self:
        return replace(self, evidence=[*self.evidence, more])
