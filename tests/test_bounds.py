"""The bounds against the paper's figures, and against sums written out in full."""

from math import comb

import numpy as np
import pytest

from metabin_rs import bounds

PAPER = bounds.MergeModel(read_length=75, w=36)


def tail(t, n, p):
    return sum(comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(t, n + 1))


def test_largest_w_is_46_as_printed_and_36_without_the_mismatch():
    assert bounds.largest_w(75, 0.01, 15, mismatches=1) == 46
    assert bounds.largest_w(75, 0.01, 15) == 36
    assert bounds.wmer_coverage(36, 75, 0.01, 15) == pytest.approx(0.99068, abs=5e-6)


@pytest.mark.parametrize(
    ("read_length", "error_rate", "depth", "w"),
    [(75, 0.01, 15, 36), (300, 0.0, 15, 36), (50, 0.01, 15, 26), (75, 0.01, 1, 20), (0, 0, 15, 20)],
)
def test_chosen_w_stays_in_range(read_length, error_rate, depth, w):
    assert bounds.choose_w(read_length, error_rate, depth) == w


def test_merge_limits_at_the_papers_settings():
    limits = PAPER.merge_limit([2, 6, 12, 16, 1000])
    assert limits.round(-2).tolist() == [26_400, 8_500, 1_600, 0, 0]
    assert limits[3] == 0


def test_false_merge_chance_crosses_the_tolerance_at_the_limit():
    limit = PAPER.merge_limit(6)
    assert PAPER.false_merge_chance(limit, limit, 6) <= 0.03
    assert PAPER.false_merge_chance(limit + 1, limit + 1, 6) > 0.03
    assert PAPER.false_merge_chance(limit * 10, limit / 10, 6) == pytest.approx(0.03, rel=1e-3)


def test_deep_genomes_do_not_overflow_the_bound():
    deep = bounds.MergeModel(read_length=75, w=36, depth=10_000)
    assert deep.merge_limit([2, 5_000, 11_000]).tolist() == [3_000_000, 3_000_000, 0]


def test_variant_chance():
    assert bounds.variant_chance(16, 2, 0.01) == pytest.approx(9.65e-6, rel=1e-3)


def test_expected_wmers():
    shallow, deep = bounds.expected_wmers(3e6, [1, 64], 75, 36, 0.01, as_printed=True)
    assert deep / shallow == pytest.approx(3.87, abs=0.005)
    assert bounds.altered_wmer_chance(36, 0.01) == pytest.approx(1 - 0.99**36)


@pytest.mark.parametrize("reads", [1, 2, 5, 12, 40])
@pytest.mark.parametrize("error_rate", [0.001, 0.01, 0.05])
def test_t_has_the_least_expected_error(reads, error_rate):
    right, wrong = (1 - error_rate) ** 16, (1 - error_rate) ** 15 * error_rate / 3
    counts = np.arange(1, reads + 1)
    missed = np.array([tail(reads - t + 1, reads, 1 - right) for t in counts.tolist()])
    false = np.array([48 * tail(t, reads, wrong) for t in counts.tolist()])
    np.testing.assert_allclose(bounds.missed_chance(16, counts, reads, error_rate), missed)
    np.testing.assert_allclose(bounds.false_rmers(16, counts, reads, error_rate), false)
    assert bounds.choose_t(16, reads, error_rate) == counts[np.argmin(missed + false)]


def test_t_at_the_extremes():
    assert bounds.choose_t(16, [0, 1, 500], 0.0).tolist() == [1, 1, 1]
    assert 100 < bounds.choose_t(16, 10_000, 0.01) < 8_000


def test_r_is_16_for_the_papers_groups_and_shorter_for_thin_ones():
    assert bounds.choose_r([8000, 300], [15, 3], 75, 0.01).tolist() == [16, 12]


def test_solid_count_is_the_first_unlikely_count():
    reads = [0, 1, 2, 10, 100, 400]
    expected = [next(t for t in range(1, n + 2) if tail(t, n, 0.01 / 3) < 1e-3) for n in reads]
    assert bounds.solid_count(reads, 0.01, 1e-3).tolist() == expected
