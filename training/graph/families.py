"""Makes a case harder, and differently so on each pass.

A real sample has whole families of species that look alike, and its genomes vary more along
their length than those that the axes were fitted on. The genomes to hand are too few and too
varied to show that by themselves.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from metabin_rs.methods.graph.arrays import Floats, Labels, count_of, floats, padded
from metabin_rs.methods.graph.stages.measuring import Grouping, Measures

from .cases import Truth

# Only species under this depth are moved. Deeper ones that looked so alike would have rivals.
THIN = 2.6
# Between these shares of them are drawn into families, each of up to this share of them.
IN_FAMILIES, LARGEST_FAMILY = (0.0, 0.95), 0.2
# A species keeps at least this share of its distance from its family's founder, and this distance.
LEAST_KEPT, NEAREST = 0.3, 2.1
# A genome's scatter grows by up to this factor. This share of genomes have two parts, which lie up
# to so far apart. A few have parts further apart still, as a second chromosome may be.
# Thin ones are left whole: in them, two parts are just what two species look like.
MOST_SCATTER, IN_TWO_PARTS, PARTS_APART = 1.15, 0.4, 2.8
FAR_SHARE, FAR_APART = 0.06, 6.5
# The share of deep bins that are cut in two.
HALVED = 0.4
# The share of lone samples that are read as several replicates, and of series in which some species
# come and go together. Depths drawn at random would never agree, and real ones do.
REPLICATED, SHARING = 0.2, 0.45
# In the other series this share of species get a twin, which little but the samples tells apart.
TWINS, TWINS_APART = 0.3, 1.5


def harder(measures: Measures, truth: Truth, rng: Generator) -> Measures:
    reads = truth.reads[np.flatnonzero(measures.measured), :-1]
    values = np.column_stack([measures.points[:-1], measures.gc[:-1]])
    centres = floats(reads.T @ values / np.maximum(reads.sum(axis=0), 1)[:, None])
    shares, count = (
        reads.multiply(1 / np.maximum(reads.sum(axis=1), 1)[:, None]).tocsr(),
        len(centres),
    )
    scatter = floats(rng.uniform(1, MOST_SCATTER, count))
    values *= (shares @ scatter)[:, None]
    by_sample, moved = (
        _in_same_samples(measures.reads, reads, rng),
        _in_families(centres, truth, rng),
    )
    if by_sample is measures.reads and by_sample.shape[1]:
        moved = _with_twins(moved, truth, rng)
    values += shares @ (moved - scatter[:, None] * centres)
    steps = rng.normal(size=centres.shape) / np.sqrt(np.arange(3, 3 + centres.shape[1]))
    steps[:, -3:] = 0  # the blank columns, and G+C
    apart = rng.uniform(0, PARTS_APART, count) * (rng.random(count) < IN_TWO_PARTS)
    far = rng.random(count) < FAR_SHARE
    apart[far] = rng.uniform(PARTS_APART, FAR_APART, far.sum())
    apart *= truth.depth >= THIN
    steps *= (apart / np.linalg.norm(steps, axis=1))[:, None]
    second = rng.random(len(values)) < shares @ rng.uniform(0.15, 0.5, count)
    values[second] += shares[second] @ floats(steps)
    values = np.pad(values, ((0, 1), (0, 0)))
    return replace(measures, points=values[:, :-1].copy(), gc=values[:, -1].copy(), reads=by_sample)


def _in_same_samples(by_sample: Floats, reads: csr_array, rng: Generator) -> Floats:
    """Some species are made to share a profile: each in one sample alone, or alike in all."""
    if not by_sample.shape[1] and rng.random() < REPLICATED:
        totals = padded(reads.sum(axis=1)).astype(int)
        by_sample = floats(rng.multinomial(totals, rng.dirichlet([3] * rng.integers(2, 5))))
    samples = by_sample.shape[1]
    if not samples or rng.random() > SHARING:
        return by_sample
    profiles = np.vstack([np.eye(samples)[:3], rng.dirichlet([0.5] * samples)])
    chosen = rng.integers(len(profiles), size=reads.shape[1])
    moved = reads @ (rng.random(reads.shape[1]) < rng.uniform(0.3, 1))
    rows, by_sample = np.flatnonzero(2 * moved > reads.sum(axis=1)), by_sample.copy()
    shares = reads[rows] @ profiles[chosen]
    totals = by_sample[rows].sum(axis=1).astype(int)
    by_sample[rows] = rng.multinomial(totals, shares / shares.sum(axis=1, keepdims=True))
    return by_sample


def _with_twins(centres: Floats, truth: Truth, rng: Generator) -> Floats:
    """Some species are moved beside the next in depth."""
    order, moved = np.argsort(truth.depth), centres.copy()
    for one, twin in zip(order[1::2], order[::2], strict=False):
        if rng.random() < 2 * TWINS:
            step = centres[twin] - centres[one]
            kept = rng.uniform(0, TWINS_APART) / max(np.linalg.norm(step), TWINS_APART)
            moved[twin] = centres[one] + kept * step
    return moved


def _in_families(centres: Floats, truth: Truth, rng: Generator) -> Floats:
    count, free, moved = len(centres), truth.depth < THIN, centres.copy()
    left = rng.uniform(*IN_FAMILIES) * free.sum()
    while left >= 1:
        founder = centres[rng.integers(count)]
        apart = np.where(free, np.linalg.norm(centres - founder, axis=1), np.inf)
        size = min(rng.integers(1, max(LARGEST_FAMILY * count, 2) + 1), int(left))
        family = np.argsort(apart)[:size]
        least = np.minimum(NEAREST / np.maximum(apart[family], 1e-6), 1)
        kept = np.maximum(rng.uniform(LEAST_KEPT, 1) * rng.uniform(0.7, 1, size), least)
        moved[family] = founder + kept[:, None] * (centres[family] - founder)
        free[family], left = False, left - size
    return moved


def halved(grouping: Grouping, held: Labels, rng: Generator) -> Labels:
    """Some deep bins cut across their widest direction, as merging often leaves unseen genomes."""
    groups, rows, held = grouping.groups, grouping.first.rows, held.copy()
    count = count_of(held)
    for bin_ in np.flatnonzero(rng.random(count) < HALVED):
        members = np.flatnonzero((held == bin_) & (rows >= 0))
        length = groups.length[members]
        if len(members) < 8 or np.average(groups.log_depth[members], weights=length) < np.log2(
            THIN
        ):
            continue
        apart = grouping.points[rows[members]]
        apart -= np.average(apart, axis=0, weights=length)
        along = rng.normal(size=len(members))
        for _ in range(rng.integers(1, 5)):
            along = apart @ ((along * length) @ apart)
            along /= np.abs(along).max() + 1e-9
        order = np.argsort(along)
        part = order[np.cumsum(length[order]) < rng.uniform(0.05, 0.5) * length.sum()]
        held[members[part]], count = count, count + 1
    return held
