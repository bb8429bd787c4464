"""Each setting of the simulator does what it says, measured from the files that it writes."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from metabin_rs import FileError, InputError, UsageError, simulate
from metabin_rs.demo import demo_genomes
from metabin_rs.simulation import PROTOCOLS, Genome, HiC, Protocol, read_fasta
from metabin_rs.simulation.sequencer import ADAPTERS

SEED_LENGTH = 20


def random_bases(length, seed, gc=0.5):
    chances = np.array([1 - gc, gc, gc, 1 - gc]) / 2
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length, p=chances))


A, B = random_bases(20_123, 1), random_bases(10_000, 2)


def reverse(read):
    return read[::-1].translate(str.maketrans("ACGT", "TGCA"))


def place(read, genome=A):
    """Where the read lies on either strand, or -1."""
    return max(genome.find(read), genome.find(reverse(read)))


def mates(paths):
    return [path.read_text().splitlines()[1::2] for path in paths]


@pytest.fixture
def run(tmp_path):
    def run(genomes=None, **settings):
        genomes = genomes or [Genome("a", [A], 40), Genome("b", [B], 20)]
        protocol = Protocol(**{"read_length": 100, **settings})
        result = simulate(genomes, tmp_path / "reads", protocol=protocol, format="fasta")
        return result, *mates(result.reads[0])

    return run


def test_faultless_pairs_face_each_other_on_their_genome(run):
    result, first, second = run(insert_mean=300, insert_sd=20)
    inserts, forward = [], 0
    for genome, one, two in zip(result.genome, first, second, strict=True):
        sequence = (A, B)[genome]
        forward += one in sequence
        strand = sequence if one in sequence else reverse(sequence)
        inserts.append(strand.index(reverse(two)) + 100 - strand.index(one))
    assert (np.mean(inserts), np.std(inserts)) == pytest.approx((300, 20), abs=2)
    assert forward / len(first) == pytest.approx(0.5, abs=0.03)
    depths = np.bincount(result.genome) * 200 / [len(A), len(B)]
    assert depths == pytest.approx([40, 20], rel=0.08)
    assert abs(np.corrcoef(result.genome, np.arange(len(first)))[0, 1]) < 0.05


def test_samples_species_and_tables_agree(tmp_path):
    genomes = [Genome("é a", [A], [2, 0]), Genome("b", [B], [0, 3]), Genome("é a", [B], [1, 0])]
    result = simulate(genomes, tmp_path)
    assert result.species_names == ["é a", "b"]
    assert np.array_equal(result.species, np.repeat([0, 1], result.fragments))
    heads = [line for files in result.reads for line in files[0].read_text().splitlines()[::4]]
    rows = [
        f"{h[1:-2]}\t{result.species_names[s]}" for h, s in zip(heads, result.species, strict=True)
    ]
    assert result.truth.read_text("utf-8").splitlines() == ["read\tspecies", *rows]
    assert len(set(heads)) == len(heads)
    assert result.sheet.read_text().splitlines()[2] == "s2\ts2_R1.fq\ts2_R2.fq"


def test_a_seed_fixes_the_bases_in_either_format(tmp_path):
    def bases(folder, seed, format):
        protocol = replace(PROTOCOLS["wild"], trimmed=0.3)
        result = simulate(
            [Genome("a", [A], 5)], tmp_path / folder, protocol=protocol, seed=seed, format=format
        )
        lines = result.reads[0][1].read_text().splitlines()
        if format == "fasta":
            return lines[1::2]
        assert list(map(len, lines[1::4])) == list(map(len, lines[3::4]))
        return lines[1::4]

    assert bases("a", 1, "fastq") == bases("b", 1, "fasta") != bases("c", 2, "fasta")


def test_errors_rise_along_the_read(run):
    _, reads = run([Genome("a", ["A" * 20_000], 100)], paired=False, error_rate=0.02, error_rise=3)
    bases = np.array([list(r if r.count("A") > 50 else reverse(r)[::-1]) for r in reads])
    rates = (bases != "A").mean(0)
    assert rates.mean() == pytest.approx(0.02, rel=0.05)
    assert (rates[:10].mean(), rates[-10:].mean()) == pytest.approx((0.011, 0.029), rel=0.1)


SHARES = {
    "chimeras": lambda one, two: not 0 <= abs(place(one) - place(two)) < 700,
    "adapters": lambda one, two: place(one) < 0 and place(two) < 0,
    "poly_g": lambda one, two: place(one) < 0 and one.endswith("G"),
    "trimmed": lambda one, two: 50 <= len(one) < 100 and place(one) >= 0,
}


@pytest.mark.parametrize("setting", SHARES)
def test_a_fault_hits_its_share_of_pairs(run, setting):
    _, first, second = run([Genome("a", [A], 30)], **{setting: 0.3})
    assert np.mean(list(map(SHARES[setting], first, second, strict=True))) == pytest.approx(
        0.29, abs=0.03
    )


def test_a_short_insert_is_followed_by_each_mates_adapter(run):
    _, first, second = run(adapters=1)
    starts = [adapter[:13].decode() for adapter in ADAPTERS]
    pairs = [
        (a.split(starts[0])[0], b.split(starts[1])[0]) for a, b in zip(first, second, strict=True)
    ]
    short = [(a, b) for a, b in pairs if len(a) < 100]
    assert len(short) > 0.7 * len(pairs)
    assert all(a == reverse(b) for a, b in short)


def test_duplicates_repeat_both_mates(run):
    _, first, second = run(duplicates=0.3)
    assert len(set(zip(first, second, strict=True))) / len(first) == pytest.approx(0.7, abs=0.01)


def test_unknown_bases(run):
    _, first, _ = run(unknown=0.01)
    assert "".join(first).count("N") / (100 * len(first)) == pytest.approx(0.01, rel=0.1)


def test_variants_recur_in_their_share_of_reads(run):
    _, reads = run([Genome("a", [A], 60)], paired=False, variant_share=0.3, variant_divergence=0.1)
    variant = [read for read in reads if place(read) < 0]
    assert len(variant) / len(reads) == pytest.approx(0.3, abs=0.02)
    words = Counter(r[at : at + 30] for r in variant for at in range(70))
    assert np.median(list(words.values())) > 3


def test_gc_bias_and_plasmid_copies_shape_the_depth(run):
    low, plasmid = random_bases(20_000, 3, gc=0.3), random_bases(1500, 4)
    genome = Genome("a", [A[:20_000] + low, plasmid], 60)
    _, reads = run([genome], paired=False, insert_mean=0, insert_sd=0, gc_bias=25, plasmid_copies=3)
    depth = [sum(place(read, s) >= 0 for read in reads) / len(s) for s in (A, low, plasmid)]
    assert np.divide(depth, depth[0]) == pytest.approx([1, np.exp(-1), 3 * 14 / 15], rel=0.1)


def test_depth_peaks_at_the_origin_of_replication(run):
    rng = np.random.default_rng(5)
    halves = [rng.choice(list("ACGT"), 10_000, p=[0.25, c, 0.5 - c, 0.25]) for c in (0.3, 0.2)]
    genome = "".join(np.concatenate(halves))
    _, reads = run([Genome("a", [genome], 60)], paired=False, replication=4)
    tenths, _ = np.histogram([place(read, genome) for read in reads], 10, (0, 20_000))
    assert tenths[4:6].sum() / tenths[[0, 9]].sum() == pytest.approx(4**0.8, rel=0.2)


def test_hic_pairs_join_sites_mostly_within_a_cell(tmp_path):
    genomes = [Genome("a", [A], 1), Genome("b", [B], 2)]
    hic = HiC(3000, unligated=0, between_cells=0.2)
    result = simulate(genomes, tmp_path, protocol=Protocol(), format="fasta", hic=hic)
    first, second = mates(result.hic)
    assert 2800 < len(first) <= 3000
    for read in first + second:
        if place(read, A + "N" + B) < 0 and "GATCGATC" in read:
            near, _, far = read.partition("GATCGATC")
            assert place(near + "GATC", A + B) >= 0 or place("GATC" + far, A + B) >= 0
    assert np.mean(["GATCGATC" in read for read in first]) == pytest.approx(0.43, abs=0.05)
    ends = [(a[:SEED_LENGTH], b[:SEED_LENGTH]) for a, b in zip(first, second, strict=True)]
    ends = [pair for pair in ends if min(place(end, A + B) for end in pair) >= 0]
    across = [(place(a) < 0) != (place(b) < 0) for a, b in ends]
    assert np.mean(across) == pytest.approx(0.1, abs=0.025)


def test_unligated_hic_pairs_are_shotgun_pairs(tmp_path):
    hic = HiC(300, unligated=1)
    result = simulate([Genome("a", [A], 1)], tmp_path, protocol=Protocol(), format="fasta", hic=hic)
    for one, two in zip(*mates(result.hic), strict=True):
        strand = A if one in A else reverse(A)
        assert 0 <= strand.index(reverse(two)) - strand.index(one) < 700


def test_the_demo_genomes_are_four_real_species():
    genomes = demo_genomes()
    assert len({genome.species for genome in genomes}) == 4
    assert [len(s) for genome in genomes for s in read_fasta(genome.source)] == [300_000] * 4


def test_bad_arguments_are_refused_before_any_file_is_touched(tmp_path):
    genome = Genome("a", [A], 1)
    with pytest.raises(UsageError, match="chimeras must be from 0 to 1"):
        Protocol(chimeras=5)
    with pytest.raises(UsageError, match="a depth for every sample"):
        simulate([genome, Genome("b", [B], [1, 2])], tmp_path)
    (tmp_path / "s1_R1.fq").write_text("precious")
    with pytest.raises(InputError, match="expected FASTA"):
        simulate([Genome("a", tmp_path / "s1_R1.fq", 1)], tmp_path)
    with pytest.raises(FileError, match="new or empty folder"):
        simulate([genome], tmp_path)
    assert (tmp_path / "s1_R1.fq").read_text() == "precious"


@pytest.mark.parametrize("in_runs", [0, 1])
def test_reads_gain_and_lose_bases_at_the_rate_given(run, in_runs):
    genome = "".join(base for base, after in pairwise(A) if base != after)
    genome = genome.replace("CA", "CAAA")
    _, reads, _ = run([Genome("a", [genome], 60)], indel_rate=0.002, homopolymer_indels=in_runs)
    changed = [read for read in reads if len(read) < 100 or place(read, genome) < 0]
    assert len(changed) / len(reads) == pytest.approx(1 - 0.998**100, abs=0.025)
    assert np.mean([len(read) < 100 for read in changed]) == pytest.approx(0.5, abs=0.08)
    squeezed = re.sub(r"(.)\1+", r"\1", genome)
    kept = [place(re.sub(r"(.)\1+", r"\1", read), squeezed) >= 0 for read in changed]
    assert np.mean(kept) > 0.97 if in_runs else np.mean(kept) < 0.6


def test_a_variant_with_indels_shifts_against_its_genome(run):
    variant = {"variant_share": 1, "variant_divergence": 0.004, "variant_indels": 1}
    _, reads, _ = run([Genome("a", [A], 20)], **variant)
    strands = [strand for read in reads for strand in (read, reverse(read))]
    spans = [(A.find(read[:20]), A.find(read[80:])) for read in strands]
    shifts = Counter(end - start - 80 for start, end in spans if min(start, end) >= 0)
    assert 1 - shifts[0] / shifts.total() == pytest.approx(1 - 0.996**60, abs=0.07)
    assert min(shifts) < -1
    assert max(shifts) > 1
