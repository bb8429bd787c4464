"""Reads as real libraries leave them give the bins, depths and sizes of clean ones."""

import logging
from dataclasses import replace

import numpy as np
import pytest

import metabin_rs
from metabin_rs import InputError, library
from metabin_rs.demo import demo_genomes
from metabin_rs.inputs import technical
from metabin_rs.inputs.reads import reads_from_sequences
from metabin_rs.simulation import PROTOCOLS, Genome, read_fasta

PROTOCOL = replace(PROTOCOLS["modern"], adapters=0, poly_g=0, unknown=0)
LENGTH = 60_000


def simulated(folder, **settings):
    distinct = {genome.species: genome for genome in demo_genomes()}.values()
    genomes = [
        Genome(genome.species, [read_fasta(genome.source)[0][:LENGTH]], depth)
        for genome, depth in zip(distinct, (24, 14), strict=False)
    ]
    protocol = replace(PROTOCOL, **settings)
    made = metabin_rs.simulate(genomes, folder, protocol=protocol, format="fasta", truth=False)
    return [path.read_text().splitlines()[1::2] for path in made.reads[0]], made.species


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("clean"))


def letters(rng, count):
    return rng.choice(np.frombuffer(b"ACGT", np.uint8), count).tobytes().decode()


def reverse(read):
    return read[::-1].translate(str.maketrans("ACGT", "TGCA"))


def measures(mates, species):
    """F1, and the depth and size of each species' main bin."""
    result = metabin_rs.bin_reads(*mates, threads=2, genomes=False)
    labels = result.labels[: len(species)]
    main = [np.bincount(labels[(species == s) & (labels >= 0)]).argmax() for s in set(species)]
    scores = metabin_rs.evaluate(species, labels)
    f1 = 2 / (1 / scores.precision + 1 / scores.sensitivity)
    return f1, [*result.bins.depth[main], *result.bins.genome_size[main]]


@pytest.fixture(scope="module")
def like_clean(clean):
    f1, sizes = measures(*clean)
    assert f1 > 0.98

    def check(mates, species=clean[1]):
        found = measures(mates, species)
        assert found[0] > f1 - 0.01
        assert found[1] == pytest.approx(sizes, rel=0.1)

    return check


def stored(r1=None, r2=None, single=None):
    """The bases that are kept of the reads, and what is estimated from them."""
    with metabin_rs.Context(threads=2) as context:
        reads = reads_from_sequences(r1, r2, single, context)
        (lane,) = reads.lanes
        assert lane.bases - lane.trimmed_bases == reads.store.bases
        tally = reads.tally(np.zeros(lane.fragments, int), 1, context)
        assert tally.bases.sum() == lane.bases
        return reads.store.bases, library.estimate(reads.store, context, metabin_rs.Options())


PRIMER, BARCODE = "GTTTCCCAGTCACGATACGGATCTTGCAAGCTAGGCATCCGTAC", "CTGAGTCATGCA"
ADAPTER = "TGCATCGGTACCGATTAGCGTCAAGGTCTAGCAT"
# What is put before and after a read, on what share of which mates.
ADDITIONS = {
    "primer": (lambda _: (PRIMER[:20], ""), 0.2, (0, 1)),
    "rare primer": (lambda _: (PRIMER[:16], ""), 0.03, (1,)),
    "long primer": (lambda _: (PRIMER, ""), 0.5, (0,)),
    "staggered primer": (
        lambda rng: (letters(rng, rng.integers(8)) + PRIMER[:18], ""),
        0.6,
        (0, 1),
    ),
    "two primers": (lambda rng: (rng.choice([PRIMER[:22], PRIMER[22:]]), ""), 0.4, (0, 1)),
    "barcode": (lambda _: (BARCODE, ""), 1, (0, 1)),
    "short barcode": (lambda _: (BARCODE[:5], ""), 1, (0,)),
    "umi": (lambda rng: (letters(rng, 8), ""), 1, (0, 1)),
    "long umi": (lambda rng: (letters(rng, 26), ""), 1, (1,)),
    "umi and linker": (lambda rng: (letters(rng, 9) + BARCODE + letters(rng, 3), ""), 1, (0,)),
    "trailing primer": (lambda _: ("", PRIMER[:20]), 0.3, (0, 1)),
    "trailing umi": (lambda rng: ("", letters(rng, 10)), 1, (0,)),
}


def spoilt(mates, name):
    (added, share, which), rng = ADDITIONS[name], np.random.default_rng(1)
    tagged = rng.random(len(mates[0])) < share
    return [
        [
            read.join(added(rng)) if tag and mate in which else read
            for read, tag in zip(reads, tagged, strict=True)
        ]
        for mate, reads in enumerate(mates)
    ]


def bases(mates):
    return sum(len(read) for reads in mates for read in reads)


