"""What technical sequence, indels, Ns, duplicates and a spike cost on a community's own reads.

python benches/artefacts.py ../shared --seed 7
"""

from pathlib import Path

import harness
import numpy as np
from harness import Bench, print_row

import metabin_rs
from metabin_rs.inputs.tables import read_table
from metabin_rs.simulation import Genome

COMMUNITY = "quick-modern"
READ_THROUGH, POLY_G, DUPLICATES, SPIKE = 0.10, 0.05, 0.30, 0.01
SPIKE_LENGTH, COPY_ERRORS, SHORTEST = 5386, 0.003, 30
ADAPTERS = (b"AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC", b"AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGT")
COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")
BASES = np.frombuffer(b"ACGT", np.uint8)
# Where bases are overwritten, how many, in one read of so many, and whether they are fixed.
TAGS = {
    "a primer": (0, 20, 5, True),
    "a barcode": (0, 12, 1, True),
    "a UMI": (0, 8, 1, False),
    "a rare short tag": (0, 8, 20, True),
    "a tag in mid-read": (60, 20, 5, True),
}
POLY_T_LENGTHS, POLY_T_STEP = (5, 31), 5
INDEL_RATE, FAILED_CYCLE = 0.003, 70


def sequences(fastq: Path) -> list[bytes]:
    return fastq.read_bytes().split(b"\n")[1::4]


def tagged(mates: list[list[bytes]], kind: str, rng: np.random.Generator) -> list[list[bytes]]:
    at, length, step, fixed = TAGS[kind]
    tag, copies = rng.choice(BASES, length), [list(reads) for reads in mates]
    for reads in copies:
        chosen = reads[::step]
        tags = [tag] * len(chosen) if fixed else list(rng.choice(BASES, (len(chosen), length)))
        reads[::step] = [
            read[:at] + tag.tobytes() + read[at + length :]
            for tag, read in zip(tags, chosen, strict=True)
        ]
    return copies


def with_poly_t(reads: list[bytes], rng: np.random.Generator) -> list[bytes]:
    lengths = rng.integers(*POLY_T_LENGTHS, len(reads)) * (np.arange(len(reads)) % POLY_T_STEP == 0)
    return [b"T" * n + read[n:] for read, n in zip(reads, lengths.tolist(), strict=True)]


def with_indels(reads: list[bytes], rng: np.random.Generator) -> list[bytes]:
    """Bases are lost or read twice."""
    text = np.frombuffer(b"\n".join(reads), np.uint8)
    hit = rng.integers(len(text), size=int(len(text) * INDEL_RATE))
    hit, copies = hit[text[hit] != ord("\n")], np.ones(len(text), np.uint8)
    copies[hit] = rng.choice([0, 2], len(hit))
    return np.repeat(text, copies).tobytes().split(b"\n")


def with_failed_cycle(reads: list[bytes]) -> list[bytes]:
    return [read[:FAILED_CYCLE] + b"N" + read[FAILED_CYCLE + 1 :] for read in reads]


def spoil(mates: list[list[bytes]], shortest_insert: int, rng: np.random.Generator) -> None:
    """Adds read-through and tails in place, and the copies at the end."""
    count, length = len(mates[0]), len(mates[0][0])
    for pair in np.flatnonzero(rng.random(count) < READ_THROUGH):
        insert = mates[0][pair][: rng.integers(shortest_insert, length)]
        strands = insert, insert[::-1].translate(COMPLEMENT)
        for reads, strand, adapter in zip(mates, strands, ADAPTERS, strict=True):
            reads[pair] = (strand + adapter).ljust(length, b"G")[:length]
    copied = rng.integers(count, size=int(count * DUPLICATES / (1 - DUPLICATES)))
    for reads in mates:
        copies = np.frombuffer(b"".join(reads[pair] for pair in copied), np.uint8).copy()
        errors = rng.integers(len(copies), size=int(len(copies) * COPY_ERRORS))
        copies[errors] = rng.choice(BASES, len(errors))
        reads += [copy.tobytes() for copy in copies.reshape(-1, length)]
        for read in np.flatnonzero(rng.random(len(reads)) < POLY_G):
            reads[read] = reads[read][: rng.integers(SHORTEST, length)].ljust(length, b"G")


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--shortest-insert", type=int, default=SHORTEST, metavar="BASES")
    args = parser.parse_args()
    bench = Bench.of(args)
    rng = np.random.default_rng(args.seed)
    harness.print_header("Reads", "Precision", "Sensitivity", "Recovered", "Bins", "Depths")
    with bench.dataset(COMMUNITY) as data:
        column = read_table(data.truth, "species")["species"]
        species = column.combine_chunks().dictionary_encode().indices.to_numpy()
        mates = [sequences(file) for file in data.samples[0]]

        depths: list[np.ndarray] = []

        def report(name: str, mates: list[list[bytes]]) -> None:
            result = metabin_rs.bin_reads(*mates, threads=args.threads, genomes=False)
            labels = result.labels[: len(species)]
            own = metabin_rs.evaluate(species, labels)
            bins = (labels[(species == one) & (labels >= 0)] for one in np.unique(species))
            depths.append(result.bins.depth[[np.bincount(b, minlength=1).argmax() for b in bins]])
            ratios = depths[-1] / depths[0]
            spread = f"{ratios.min():.2f}-{ratios.max():.2f}"
            scores = f"{own.precision:.4f}", f"{own.sensitivity:.4f}"
            print_row(name, *scores, own.recovered, len(result.bins), spread)

        report("As they are", mates)
        for kind in TAGS:
            report(f"With {kind}", tagged(mates, kind, np.random.default_rng(args.seed)))
        own_rng = np.random.default_rng(args.seed)
        report("With poly-T", [with_poly_t(reads, own_rng) for reads in mates])
        report("With indels", [with_indels(reads, rng) for reads in mates])
        report("With a failed cycle", [with_failed_cycle(reads) for reads in mates])
        spoil(mates, args.shortest_insert, rng)
        depth = SPIKE * 2 * sum(map(len, mates[0])) / SPIKE_LENGTH
        spike = Genome("spike", [rng.choice(BASES, SPIKE_LENGTH).tobytes()], depth)
        files = metabin_rs.simulate([spike], data.scratch / "spike", seed=args.seed).reads[0]
        for reads, file in zip(mates, files, strict=True):
            reads += sequences(file)
        report("With the artefacts", mates)


if __name__ == "__main__":
    main()
