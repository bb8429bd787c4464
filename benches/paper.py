"""The published method beside the figures in its paper's appendix, as Markdown tables.

    python benches/paper.py ../shared
    python benches/paper.py ../shared --only phases --communities 1a 2a

phases    Phase 1's groups and the final bins (the paper's Tables 9 and 10), and each stage's cost
species   the predicted number of species (its other Table 10: genus level, even depth)
profiles  how well profiles tell 8 kb groups of one genus apart (its A2)

The genomes are not the paper's. With `--fraction`, expect that share of its groups.
"""

import itertools
import multiprocessing
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import harness
import numpy as np
from harness import Bench, Dataset, print_header, print_row

from metabin_rs import Context, Options, evaluate, library
from metabin_rs.inputs.lanes import gather_lanes
from metabin_rs.inputs.reads import load_reads, reads_from_sequences
from metabin_rs.inputs.tables import read_table
from metabin_rs.methods import metacluster4 as mc4
from metabin_rs.methods.metacluster4.footrule import Ranks, nearest, rank
from metabin_rs.methods.metacluster4.kmeans import pooled
from metabin_rs.runtime.context import Stage
from metabin_rs.simulation import Genome, read_fasta, simulate

COLUMNS = ("Groups", "Their precision", "Removed", "Unplaced", "Bins", "Precision / sensitivity")
PUBLISHED = {
    "3b": (3077, 0.9760, "2.43%", "", 9, "0.911 / 0.847"),
    "3c": (11441, 0.9777, "2.09%", "", 51, "0.803 / 0.858"),
}
PUBLISHED_SPECIES = {10: 16, 15: 18, 20: 28, 25: 37, 30: 37, 35: 46, 40: 47}
DEPTH, CONTIG, GENOME_PAIRS = 15, 8000, 200


@dataclass(frozen=True)
class Outcome:
    cells: tuple[object, ...]
    """Under `COLUMNS`."""
    ceiling: tuple[str, str]
    """The scores if each group went to the nearest true centre, and the bins' F1 less theirs."""
    stages: list[Stage]


def run_phases(data: Dataset, threads: int, memory: str | None) -> Outcome:
    with Context(threads, memory) as context:
        first, second = zip(*data.samples, strict=True)
        with context.stage("read"):
            lanes = gather_lanes(r1=first, r2=second)
            store = load_reads(lanes, context, keep_streams=False).store
        with context.stage("estimate"):
            estimate = library.estimate(store, context, Options())
            rules = mc4.choose_rules(estimate, Options())
        with context.stage("phase 1"):
            groups = mc4.group_reads(store, context, estimate, rules)
        with context.stage("phase 2"):
            profiles = mc4.profile_groups(store, context, estimate, groups)
        with context.stage("phase 3"):
            bins = mc4.cluster_groups(profiles, context).labels
        stages = context.stages

    names = read_table(data.truth, "species")["species"].combine_chunks()
    truth = names.dictionary_encode().indices.to_numpy()
    species = int(truth.max()) + 1
    cells = (groups.labels + 1).astype(np.int64) * species + truth
    table = np.bincount(cells, minlength=(len(bins) + 1) * species).reshape(-1, species)[1:]
    centres = rank(pooled(profiles.counts, table.argmax(axis=1), species))

    with Context(threads) as context:
        ideal, _ = nearest(rank(profiles.counts), centres, context)

    found, best = (
        evaluate(truth, np.pad(each, (0, 1), constant_values=-1)[groups.labels])
        for each in (bins, ideal)
    )
    ours, ceiling = (f"{each.precision:.3f} / {each.sensitivity:.3f}" for each in (found, best))
    purity, removed = table.max(axis=1).sum() / table.sum(), 1 - table.sum() / len(truth)
    unplaced = table[bins < 0].sum() / len(truth)
    return Outcome(
        (len(bins), f"{purity:.3f}", f"{removed:.2%}", f"{unplaced:.1%}", bins.max() + 1, ours),
        (ceiling, f"{found.f1 - best.f1:+.3f}"),
        stages,
    )


def phases(bench: Bench, communities: list[str], memory: str | None) -> None:
    print_header("Community", *COLUMNS, "With the true centres", "F1 against theirs")
    costs = {}
    for name in communities:
        # A process of its own gives each run its own peak memory.
        fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        with bench.dataset(name) as data, fresh:
            outcome = fresh.submit(run_phases, data, bench.threads, memory).result()
        print_row(f"`{name}`", *outcome.cells, *outcome.ceiling)
        if name in PUBLISHED:
            print_row(f"`{name}`, the paper", *PUBLISHED[name], "", "")
        costs[name] = outcome.stages
    print()
    print_header(
        "Processor seconds, peak GB so far", *(stage.name for stage in costs[communities[0]])
    )
    for name, stages in costs.items():
        print_row(
            f"`{name}`", *(f"{s.processor_seconds:.1f}, {s.peak_memory / 1e9:.2f}" for s in stages)
        )


