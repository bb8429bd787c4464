"""From HMMER's models to the tables that the search takes."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray
from pyhmmer.easel import Alphabet
from pyhmmer.plan7 import HMM, Background

from metabin_rs.genomes.markers.library import BIT, Hits, Profiles

from .genomes import TGA, Genome, frames

AMINO = Alphabet.amino()
BACKGROUND = Background(AMINO)
WORD = 4
GC_CLASSES = 20
# With these every frame is searched.
NO_CODONS = np.zeros((1, 64), np.int8)
# What a stop costs the genes beside it. TGA costs less, since it may be an amino acid.
STOP_SCORE, TGA_SCORE = -3 * BIT, -2 * BIT


def _scores(odds: NDArray[np.float64]) -> NDArray[np.int8]:
    scores: NDArray[np.int8] = np.rint(BIT * np.log2(odds + 1e-6)).astype(np.int8)
    return scores


def _columns(model: HMM) -> NDArray[np.int8]:
    emissions = np.array(model.match_emissions) / np.array(BACKGROUND.residue_frequencies)
    return _scores(np.hstack([emissions, np.array(model.transition_probabilities)])[1:])


def _seed_threshold(columns: NDArray[np.int8], seeds: int) -> int:
    """The least score that at most `seeds` words reach, over all places in the profile."""
    lowest = int(columns[:, :20].min())
    span = int(columns[:, :20].max()) - lowest + 1
    tallies = [np.bincount(row - lowest, minlength=span) for row in columns[:, :20].astype(int)]
    words = sum(reduce(np.convolve, tallies[i : i + WORD]) for i in range(len(tallies) - WORD + 1))
    return WORD * lowest + int(np.count_nonzero(np.cumsum(np.flip(words)) > seeds))


def tabulate(models: Sequence[HMM], seeds: Sequence[int], codons: NDArray[np.int8]) -> Profiles:
    """`seeds` has the number of seeds that each model may have."""
    columns = [_columns(model) for model in models]
    thresholds = np.array(list(map(_seed_threshold, columns, seeds, strict=True)))
    return Profiles(np.array([model.M for model in models]), np.vstack(columns), thresholds, codons)


def codon_scores(genomes: Sequence[Genome], found: Sequence[Hits]) -> NDArray[np.int8]:
    """Each codon's odds in the genes `found` against all frames, as a parabola in G+C.

    Archaea favour codons that bacteria shun, such as AGG and ATA, and those score as in archaea.
    """
    shares, odds = [], []
    for genome, hits in zip(genomes, found, strict=True):
        bases = b"".join(genome.contigs)
        genes = [genome.gene(hits, row) for row in np.flatnonzero(hits.score > 50 * BIT)]
        inside, anywhere = (
            np.bincount(np.concatenate(codons), minlength=64) + 1.0
            for codons in (genes, frames(bases))
        )
        shares.append((bases.count(b"G") + bases.count(b"C")) / len(bases))
        odds.append(np.log(inside / inside.sum() / anywhere * anywhere.sum()))
    classes = np.clip((np.arange(GC_CLASSES) + 0.5) / GC_CLASSES, min(shares), max(shares))
    parabolas = np.polyfit(shares, np.array(odds), 2)
    archaea = [genome.domain == "archaea" for genome in genomes]
    excess = np.exp(np.array(odds) - np.vander(shares, 3) @ parabolas)[archaea].mean(axis=0)
    fitted = np.exp(np.vander(classes, 3) @ parabolas) * np.maximum(excess, 1)
    scores = np.maximum(_scores(fitted), STOP_SCORE)
    scores[:, TGA] = TGA_SCORE
    return scores
