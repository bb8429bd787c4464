"""How true completeness and contamination are, on bins made from whole genomes.

    python benches/quality.py GENOME.fna.gz ... [--table]

Each genome is cut at random into contigs of three mean sizes. A bin is a random 30-100% of them,
alone or with contigs of a genome of another species. Give one file a species.
"""

import argparse
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from metabin_rs import _core
from metabin_rs.genomes.markers.estimate import Estimate, estimate
from metabin_rs.genomes.markers.library import Hits, shipped
from metabin_rs.inputs.files import fasta_records
from metabin_rs.runtime.context import Context

MEAN_CONTIGS = (2_000, 10_000, 50_000)
SHORTEST = 500
# Neighbouring contigs share this many bases, as an assembler's do.
OVERLAP = 62
FOREIGN = 0.15
DRAWS = 20


def cut(sequences: list[bytes], mean: int, rng: np.random.Generator) -> list[bytes]:
    contigs = []
    for sequence in sequences:
        sizes = SHORTEST + rng.exponential(mean - SHORTEST, 2 * len(sequence) // mean + 9)
        ends = np.cumsum(sizes).astype(int)
        ends = [0, *ends[ends < len(sequence)], len(sequence)]
        contigs += [sequence[start : end + OVERLAP] for start, end in pairwise(ends)]
    return contigs


@dataclass
class Pool:
    """All genomes' contigs, searched once. A bin is a choice of their numbers."""

    starts: np.ndarray
    lengths: np.ndarray
    found: Hits
    tetramers: np.ndarray
    rng: np.random.Generator

    def size(self, genome: int) -> int:
        return int(self.lengths[self.starts[genome] : self.starts[genome + 1]].sum())

    def draw(self, genome: int, bases: float) -> np.ndarray:
        order = self.rng.permutation(np.arange(self.starts[genome], self.starts[genome + 1]))
        return order[np.cumsum(self.lengths[order]) - self.lengths[order] / 2 < bases]

    def judge(self, contigs: np.ndarray) -> Estimate:
        contigs = np.sort(contigs)
        hits, lengths = self.found.on(contigs), self.lengths[contigs]
        size = int(lengths.sum())
        return estimate(hits, lengths, size, shipped(), lambda: self.tetramers[contigs])

    def trial(self, genome: int) -> list[float]:
        size, count = self.size(genome), len(self.starts) - 1
        own = self.draw(genome, self.rng.uniform(0.3, 1) * size)
        bases = self.lengths[own].sum()
        pure = self.judge(own)
        error = pure.completeness - 100 * bases / size
        other = (genome + self.rng.integers(1, count)) % count
        mixtures = [
            self.judge(np.concatenate([own, self.draw(other, foreign)])).contamination > 10
            for foreign in (bases * FOREIGN / (1 - FOREIGN), FOREIGN * self.size(other))
        ]
        within, clean = abs(error) <= 10, pure.contamination <= 5
        return [error, within, clean, within and clean, pure.contamination > 10, *mixtures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("genomes", type=Path, nargs="+")
    parser.add_argument("--table", action="store_true", help="also print a line for each genome")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    genomes = [[bases for _, bases in fasta_records(path)] for path in arguments.genomes]
    print("contigs", "bias", "within_10", "at_most_5", "both", "flagged", sep="\t", end="\t")
    print("seen_15%_of_bin", "seen_15%_of_genome", "cpu_s_per_mb", sep="\t")
    table = []
    with Context() as context:
        searcher = shipped().searcher(context.runtime)
        for mean in MEAN_CONTIGS:
            pieces = [cut(genome, mean, rng) for genome in genomes]
            contigs = [contig for own in pieces for contig in own]
            lengths = np.array([len(contig) for contig in contigs])
            began = time.process_time()
            found = searcher.search(contigs)
            cost = (time.process_time() - began) / lengths.sum() * 1e6
            tetramers = _core.count_tetramers(context.runtime, contigs)
            pool = Pool(np.cumsum([0, *map(len, pieces)]), lengths, found, tetramers, rng)
            trials = [[pool.trial(g) for _ in range(DRAWS)] for g in range(len(genomes))]
            table.append(np.array(trials))
            figures = [*np.nanmean(trials, axis=(0, 1)), cost]
            print(mean, *(f"{figure:.3f}" for figure in figures), sep="\t")
    for genome, path in enumerate(arguments.genomes if arguments.table else ()):
        whole = pool.judge(np.arange(pool.starts[genome], pool.starts[genome + 1]))
        figures = np.mean(table, axis=(0, 2))[genome]
        print(*(f"{figure:.2f}" for figure in figures), sep="\t", end="\t")
        print(f"{whole.completeness:.0f}\t{whole.contamination:.1f}\t{whole.domain}\t{path.name}")


if __name__ == "__main__":
    main()
