"""Gives every group its likeliest bin, and the chance that this is right for one of its reads."""

from collections.abc import Iterator

import numpy as np

from .arrays import Floats, Labels, Rows, best_rows, least_of_others
from .groups import Groups
from .measures import Measures
from .neighbours import nearest
from .profiles import compare, distances, gaps, misfits
from .stage import Setting

ROUNDS = 3
# A group is tried in its own bin, in so many that it touches, and in so many that it is like.
TOUCHING, ALIKE = 2, 2
OPTIONS = 1 + TOUCHING + ALIKE
# A group speaks for its bin, to its neighbours, from this chance up.
TRUSTED = 0.7
# A group this sure is not looked at again.
SETTLED = 0.995


class Placing:
    """Scores each group against a few bins and against none, as one choice among them.

    A group is compared with its own bin as if it were not in it.
    """

    def __init__(
        self, groups: Groups, measured: Labels, measures: Measures, bins: Labels, setting: Setting
    ) -> None:
        self.groups, self.setting = groups, setting
        self.bins = bins.copy()
        self.chances = np.where(bins >= 0, np.float32(TRUSTED), np.float32(0))
        self._first, self.count = bins, int(bins.max(initial=-1)) + 1
        self._measured, self._measures = measured, measures
        every = groups.graph.by_bin(setting.runtime, np.zeros(len(groups), np.int32))
        self._totals = np.zeros((len(groups), 7), np.float32)
        self._totals[every[:, 0]] = every[:, 2:]

    def trusted(self) -> Labels:
        return np.where(self.chances >= np.float32(TRUSTED), self.bins, np.int32(-1))

    def rounds(self) -> Iterator[Labels]:
        for _ in range(ROUNDS if self.count else 0):
            self._propose()
            yield self._pairs

    def _propose(self) -> None:
        groups, setting, measured = self.groups, self.setting, self._measured
        self._held = held = self.trusted()
        profiles = self._measures.profiles
        self._profiles = profiles.pooled(held[measured >= 0], self.count)
        self._whole = Groups.of(
            groups.graph.contract(setting.runtime, held, self.count), setting.runtime
        )
        doubtful = np.flatnonzero(self.chances < SETTLED).astype(np.int32)

        options = np.full((len(doubtful), OPTIONS), -1, np.int32)
        options[:, 0] = self.bins[doubtful]
        touched = groups.graph.by_bin(setting.runtime, held)
        owners, bins = touched[:, :2].T.astype(np.int32)
        contacts = (touched[:, 2] + touched[:, 3]).astype(np.float32)
        self._keys = np.append(owners.astype(np.int64) * self.count + bins, np.iinfo(np.int64).max)
        self._evidence = np.vstack([touched[:, 2:], np.zeros(7)], dtype=np.float32)
        self._binned = np.bincount(owners, contacts, len(groups)).astype(np.float32)
        for column in range(1, 1 + TOUCHING):
            best = best_rows(owners, contacts, len(groups))
            options[:, column] = np.append(np.where(contacts > 0, bins, -1), -1)[best[doubtful]]
            contacts[best[best >= 0]] = 0

        profiled = np.flatnonzero(measured[doubtful] >= 0)
        rows, axes = measured[doubtful[profiled]], profiles.composition.shape[1]
        centres = self._profiles.points(axes)
        alike = setting.in_blocks(
            lambda r: nearest(profiles[rows[r]].points(axes), centres, ALIKE), len(rows), 1024
        )
        options[profiled, 1 + TOUCHING :] = np.vstack(alike)
        options = np.hstack([options, self.further_options(doubtful)])
        for column in range(1, options.shape[1]):
            options[(options[:, :column] == options[:, column, None]).any(axis=1), column] = -1

        self.options, self.doubtful = options, doubtful
        self._pairs = np.stack(
            [doubtful[np.nonzero(options >= 0)[0]], options[options >= 0]], axis=1
        )
        self._weigh()

    def further_options(self, groups: Labels) -> Labels:
        """Columns of bins that other evidence, such as Hi-C, puts forward for `groups`."""
        return np.empty((len(groups), 0), np.int32)

    def _weigh(self) -> None:
        """Compares the profiles of every pair that has them, and each fit with the best other."""
        noise = self._measures.depth_noise
        profiled = self._measured[self._pairs[:, 0]] >= 0
        pairs = self._pairs[profiled]

        def weigh(rows: slice) -> tuple[Floats, Floats]:
            group, bin_ = pairs[rows].T
            one = self._measures.profiles[self._measured[group]]
            other = self._profiles[bin_].without(one, self._held[group] == bin_)
            apart = distances(one, other)
            return compare(one, other, apart, noise), misfits(one, other, apart, noise)

        compared, fits = map(
            np.concatenate, zip(*self.setting.in_blocks(weigh, len(pairs), 2048), strict=True)
        )
        both = [gaps(fit, least_of_others(pairs[:, 0], fit, len(self.groups))) for fit in fits.T]
        compared = np.column_stack([compared, *both, np.ones(len(pairs), np.float32)])
        self._compared = np.vstack([compared, np.zeros(compared.shape[1], np.float32)])
        self._compared_rows = np.where(profiled, np.cumsum(profiled) - 1, -1)

    def describe(self, rows: Rows) -> Floats:
        (group, bin_), groups, whole = self._pairs[rows].T, self.groups, self._whole
        keys = group.astype(np.int64) * self.count + bin_
        at = np.searchsorted(self._keys, keys)
        mates, links, weight, contested, peaks, rivals, rivalry = self._evidence[
            np.where(self._keys[at] == keys, at, -1)
        ].T
        all_mates, all_links, _, all_contested, all_peaks, all_rivals, all_rivalry = self._totals[
            group
        ].T
        contacts, all_contacts = mates + links, all_mates + all_links
        counts = [
            mates, links, rivals, all_contacts, all_rivals, self._binned[group] - contacts,
            groups.length[group], groups.seeds[group] / self.setting.read_length, whole.length[bin_],
            1000 * groups.rivals[group] / (groups.seeds[group] + 1),
            1000 * whole.rivals[bin_] / (whole.seeds[bin_] + 1),
            1000 * rivals / (groups.seeds[group] + 1),
        ]  # fmt: skip
        ratios = [
            (contacts, all_contacts), (contacts, self._binned[group]), (mates, all_mates), (weight, 64 * links),
            (contested, contacts), (all_contested, all_contacts), (rivals, all_rivals), (rivalry, rivals),
            (all_rivalry, all_rivals), (whole.rivalry[bin_], whole.rivals[bin_]),
            (groups.length[group], whole.length[bin_]),
        ]  # fmt: skip
        depth = whole.log_depth[bin_]
        step = groups.log_depth[group] - depth
        plain = [
            depth, step, np.abs(step), groups.spread[group], whole.spread[bin_],
            np.where(contacts > 0, peaks / np.maximum(8 * contacts, 1) - depth, 0),
            np.where(all_contacts > 0, all_peaks / np.maximum(8 * all_contacts, 1) - depth, 0),
            self._first[group] == bin_, self._first[group] >= 0,
        ]  # fmt: skip
        shares = [part / np.maximum(total, 1) for part, total in ratios]
        columns = np.vstack([np.log2(1 + np.stack(counts)), shares, plain], dtype=np.float32).T
        return np.hstack(
            [columns, self._compared[self._compared_rows[rows]], self.setting.features(len(group))]
        )

    def decide(self, logits: Floats) -> None:
        odds = np.zeros(self.options.shape, np.float32)
        odds[self.options >= 0] = np.exp(np.clip(logits, -30, 30))
        rows, best = np.arange(len(odds)), odds.argmax(axis=1)
        self.bins[self.doubtful] = self.options[rows, best]
        self.chances[self.doubtful] = odds[rows, best] / (1 + odds.sum(axis=1))
