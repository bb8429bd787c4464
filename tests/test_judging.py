"""What a bin's estimates do to the probabilities of its groups."""

import numpy as np
import pytest

from metabin_rs.methods.graph.arrays import floats
from metabin_rs.methods.graph.stages.judging import UNSEEN, Estimates
from metabin_rs.methods.graph.stages.placing import Assignment

SURE = floats([0.99, 0.9, 0.6, 0.3])


def estimates(purity, expected, depth, share=0.9):
    one, no = (lambda value: floats([value])), np.zeros(1, bool)
    figures = one(depth), one(3e6), one(3e6), one(expected)
    return Estimates(one(purity), one(purity), one(share), no, no, *figures)


def recalibrated(*figures):
    state = Assignment(np.array([0, 0, 0, 0, -1], np.int32), floats([*SURE, 0]), 1)
    *found, unbinned = estimates(*figures).recalibrated(state).probabilities
    assert unbinned == 0
    return np.array(found)


def test_a_bin_as_pure_as_expected_changes_nothing():
    assert recalibrated(0.95, 0.95, 20) == pytest.approx(SURE)


def test_dirt_is_taken_from_the_doubtful_groups_most():
    found = recalibrated(0.9, 0.95, 2)
    assert found / (1 - found) == pytest.approx(SURE / (1 - SURE) * 9 / 19, rel=1e-4)


def test_a_thin_bin_is_doubted_however_pure_it_seems():
    found = recalibrated(0.99, 0.9, 2)
    assert found / (1 - found) == pytest.approx(SURE / (1 - SURE) * UNSEEN, rel=1e-4)


def test_a_deep_bin_dispels_doubt_but_never_makes_a_guess_likely():
    assert recalibrated(0.99, 0.9, 20) == pytest.approx([0.99, 0.985, 0.66, 0.33])


@pytest.mark.parametrize(("depth", "kept"), [(1.5, False), (4, True)])
def test_a_thin_bin_must_hold_more_of_its_species(depth, kept):
    assert estimates(0.97, 0.97, depth, share=0.35).kept.tolist() == [kept]
    assert estimates(0.97, 0.97, depth, share=0.6).kept.tolist() == [True]
