"""Made-up genomes that carry the shipped markers."""

from functools import cache

import numpy as np

from metabin_rs.genomes.markers.library import BIT, DOMAINS, shipped

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
CODE = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
CODONS = [a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"]


@cache
def marker_genes(domain, seed=0, reduced=False, tryptophan="TGG"):
    """A gene for each of the domain's markers, drawn from its profile, in any codons."""
    markers, rng, row = shipped(), np.random.default_rng(seed), DOMAINS.index(domain)
    wanted = markers.weights[row, 1] if reduced else markers.weights[row, 0] + markers.singles[row]
    residues = np.array([AMINO_ACIDS.find(letter) for letter in CODE])
    # Profiles are made vaguer than their genes, to find distant ones.
    odds = 2 ** ((2.5 * markers.columns[:, residues] + markers.codons[10].astype(float)) / BIT)
    odds = np.cumsum(odds * (residues >= 0), axis=1)
    chosen = (odds < rng.random((len(odds), 1)) * odds[:, -1:]).sum(axis=1)
    codons = np.array([tryptophan if codon == "TGG" else codon for codon in CODONS])[chosen]
    proteins = np.split(codons, np.cumsum(markers.lengths)[:-1])
    return [f"ATG{''.join(proteins[i])}TAA".encode() for i in np.flatnonzero(wanted)]


def reverse_complement(bases):
    return bases.translate(bytes.maketrans(b"ACGT", b"TGCA"))[::-1]


def spaced(genes, size):
    """A contig for each gene, on either strand, padded with unknown codons to `size` in all."""
    pads = [b"NCNA" * ((size // len(genes) - len(gene)) // 8) for gene in genes]
    contigs = [pad + gene + pad for gene, pad in zip(genes, pads, strict=True)]
    return [reverse_complement(contig) if i % 2 else contig for i, contig in enumerate(contigs)]
