"""Hi-C libraries: molecules cut at GATC, filled in, and ligated to a neighbour in the cell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, UsageError
from .bases import Places
from .community import TILE, Community
from .coverage import Depths
from .protocol import Protocol
from .shotgun import BATCH, Molecules, draw_inserts

SITE = b"GATC"


@dataclass(frozen=True)
class HiC:
    """A Hi-C library of the first sample."""

    pairs: int
    """The molecules drawn. The few that would run off the end of a sequence are dropped."""
    unligated: float = 0.6
    """The share of pairs that are plain shotgun fragments."""
    between_cells: float = 0.15
    """The share of ligations that join two random cells."""
    nearby: float = 0.65
    """The share of the others whose chance falls with distance; the rest span the whole cell."""

    def __post_init__(self) -> None:
        shares = self.unligated, self.between_cells, self.nearby
        if self.pairs < 0 or not all(0 <= share <= 1 for share in shares):
            raise UsageError(f"expected a count of pairs and shares from 0 to 1, not {self}")


def contacts(
    community: Community, depths: Depths, hic: HiC, protocol: Protocol, rng: np.random.Generator
) -> Iterator[Molecules]:
    """Each molecule is two arms that lead away from a junction."""
    sites = np.fromiter((m.start() for m in re.finditer(SITE, community.bases.data)), np.int64)
    site_genome, site_depths = community.tile_genome[sites // TILE], depths[sites // TILE]
    if not site_depths.any():
        raise InputError(f"the first sample has no {SITE.decode()} site to make Hi-C pairs from")
    site_chance, tile_chance = site_depths / site_depths.sum(), depths / depths.sum()
    columns = np.arange(protocol.read_length)
    for done in range(0, hic.pairs, BATCH):
        count = min(BATCH, hic.pairs - done)
        one, stranger = rng.choice(len(sites), (2, count), p=site_chance)
        partner = _in_same_cell(one, site_genome, hic.nearby, rng)
        partner = np.where(rng.random(count) < hic.between_cells, stranger, partner)
        # An arm starts with its site, whichever way it leads.
        backward = rng.random((2, count)) < 0.5
        junction = sites[np.array([one, partner])] + len(SITE) * backward
        plain = np.flatnonzero(rng.random(count) < hic.unligated)
        tiles = rng.choice(len(depths), len(plain), p=tile_chance)
        junction[:, plain] = tiles * TILE + rng.integers(0, TILE, len(plain))
        backward[1, plain] = ~backward[0, plain]

        inserts = draw_inserts(count, protocol, rng)
        first_arm = rng.integers(1, inserts)
        arms = np.array([first_arm, inserts - first_arm])
        lowest = junction - arms * backward
        whole = community.holds(lowest, arms).all(0)
        start = np.where(backward, community.mirror(junction), junction)[:, whole]
        arms = arms[:, whole]
        ends = [
            np.where(
                columns < arms[near, :, None],
                community.reads_from(community.mirror(start[near] + arms[near])),
                community.reads_from(start[far] - arms[near]),
            )
            for near, far in ((0, 1), (1, 0))
        ]
        yield Molecules(ends, inserts[whole], community.tile_genome[lowest[0, whole] // TILE])


def _in_same_cell(
    site: Places, site_genome: NDArray[np.int32], nearby: float, rng: np.random.Generator
) -> Places:
    """For each site, another of its genome: nearby ones at a log-uniform number of sites away."""
    sizes = np.bincount(site_genome)
    size, first = sizes[site_genome[site]], (np.cumsum(sizes) - sizes)[site_genome[site]]
    near = (size / 2) ** rng.random(len(site)) * rng.choice([-1, 1], len(site))
    step = np.where(rng.random(len(site)) < nearby, near, size * rng.random(len(site)))
    partner: Places = first + (site - first + step.astype(np.int64)) % size
    return partner
