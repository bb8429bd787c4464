"""Tiling, the graph's features and the final assignment, on reads whose places are known."""

import pickle
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import metabin_rs
from metabin_rs import _core
from metabin_rs.inputs.reads import reads_from_sequences
from metabin_rs.library import estimate
from metabin_rs.methods.graph.model.features import named
from metabin_rs.methods.graph.overlap.groups import Groups
from metabin_rs.methods.graph.overlap.seeds import choose_seeds, overlap_rules
from metabin_rs.methods.graph.overlap.tiles import Tiles

LENGTH, READ, INSERT, PAIRS = 8_000, 100, 300, (400, 1_200)


@pytest.fixture(scope="module")
def context():
    with metabin_rs.Context(threads=2) as context:
        yield context


def store_of(r1, r2, context):
    return reads_from_sequences(r1, r2, None, context).store


@pytest.fixture(scope="module")
def tiled(context):
    """A line at 10x and a circle at 30x, with each read's genome and place."""
    rng, (r1, r2, places) = np.random.default_rng(0), ([], [], [])
    for genome, pairs in enumerate(PAIRS):
        text = "".join(rng.choice(list("ACGT"), LENGTH)) * 2
        for start in rng.choice(LENGTH - INSERT * (genome == 0), pairs, replace=False):
            end = text[start + INSERT - READ : start + INSERT]
            r1.append(text[start : start + READ])
            r2.append(end[::-1].translate(str.maketrans("ACGT", "TGCA")))
            places += [(genome, start), (genome, (start + INSERT - READ) % LENGTH)]
    store = store_of(r1, r2, context)
    library = estimate(store, context, metabin_rs.Options())
    tiles = Tiles.of(store, overlap_rules(library, *choose_seeds(library, None)), context)
    return tiles, *np.transpose(places)


