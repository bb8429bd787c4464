"""Results from labels that a test chooses, so that outputs are tested apart from the methods."""

import csv
import gzip

import numpy as np

import metabin_rs
from metabin_rs.methods.binning import Binning


def sequences(count, length=100, seed=0):
    letters = np.random.default_rng(seed).choice(np.frombuffer(b"ACGT", np.uint8), (count, length))
    letters[:, -1] = ord("T")  # no tail for trimming to take
    return [row.tobytes().decode() for row in letters]


def write_pairs(folder, count, stem="reads", seed=0):
    paths = []
    for mate in (1, 2):
        reads = enumerate(sequences(count, seed=2 * seed + mate))
        paths.append(folder / f"{stem}_{mate}.fq")
        paths[-1].write_text("".join(f"@r{i}/{mate}\n{s}\n+\n{'I' * len(s)}\n" for i, s in reads))
    return paths


def binning(labels, confidence=90, genome_size=1e6, mixture=0.0, alone=0, bins=None):
    labels = np.array(labels, np.int32)
    bins = labels.max(initial=-1) + 1 if bins is None else bins
    return Binning(
        labels=labels,
        confidence=np.where(labels < 0, 0, confidence).astype(np.uint8),
        genome_size=np.zeros(bins) + genome_size,
        composition=np.random.default_rng(0).dirichlet([20] * 136, bins).astype(np.float32),
        mixture=np.zeros(bins) + mixture,
        alone=alone,
        parameters={"w": np.int64(31), "error_rate": 0.01},
    )


def result(made, min_confidence=0.0, **inputs):
    with metabin_rs.Context(threads=2) as context:
        reads = metabin_rs.load_reads(metabin_rs.gather_lanes(**inputs), context, keep_streams=True)
        return metabin_rs.make_result(reads, made, context, min_confidence)


def paired_result(folder, labels, min_confidence=0.0, **details):
    r1, r2 = write_pairs(folder, len(labels))
    return result(binning(labels, **details), min_confidence, r1=r1, r2=r2)


def sheet(folder, pairs_by_sample):
    path = folder / "sheet.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["sample", "r1", "r2"])
        for seed, (sample, pairs) in enumerate(pairs_by_sample.items()):
            writer.writerow(
                [sample, *(p.name for p in write_pairs(folder, pairs, f"s{seed}", seed))]
            )
    return path


def round_robin(method, store, context, options):
    """Stands in for `Method.bin_store`: deals the fragments out to the bins and to none."""
    return binning(np.arange(store.fragments) % ((options.bins or 3) + 1) - 1)


def rows(path):
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def ids(path):
    """The IDs in a gzipped FASTQ file of unwrapped records."""
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    return [line[1:].split()[0].split("/")[0] for line in lines[::4]]


def files(folder):
    """Every file under `folder`, hidden or not, with its content."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
