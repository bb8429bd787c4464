"""Lanes that differ are evidence, as samples are. Lanes of one library are not."""

from dataclasses import replace

import numpy as np
import pytest
from read_files import load

import metabin_rs
from metabin_rs import _core
from metabin_rs.demo import demo_genomes
from metabin_rs.inputs.joined import run_starts
from metabin_rs.inputs.unlike import like_sets, part_unlike_lanes
from metabin_rs.simulation import read_fasta


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    genomes = [
        replace(genome, source=[read_fasta(genome.source)[0][:60_000]], depth=depth)
        for genome, depth in zip(demo_genomes(), ([12, 3], [3, 12], [8, 8]), strict=False)
    ]
    return metabin_rs.simulate(genomes, tmp_path_factory.mktemp("sim"), protocol="wild", seed=4)


def cut(mates, folder, share):
    """The files of two lanes that add up to `mates`."""
    lanes = [[folder / f"{lane}_{path.name}" for path in mates] for lane in "ab"]
    for path, first, second in zip(mates, *lanes, strict=True):
        lines = path.read_bytes().splitlines(keepends=True)
        first.write_bytes(b"".join(lines[: (at := int(share * len(lines) / 4) * 4)]))
        second.write_bytes(b"".join(lines[at:]))
    return lanes


def test_samples_given_as_lanes_are_binned_as_with_a_sheet(series, caplog):
    named = metabin_rs.bin_reads(samples=series.sheet)
    assert "look like" not in caplog.text
    result = metabin_rs.bin_reads(*zip(*series.reads, strict=True))
    assert "2 lanes of 'sample' look like 2 different samples" in caplog.text
    assert np.array_equal(result.confidence_percent, named.confidence_percent)
    assert np.array_equal(result.labels, named.labels)
    assert result.samples == ["sample"]
    assert result.bins.sample_reads[:, 0].tolist() == named.bins.reads.tolist() != []


@pytest.mark.parametrize("share", [0.5, 0.02])
def test_lanes_of_one_library_stay_together(series, tmp_path, share):
    r1, r2 = zip(*cut(series.reads[0], tmp_path, share), series.reads[1], strict=True)
    for lanes, expected in ((2, 1), (3, 2)):
        reads = load(r1=r1[:lanes], r2=r2[:lanes])
        with metabin_rs.Context() as context:
            part_unlike_lanes(reads, context)
        assert reads.store.samples == len(reads.store_samples) == expected


@pytest.mark.parametrize("seed", range(3))
def test_chance_parts_no_lanes_and_a_shift_in_few_species_does(seed):
    rng = np.random.default_rng(seed)
    depths = rng.lognormal(0, 1.5, 40).repeat(200)
    shifted = depths * np.where(np.arange(8_000) < 1_600, 5, 1)
    lanes = [*(depths * size for size in (1, 0.3, 0.001, 0)), shifted, shifted / 2]
    words = [np.arange(8_000, dtype=np.uint64).repeat(rng.poisson(lane)) for lane in lanes]
    sets = like_sets(words)
    assert sets[0] == sets[1] != sets[4] == sets[5]
    assert sets.max() == 1


def test_samples_joined_into_one_file_are_parted(tmp_path, caplog):
    genomes = [
        replace(genome, source=[read_fasta(genome.source)[0][:100_000]], depth=depth)
        for genome, depth in zip(demo_genomes(), ([90, 30], [30, 90]), strict=False)
    ]
    made = metabin_rs.simulate(genomes, tmp_path / "sim", format="fasta", truth=False)
    joined = [tmp_path / "R1.fa", tmp_path / "R2.fa"]
    for path, parts in zip(joined, zip(*made.reads, strict=True), strict=True):
        path.write_bytes(b"".join(part.read_bytes() for part in parts))
    reads = load(r1=joined[0], r2=joined[1])
    with metabin_rs.Context() as context:
        part_unlike_lanes(reads, context)
    assert reads.store.samples == 2
    assert reads.store_samples == ["sample"] * 2
    assert "2 different samples, one after another" in caplog.text


def entries(rng, counts):
    """Those of so many molecules for each word."""
    words = np.arange(len(counts), dtype=np.uint64).repeat(counts)
    bits = _core.Store.MOLECULE_BITS
    return words << np.uint64(bits) | rng.integers(1 << bits, size=len(words), dtype=np.uint64)


def stretches(rng, depths):
    return [entries(rng, rng.poisson(row)) for row in depths]


@pytest.mark.parametrize("seed", range(3))
def test_runs_start_where_samples_do_and_chance_starts_none(seed):
    rng = np.random.default_rng(seed)
    one, two, three = rng.lognormal(-1.5, 1, (3, 30)).repeat(300, axis=1)
    found = run_starts(stretches(rng, [one] * 20 + [two] * 3 + [(two + three) / 2] + [three] * 30))
    assert found.tolist() in ([0, 20, 23], [0, 20, 24])
    for thinning in (1, 30, 1000):
        assert run_starts(stretches(rng, [one / thinning] * 64)).tolist() == [0]


def test_copies_of_one_species_molecules_start_no_run():
    rng = np.random.default_rng(1)
    molecules = entries(rng, np.full(20_000, 6))
    copied = np.concatenate([molecules, molecules[:60_000].repeat(5)])
    assert run_starts(np.array_split(rng.permutation(copied), 50)).tolist() == [0]


def test_reads_sorted_by_their_place_are_one_run():
    words = entries(np.random.default_rng(0), np.full(6_400, 9))
    assert run_starts(np.array_split(words, 63)).tolist() == [0]
