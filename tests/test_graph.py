"""What the default method promises, on small seeded communities of real sequence."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import metabin_rs
from metabin_rs.demo import demo_genomes
from metabin_rs.methods.graph.stages import clustering
from metabin_rs.simulation import PROTOCOLS, Genome, read_fasta

GENOMES = {genome.species: b"".join(read_fasta(genome.source)) for genome in demo_genomes()}
COLI, PYLORI, AUREUS, CHOLERAE = (
    next(bases for species, bases in GENOMES.items() if word in species)
    for word in ("coli", "pylori", "aureus", "cholerae")
)


def community(*depths):
    return [
        Genome(name, [bases], d) for (name, bases), d in zip(GENOMES.items(), depths, strict=True)
    ]


def diverged(bases, share, seed):
    rng, letters = np.random.default_rng(seed), np.frombuffer(bases, np.uint8).copy()
    changed = np.flatnonzero(rng.random(len(letters)) < share * 4 / 3)
    letters[changed] = rng.choice(np.frombuffer(b"ACGT", np.uint8), len(changed))
    return letters.tobytes()


@pytest.fixture
def run(tmp_path_factory):
    def simulate_and_bin(genomes, protocol, **options):
        truth = metabin_rs.simulate(
            genomes, tmp_path_factory.mktemp("sim"), protocol=protocol, seed=5
        )
        result = metabin_rs.bin_reads(samples=truth.sheet, genomes=False, **options)
        return metabin_rs.evaluate(truth.species, result.labels), result, truth

    return simulate_and_bin


@pytest.mark.parametrize(
    "protocol",
    [
        PROTOCOLS["paper"],
        PROTOCOLS["wild"],
        replace(PROTOCOLS["paper"], read_length=50),
        replace(PROTOCOLS["modern"], read_length=300, insert_mean=550),
        replace(PROTOCOLS["modern"], paired=False),
        replace(PROTOCOLS["modern"], chimeras=0.03),
        replace(PROTOCOLS["modern"], adapters=0.1, poly_g=0.05, duplicates=0.3),
    ],
    ids=["paper", "wild", "50 bp", "300 bp", "single", "chimeras", "artefacts"],
)
def test_finds_each_species(run, protocol):
    scores, _, _ = run(community(15, 15, 20, 30), protocol)
    # Half of all chimeras have the other mate's species.
    level = 0.98 - protocol.chimeras / 2
    assert scores.recovered == 4
    assert min(scores.precision, scores.sensitivity) > level


def test_recovers_a_shallow_genome_beside_deep_ones(run):
    scores, _, _ = run(community(100, 4, 60, 60), "modern")
    assert scores.recovered == 4


def test_errors_do_not_lengthen_a_very_deep_genome(run):
    _, result, _ = run([Genome("deep", [AUREUS[:40_000]], 900)], "paper")
    assert result.bins.genome_size.tolist() == pytest.approx([40_000], rel=0.2)


def test_parts_sister_species_but_not_strains(run):
    genomes = [
        Genome("one", [COLI], 30),
        Genome("sister", [diverged(COLI, 0.1, 1)], 12),
        Genome("two", [AUREUS], 20),
        Genome("two", [diverged(AUREUS, 0.005, 2)], 10),
    ]
    scores, result, _ = run(genomes, "modern")
    assert (scores.recovered, scores.bins) == (3, 3)
    assert not any("mixed" in flags for flags in result.bins.flags)


@pytest.mark.parametrize(("divergence", "bins"), [(0.09, 2), (0.01, 1)], ids=["species", "strains"])
def test_a_wrong_merge_is_undone_by_its_rivals(run, monkeypatch, divergence, bins):
    monkeypatch.setattr(clustering, "place_blocks", lambda _, __, bins: np.minimum(bins, 0))
    genomes = [Genome("one", [COLI], 36), Genome("other", [diverged(COLI, divergence, 1)], 15)]
    scores, _, _ = run(genomes, "paper")
    assert (scores.bins, scores.recovered) == (bins, 2 * (bins == 2))


def test_a_very_deep_population_is_one_pure_species(run):
    genomes = [
        Genome("deep", [COLI], 110),
        Genome("deep", [diverged(COLI, 0.01, 3)], 70),
        Genome("other", [AUREUS], 40),
    ]
    scores, result, _ = run(genomes, "wild")
    assert scores.recovered == 2 and scores.sensitivity > 0.98
    assert not any("mixed" in flags for flags in result.bins.flags)


def test_a_bin_that_must_hold_two_species_is_flagged(run):
    genomes = [Genome("one", [COLI], 20), Genome("sister", [diverged(COLI, 0.07, 1)], 20)]
    scores, forced, _ = run(genomes, "modern", bins=1)
    assert scores.precision < 0.7 and "mixed" in forced.bins.flags[0]


def alike(count, length):
    """Genomes that differ in nothing that composition can see."""
    rng, letters = np.random.default_rng(4), np.frombuffer(b"ACGT", np.uint8)
    return [row.tobytes() for row in rng.choice(letters, (count, length))]


def made_up(count, codons, seed):
    """Genomes that differ in their choice of codons."""
    rng, triples = np.random.default_rng(seed), np.array(list(product(b"ACGT", repeat=3)), np.uint8)
    usages = rng.dirichlet([3] * 64, count)
    return [triples[rng.choice(64, codons, p=usage)].tobytes() for usage in usages]


def test_a_long_thin_tail_makes_no_wrong_bin_and_dirties_none(run):
    tail = [Genome(f"s{n}", [text], 0.5 + n / 40) for n, text in enumerate(made_up(60, 100_000, 3))]
    scores, result, truth = run([*community(5, 8, 12, 20), *tail], "wild")
    assert scores.medium >= 3 and scores.precision > 0.97
    for row in range(len(result.bins)):
        species = np.bincount(truth.species[result.labels == row])
        assert species.max() > 0.85 * species.sum()


def test_circles_that_share_no_read_stay_apart_however_alike(run):
    pieces = alike(12, 30_000)
    circles = [Genome(f"c{n}", [piece + piece[:350]], 25) for n, piece in enumerate(pieces)]
    scores, result, _ = run(circles, "modern")
    assert scores.recovered == len(circles)
    assert set(result.bins.kind) == {"element"}


def test_strains_that_replace_each_other_are_one_species(run):
    def strain(seed, donor):
        core = diverged(AUREUS, 0.005, seed)
        own = [donor[at : at + 4_000] for at in range(0, 40_000, 4_000)]
        return b"".join(core[30_000 * n :][:30_000] + gene for n, gene in enumerate(own))

    genomes = [
        Genome("changing", [strain(1, PYLORI)], [12, 10, 0, 0]),
        Genome("changing", [strain(2, PYLORI[100_000:])], [0, 0, 9, 12]),
        Genome("steady", [COLI], [5, 2, 8, 4]),
    ]
    scores, _, _ = run(genomes, "modern")
    assert scores.recovered == 2


def test_depth_and_size_are_those_of_the_genomes_even_of_populations(run):
    depths = 4, 10, 30, 80
    _, result, _ = run(community(*depths), "wild")
    assert result.bins.kind == ["genome"] * 4
    assert result.bins.depth[::-1].tolist() == pytest.approx(depths, rel=0.12)
    assert result.bins.genome_size.tolist() == pytest.approx([len(COLI)] * 4, rel=0.12)


def test_copies_among_single_reads_count_once_as_evidence_and_twice_as_depth(run):
    single, depths = replace(PROTOCOLS["modern"], paired=False, duplicates=0), (3, 5, 10, 20)
    _, clean, _ = run(community(*depths), single)
    _, copied, _ = run(community(*(2 * d for d in depths)), replace(single, duplicates=0.5))
    assert len(clean.bins) == 4
    assert copied.bins.depth == pytest.approx(2 * clean.bins.depth, rel=0.1)


def test_samples_part_what_depth_and_composition_cannot(run):
    halves = [Genome("a", [COLI[:150_000]], [18, 2]), Genome("b", [COLI[150_000:]], [2, 18])]
    scores, _, _ = run(halves, "modern")
    assert scores.recovered == 2


def test_species_that_come_and_go_together_stay_apart(run):
    genomes = community([40, 0], [4, 0], [150, 0], [0, 12])
    scores, _, _ = run(genomes, "modern")
    assert scores.recovered == 4


def test_a_small_whole_genome_has_its_own_bin(run):
    genomes = [Genome("host", [COLI], 20), Genome("other", [AUREUS], 20)]
    scores, result, _ = run([*genomes, Genome("virus", [PYLORI[:5_400]], 300)], "modern")
    assert scores.recovered == 3
    assert result.bins.kind == ["genome", "genome", "element"]


@pytest.mark.parametrize("depth", [0.3, 1.5])
def test_a_trace_pollutes_no_bin(run, depth):
    genomes = [Genome("deep", [AUREUS], 20), Genome("trace", [CHOLERAE], depth)]
    _, result, truth = run(genomes, "modern")
    assert (result.labels[truth.species == 0] == 0).mean() > 0.95
    assert (result.labels[truth.species == 1] == 0).mean() < 0.05


@pytest.mark.parametrize("count", [1, 2, 4, 6])
def test_makes_the_bins_asked_for(run, count):
    _, result, _ = run(community(15, 15, 20, 30), "modern", bins=count, min_confidence=0)
    assert len(result.bins) == count


def test_low_confidence_marks_the_errors(run):
    _, result, truth = run(
        community(15, 15, 20, 30), replace(PROTOCOLS["wild"], chimeras=0.03), min_confidence=0
    )
    binned = result.labels >= 0
    species = [
        np.bincount(truth.species[result.labels == b]).argmax() for b in range(len(result.bins))
    ]
    right, confidence = (
        np.take(species, result.labels[binned]) == truth.species[binned],
        result.confidence[binned],
    )
    assert right[confidence >= 0.95].mean() > 0.99
    assert right[confidence < 0.8].mean() < 0.8


def test_refuses_a_read_length_that_no_read_can_have():
    with pytest.raises(metabin_rs.UsageError, match="read length must be at most"):
        metabin_rs.Options(read_length=10**9)
