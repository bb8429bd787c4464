"""Judges each bin as a whole: is it one species, how much of it, and what kind of molecule?"""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from ...binning import MIXED_FROM
from ..arrays import Floats, Labels, Mask, floats, log2, number, padded, pool, sigmoid
from ..evidence import Question
from ..model.features import Features, united
from ..overlap.groups import Groups
from .asking import Inquiry
from .bins import PROMISING
from .measuring import Grouping
from .placing import Assignment

# A bin sheds its least likely groups until the rest are expected to be this pure, but none that
# is over the second probability.
PURITY_SOUGHT, ALWAYS_KEPT = 0.94, 0.9
# A bin is taken to be this much of the way from its likeliest purity to its least, and no
# probability is raised past the second figure.
CAUTION, SUREST = 0.5, 0.985
# No group of a mixed bin is surer than so many times the bin's purity.
OVER_PURITY = 1.5
# The short groups of unseen thin genomes are placed worse than those of the fitted ones, so their
# odds fall by this factor at least.
UNSEEN = 0.6
# A bin from this depth up is worth having even if it is mixed, and if purity would cost it more
# than this share of its reads, it keeps them.
DEEP, MOST_SHED = 5.0, 0.35
# A mixed bin with less than this of its main species is worth nothing.
LEAST_PURITY = 0.35
# A thinner bin is kept if it is at least this pure, seven times in eight.
SURELY_PURE = 0.86
# One that is larger than nearly any prokaryote is likelier a mixture than a thin eukaryote.
LARGEST_THIN = 12e6
# A bin under this size, and under this share of the sample's usual bin, is no genome.
SMALLEST_GENOME, OF_USUAL = 250_000, 0.15
# A bin with less than this share of its species' reads is a scrap.
LEAST_SHARE = 0.25
# Two thin species that look alike can pass for one. What is left of such a bin, once it has shed
# its doubtful groups, seems a small part of a genome. So under this depth it takes this share.
THIN, THIN_SHARE = 2.5, 0.45
# A bin that is expected to be less pure than this, before its short groups are placed, is given up.
HOPELESS = 0.6
# A group this many doublings deeper than its bin is a repeat.
REPEAT = 3.0
# Probabilities are tallied in so many steps from a half to one.
_STEPS = 50


@dataclass(frozen=True)
class Estimates:
    """A row for each bin."""

    purity: Floats
    """The share of its reads that are of its main species."""
    least_purity: Floats
    """What that is under for one such bin in eight."""
    share: Floats
    """The share of that species' reads that it holds."""
    minor: Mask
    """Whether another bin holds more of them."""
    element: Mask
    depth: Floats
    """The depth of its species' seeds."""
    size: Floats
    """The length of its species' genome, or of the element."""
    length: Floats
    """The length of what it holds."""
    expected: Floats
    """Its purity by the probabilities of its groups."""

    @classmethod
    def of(cls, grouping: Grouping, state: Assignment, held: Labels, final: bool) -> Self:
        """`held` is the bin of each group that counts. `final` says that all have been placed."""
        held = _without_repeats(grouping.groups, held, state.count)
        bins, first, count = grouping.sets(held, state.count), grouping.first, state.count
        question = Question(first, bins, np.empty(0, np.int32), held)
        views = Inquiry(question, grouping.evidence, grouping.setting).views
        own = _make_up(grouping, state, held) | {"final": np.full(count, final, np.float32)}
        features = united([*(view.summary() for view in views), own])
        every = np.arange(count, dtype=np.int32)
        found = grouping.setting.ask(
            "judge", question, every, lambda rows: {name: features[name][rows] for name in features}
        )
        whole, closed = bins.groups, own["closed_share"] > 0.5
        element, depth = closed | (found["element"] > 0), whole.seeds / np.maximum(whole.length, 1)
        depth = depth * np.exp2(found["depth"])
        size = whole.length * np.exp2(found["size"] - found["depth"])
        usual = float(whole.length @ whole.length) / max(float(whole.length.sum()), 1)
        small = size < min(SMALLEST_GENOME, OF_USUAL * usual)
        most = 1 - reduce(np.maximum, (view.least_mixture() for view in views))
        return cls(
            purity=floats(np.where(closed, 0.99, np.minimum(sigmoid(found["purity"]), most))),
            least_purity=sigmoid(found["least_purity"]),
            share=sigmoid(found["share"]) * ~small,
            minor=found["minor"] > 0,
            element=element | (small & (depth >= DEEP)),
            depth=floats(depth),
            size=size,
            length=whole.length,
            expected=floats(np.clip(1.005 - np.exp2(own["doubt"]), 0.01, 0.999)),
        )

    def __getitem__(self, rows: Mask) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    @property
    def hopeful(self) -> Mask:
        return np.asarray((self.purity >= HOPELESS) | (self.depth >= DEEP))

    @property
    def kept(self) -> Mask:
        """Which bins are one species and a fair part of it, or else deep enough to be flagged."""
        pure = self.purity > 1 - MIXED_FROM
        surely = pure & (self.least_purity > SURELY_PURE)
        surely &= self.size <= LARGEST_THIN
        worth_having = (self.depth >= DEEP) & (self.purity >= LEAST_PURITY)
        enough = self.share >= np.where(self.depth < THIN, THIN_SHARE, LEAST_SHARE)
        genome = enough & (self.length >= PROMISING) & (surely | worth_having)
        return np.where(self.element, surely | (pure & ~self.minor), genome)

    def recalibrated(self, state: Assignment) -> Assignment:
        """With each bin's groups as sure, on average, as the bin is pure.

        Doubt that a deep bin dispels was shared by all of its groups, so all gain alike. Dirt lies
        mostly in the doubtful ones, whose odds fall by one factor.
        """
        purity = self.purity - np.float32(CAUTION) * np.maximum(self.purity - self.least_purity, 0)
        odds = purity / (1 - purity) * (1 - self.expected) / self.expected
        deep = self.depth >= DEEP
        gain = np.where(deep, np.maximum(purity / self.expected, 1), 1)
        loss = np.minimum(odds, np.where(deep, 1, UNSEEN))
        gain, loss, most = (padded(x, 1)[state.bins] for x in (gain, loss, OVER_PURITY * purity))
        sure = np.maximum(np.minimum(state.probabilities * gain, SUREST), state.probabilities)
        sure = sure * loss / (1 - sure + sure * loss)
        return replace(state, probabilities=floats(np.minimum(sure, most)))


