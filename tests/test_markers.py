"""Completeness and contamination from marker genes."""

import csv
from pathlib import Path

import numpy as np
import pytest
from marked import marker_genes, spaced

import metabin_rs
from metabin_rs.genomes.markers import assess
from metabin_rs.genomes.markers.library import MARKERS_FILE, shipped
from metabin_rs.simulation import read_fasta

GENOMES = Path(__file__).parents[2] / "shared" / "genomes"


def judged(*genomes, threads=2):
    with metabin_rs.Context(threads) as context:
        return assess(context, genomes)


def genome(domain="bacteria", seed=0):
    return spaced(marker_genes(domain, seed), 2_000_000)


def test_whole_genomes_of_either_domain():
    found = judged(genome(), genome("archaea"))
    assert found.domain == ("bacteria", "archaea")
    assert (found.completeness > 90).all()
    assert (found.contamination < 3).all()


def test_completeness_follows_the_share_that_is_there():
    found = judged(genome()[::2], genome()[::4])
    assert found.completeness == pytest.approx([50, 25], abs=7)


@pytest.mark.parametrize("domain", ["bacteria", "archaea"])
def test_a_quarter_of_another_genome_shows(domain):
    found = judged(genome() + genome(domain, seed=1)[::4])
    assert found.domain == ("bacteria",)
    assert found.contamination == pytest.approx([25], abs=12)


@pytest.mark.parametrize("overlap", [0, 140])
def test_a_gene_in_two_pieces_counts_once(overlap):
    pieces = []
    for contig in genome():
        middle = len(contig) // 2 + 10
        pieces += [contig[: middle + overlap // 2], contig[middle - overlap // 2 :]]
    found = judged(pieces)
    assert found.completeness > 80
    assert found.contamination < 3


def test_a_gene_across_a_gap_counts_as_one_across_two_contigs():
    halves = [
        (contig[: len(contig) // 2 + 70], contig[len(contig) // 2 + 90 :]) for contig in genome()
    ]
    apart, scaffolded = judged(
        sum(halves, ()), [(b"N" * 100).join(two) for two in halves]
    ).completeness
    assert scaffolded == apart > 80


def in_context(genes, size, gc, seed):
    """A contig for each gene, of random bases with a share `gc` of G and C."""
    rng, odds = np.random.default_rng(seed), np.array([gc, gc, 1 - gc, 1 - gc]) / 2
    return [
        gene + rng.choice(list(b"GCAT"), size, p=odds).astype(np.uint8).tobytes() for gene in genes
    ]


def test_a_large_genome_with_few_markers_shows_by_its_bases_and_an_island_does_not():
    own, genes = in_context(marker_genes("bacteria"), 8_000, 0.4, 0), marker_genes("bacteria", 1)
    foreign = in_context(genes[::20], 30_000, 0.6, 1)
    island = in_context([b""] * len(foreign), 30_000, 0.6, 1)
    paralogues = in_context(genes[::70], 8_000, 0.4, 2)
    mixed, pure = judged(own + foreign, own + island + paralogues).contamination
    assert mixed == pytest.approx(100 * sum(map(len, foreign)) / sum(map(len, own)), abs=1)
    assert pure < 3


def test_a_scrap_with_the_operons_that_both_domains_have_keeps_its_domain():
    markers = shipped()
    own = np.flatnonzero(markers.weights[0, 0] + markers.singles[0])
    shared, telling = markers.weights[1, 0, own] > 0, markers.exclusive[own]
    chosen = [*np.flatnonzero(shared), *np.flatnonzero(telling)[:8]]
    found = judged(spaced([marker_genes("bacteria")[at] for at in chosen], 300_000))
    assert found.domain == ("bacteria",)
    assert found.contamination < 3


def test_two_doubled_markers_do_not_make_a_scrap_contaminated():
    scrap = genome()[-12:]
    two, six = judged(scrap + scrap[:2], scrap + scrap[:6]).contamination
    assert two <= 10 < six


def test_copies_on_one_contig_are_no_contamination():
    assert judged([contig * 2 for contig in genome()]).contamination < 3


def test_a_reduced_genome_that_reads_tga_as_tryptophan():
    genes = marker_genes("bacteria", reduced=True, tryptophan="TGA")
    small, large = judged(spaced(genes, 700_000), spaced(genes, 3_000_000)).completeness
    assert small > 93
    assert large < 75


def test_what_has_no_markers_or_has_them_as_a_eukaryote_does_gets_no_figures():
    noise = np.random.default_rng(0).choice(list(b"ACGT"), 500_000).astype(np.uint8).tobytes()
    eukaryote = spaced(marker_genes("archaea"), 9_000_000)
    found = judged([], [b"", b"A", b"NNNN"], [noise], genome()[:2], eukaryote)
    assert found.domain == ("",) * 5
    assert np.isnan([found.completeness, found.contamination]).all()


def test_no_figure_depends_on_threads_case_or_the_other_genomes():
    contigs = genome()[::2] + genome(seed=1)[::3]
    alone = judged(contigs, threads=1)
    among = judged(genome("archaea"), [], [contig.lower() for contig in contigs], threads=3)
    assert alone.completeness[0] == among.completeness[2]
    assert alone.contamination[0] == among.contamination[2] > 0


def test_every_shipped_marker_is_listed():
    with MARKERS_FILE.with_suffix(".tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    listed = [f"{row['pfam']} {row['name']}".removeprefix("NA ") for row in rows]
    assert listed == shipped().names.tolist()


@pytest.mark.skipif(not GENOMES.is_dir(), reason="needs the genomes in ../shared")
def test_real_genomes_that_the_markers_were_not_chosen_on():
    names = "Campylobacter_fetus", "Mycoplasmoides_gallisepticum", "Saccharomyces_cerevisiae"
    found = judged(*(read_fasta(GENOMES / f"{name}.fna.gz") for name in names))
    assert found.domain == ("bacteria", "bacteria", "")
    assert (found.completeness[:2] > 90).all()
    assert (found.contamination[:2] < 3).all()
