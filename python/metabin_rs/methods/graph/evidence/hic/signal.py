"""What a count of contacts says in this library, learnt from the bins that need no Hi-C."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...arrays import Doubles, Floats, Labels, pool
from .contacts import Contacts, look_up

# The rate between species is measured among this many bins at most, the heaviest.
MOST_BINS = 200
# A library has a signal if its bins have at most this share of the contacts with one another that
# random pairing would give them, less this many standard deviations.
MOST_BETWEEN, LEAST_DEVIATIONS = 0.8, 6.0
# The shape of the negative binomial that counts follow. Between small parts of a genome it is
# small, since their distance and the genome's size are unknown. It rises as they fill the genome.
SHAPES = (3.0, 8.0)
# Two species show some of the contacts that one would: their reads are confused, and their groups
# are mixed. These are the shares for strangers and for close relatives, and the odds of each.
LEAKS, LEAK_CHANCES = (0.005, 0.1), (0.9, 0.1)


@dataclass(frozen=True)
class Signal:
    chance_rate: float
    """Contacts between two species, for each unit of the product of their masses."""
    true_share: float
    """The share of contacts that join two parts of one cell."""
    genome: float
    """The length of a typical bin."""

    @classmethod
    def of(cls, contacts: Contacts, bins: Labels, length: Floats) -> Self | None:
        """None if contacts favour `bins` no more than chance, or than a shotgun library, does."""
        count = int(bins.max(initial=-1)) + 1
        between = contacts.pooled(bins, count)
        first, second = bins[contacts.pairs.T]
        inside = (first == second) & (first >= 0)
        within, across = contacts.counts[inside].sum(), between.counts.sum()
        binned = (first >= 0) & (second >= 0)
        ends = sum(pool(end[binned], contacts.counts[binned], count) for end in (first, second))
        random = (within + across) * (1 - np.sum((ends / max(2 * (within + across), 1)) ** 2))
        # Plain fragments only chain neighbours, and a chain has fewer links than members.
        members = np.count_nonzero(np.bincount(contacts.pairs[inside].ravel()))
        chained = np.count_nonzero(inside) <= members
        if chained or across >= MOST_BETWEEN * random - LEAST_DEVIATIONS * np.sqrt(abs(random)):
            return None
        rate, sizes = _chance_rate(between), pool(bins, length, count)
        by_chance = rate * np.sum(between.mass**2 - pool(bins, contacts.mass**2, count)) / 2
        true_share = max((within - by_chance) / (within + across), 1 - across / random)
        return cls(rate, float(true_share), _weighted_median(sizes, sizes))

    def log_odds(
        self, counts: Doubles, ends: Doubles, mass: Doubles, coverage: Floats | float = 1.0
    ) -> Floats:
        """The log-likelihood ratio of one species to two, for pairs of sets with `counts` contacts.

        `ends` and `mass` have a column for each of the two, and `coverage` is the share of a
        genome that they make up together.
        """
        genome = np.maximum(ends[:, 0] + ends[:, 1], 1) / coverage
        true = self.true_share * ends[:, 0] * ends[:, 1] / genome
        chance = self.chance_rate * mass[:, 0] * mass[:, 1] + 1e-9
        smaller = np.minimum(ends[:, 0], ends[:, 1]) / genome
        shape = SHAPES[0] + (SHAPES[1] - SHAPES[0]) * np.sqrt(2 * smaller)

        def likelihood(share: float) -> Doubles:
            mean = chance + share * true
            return np.asarray(counts * np.log(mean) - (counts + shape) * np.log(mean + shape))

        apart = [likelihood(leak) + np.log(p) for leak, p in zip(LEAKS, LEAK_CHANCES, strict=True)]
        return np.asarray(likelihood(1) - np.logaddexp(*apart), np.float32)


def _chance_rate(bins: Contacts) -> float:
    """A median over pairs of bins, since a few of them are two halves of one species."""
    heavy = np.sort(np.argsort(-bins.mass, kind="stable")[:MOST_BINS]).astype(np.int32)
    heavy = heavy[bins.mass[heavy] > 0]
    pairs = heavy[np.stack(np.triu_indices(len(heavy), 1), axis=1)]
    products = bins.mass[pairs].prod(axis=1)
    return _weighted_median((look_up(bins.pairs, bins.counts, pairs) + 0.5) / products, products)


def _weighted_median(values: Doubles, weights: Doubles) -> float:
    order = np.argsort(values, kind="stable")
    running = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(running, running[-1] / 2)]])