@dataclass(frozen=True)
class Judged:
    """The bins that are left, numbered from 0."""

    state: Assignment
    estimates: Estimates


def judge(grouping: Grouping, state: Assignment, keep_all: bool) -> Judged:
    """Bins shed their doubtful groups, and those that cannot be trusted go, unless `keep_all`."""
    likely = state.probabilities >= 0.5
    estimates = Estimates.of(grouping, state, state.only(likely).bins, final=True)
    if not keep_all:
        staying = purified(grouping, estimates.recalibrated(state))
        estimates = Estimates.of(grouping, state, state.only(likely & staying).bins, final=True)
        state = state.only(staying)
    kept = np.ones(state.count, bool) if keep_all else estimates.kept
    return Judged(estimates.recalibrated(state).renumbered(number(kept)), estimates[kept])


def _without_repeats(groups: Groups, held: Labels, count: int) -> Labels:
    """A repeat of many copies may hold most of a bin's reads, and says nothing of its depth."""
    length = np.maximum(pool(held, groups.length, count + 1), 1)
    usual = pool(held, groups.length * groups.log_depth, count + 1) / length
    return np.where(groups.log_depth > usual[held] + REPEAT, np.int32(-1), held)


def _make_up(grouping: Grouping, state: Assignment, held: Labels) -> Features:
    """What each bin's groups are like, and what it has left out."""
    groups, count, inside = grouping.groups, state.count, np.flatnonzero(held >= 0)
    bins, seeds, length = held[inside], groups.seeds[inside], groups.length[inside]
    sure, total = state.probabilities[inside], pool(bins, seeds, count) + 1

    def mean(values: Floats | Mask) -> Floats:
        return floats(pool(bins, seeds * values, count) / total)

    size, offered = mean(np.log2(length)), state.probabilities * groups.seeds
    return {
        "doubt": np.log2(np.float32(1.005) - mean(sure)),
        "doubtful_share": log2(mean(sure < 0.9), 0.01),
        "group_length": size,
        "group_length_spread": np.sqrt(np.maximum(mean(np.log2(length) ** 2) - size * size, 0)),
        "short_share": log2(mean(length < 500), 0.01),
        "middling_share": log2(mean(length < 1_500), 0.01),
        "long_share": mean(length > 4_000),
        "groups": log2(np.bincount(bins, minlength=count), 1),
        "closed_share": mean(grouping.closed[inside]),
        "left_out": log2(pool(state.bins, offered * (held < 0), count) / total, 0.01),
        "offered": log2(pool(state.bins, groups.seeds * (held < 0), count) / total, 0.01),
    }


def purified(grouping: Grouping, state: Assignment) -> Mask:
    """All groups but those that would leave their bins under `PURITY_SOUGHT`."""
    groups, sure = grouping.groups, state.probabilities
    steps = np.minimum((sure - 0.5) * 2 * _STEPS, _STEPS - 1).astype(np.int32)
    cells = np.where((sure >= 0.5) & (state.bins >= 0), state.bins * _STEPS + steps, np.int32(-1))

    def from_each_step(values: Floats) -> np.typing.NDArray[np.float64]:
        tally = pool(cells, values, state.count * _STEPS).reshape(-1, _STEPS)
        return np.cumsum(tally[:, ::-1], axis=1)[:, ::-1]

    seeds, right, length = map(from_each_step, (groups.seeds, groups.seeds * sure, groups.length))
    enough = right >= PURITY_SOUGHT * seeds
    enough[:, round((ALWAYS_KEPT - 0.5) * 2 * _STEPS)] = True
    least = enough.argmax(axis=1)
    costly = seeds[np.arange(state.count), least] < (1 - MOST_SHED) * seeds[:, 0]
    least[costly & (seeds[:, 0] >= DEEP * length[:, 0])] = 0
    needed = padded(least)[state.bins]
    return np.asarray((needed == 0) | ((sure >= 0.5) & (steps >= needed)))
