"""Listens to what the stages ask of their networks, on a community whose truth is known."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse import csr_array

from metabin_rs import _core
from metabin_rs.methods.graph.arrays import Floats, Labels, Rows, best_rows, floats, padded, pool
from metabin_rs.methods.graph.evidence import Question
from metabin_rs.methods.graph.evidence.sets import Sets
from metabin_rs.methods.graph.model.features import Describe, Features
from metabin_rs.methods.graph.setting import Setting

from .cases import Truth

# The most choices kept from one round on one community.
KEPT = {"join": 2_500, "extend": 2_000, "merge": 500, "unite": 250, "place": 900, "refine": 3_000}


@dataclass(frozen=True)
class Choices:
    """Choices between some options and none. A yes or no is a choice with one option."""

    names: tuple[str, ...]
    features: Floats
    """A row for each option, choice after choice."""
    species: Labels
    """What each option stands for. Options of one species share its due."""
    due: Floats
    """The share of the choice's reads that are of the option's species."""
    sizes: NDArray[np.intp]
    """The options of each choice."""
    weight: Floats


@dataclass(frozen=True)
class Judgements:
    names: tuple[str, ...]
    features: Floats
    truth: Features
    """For each output, what it should be. NaN where that is not known."""
    weight: Floats


class Table:
    """The reads of some sets, by species."""

    def __init__(self, reads: csr_array, runtime: _core.Runtime) -> None:
        self.reads, entries = reads, reads.tocoo()
        count, elements = reads.shape[0], reads.shape[1] - 1
        of_species = entries.col < elements
        rows, counts = entries.row[of_species], entries.data[of_species]
        best = best_rows(runtime, rows.astype(np.int32), counts, count)
        self.total = np.maximum(pool(rows, counts, count), 1)
        self.species = padded(entries.col[of_species])[best].astype(np.int32)
        self.main = padded(counts)[best]
        self.of_elements = pool(entries.row[~of_species], entries.data[~of_species], count)

    def shares(self, rows: Labels, species: Labels) -> Floats:
        return floats(self.reads[rows, species] / self.total[rows] if len(rows) else [])


@dataclass(frozen=True)
class Listener(Setting):
    """Stands in for a network that is not yet fitted with the truth, blurred."""

    truth: Truth
    rng: Generator
    seed_share: float
    """The seeds in a read, over its bases."""
    wanted: tuple[str, ...]
    examples: dict[str, list[Choices | Judgements]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def ask(self, network: str, about: object, pairs: Labels, describe: Describe) -> Features:
        known = network in self.model.networks
        found = super().ask(network, about, pairs, describe) if known else None
        if found and network not in self.wanted:
            return found
        assert isinstance(about, Question)
        if network == "judge":
            truth = self._judge(about, describe)
            return found or {name: np.nan_to_num(column) for name, column in truth.items()}
        sets = self.table(about.sets)
        items = sets if about.held is None else self.table(about.items)
        species = sets.species[pairs[:, 1]]
        if not found:
            due = items.shares(pairs[:, 0], species)
            found = {"logit": floats(10 * due - 6.5 + self.rng.normal(0, 2, len(due)))}
        if len(pairs):
            rows, sizes, weight = self._choose(network, about, pairs, found["logit"])
            names, features = self._matrix(describe, rows)
            due = items.shares(pairs[rows, 0], species[rows])
            self.examples[network].append(
                Choices(names, features, species[rows], due, sizes, weight)
            )
        return found

    def table(self, sets: Sets) -> Table:
        return Table(
            self.truth.pooled(sets.labels(self.truth.reads.shape[0]), len(sets)).reads, self.runtime
        )

    def _matrix(self, describe: Describe, rows: Rows) -> tuple[tuple[str, ...], Floats]:
        features = self.with_library(describe(rows))
        return tuple(features), np.stack(list(features.values()), axis=1, dtype=np.float32)

    def _choose(
        self, network: str, about: Question, pairs: Labels, logits: Floats
    ) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
        """The rows of some choices, the number in each, and weights that make up for the rest."""
        groups = about.items.groups
        if about.held is None:
            starts, worth = np.arange(len(pairs)), groups.length[pairs[:, 0]] ** 0.6 / 100
        else:
            starts = np.flatnonzero(np.diff(pairs[:, 0], prepend=-1))
            worth = (groups.seeds[pairs[starts, 0]] / self.read_length) ** 0.6 / 10
        if network in self.model.networks:  # What it is unsure of teaches most.
            best = np.maximum.reduceat(logits, starts)
            worth *= np.where((best > -2.5) & (best < 6), np.float32(1), np.float32(0.25))
        step = max(float(worth.sum()) / KEPT[network], 1e-9)
        chosen, sizes = (
            self.rng.random(len(worth)) * step < worth,
            np.diff(starts, append=len(pairs)),
        )
        rows = np.flatnonzero(np.repeat(chosen, sizes))
        return rows, sizes[chosen], np.maximum(worth[chosen], np.float32(step))

    def _judge(self, about: Question, describe: Describe) -> Features:
        table, whole, truth = self.table(about.sets), about.sets.groups, self.truth
        species, length = table.species, np.maximum(whole.length, 1)
        purity, share = table.main / table.total, table.main / np.maximum(truth.total[species], 1)
        most = np.zeros(len(truth.total))
        np.maximum.at(most, species, table.main)
        element = table.of_elements > table.total / 2
        measurable = np.where((purity > 0.75) & (share > np.where(element, 0.7, 0.25)), 1, np.nan)
        depth = self.seed_share * truth.depth[species] * length / (whole.seeds + 1)
        found = {
            "purity": _logit(np.clip(purity, 0.1, 0.99)),
            "least_purity": _logit(np.clip(purity, 0.1, 0.99)),
            "share": _logit(np.clip(share, 0.02, 0.97)),
            "minor": np.where(table.main < most[species], 1, -1),
            "element": np.where(element, 1, -1),
            "depth": measurable * np.log2(depth + 1e-9),
            "size": measurable * np.log2(truth.size[species] / length * depth + 1e-9),
        }
        columns = {name: floats(column) for name, column in found.items()}
        rows = np.flatnonzero(whole.length > 0)
        known = {name: column[rows] for name, column in columns.items()}
        weight = floats(np.clip(table.total[rows] / 2_000, 0.2, 1))
        self.examples["judge"].append(Judgements(*self._matrix(describe, rows), known, weight))
        return columns


def _logit(share: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.log(share / (1 - share)))
