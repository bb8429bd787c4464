"""Mates, overlaps and rivals: the edges of the graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .... import _core
from ..arrays import Floats, Labels, Rows, floats, log2, marked, paired, pool
from ..model.features import Describe, Features, named
from ..overlap.groups import Groups
from . import Question, View
from .sets import Sets

# A cluster puts forward so many that it touches, and a group is tried in so many bins.
CONTACTS, TOUCHING = 2, 2
# A group puts its likeliest bin to its neighbours from this probability up.
LEANING = 0.3
# The genomes to hand have few real strains, so this is a rule. A strain's own genes lie between its
# species' shared ones: a bin of this length that touches one so many times longer, once in so many
# bases, gains these log-odds.
OWN_GENES, OF_SPECIES, SPACING, TIED = 50_000, 4, 16_000, np.float32(9)
# A piece of a close species does the same, but has more rivals for each contact than this, or they
# differ at more than this share of a read.
FEW_RIVALS, STRAINS_APART = 10, 0.075
# Bins within about so many doublings of each other are of one depth.
ONE_DEPTH = 0.35


@dataclass(frozen=True)
class Scale:
    """What the counts on edges are measured against."""

    read_length: int
    seeds: float
    """Those of all groups."""

    @classmethod
    def of(cls, groups: Groups, read_length: int) -> Self:
        return cls(max(read_length, 1), max(float(groups.seeds.sum(dtype=np.float64)), 1))

    def divergence(self, rivalry: Floats) -> Floats:
        """From the bases that tell two rival reads apart. Strains differ less than species."""
        return log2(rivalry / np.float32(self.read_length), 0.005)


@dataclass(frozen=True)
class Links:
    count: int = CONTACTS
    scale: Scale | None = None
    """Adds the proportions that matter between long clusters. Tiles do without."""

    def look(self, question: Question) -> View:
        if question.held is None:
            return _AmongSets(question, self.count, self.scale)
        return _ToBins(question, question.held, self.scale)

    def refitted(self, clusters: Sets) -> Self:
        return self


@dataclass(frozen=True)
class _AmongSets(View):
    question: Question
    count: int
    scale: Scale | None

    def candidates(self) -> Labels:
        sets = self.question.sets
        active = marked(self.question.asked, len(sets))
        return sets.groups.graph.strongest_contacts(sets.runtime, self.count, active)

    def describe(self, pairs: Labels) -> Describe:
        groups, scale = self.question.sets.groups, self.scale

        def features(rows: Rows) -> Features:
            found = named(_core.Graph.PAIR_FEATURES, groups.graph.describe(pairs[rows]))
            if not scale:
                return found
            own, other = log2(groups.seeds[pairs[rows]].T, 1)
            reads = np.float32(np.log2(scale.read_length))
            contacts = np.logaddexp2(found["mates"], found["links"])
            # Chimeras join two clusters in proportion to the reads of both.
            chance = own + other - reads - np.float32(np.log2(scale.seeds))
            return found | {
                "contact_density": contacts - own,
                "link_density": found["links"] - own,
                "rival_density": found["rivals"] + reads - own,
                "rivals_per_contact": found["rivals"] - contacts,
                "divergence": scale.divergence(found["rivalry"]),
                "chance_mates": chance,
                "mates_past_chance": found["mates"] - np.maximum(chance - 7, 0),
            }

        return features

    def amend(self, pairs: Labels, logits: Floats) -> Floats:
        if not self.question.whole:
            return logits
        own, other = self.question.sets.groups.length[pairs].T
        found = self.describe(pairs)(slice(None))
        tied = (own >= OWN_GENES) & (other >= OF_SPECIES * own)
        tied &= found["contact_density"] >= -np.log2(SPACING)
        tied &= found["rivals_per_contact"] <= np.log2(FEW_RIVALS)
        tied &= found["divergence"] <= np.log2(STRAINS_APART)
        return floats(logits + TIED * tied)


@dataclass(frozen=True)
class _ToBins(View):
    question: Question
    held: Labels
    scale: Scale | None

    @property
    def _beliefs(self) -> tuple[Labels, Labels, Floats]:
        assert self.question.leaning
        return self.held, *self.question.leaning

    def candidates(self) -> Labels:
        items, asked = self.question.items, self.question.asked
        _, likeliest, probabilities = self._beliefs
        leaning = np.where(probabilities >= LEANING, likeliest, self.held)
        bins = items.groups.graph.strongest_bins(items.runtime, leaning, asked)
        return paired(asked, bins[:, :TOUCHING])

    def describe(self, pairs: Labels) -> Describe:
        graph, whole = self.question.items.groups.graph, self.question.sets.groups.graph
        scale, sisters = self.scale, self._sisters if self.scale else {}

        def features(rows: Rows) -> Features:
            found = graph.describe_in_bins(self._beliefs, whole, pairs[rows])
            columns = named(_core.Graph.BIN_FEATURES, found)
            if not scale:
                return columns
            return columns | {
                "divergence": scale.divergence(columns["rivalry"]),
                "other_divergence": scale.divergence(columns["other_rivalry"]),
                "other_sister_rivals": sisters["sister_rivals"][pairs[rows, 1]],
                "other_sister_ends": sisters["sister_ends"][pairs[rows, 1]],
            }

        return features

    @cached_property
    def _sisters(self) -> Features:
        """Each bin's ties to others of its depth, with which it may have swapped parts."""
        bins = self.question.sets.groups
        edges = bins.edges(self.question.sets.runtime)
        step = (bins.log_depth[edges.ends[:, 0]] - bins.log_depth[edges.ends[:, 1]]) / ONE_DEPTH
        alike, ends = np.exp(-step * step / 2), edges.ends.T.ravel()

        def density(counts: np.typing.NDArray[np.uint32]) -> Floats:
            return floats(
                1e5 * pool(ends, np.tile(counts * alike, 2), len(bins)) / (bins.seeds + 1)
            )

        return {
            "sister_rivals": log2(density(edges.rivals), 1),
            "sister_ends": log2(density(edges.links), 0.1),
        }

    def summary(self) -> Features:
        assert self.scale
        items, bins = self.question.items, self.question.sets.groups
        edges, count = items.groups.edges(items.runtime), len(bins)
        own, other = self.held[edges.ends.T.ravel()], self.held[edges.ends.T[::-1].ravel()]
        contacts = np.tile((edges.mates + edges.links) * edges.firm / 1.0, 2)
        rivals = np.tile(edges.rivals / 1.0, 2)
        depth, seeds = np.exp2(bins.log_depth), bins.seeds + 1
        rivalry = floats(bins.rivalry / np.maximum(bins.rivals, 1))
        found = {
            "length": log2(bins.length, 1),
            "depth": bins.log_depth,
            "coverage_step": bins.log_coverage - bins.log_depth,
            "read_depth_step": log2(seeds / (bins.length + 1)) - bins.log_depth,
            "spread": bins.spread,
            "inner_rivals": log2(1e5 * bins.rivals / seeds, 1),
            "inner_rivalry": rivalry,
            "inner_divergence": self.scale.divergence(rivalry),
            "share_of_reads": log2(seeds / self.scale.seeds),
        }
        places = {"own": other == own, "other": (other != own) & (other >= 0), "no": other < 0}
        for name, there in places.items():
            ends = pool(own, contacts * there, count) / depth
            found[f"ends_in_{name}_bin"] = log2(ends, 0.05)
            found[f"end_density_in_{name}_bin"] = log2(1e4 * ends / (bins.length + 1), 0.01)
            found[f"rivals_in_{name}_bin"] = log2(1e5 * pool(own, rivals * there, count) / seeds, 1)
        return {name: floats(column) for name, column in found.items()} | self._sisters
