"""Shotgun libraries: molecules broken at random."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .bases import Letters, Places
from .community import TILE, Community
from .coverage import Depths
from .protocol import SHORTEST_READ, Protocol, limits

BATCH = 1 << 14
"""Molecules made at a time: few enough that their reads stay in the cache."""


@dataclass(frozen=True)
class Molecules:
    """A batch of inserts, each with a read's length of true bases from either end."""

    ends: list[Letters]
    inserts: Places
    genome: NDArray[np.int32]


def draw_inserts(count: int, protocol: Protocol, rng: np.random.Generator) -> Places:
    length = protocol.read_length
    usual = rng.normal(protocol.insert_mean, protocol.insert_sd, count).astype(np.int64)
    short = rng.integers(SHORTEST_READ, length, count)
    return np.where(rng.random(count) < protocol.adapters, short, np.maximum(usual, length))


def shotgun(
    community: Community, depths: Depths, protocol: Protocol, rng: np.random.Generator
) -> Iterator[Molecules]:
    """One sample's molecules, in random order."""
    mates = 1 + protocol.paired
    counts = rng.poisson(depths * TILE / (mates * protocol.read_length))
    tiles = np.repeat(np.arange(len(depths)), counts)
    rng.shuffle(tiles)
    strain_limits = _strain_limits(community, protocol, rng)
    for done in range(0, len(tiles), BATCH):
        batch = tiles[done : done + BATCH]
        start = batch * TILE + rng.integers(0, TILE, len(batch))
        inserts = draw_inserts(len(batch), protocol, rng)
        whole = community.holds(start, inserts)
        start, inserts, genome = start[whole], inserts[whole], community.tile_genome[batch[whole]]
        count = len(start)
        if not count:
            continue

        start += community.size * (rng.random((count, 1)) < strain_limits[genome]).sum(1)
        start = np.where(rng.random(count) < 0.5, start, community.mirror(start + inserts))
        mate_start = community.mirror(start + inserts)
        # A stranger's insert may be short, and a read from its end would then leave its sequence.
        donors = mate_start[inserts >= protocol.read_length]
        if len(donors):
            chimeric = rng.random(count) < protocol.chimeras
            mate_start[chimeric] = rng.choice(donors, chimeric.sum())
        copied = _with_duplicates(count, protocol.duplicates, rng)
        ends = [community.reads_from(places[copied]) for places in (start, mate_start)[:mates]]
        yield Molecules(ends, inserts[copied], genome[copied])


def _strain_limits(
    community: Community, protocol: Protocol, rng: np.random.Generator
) -> NDArray[np.float64]:
    """By genome, the running sum of its variants' shares."""
    genomes = len(community.depths)
    weights = rng.exponential(size=(genomes, community.variants))
    share = rng.uniform(*limits(protocol.variant_share), (genomes, 1))
    running: NDArray[np.float64] = share * weights.cumsum(1) / weights.sum(1, keepdims=True)
    return running


def _with_duplicates(count: int, share: float, rng: np.random.Generator) -> Places:
    """Which molecule each of `count` fragments is read from."""
    source = np.arange(count)
    is_copy = rng.permutation(count) < int(share * count)
    source[is_copy] = rng.choice(source[~is_copy], is_copy.sum())
    return source