@pytest.mark.parametrize("name", ADDITIONS)
def test_technical_sequence_is_cut_and_nothing_else(clean, name):
    mates = spoilt(clean[0], name)
    kept, found = stored(*mates)
    expected, usual = stored(*clean[0])
    assert kept == pytest.approx(expected, abs=0.04 * (bases(mates) - bases(clean[0])))
    assert (found.error_rate, found.depth) == pytest.approx((usual.error_rate, usual.depth), 0.1)


@pytest.mark.parametrize("name", ["primer", "barcode", "umi"])
def test_tagged_reads_bin_as_clean_ones(clean, like_clean, name, caplog):
    with caplog.at_level(logging.INFO):
        like_clean(spoilt(clean[0], name))
    assert "ignoring technical sequence" in caplog.text


# What is done to a read, on what share of them, and what the log then says.
BLEMISHES = {
    "short tag": (lambda r, _: BARCODE[:8] + r, 0.04, "first bases of those first mates"),
    "short trailing tag": (lambda r, _: r + BARCODE[:6], 0.04, "last bases of those first mates"),
    "junk of any length": (
        lambda r, rng: letters(rng, rng.integers(3, 40)) + r,
        0.1,
        "first bases of those second mates",
    ),
    "poly-T": (lambda r, rng: "T" * rng.integers(5, 40) + r, 0.5, "poly-T at the start"),
    "poly-A": (lambda r, rng: r + "A" * rng.integers(5, 40), 0.2, "poly-A at the end"),
    "oligo-dT": (lambda r, rng: PRIMER[:20] + "T" * rng.integers(4, 30) + r, 0.3, "poly-T"),
    "inner tag": (lambda r, _: r[:60] + PRIMER[:20] + r[80:], 0.5, "inside reads"),
    "long inner tag": (lambda r, _: r[:50] + PRIMER[:38] + r[88:], 0.2, "inside reads"),
    "inserted tag": (lambda r, _: r[:70] + PRIMER[:16] + r[70:], 0.6, "inside reads"),
    "short inner tag": (lambda r, _: r[:70] + BARCODE[:7] + r[77:], 0.2, "bases 71-77 of"),
    "inner umi": (lambda r, rng: r[:40] + letters(rng, 8) + r[48:], 1, "bases 41-48 of"),
}


def blemished(mates, name):
    (change, share, _), rng = BLEMISHES[name], np.random.default_rng(6)
    return [[change(r, rng) if rng.random() < share else r for r in reads] for reads in mates]


@pytest.mark.parametrize("name", BLEMISHES)
def test_what_only_some_reads_have_or_have_inside_moves_no_depth(clean, like_clean, name, caplog):
    with caplog.at_level(logging.INFO):
        like_clean(blemished(clean[0], name))
    assert BLEMISHES[name][2] in caplog.text


def test_ragged_ends_are_cut_alike_in_any_memory_and_little_else_is(clean, monkeypatch):
    mates = blemished(clean[0], "junk of any length")
    kept, _ = stored(*mates)
    assert kept == pytest.approx(bases(clean[0]), abs=0.15 * (bases(mates) - bases(clean[0])))
    monkeypatch.setattr(technical, "_LEAST_INDEX", 1)
    assert stored(*mates)[0] == kept


def test_a_tag_between_two_molecules_takes_one_with_it(clean):
    reads = clean[0][0]
    joined = [other[:40] + PRIMER[:20] + r for r, other in zip(reads, reads[::-1], strict=True)]
    assert stored(joined, clean[0][1])[0] == pytest.approx(bases(clean[0]), rel=0.005)


def test_copies_among_single_reads_are_named_and_chance_is_not(clean, tmp_path, caplog):
    deep = Genome("deep", [letters(np.random.default_rng(7), 10_000).encode()], 120)
    protocol = replace(PROTOCOL, paired=False)
    made = metabin_rs.simulate([deep], tmp_path, protocol=protocol, format="fasta", truth=False)
    with caplog.at_level(logging.INFO):
        stored(single=made.reads[0][0].read_text().splitlines()[1::2])
        stored(single=clean[0][0])
        assert "copies of others" not in caplog.text
        stored(single=clean[0][0] + clean[0][0][::4])
    assert "copies of others" in caplog.text


def test_clean_reads_and_a_spike_lose_nothing(clean):
    spike = letters(rng := np.random.default_rng(2), 3000)
    pieces = [spike[start : start + 350] for start in rng.integers(0, 2650, 5000)]
    pieces = [piece if rng.random() < 0.5 else reverse(piece) for piece in pieces]
    ends = [piece[:150] for piece in pieces], [reverse(piece)[:150] for piece in pieces]
    mates = [ours + theirs for ours, theirs in zip(clean[0], ends, strict=True)]
    assert stored(*mates)[0] > 0.999 * bases(mates)


