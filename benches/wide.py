"""Time on inputs of every shape, through the command and through Python, as a Markdown table.

    python benches/wide.py ../shared --seed 7

shapes  read lengths, sample counts, formats and sizes, on ten genomes drawn by the seed
many    a thousand synthetic species, so shallow that they make a million groups

Runs use `--labels-only`. Formats need pigz, zstd and bzip2.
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
from harness import METABIN, Bench, measure, print_row

import metabin_rs
from metabin_rs.simulation import PROTOCOLS, Genome, Protocol, Simulation, read_fasta

GENOMES, DEPTHS, SAMPLES = 10, (4, 20), 12
SPECIES, SYNTHETIC_LENGTH, SYNTHETIC_DEPTH = 1_000, 1_000_000, 3.0
MODERN = PROTOCOLS["modern"]
COMPRESSORS = {"gzip": ("pigz", ".gz"), "zstd": ("zstd", ".zst"), "bzip2": ("bzip2", ".bz2")}


@contextmanager
def simulated(
    bench: Bench, genomes: list[Genome], protocol: Protocol = MODERN, **options: object
) -> Iterator[Simulation]:
    with tempfile.TemporaryDirectory(prefix="metabin-bench-") as folder:
        yield metabin_rs.simulate(genomes, folder, protocol=protocol, seed=bench.seed, **options)


def command(bench: Bench, label: str, made: Simulation, *options: object) -> Path:
    out = Path(tempfile.mkdtemp(dir=made.sheet.parent))
    options = options if "-1" in options else ("--samples", made.sheet, *options)
    cost = measure([*METABIN, "bin", *options, "-o", out, "-t", bench.threads, "--labels-only"])
    summary = json.loads((out / "summary.json").read_text())
    scores = metabin_rs.evaluate(made.species, metabin_rs.load(out).labels)
    note = f"{scores.precision:.3f} / {scores.sensitivity:.3f}"
    row(label, summary["counts"]["bases"], cost.seconds, note)
    return out


def row(label: str, bases: int, seconds: float, note: str = "") -> None:
    print_row(label, f"{bases / 1e6:,.1f}", f"{seconds:.2f}", f"{bases / 1e6 / seconds:.0f}", note)


def in_python(bench: Bench, label: str, **reads: object) -> None:
    start = time.perf_counter()
    result = metabin_rs.bin_reads(**reads, threads=bench.threads)
    seconds = time.perf_counter() - start
    row(label, int(result.bins.bases.sum()) + result.unbinned.bases, seconds)


def shapes(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    files = rng.choice(sorted(bench.folder.glob("genomes/*.fna.gz")), GENOMES, replace=False)
    genomes = [Genome(file.name, file, rng.uniform(*DEPTHS)) for file in files]
    with simulated(bench, genomes) as made:
        out = command(bench, "2 x 150 bp, FASTQ", made)
        command(bench, "The same, `metacluster4`", made, "--method", "metacluster4")
        r1, r2 = made.reads[0]
        for name, (program, suffix) in COMPRESSORS.items():
            harness.run([program, "-k", r1, r2])
            command(bench, f"The same, {name}", made, "-1", f"{r1}{suffix}", "-2", f"{r2}{suffix}")
        in_python(bench, "The same, in Python", r1=r1, r2=r2)
        r1, r2 = (file.read_bytes().split(b"\n")[1::4] for file in (r1, r2))
        in_python(bench, "The same, from lists in Python", r1=r1, r2=r2)
        cost = measure([*METABIN, "evaluate", "--truth", made.truth, out / "assignments.tsv.gz"])
        print_row(f"`evaluate` on its {len(r1):,} rows", "", f"{cost.seconds:.2f}", "", "")
    with simulated(bench, genomes, format="fasta") as made:
        command(bench, "2 x 150 bp, FASTA", made)
    for length, insert in ((75, 250), (300, 550)):
        protocol = replace(MODERN, read_length=length, insert_mean=insert)
        with simulated(bench, genomes, protocol) as made:
            command(bench, f"2 x {length} bp", made)
    spread = [replace(g, depth=(g.depth * rng.dirichlet([1] * SAMPLES)).tolist()) for g in genomes]
    with simulated(bench, spread) as made:
        command(bench, f"{SAMPLES} samples", made)
    tiny = Genome("tiny", [max(read_fasta(files[0]), key=len)[:7_500]], 20)
    with simulated(bench, [tiny]) as made:
        command(bench, "A thousand reads", made)
        command(bench, "The same, `metacluster4`", made, "--method", "metacluster4")
        in_python(bench, "The same, in Python", samples=made.sheet)


def synthetic(rng: np.random.Generator) -> list[bytes]:
    """Genomes that each draw codons from a table of their own."""
    codons = np.array([[a, b, c] for a in b"ACGT" for b in b"ACGT" for c in b"ACGT"], np.uint8)
    usages = rng.dirichlet([3] * len(codons), SPECIES)
    return [codons[rng.choice(64, SYNTHETIC_LENGTH // 3, p=usage)].tobytes() for usage in usages]


def many(bench: Bench) -> None:
    sequences = synthetic(np.random.default_rng(bench.seed))
    genomes = [Genome(str(n), [bases], SYNTHETIC_DEPTH) for n, bases in enumerate(sequences)]
    for count in (SPECIES // 10, SPECIES):
        with simulated(bench, genomes[:count], format="fasta", truth=False) as made:
            out = command(bench, f"{count:,} synthetic species", made)
            summary = json.loads((out / "summary.json").read_text())
            stages = {stage["name"]: stage["seconds"] for stage in summary["stages"]}
            label = f"Clustering and placing their {summary['estimates']['groups']:,} groups"
            print_row(label, "", f"{stages['clustering'] + stages['placing']:.2f}", "", "")


def main() -> None:
    parts = {part.__name__: part for part in (shapes, many)}
    parser = harness.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    bench = Bench(args.folder.resolve(), args.seed, args.fraction, args.threads)
    harness.print_header("Input", "Mbp", "Seconds", "Mbp/s", "Precision / sensitivity")
    for name in args.only:
        parts[name](bench)


if __name__ == "__main__":
    try:
        main()
    except harness.CommandError as error:
        sys.exit(str(error))
