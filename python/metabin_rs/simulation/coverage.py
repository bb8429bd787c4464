"""Depth along the genomes, as a real library would give it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .bases import Places
from .community import TILE, Community
from .protocol import Protocol, limits

Depths = NDArray[np.float64]

CLOSED_SHARE = 0.7
"""A sequence with this share of its genome is a closed chromosome, not a contig of a draft."""
PLASMID_SHARE = 0.05
"""Beside a closed chromosome, a sequence under this share of its length is a plasmid."""


def tile_depths(
    community: Community, protocol: Protocol, rng: np.random.Generator
) -> Iterator[Depths]:
    """For each sample, the depth of every tile. Each genome keeps the mean that it was given."""
    tiles = community.bases.reshape(-1, TILE)
    g, c, unknown = ((tiles == letter).sum(1, dtype=np.int16) for letter in b"GCN")
    gc = (g + c) / np.maximum(TILE - unknown, 1)
    from_terminus = np.concatenate([_from_terminus(skew) for skew in community.by_genome(g - c)])
    genome = community.tile_genome
    for depths in community.depths.T:
        bias, optimum = (rng.uniform(*limits(s)) for s in (protocol.gc_bias, protocol.gc_optimum))
        shape = np.exp(-bias * (gc - optimum) ** 2)
        shape *= rng.uniform(*limits(protocol.replication), len(depths))[genome] ** from_terminus
        shape *= rng.lognormal(0, protocol.depth_noise, len(genome))
        shape *= np.concatenate([_copies(t, protocol, rng) for t in community.sequence_tiles])
        yield shape * (depths * np.bincount(genome) / np.bincount(genome, shape))[genome]


def _from_terminus(skew: NDArray[np.int16]) -> Depths:
    """0 at the terminus and 1 at the origin, where the running sum of G - C is lowest."""
    origin = int(np.argmin(np.cumsum(skew - skew.mean())))
    return np.abs((np.arange(len(skew)) - origin) / len(skew) % 1 - 0.5) * 2


def _copies(sizes: Places, protocol: Protocol, rng: np.random.Generator) -> Depths:
    plasmid = (sizes.max() > CLOSED_SHARE * sizes.sum()) & (sizes < PLASMID_SHARE * sizes.max())
    copies = rng.uniform(*limits(protocol.plasmid_copies), len(sizes))
    return np.repeat(np.where(plasmid, copies, 1), sizes)