@pytest.mark.parametrize("adapter", [ADAPTER, "ATGTCGGAAGGTGTGCAGGCTACCGCTTGTCAACT"])
def test_single_reads_lose_any_adapter(clean, adapter):
    rng, reads = np.random.default_rng(3), clean[0][0]
    inserts = np.where(rng.random(len(reads)) < 0.1, rng.integers(30, 140, len(reads)), 150)
    reads = [
        (r[:n] + adapter + letters(rng, 90))[:150] for r, n in zip(reads, inserts, strict=True)
    ]
    assert stored(single=reads)[0] == pytest.approx(inserts.sum(), rel=0.001)


@pytest.mark.parametrize("in_runs", [0, 1])
def test_indels_cost_no_more_than_substitutions(like_clean, tmp_path, in_runs):
    like_clean(*simulated(tmp_path, indel_rate=0.003, homopolymer_indels=in_runs))


@pytest.mark.parametrize("count", [1, 5])
def test_failed_cycles_move_no_depth(clean, like_clean, count):
    like_clean([[r[:70] + "N" * count + r[70 + count :] for r in reads] for reads in clean[0]])


def test_a_hosts_repeats_move_no_estimate(clean):
    rng = np.random.default_rng(4)
    family = np.frombuffer(letters(rng, 3000).encode(), np.uint8)

    def piece(divergence):
        copy = family[(start := rng.integers(2650)) : start + 350].copy()
        changed = np.flatnonzero(rng.random(350) < divergence)
        copy[changed] = rng.choice(family, len(changed))
        return copy.tobytes().decode()

    host = [piece(d) for d in rng.choice([0.03, 0.08, 0.16, 1, 1], 4 * len(clean[1]))]
    host = [piece if rng.random() < 0.5 else reverse(piece) for piece in host]
    ends = [piece[:150] for piece in host], [reverse(piece)[:150] for piece in host]
    mates = [ours + theirs for ours, theirs in zip(clean[0], ends, strict=True)]
    assert stored(*mates)[1].error_rate == pytest.approx(PROTOCOL.error_rate, rel=0.2)
    assert stored(single=mates[0])[0] > 0.98 * bases(mates[:1])


FUSIONS = {
    "plain": lambda one, two, _: one + two,
    "unequal": lambda one, two, _: one[:100] + two,
    "short second": lambda one, two, _: one + two[:50],
    "short first": lambda one, two, _: one[:36] + two,
    "short": lambda one, two, _: one[:75] + two[:75],
    "around an index": lambda one, two, _: one + BARCODE[:8] + reverse(two),
    "around Ns": lambda one, two, _: one + "N" * 12 + two,
    "trimmed": lambda one, two, rng: one[: rng.integers(90, 151)] + two[: rng.integers(90, 151)],
}


@pytest.mark.parametrize("name", FUSIONS)
def test_fused_mates_are_refused(clean, name):
    rng = np.random.default_rng(5)
    with pytest.raises(InputError, match="two reads end to end"):
        stored(single=[FUSIONS[name](*pair, rng) for pair in zip(*clean[0], strict=True)])


@pytest.mark.parametrize("share", [0.3, 0.8, 1])
def test_single_reads_with_long_junk_ends_are_not_taken_for_fused(clean, share):
    rng, reads = np.random.default_rng(8), clean[0][0]
    kept, _ = stored(single=[r + letters(rng, 50) if rng.random() < share else r for r in reads])
    assert 0.7 * bases([reads]) < kept < 1.01 * bases([reads])


def test_long_single_reads_with_indels_are_not_taken_for_fused(tmp_path):
    (reads,), _ = simulated(tmp_path, paired=False, read_length=300, indel_rate=0.005, trimmed=0.5)
    kept, found = stored(single=reads)
    assert kept > 0.995 * bases([reads])
    assert found.error_rate == pytest.approx(0.005 + PROTOCOL.error_rate, rel=0.2)


def test_false_mates_are_named_and_true_ones_of_any_insert_are_not(clean, tmp_path):
    first, second = clean[0]
    (note,) = metabin_rs.bin_reads(first, second[1:] + second[:1], genomes=False).notes
    assert "do not belong together" in note
    far, _ = simulated(tmp_path, read_length=75, insert_mean=4000, insert_sd=600)
    with metabin_rs.Context(threads=2) as context:
        assert not reads_from_sequences(*far, None, context).false_mates


def test_adapter_dimers_change_no_estimate_and_are_named(clean):
    dimer = "AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC".ljust(150, "G")
    mates = [reads + [dimer] * 3 * len(reads) for reads in clean[0]]
    result = metabin_rs.bin_reads(*mates, threads=2, genomes=False)
    assert result.run.estimates["read_length"] == 150
    (note,) = result.notes
    assert note.startswith("75.0% of the pairs are too short")
