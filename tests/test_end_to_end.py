"""Both methods through both interfaces, on simulated reads of real genomes."""

import gzip
import json
import subprocess
import sys
from dataclasses import replace

import handmade
import numpy as np
import pytest
from handmade import files, ids, rows

import metabin_rs
from metabin_rs.demo import demo_genomes
from metabin_rs.methods.registry import METHODS
from metabin_rs.simulation import read_fasta

# hicbin needs Hi-C reads, and has tests of its own.
pytestmark = pytest.mark.parametrize("method", [name for name in METHODS if name != "hicbin"])


def command(*arguments, **more):
    arguments = [sys.executable, "-m", "metabin_rs", *map(str, arguments)]
    done = subprocess.run(arguments, capture_output=True, timeout=300, **more)
    assert done.returncode == 0, done.stderr


def results(folder):
    """The files, less the two that record threads, paths and times."""
    return {k: v for k, v in files(folder).items() if k not in ("summary.json", "report.html")}


@pytest.fixture(scope="module")
def genomes():
    return [
        replace(g, source=[read_fasta(g.source)[0][:100_000]], depth=15) for g in demo_genomes()[:3]
    ]


@pytest.fixture(scope="module")
def pair(genomes, tmp_path_factory):
    return metabin_rs.simulate(genomes, tmp_path_factory.mktemp("pair"), seed=3).reads[0]


def test_every_fragment_is_accounted_for_at_any_thread_count(method, genomes, tmp_path):
    two = [replace(genome, depth=[4 + 3 * i, 10 - 2 * i]) for i, genome in enumerate(genomes)]
    truth = metabin_rs.simulate(two, tmp_path / "sim", protocol="wild", seed=2)
    orphans = ["", "ACGT", "N" * 80, *handmade.sequences(20)]
    (tmp_path / "sim/orphans.fq").write_text(
        "".join(f"@o{i}\n{read}\n+\n{'I' * len(read)}\n" for i, read in enumerate(orphans))
    )
    with truth.sheet.open("a") as sheet:
        sheet.write("s1\torphans.fq\t\n")
    out = tmp_path / "command"
    command("bin", "--samples", truth.sheet, "--method", method, "-t", 1, "-o", out)
    result = metabin_rs.bin_reads(samples=truth.sheet, method=method, threads=3)
    result.write(tmp_path / "api")
    assert results(out) == results(tmp_path / "api")

    table = rows(out / "assignments.tsv.gz")
    assert len(table) == sum(truth.fragments) + len(orphans)
    assert result.bins.fragments.sum() > 0.7 * len(table)
    sizes = {row["bin"]: int(row["fragments"]) for row in rows(out / "bins.tsv")}
    sizes["unbinned"] = json.loads((out / "summary.json").read_text())["counts"][
        "unbinned_fragments"
    ]
    assert sum(sizes.values()) == len(table)
    for name, size in sizes.items():
        stem = name if name == "unbinned" else f"bins/{name}"
        first, second, single = (ids(out / f"{stem}_{s}.fastq.gz") for s in ("R1", "R2", "single"))
        assert first == second
        assert first + single == [row["read"] for row in table if row["bin"] == name]
        assert len(first + single) == size
    unbinned = result.unbinned
    assert min(unbinned.alone, unbinned.unplaced, unbinned.low_confidence) >= 0
    assert not result.confidence[result.labels < 0].any()


def test_every_form_of_the_same_reads_gives_the_same_labels(method, pair, tmp_path):
    expected = metabin_rs.bin_reads(*pair, method=method).labels
    assert expected.max() >= 0
    lines = [path.read_bytes().splitlines() for path in pair]
    in_memory = metabin_rs.bin_reads(*(mate[1::4] for mate in lines), method=method)
    assert np.array_equal(in_memory.labels, expected)
    piped = b"".join(
        b">%b\r\n%b\r\n" % (mate[at][1:], mate[at + 1].lower())
        for at in range(0, len(lines[0]), 4)
        for mate in lines
    )
    arguments = "--interleaved", "-", "--method", method, "-o", tmp_path
    command("bin", *arguments, input=gzip.compress(piped, 1))
    assert np.array_equal(metabin_rs.load(tmp_path).labels, expected)
    written = gzip.decompress((tmp_path / "bins/bin001_R2.fasta.gz").read_bytes())
    assert written.count(b">") == (expected == 0).sum()


def amplicons():
    """Variants of one marker, which differ in a stretch of 60 bases."""
    (marker,) = handmade.sequences(1, 250)
    return [marker[:90] + own + marker[150:] for own in handmade.sequences(10, 60, seed=1)] * 150


def contigs():
    return handmade.sequences(30, 5_000)


@pytest.mark.parametrize(
    ("reads", "words"),
    [
        (lambda: handmade.sequences(1), "too shallow"),
        (lambda: handmade.sequences(3_000), "too shallow"),
        (lambda: handmade.sequences(50, 12), "too short"),
        (lambda: ["", "NNNN"], "too short"),
        (amplicons, "amplicons"),
        (contigs, "long reads or contigs"),
    ],
    ids=["one read", "shallow", "short", "no bases", "amplicons", "contigs"],
)
def test_data_that_cannot_be_binned_is_explained(method, reads, words, tmp_path):
    result = metabin_rs.bin_reads(single=reads(), method=method, output=tmp_path)
    assert words in " ".join(result.notes).lower()
    assert len(rows(tmp_path / "assignments.tsv.gz")) == len(reads())
