"""Time on inputs of every shape, through the command and through Python, as a Markdown table.

    python benches/wide.py ../shared --seed 7

shapes    read lengths, sample counts, formats and sizes, on ten genomes drawn by the seed
features  genomes, contigs, Hi-C and the other commands, on those genomes and on a tenth of one
many      a thousand shallow synthetic species and a tenth as many, also with their contigs
samples   ten genomes in 100 samples, and in a tenth as many that are each as large
tables    the outputs of 1,000 bins in 200 samples, and of a tenth as many of each

Runs of `shapes`, `many` and `samples` use `--labels-only`. Formats need pigz, zstd, bzip2 and xz.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import harness
import numpy as np
from harness import METABIN, Bench, Cost, measure, print_row

import metabin_rs
from metabin_rs.methods.binning import Binning
from metabin_rs.simulation import PROTOCOLS, Genome, HiC, Protocol, Simulation, read_fasta

GENOMES, DEPTHS, SAMPLES = 10, (4, 20), 12
SPECIES, SYNTHETIC_LENGTH, SYNTHETIC_DEPTH = 1_000, 1_000_000, 3.0
BASES_PER_CONTACT, CONTIG_LENGTH = 100, 2_000
MANY_SAMPLES, SAMPLE_DEPTH = 100, 1.0
MODERN = PROTOCOLS["modern"]
COMPRESSORS = {
    "gzip": ("pigz", ".gz"),
    "zstd": ("zstd", ".zst"),
    "bzip2": ("bzip2", ".bz2"),
    "xz": ("xz", ".xz"),
}
BINS, TABLE_SAMPLES, PAIRS_PER_BIN = 1_000, 200, 2


@contextmanager
def simulated(
    bench: Bench, genomes: list[Genome], protocol: Protocol = MODERN, **options: object
) -> Iterator[Simulation]:
    with tempfile.TemporaryDirectory(prefix="metabin-bench-") as folder:
        yield metabin_rs.simulate(genomes, folder, protocol=protocol, seed=bench.seed, **options)


def command(
    bench: Bench, label: str, made: Simulation, *options: object, labels_only: bool = True
) -> Path:
    out = Path(tempfile.mkdtemp(dir=made.sheet.parent))
    options = options if "-1" in options else ("--samples", made.sheet, *options)
    short = ["--labels-only"] * labels_only
    cost = measure([*METABIN, "bin", *options, "-o", out, "-t", bench.threads, *short])
    summary = json.loads((out / "summary.json").read_text())
    scores = metabin_rs.evaluate(made.species, metabin_rs.load(out).labels)
    note = f"{scores.precision:.3f} / {scores.sensitivity:.3f}"
    row(label, summary["counts"]["bases"], cost, note)
    return out


def row(label: str, bases: int, cost: Cost, note: str = "") -> None:
    size, speed = (
        (f"{bases / 1e6:,.1f}", f"{bases / 1e6 / cost.seconds:.0f}") if bases else ("", "")
    )
    print_row(label, size, f"{cost.seconds:.2f}", f"{cost.processor_seconds:.2f}", speed, note)


@contextmanager
def timed(label: str, bases: int = 0) -> Iterator[None]:
    start, used = time.perf_counter(), time.process_time()
    yield
    row(label, bases, Cost(time.perf_counter() - start, 0, time.process_time() - used))


def in_python(bench: Bench, label: str, **reads: object) -> None:
    with timed(label):
        metabin_rs.bin_reads(**reads, genomes=False, threads=bench.threads)


def drawn(bench: Bench, rng: np.random.Generator) -> list[Genome]:
    files = rng.choice(sorted(bench.genomes.glob("*.fna.gz")), GENOMES, replace=False)
    whole = ((file.name, read_fasta(file)) for file in files)
    cut = ((name, [s[: int(len(s) * bench.fraction)] for s in parts]) for name, parts in whole)
    return [Genome(name, parts, rng.uniform(*DEPTHS)) for name, parts in cut]


def shapes(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    genomes = drawn(bench, rng)
    with simulated(bench, genomes) as made:
        command(bench, "2 x 150 bp, FASTQ", made)
        command(bench, "The same, `metacluster4`", made, "--method", "metacluster4")
        r1, r2 = made.reads[0]
        for name, (program, suffix) in COMPRESSORS.items():
            harness.run([program, "-k", *["-1"] * (name == "xz"), r1, r2])
            command(bench, f"The same, {name}", made, "-1", f"{r1}{suffix}", "-2", f"{r2}{suffix}")
        in_python(bench, "The same, in Python", r1=r1, r2=r2)
        r1, r2 = (file.read_bytes().split(b"\n")[1::4] for file in (r1, r2))
        in_python(bench, "The same, from lists in Python", r1=r1, r2=r2)
    with simulated(bench, genomes, format="fasta") as made:
        command(bench, "2 x 150 bp, FASTA", made)
    for length, insert in ((75, 250), (300, 550)):
        protocol = replace(MODERN, read_length=length, insert_mean=insert)
        with simulated(bench, genomes, protocol) as made:
            command(bench, f"2 x {length} bp", made)
    spread = [replace(g, depth=(g.depth * rng.dirichlet([1] * SAMPLES)).tolist()) for g in genomes]
    with simulated(bench, spread) as made:
        command(bench, f"{SAMPLES} samples", made)
    tiny = Genome("tiny", [max(genomes[0].source, key=len)[:7_500]], 20)
    with simulated(bench, [tiny]) as made:
        command(bench, "A thousand reads", made)
        command(bench, "The same, `metacluster4`", made, "--method", "metacluster4")
        in_python(bench, "The same, in Python", samples=made.sheet)


def features(bench: Bench) -> None:
    genomes = drawn(bench, np.random.default_rng(bench.seed))
    longest = max(genomes[0].source, key=len)
    small = [replace(genomes[0], source=[longest[: len(longest) // 10]], depth=DEPTHS[1])]
    for size, members in (("small", small), ("large", genomes)):
        length = sum(len(part) for genome in members for part in genome.source)
        with simulated(bench, members, hic=HiC(length // BASES_PER_CONTACT)) as made:
            each_feature(bench, size, made)


def each_feature(bench: Bench, size: str, made: Simulation) -> None:
    folder, threads = made.sheet.parent, bench.threads
    labels = command(bench, f"Labels, {size}", made)
    whole = command(bench, "With genomes and reads", made, labels_only=False)
    contigs = folder / "contigs.fa"
    contigs.write_bytes(b"".join(file.read_bytes() for file in sorted(whole.glob("bins/*.fa"))))
    given, hic = ("--contigs", contigs), ("--hic-1", made.hic[0], "--hic-2", made.hic[1])
    command(bench, "Labels with those contigs", made, *given)
    command(bench, "With Hi-C", made, *hic)
    command(bench, "With both", made, *given, *hic)
    command(bench, "With both, `hicbin`", made, *given, *hic, "--method", "hicbin")
    for arguments in (
        ("extract", labels, "-o", folder / "extracted", "-t", threads),
        ("assemble", labels, "-t", threads),
        ("evaluate", "--truth", made.truth, labels / "assignments.tsv.gz"),
    ):
        row(f"`{arguments[0]}`", 0, measure([*METABIN, *arguments]))
    with timed("`bin_reads` with genomes"):
        result = metabin_rs.bin_reads(samples=made.sheet, threads=threads)
    with timed("`Result.write`"):
        result.write(folder / "written")
    with timed("`load`"):
        metabin_rs.load(labels)
    with timed("`extract` in Python"):
        metabin_rs.extract(labels, folder / "again", threads=threads)
    with timed("`evaluate` in Python"):
        metabin_rs.evaluate(made.species, result.labels)


def tables(bench: Bench) -> None:
    """The labels are drawn at random, since only the outputs are timed."""
    rng = np.random.default_rng(bench.seed)
    for bins, count in ((BINS // 10, TABLE_SAMPLES // 10), (BINS, TABLE_SAMPLES)):
        length = 2 * MODERN.read_length * PAIRS_PER_BIN * bins
        genome = Genome(
            "any", [rng.choice(np.frombuffer(b"ACGT", np.uint8), length).tobytes()], [1] * count
        )
        with simulated(bench, [genome]) as made, metabin_rs.Context(bench.threads) as context:
            lanes = metabin_rs.gather_lanes(samples=made.sheet)
            reads = metabin_rs.load_reads(lanes, context, keep_streams=False)
            binning = Binning(
                labels=rng.integers(bins, size=reads.store.fragments, dtype=np.int32),
                confidence=np.full(reads.store.fragments, 100, np.uint8),
                genome_size=rng.uniform(1e6, 6e6, bins),
                composition=rng.dirichlet([20] * 136, bins).astype(np.float32),
                mixture=np.zeros(bins),
                alone=0,
            )
            with timed(f"Tables and report of {bins:,} bins in {count} samples"):
                result = metabin_rs.make_result(reads, binning, context)
                result.write(made.sheet.parent / "tables", labels_only=True)
            with timed("The same, with the bins' reads", reads.store.bases):
                result.write(made.sheet.parent / "reads")


def synthetic(rng: np.random.Generator, length: int) -> list[bytes]:
    """Genomes that each draw codons from a table of their own."""
    codons = np.array([[a, b, c] for a in b"ACGT" for b in b"ACGT" for c in b"ACGT"], np.uint8)
    usages = rng.dirichlet([3] * len(codons), SPECIES)
    return [codons[rng.choice(64, length // 3, p=usage)].tobytes() for usage in usages]


def many(bench: Bench) -> None:
    sequences = synthetic(np.random.default_rng(bench.seed), int(SYNTHETIC_LENGTH * bench.fraction))
    genomes = [Genome(str(n), [bases], SYNTHETIC_DEPTH) for n, bases in enumerate(sequences)]
    for count in (SPECIES // 10, SPECIES):
        with simulated(bench, genomes[:count], format="fasta", truth=False) as made:
            out = command(bench, f"{count:,} synthetic species", made)
            summary = json.loads((out / "summary.json").read_text())
            for stage in summary["stages"]:
                cost = Cost(stage["seconds"], stage["peak_memory"], stage["processor_seconds"])
                row(f"Of that, {stage['name']}", 0, cost)
            pieces = [
                bases[at : at + CONTIG_LENGTH]
                for bases in sequences[:count]
                for at in range(0, len(bases), CONTIG_LENGTH)
            ]
            contigs = made.sheet.with_name("contigs.fa")
            contigs.write_bytes(b"".join(b">%d\n%b\n" % piece for piece in enumerate(pieces)))
            command(bench, f"The same, with {len(pieces):,} contigs", made, "--contigs", contigs)


def samples(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    genomes = drawn(bench, rng)
    for count in (MANY_SAMPLES // 10, MANY_SAMPLES):
        spread = [replace(g, depth=rng.exponential(SAMPLE_DEPTH, count).tolist()) for g in genomes]
        with simulated(bench, spread) as made:
            command(bench, f"{count} samples", made)


def main() -> None:
    parts = {part.__name__: part for part in (shapes, features, many, samples, tables)}
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    bench = Bench.of(args)
    harness.print_header("Input", "Mbp", "Seconds", "Processor", "Mbp/s", "Precision / sensitivity")
    for name in args.only:
        parts[name](bench)


if __name__ == "__main__":
    try:
        main()
    except harness.CommandError as error:
        sys.exit(str(error))