def genera(bench: Bench) -> list[list[tuple[str, str]]]:
    """Each genus's files and species, one genome to a species."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    manifest = read_table(bench.folder / "genomes" / "manifest.tsv", "file", "species", "genus")
    for row in manifest.to_pylist():
        found[row["genus"]].setdefault(row["species"], row["file"])
    return [[(file, name) for name, file in genus.items()] for genus in found.values()]


def species_counts(bench: Bench, counts: list[int]) -> None:
    """As in the paper: five genera of two or three species, or else genera of five."""
    print_header("Species", "Bins", "The paper's", "Precision / sensitivity")
    rng = np.random.default_rng(bench.seed)
    for count in counts:
        each = count // 5 if count < 20 else 5
        large = [genus for genus in genera(bench) if len(genus) >= each]
        chosen = (large[at] for at in rng.permutation(len(large))[: count // each])
        members = [
            [*genus[at], str(DEPTH)]
            for genus in chosen
            for at in rng.permutation(len(genus))[:each]
        ]
        with bench.dataset("2a", members=members) as data:
            binned = bench.bin(data, "--labels-only", "--method", "metacluster4")
            scores = bench.score(data, binned.assignments)
        both = f"{scores['precision']:.3f} / {scores['sensitivity']:.3f}"
        print_row(len(members), scores["bins"], PUBLISHED_SPECIES[count], both)


def contig_triples(bench: Bench) -> list[bytes]:
    """For each pair of genomes of one genus: two contigs of the first, then one of the second."""
    rng = np.random.default_rng(bench.seed)
    pairs = [pair for genus in genera(bench) for pair in itertools.permutations(genus, 2)]
    pieces: dict[str, list[bytes]] = {}
    contigs = []
    for at in rng.permutation(len(pairs))[:GENOME_PAIRS]:
        for (file, _), count in zip(pairs[at], (2, 1), strict=True):
            if file not in pieces:
                pieces[file] = [
                    sequence[start : start + CONTIG]
                    for sequence in read_fasta(bench.folder / "genomes" / file)
                    for start in range(0, len(sequence) - CONTIG, CONTIG)
                ]
            contigs += [pieces[file][i] for i in rng.choice(len(pieces[file]), count, False)]
    return contigs


def share_told_apart(ranks: Ranks) -> str:
    first, second, other = (ranks[at::3].astype(int) for at in range(3))
    within, across = (np.abs(first - each).sum(axis=1) for each in (second, other))
    return f"{np.mean(within < across):.1%}"


def profile_power(bench: Bench) -> None:
    contigs = contig_triples(bench)
    sizes = np.full(len(contigs), float(CONTIG))
    print_header("Profiles from", "Nearer to its own genome", "The paper's")
    with Context(bench.threads) as context, tempfile.TemporaryDirectory() as folder:
        # A contig is a group of one faultless read.
        store = reads_from_sequences(None, None, contigs, context).store
        groups = mc4.Groups(np.arange(len(contigs), dtype=np.int32), sizes, np.ones(len(sizes)))
        exact = mc4.profile_groups(store, context, library.Library(CONTIG, 0, 1), groups)
        print_row("the contigs", share_told_apart(rank(exact.counts)), "")

        genomes = [Genome(f"contig {at}", [contig], DEPTH) for at, contig in enumerate(contigs)]
        made = simulate(genomes, Path(folder), protocol="paper", seed=bench.seed, truth=False)
        store = load_reads(gather_lanes(samples=made.sheet), context, keep_streams=False).store
        groups = mc4.Groups(made.genome, sizes, np.full(len(sizes), float(DEPTH)))
        estimate = library.estimate(store, context, Options())
        estimated = mc4.profile_groups(store, context, estimate, groups)
        print_row(f"reads at {DEPTH}x", share_told_apart(rank(estimated.counts)), "over 80%")


def main() -> None:
    parts = ("phases", "species", "profiles")
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--communities", nargs="+", default=list(PUBLISHED), help="for phases")
    parser.add_argument("--memory", help="a cap for phases, such as 4G")
    counts = list(PUBLISHED_SPECIES)
    parser.add_argument("--species", nargs="+", type=int, choices=counts, default=counts)
    args = parser.parse_args()
    bench = Bench.of(args)
    for name in args.communities:
        if not bench.community(name).exists():
            parser.error(f"there is no {bench.community(name)}")
    if "phases" in args.only:
        phases(bench, args.communities, args.memory)
        print()
    if "species" in args.only:
        species_counts(bench, args.species)
        print()
    if "profiles" in args.only:
        profile_power(bench)


if __name__ == "__main__":
    main()