def test_a_tile_is_a_short_stretch_of_one_genome(tiled):
    tiles, genomes, places = tiled
    of_read = tiles.tiling.tiles()
    assert (of_read >= 0).mean() > 0.99
    for tile in range(len(tiles.groups)):
        assert len(set(genomes[of_read == tile])) == 1
        own = places[of_read == tile]
        assert min(np.ptp(own), np.ptp((own + LENGTH // 2) % LENGTH)) < 2_000


def test_tiles_add_up_to_each_genomes_length_and_depth(tiled, context):
    tiles, genomes, _ = tiled
    of_read, of_tile = tiles.tiling.tiles(), np.empty(len(tiles.groups), np.int32)
    of_tile[of_read[of_read >= 0]] = genomes[of_read >= 0]
    whole = tiles.groups.pooled(of_tile, 2, context.runtime)
    assert whole.length.tolist() == pytest.approx([LENGTH] * 2, rel=0.15)
    assert np.diff(whole.log_depth)[0] == pytest.approx(np.log2(3), abs=0.2)
    assert not len(whole.edges(context.runtime).ends)
    # The circle is a ring, and the line is not.
    rings = tiles.groups.graph.rings(context.runtime, 2 * LENGTH)
    assert np.array_equal(rings >= 0, of_tile == 1)
    assert (tiles.groups.graph.rings(context.runtime, LENGTH // 2) < 0).all()


def test_edges_count_the_pairs_that_span_two_tiles(tiled, context):
    tiles = tiled[0]
    ends = np.sort(tiles.tiling.tiles().reshape(-1, 2))
    expected = Counter((a, b) for a, b in ends.tolist() if 0 <= a < b)
    graph = pickle.loads(pickle.dumps(tiles.groups.graph))
    edges = Groups.of(graph, context.runtime).edges(context.runtime)
    found = zip(edges.ends.tolist(), edges.mates.tolist(), strict=True)
    assert {tuple(ends): mates for ends, mates in found if mates} == expected


@pytest.mark.parametrize("seed", range(5))
def test_a_branching_molecule_is_no_ring(context, seed):
    """Two genomes that share a stretch are a tree, whose side branches have no middle either."""
    length, forks = 100, (27, 29, 31, 68, 70, 72)
    ids = np.random.default_rng(seed).permutation(length + 24 * len(forks))
    line, branches = ids[:length], ids[length:].reshape(len(forks), -1)
    paths = [line, *([line[at], *branch] for at, branch in zip(forks, branches, strict=True))]
    steps = [step for path in paths for step in pairwise(path)]

    def rings(steps, count):
        nodes = np.zeros((count, 7), np.uint64)
        nodes[:, 0], nodes[:, 2] = 1_000, 200  # seeds and length
        sums = [5 * (name == "links") for name in _core.Graph.EDGE_COLUMNS]
        graph = _core.Graph(nodes, np.array([[*ends, *sums] for ends in steps], np.uint32))
        return graph.rings(context.runtime, 10**6)

    assert (rings(steps, len(ids)) < 0).all()
    assert (rings([(n, (n + 1) % length) for n in range(length)], length) == 0).all()


def handmade_graph():
    """Groups of 1, 2, 4 and 8 kb. 0 touches 1 and 2, which rival each other, and 2 touches 3."""
    nodes = np.zeros((4, 7), np.uint64)
    nodes[:, 0], nodes[:, 2] = 10_000, 1_024 << np.arange(4)  # seeds and length
    given = {
        (0, 1): {"mates": 3, "links": 1, "weight": 32},
        (0, 2): {"mates": 12},
        (1, 2): {"rivals": 7, "rivalry": 35},
        (2, 3): {"links": 15},
    }
    columns = _core.Graph.EDGE_COLUMNS
    edges = [[*ends, *(sums.get(name, 0) for name in columns)] for ends, sums in given.items()]
    return _core.Graph(nodes, np.array(edges, np.uint32))


def row(names, rows, *wanted):
    features = named(names, rows)
    return [float(features[name][0]) for name in wanted]


def test_a_pairs_features_are_what_their_names_say(context):
    graph = handmade_graph()
    expected = {
        **{"own_length": 10, "other_length": 11, "mates": 2, "links": 1, "link_weight": 0.5},
        **{"share_of_own_contacts": 4 / 16, "share_of_own_strongest": 4 / 12, "touching": 1},
        **{"share_of_other_contacts": 1, "other_rivals": 3, "own_rivals": 0, "rivals": 0},
        **{"own_forks": np.log2(1 + 12 * 7 / 8), "other_forks": 0},
    }
    found = row(graph.PAIR_FEATURES, graph.describe(np.array([[0, 1]], np.int32)), *expected)
    assert found == pytest.approx(list(expected.values()), abs=0.01)
    strongest = graph.strongest_contacts(context.runtime, 1, np.array([1, 1, 1, 0], bool))
    assert strongest.tolist() == [[0, 1], [0, 2]]


def test_a_groups_links_to_a_bin_are_what_their_names_say(context):
    graph, bins = handmade_graph(), np.array([0, 1, -1, 1], np.int32)
    whole = graph.contract(context.runtime, bins, 2)
    expected = {
        **{"links": 4, "mates": 0, "rivals": 3, "rivalry": 5, "groups_reached": 1},
        **{"share_of_own_contacts": 15 / 27, "mates_with_other_bins": np.log2(13)},
        **{"own_length": 12, "share_of_other_length": 0.4},
        **{"leaning_share": 0.8 * 15 / 27, "leaning_elsewhere": 0.5 * 12 / 27},
    }
    beliefs = bins, bins, np.array([0.5, 0.8, 0, 0.8], np.float32)
    rows = graph.describe_in_bins(beliefs, whole, np.array([[2, 1]], np.int32))
    assert row(graph.BIN_FEATURES, rows, *expected) == pytest.approx(
        list(expected.values()), abs=0.01
    )
    strongest = graph.strongest_bins(context.runtime, bins, np.array([2, 3], np.int32))
    assert strongest.tolist() == [[1, 0, -1], [-1, -1, -1]]
    assert graph.straddling(context.runtime, bins, bins).tolist() == [True, True, True, False]


def test_a_pair_follows_its_surer_mate(context):
    bins, sure = np.array([0, 0, 1, -1], np.int32), np.array([0.99, 0.6, 0.9, 0.8], np.float32)
    pairs = [(0, 1), (1, 2), (0, 2), (-1, 1), (3, 3), (-1, -1), (-1, -1)]
    store = store_of(*[["ACGT" * 10] * len(pairs)] * 2, context)
    copies = _core.Duplicates.listed(np.array([12, 2], np.uint32))  # the last is the second again
    tiling = _core.Tiling(np.array(pairs, np.int32).ravel(), len(bins), 0)
    labels, percent, alone = tiling.assign(context.runtime, store, copies, bins, sure)
    assert labels.tolist() == [0, 1, 0, 0, -1, -1, 1]
    assert percent.tolist() == [99, 86, 92, 60, 0, 0, 86]
    assert alone == 1
