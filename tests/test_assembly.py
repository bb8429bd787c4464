"""The assembler, on reads of made-up genomes in bins that the test chooses."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import metabin_rs
from metabin_rs import _core
from metabin_rs.genomes import assembly
from metabin_rs.genomes.assembly import Order, assemble_bins
from metabin_rs.inputs.reads import reads_from_sequences

LETTERS = np.frombuffer(b"ACGT", np.uint8)
COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def dna(rng, length):
    return rng.choice(LETTERS, length).tobytes()


def turned(text):
    return text.translate(COMPLEMENT)[::-1]


def mutated(rng, text, rate):
    codes = np.searchsorted(LETTERS, np.frombuffer(text, np.uint8))
    codes += (rng.random(len(codes)) < rate) * rng.integers(1, 4, len(codes))
    return LETTERS[codes % 4].tobytes()


def pair(rng, fragment, errors=0.0, length=100):
    fragment = turned(fragment) if rng.random() < 0.5 else fragment
    return tuple(mutated(rng, end[:length], errors) for end in (fragment, turned(fragment)))


def shotgun(rng, genome, depth, errors=0.005):
    """Pairs of 100 bp from fragments of about 400. Both ends of the genome have their share."""
    starts = rng.integers(-400, len(genome), int(depth * len(genome) / 200))
    ends = starts + rng.normal(400, 30, len(starts)).astype(int)
    fragments = (
        genome[max(start, 0) : max(end, 0)] for start, end in zip(starts, ends, strict=True)
    )
    return [pair(rng, fragment, errors) for fragment in fragments if len(fragment) >= 100]


def assembled(bins, sizes, unbinned=(), paired=True, **machine):
    """The contigs of each list of pairs."""
    pairs = [each for some in (*bins, unbinned) for each in some]
    counts = [*map(len, bins), len(unbinned)]
    labels = np.repeat(np.array([*range(len(bins)), -1], np.int32), counts)
    order = np.random.default_rng(0).permutation(len(pairs))
    r1, r2 = zip(*(pairs[at] for at in order), strict=True)
    orders = [
        Order(label, len(some), (100 + 100 * paired) * len(some), size)
        for label, (some, size) in enumerate(zip(bins, sizes, strict=True))
    ]
    with metabin_rs.Context(**{"threads": 2} | machine) as context:
        reads = reads_from_sequences(*((r1, r2, None) if paired else (None, None, r1)), context)
        found = assemble_bins(reads.store, labels[order], orders, context)
    return [found[label] for label in range(len(bins))]


def texts(pairs, size, **more):
    return [contig[0] for contig in assembled([pairs], [size], **more)[0]]


def is_in(contig, genome, ends=30):
    """The outermost bases may rest on one read, and so be wrong."""
    inner = contig[ends : len(contig) - ends]
    return inner in genome or turned(inner) in genome


def assert_whole(contigs, genome):
    assert len(contigs) == 1
    assert len(genome) - 100 < len(contigs[0]) <= len(genome)
    assert is_in(contigs[0], genome)


@pytest.mark.parametrize("paired", [True, False])
def test_reads_with_errors_give_their_genome(rng, paired):
    genome = dna(rng, 20_000)
    assert_whole(texts(shotgun(rng, genome, 50, 0.01), 20_000, paired=paired), genome)


@pytest.mark.parametrize("estimate", [1_000, 200_000, np.nan])
def test_a_wrong_estimate_of_size_does_no_harm(rng, estimate):
    genome = dna(rng, 10_000)
    assert_whole(texts(shotgun(rng, genome, 30), estimate), genome)


def test_a_circle_is_closed_once_round(rng):
    plasmid = dna(rng, 3_000)
    starts = rng.integers(0, 3_000, 450)
    pairs = [pair(rng, (plasmid * 2)[start : start + 400], 0.005) for start in starts]
    [[(bases, depth, circular)]] = assembled([pairs], [3_000])
    assert circular
    assert len(bases) == 3_000
    assert is_in(bases, plasmid * 2, ends=0)
    assert depth == pytest.approx(30, rel=0.03)


def test_depth_is_that_of_all_reads_when_only_some_are_assembled(rng):
    genome = dna(rng, 5_000)
    [[(bases, depth, circular)]] = assembled([shotgun(rng, genome, 60, 0.002) * 25], [5_000])
    assert is_in(bases, genome)
    assert not circular
    assert depth == pytest.approx(1500, rel=0.1)


def test_sequence_that_one_read_covers_is_kept(rng):
    genome = dna(rng, 5_000)
    singles = [(genome[at : at + 100], b"") for at in range(0, 4_901, 70)]
    assert_whole(texts(singles, 5_000, paired=False), genome)


def test_a_population_gives_its_commonest_alleles(rng):
    major = dna(rng, 20_000)
    minor = mutated(rng, major, 0.015)
    minor = minor[:7_000] + minor[7_006:]
    assert_whole(texts(shotgun(rng, major, 50) + shotgun(rng, minor, 12), 20_000), major)


def test_two_strains_of_one_depth_give_one_contig(rng):
    one = dna(rng, 20_000)
    [contig] = texts(shotgun(rng, one, 20) + shotgun(rng, mutated(rng, one, 0.01), 20), 20_000)
    assert 19_900 < len(contig) <= 20_000


@pytest.mark.parametrize(("length", "paired"), [(50, False), (220, True)])
def test_reads_and_mates_cross_a_repeat_that_they_span(rng, length, paired):
    repeat = dna(rng, length)
    a, b, c, d = (dna(rng, 3_000) for _ in range(4))
    genome = a + repeat + b + turned(repeat) + c + repeat + d
    assert_whole(texts(shotgun(rng, genome, 60), len(genome), paired=paired), genome)


def test_a_longer_repeat_ends_the_contigs(rng):
    repeat = dna(rng, 1_000)
    genome = repeat.join(dna(rng, 4_000) for _ in range(4))
    contigs = texts(shotgun(rng, genome, 40), len(genome))
    assert len(contigs) == 5
    assert all(is_in(contig, genome) for contig in contigs)


def test_a_repeat_of_very_many_copies_is_thinned_and_the_rest_is_kept(rng):
    element, unique = dna(rng, 1000), dna(rng, 20_000)
    genome = b"".join(mutated(rng, element, 0.03) + dna(rng, 100) for _ in range(120)) + unique
    contigs = texts(shotgun(rng, genome, 20), len(genome))
    assert len(contigs[0]) > 19_500
    assert contigs[0][300:-300] in unique or turned(contigs[0])[300:-300] in unique


def test_a_deep_plasmid_in_a_bin_keeps_its_depth(rng):
    genome, plasmid = dna(rng, 100_000), dna(rng, 5000)
    (found,) = assembled([shotgun(rng, genome, 10) + shotgun(rng, plasmid, 1500)], [105_000])
    assert max(contig[1] for contig in found) == pytest.approx(1500, rel=0.15)


def test_a_repeat_that_lacks_a_flank_joins_nothing_falsely(rng):
    repeat = dna(rng, 800)
    a, b, c = (dna(rng, length) for length in (6_000, 3_000, 4_000))
    pairs = shotgun(rng, a + repeat, 30) + shotgun(rng, b + repeat + c, 30)
    contigs = texts(pairs, 14_000)
    assert sum(map(len, contigs)) > 13_500
    assert all(is_in(contig, a + repeat + b"N" + b + repeat + c) for contig in contigs)


def test_a_variant_between_copies_does_not_lead_a_walk_astray():
    for seed in range(4):
        rng = np.random.default_rng(seed)
        a, between, b, left, right = (dna(rng, n) for n in (5_000, 3_000, 4_000, 800, 120))
        start = dna(rng, 120)
        first, second = (start + x + left + y + right for x, y in ((b"A", b"C"), (b"G", b"T")))
        genome = a + first + between + second + b
        for contig in texts(shotgun(rng, genome, 40), len(genome)):
            joins = [
                any(s[1500:1540] in text for text in (contig, turned(contig)))
                for s in (a, between, b)
            ]
            assert joins != [True, False, True]


@pytest.mark.parametrize(("overlap", "linked", "count"), [(8, 1, 1), (8, 0, 2), (20, 0, 1)])
def test_a_gap_is_closed_by_an_overlap_that_is_long_or_has_a_pair_across(
    rng, overlap, linked, count
):
    genome = dna(rng, 6_000)
    left, right = genome[: 3_000 + overlap], genome[3_000:]
    pairs = shotgun(rng, left, 30, 0) + shotgun(rng, right, 30, 0)
    pairs += [pair(rng, left[-100:]), pair(rng, right[:100])]
    pairs += [pair(rng, genome[2_800:3_200])] * linked
    contigs = texts(pairs, 6_000)
    assert len(contigs) == count
    assert all(is_in(contig, genome) and b"N" not in contig for contig in contigs)


def test_an_overlap_that_fits_two_ends_joins_neither(rng):
    shared = dna(rng, 20)
    parts = dna(rng, 2_000) + shared, shared + dna(rng, 2_000), shared + dna(rng, 2_000)
    pairs = [pair(rng, part[at:][:100]) for part in parts for at in range(0, 1_921, 20)]
    assert sorted(map(len, texts(pairs, 6_000))) == [2_020] * 3


@pytest.mark.parametrize(("links", "rivals", "gaps"), [(3, 0, 1), (1, 0, 0), (3, 2, 0)])
def test_pairs_that_agree_carry_a_contig_over_a_gap(rng, links, rivals, gaps):
    genome, other = dna(rng, 6_000), dna(rng, 2_000)
    parts = genome[:2_980], genome[3_020:], other
    pairs = [each for part in parts for each in shotgun(rng, part, 30, 0)]
    pairs += [pair(rng, genome[2_800 + at : 3_200 + at]) for at in range(links)]
    pairs += [pair(rng, genome[2_800:2_980] + other[:220])] * rivals
    contigs = texts(pairs, 8_000)
    assert len(contigs) == 3 - gaps
    assert sum(contig.count(b"N") for contig in contigs) == 100 * gaps


def test_a_thin_genome_comes_in_scaffolds_whose_pieces_are_in_order(rng):
    genome = dna(rng, 60_000)
    contigs = texts(shotgun(rng, genome, 3, 0), len(genome))
    assert sum(len(contig) - contig.count(b"N") for contig in contigs) > 0.85 * len(genome)
    assert sum(contig.count(b"N") for contig in contigs) > 50 * 100
    for contig in contigs:
        pieces = (contig if contig[:50] in genome else turned(contig)).split(b"N" * 100)
        starts = np.array([genome.index(piece) for piece in pieces])
        gaps = np.diff(starts) - [len(piece) for piece in pieces[:-1]]
        assert ((gaps >= -10) & (gaps < 400)).all()


def test_unbinned_reads_fill_a_hole(rng):
    genome = dna(rng, 8_000)
    own = shotgun(rng, genome[:3_800], 20) + shotgun(rng, genome[4_200:], 20)
    assert len(texts(own, 8_000)) == 2
    assert_whole(texts(own, 8_000, unbinned=shotgun(rng, genome[3_000:5_000], 20)), genome)


def test_a_relative_lends_what_is_shared_and_nothing_else(rng):
    shared, edge = dna(rng, 1_100), dna(rng, 400)
    a, b = dna(rng, 4_000), dna(rng, 4_000)
    relative = dna(rng, 3_000) + shared + dna(rng, 3_000) + edge + dna(rng, 3_000)
    own = shotgun(rng, a + shared[:350], 20) + shotgun(rng, shared[-350:] + b + edge, 20)
    ours, theirs = assembled([own, shotgun(rng, relative, 40)], [9_000, 10_000])
    assert_whole([contig[0] for contig in ours], a + shared + b + edge)
    assert_whole([contig[0] for contig in theirs], relative)


def test_chimeras_and_strays_are_left_out(rng):
    genome = dna(rng, 12_000)
    chimeras = [pair(rng, genome[at : at + 50] + genome[at + 5_000 :][:350]) for at in (900, 4_000)]
    stray = dna(rng, 900)
    strays = [(stray[at : at + 100], stray[at + 50 : at + 150]) for at in range(0, 751, 100)]
    assert_whole(texts(shotgun(rng, genome, 40) + chimeras + strays, 12_000), genome)


def test_reads_that_are_short_unknown_or_plain_give_no_contigs(rng):
    odd = [(b"", b"ACGT"), (b"A" * 100, b"T" * 100), (b"AC" * 50, b"ACGT" * 25)] * 50
    unknown = [(dna(rng, 30) + b"N" * 2_000 + dna(rng, 30), b"")]
    assert assembled([odd, unknown], [1_000, 1_000]) == [[], []]


def test_threads_batches_and_workers_change_no_contig(rng, monkeypatch):
    repeat = dna(rng, 300)
    genomes = [repeat.join(dna(rng, 10_000) for _ in range(3)) for _ in range(3)]
    bins = [shotgun(rng, text, depth) for text, depth in zip(genomes, (70, 8, 3), strict=True)]
    unbinned = [bins[2].pop() for _ in range(50)]

    def run(**machine):
        return assembled(bins, [30_000] * 3, unbinned, **machine)

    usual = run(threads=1)
    assert all(usual)
    assert run(threads=4) == usual
    with ThreadPoolExecutor(2) as executor:
        assert run(executor=executor) == usual
    batches, whole = [], _core.assemble
    monkeypatch.setattr(metabin_rs.Context, "need", lambda self, work, least, wanted=0: int(least))
    monkeypatch.setattr(assembly._core, "assemble", lambda *a: batches.append(a[3]) or whole(*a))
    assert run() == usual
    assert len(batches) > 1
