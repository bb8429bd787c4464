"""A note on why little was binned never contradicts the depth that was measured."""

import handmade
import pytest

import metabin_rs
from metabin_rs.methods.registry import Method


@pytest.mark.parametrize(
    ("depth", "alone", "words"),
    [
        (3, 8, "too shallow for this community"),
        (3, 0, "too shallow to part"),
        (30, 8, "a host or from many rare genomes"),
        (310, 0, "mates may not belong together"),
    ],
)
def test_only_shallow_data_is_called_so(depth, alone, words, monkeypatch):
    made = handmade.binning([0, 1] + [-1] * 8, alone=alone)
    made.parameters["depth"] = depth
    monkeypatch.setattr(Method, "bin_store", lambda *_: made)
    (note,) = metabin_rs.bin_reads(
        handmade.sequences(10), handmade.sequences(10, seed=1), genomes=False
    ).notes
    assert words in note
    assert ("shallow" in note) == (depth < 10)


def test_too_few_bins_asked_for_are_named_as_the_cause(monkeypatch):
    made = handmade.binning([0, 1] + [-1] * 8, alone=0)
    made.parameters["depth"] = 30
    monkeypatch.setattr(Method, "bin_store", lambda *_: made)
    (note,) = metabin_rs.bin_reads(single=handmade.sequences(10), bins=2, genomes=False).notes
    assert "more species than the 2 asked for" in note
