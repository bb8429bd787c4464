"""The published method: each phase alone, then all three on ordinary and awkward stores."""

import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import metabin_rs
from metabin_rs import Context, InputError, LimitError, Options, UsageError, library
from metabin_rs.demo import demo_genomes
from metabin_rs.inputs.lanes import gather_lanes
from metabin_rs.inputs.reads import load_reads, reads_from_sequences
from metabin_rs.inputs.tables import read_table
from metabin_rs.methods import metacluster4 as mc4
from metabin_rs.methods.metacluster4 import footrule, gaps, kmeans, merging, phase3
from metabin_rs.simulation import PROTOCOLS, Genome, read_fasta, simulate

REAL_READS = Path(__file__).parents[2] / "shared" / "reads" / "mix7"
PAPER_LEVEL = 0.8


@pytest.fixture(scope="module")
def context():
    with Context(threads=2) as context:
        yield context


def genomes(length, depths):
    starts = [(genome.species, read_fasta(genome.source)[0][:length]) for genome in demo_genomes()]
    return [
        Genome(name, [bases], depth) for (name, bases), depth in zip(starts, depths, strict=False)
    ]


def load(members, folder, context, protocol="paper"):
    made = simulate(members, folder, protocol=protocol, format="fasta", truth=False)
    if len(made.reads[0]) == 1:
        lanes = gather_lanes(single=made.reads[0][0])
    else:
        lanes = gather_lanes(samples=made.sheet)
    return load_reads(lanes, context, keep_streams=False).store, made.species


def phases(store, context):
    estimate = library.estimate(store, context, Options())
    groups = mc4.group_reads(store, context, estimate, mc4.choose_rules(estimate, Options()))
    return groups, mc4.profile_groups(store, context, estimate, groups)


@pytest.fixture(scope="module")
def community(tmp_path_factory, context):
    return load(genomes(200_000, [15, 25, 15]), tmp_path_factory.mktemp("reads"), context)


def random_profiles(species, groups, seed=0):
    """Groups of 8 kb from species that differ far more than their groups do."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.arange(groups) % species)
    counts = rng.multinomial(8000, rng.dirichlet(np.full(136, 5), species)[truth])
    length = np.full(groups, 8000)
    return mc4.Profiles(
        counts.astype(np.uint32), length, np.full(groups, 16), np.full(groups, 2)
    ), truth


def all_distances(a, b):
    return np.abs(a[:, None].astype(int) - b).sum(axis=2)


def test_footrule_is_the_sum_of_rank_differences(context):
    counts = np.random.default_rng(0).integers(0, 50, (footrule.ROWS_AT_ONCE + 9, 136))
    ranks = footrule.rank(counts)
    assert (ranks == counts.argsort(axis=1, kind="stable").argsort(axis=1)).all()
    centres = np.vstack([ranks[:3], 135 - ranks[:1]])
    naive = all_distances(centres, ranks)
    labels, apart = footrule.nearest(ranks, centres, context)
    assert (labels == naive.argmin(axis=0)).all()
    assert (apart == naive.min(axis=0)).all()
    assert (footrule.distances(ranks, centres[1], context) == naive[1]).all()


def test_pooling_sums_each_cluster():
    rng = np.random.default_rng(0)
    counts, labels = rng.integers(0, 1 << 32, (5000, 136), np.uint32), 2 * rng.integers(0, 3, 5000)
    naive = [counts[labels == cluster].sum(axis=0) for cluster in range(6)]
    assert (kmeans.pooled(counts, labels, 6) == naive).all()


def naive_merging(ranks, weights, labels, lengths, rule):
    distances, pairs = all_distances(ranks, ranks), np.outer(weights, weights)
    np.fill_diagonal(pairs, 0)
    labels = labels.copy()

    def mean(c, d):
        block = np.ix_(labels == c, labels == d)
        return np.average(distances[block], weights=pairs[block])

    while True:
        close = [
            (mean(c, d), c, d)
            for c, d in combinations(np.unique(labels), 2)
            if (mean(c, c) + mean(d, d)) / 2 > rule.alpha * mean(c, d)
            and lengths[np.isin(labels, (c, d))].sum() <= rule.longest
        ]
        if not close:
            return labels
        _, kept, gone = min(close)
        labels[labels == gone] = kept


@pytest.mark.parametrize("seed", range(4))
def test_merging_matches_the_naive_rule(seed):
    rng = np.random.default_rng(seed)
    labels, weights = np.arange(72) % 12, rng.integers(1, 30, 72)
    weights[:5] = 0
    centres = rng.normal(size=(4, 136))[np.arange(12) % 4] + rng.normal(size=(12, 136)) * 0.6
    ranks = footrule.rank(centres[labels] + rng.normal(size=(72, 136)))
    lengths, rule = rng.integers(1, 30, 72), merging.MergingRule(0.86, 1, 200 + 100 * seed)
    merged = merging.merge_clusters(ranks, weights, labels, lengths, rule)
    naive = naive_merging(ranks, weights, labels, lengths, rule)
    assert 1 < merged.max() + 1 < 12
    assert ((merged[:, None] == merged) == (naive[:, None] == naive)).all()


def test_outliers_lie_two_deviations_beyond_the_mean(context):
    profiles, truth = random_profiles(3, 300)
    weights = np.random.default_rng(0).integers(1, 30, 300)
    means = kmeans.KMeans(profiles.counts, weights, context)
    partition = means.refine(truth)
    found = means.inlier_weights(partition) == 0
    assert found.any()
    for cluster, apart in enumerate(all_distances(partition.centres, means.ranks)):
        inside = partition.labels == cluster
        by_weight = np.repeat(apart[inside], weights[inside])
        assert (found[inside] == (apart[inside] > by_weight.mean() + 2 * by_weight.std())).all()


@pytest.mark.parametrize("seed", range(4))
def test_kmeans_ends_with_each_group_at_its_nearest_centre(seed, context):
    means = kmeans.KMeans(random_profiles(3, 400)[0].counts, np.ones(400, np.int64), context)
    run = means.start(7, np.random.default_rng(seed))
    distances = all_distances(run.centres, means.ranks)
    assert (run.labels == distances.argmin(axis=0)).all()
    assert (run.distances == distances.min(axis=0)).all()


def test_strays_do_not_move_a_centre(context):
    profiles, truth = random_profiles(2, 200)
    own = profiles.counts[truth == 0]
    counts = np.vstack([own, profiles.counts[truth == 1][:20]])
    run = kmeans.KMeans(counts, np.ones(120, np.int64), context).refine(np.zeros(120, np.intp))
    assert (run.centres == footrule.rank([own.sum(axis=0)])).all()


def profiles_between(places, length=8000):
    """Groups on the line from one composition, at 0, to another, at 1."""
    rng = np.random.default_rng(0)
    start, end = rng.dirichlet(np.full(136, 5), 2)
    counts = rng.multinomial(8000, start + np.outer(places, end - start)).astype(np.uint32)
    profiles = random_profiles(1, len(places))[0]
    return replace(profiles, counts=counts, length=np.full(len(places), length))


def test_gaps_match_the_naive_sums(context):
    weights = np.random.default_rng(0).integers(1, 30, 300)
    means = kmeans.KMeans(profiles_between(np.linspace(0, 1, 300)).counts, weights, context)
    run = means.start(4, np.random.default_rng(0))
    found, weights = gaps.gaps(means, run), means.inlier_weights(run)
    apart = all_distances(run.centres, means.ranks)
    for c, d in combinations(range(4), 2):
        first, second = (
            np.repeat(apart[c] - apart[d], weights * (run.labels == each)) for each in (c, d)
        )
        naive = (second.mean() - first.mean()) / np.sqrt((first.var() + second.var()) / 2)
        assert found[c, d] == found[d, c] == pytest.approx(naive)


def test_a_wide_genome_is_one_bin_and_a_gap_makes_two(context):
    places = np.linspace(0, 1, 400)
    assert mc4.cluster_groups(profiles_between(places), context).labels.max() == 0
    places = places[abs(places - 0.5) > 0.2]
    labels = mc4.cluster_groups(profiles_between(places), context).labels
    assert metabin_rs.evaluate(places.round().astype(int), labels).f1 == 1


def test_an_outlier_is_unbinned_only_if_another_bin_is_as_close(context):
    places = np.r_[0.15, 0.5, np.arange(300) % 2]
    profiles = profiles_between(places)
    profiles.length[:2] = 500
    found = mc4.cluster_groups(profiles, context)
    assert found.labels[0] == found.labels[2] != found.labels[3]
    assert np.flatnonzero(found.labels < 0).tolist() == [1]
    assert np.flatnonzero(found.stability == 0).tolist() == [1]


def test_an_odd_stretch_does_not_take_one_of_the_given_bins(context):
    truth = np.arange(300) % 2
    profiles = profiles_between(0.4 * truth)
    profiles.counts[:2] = profiles_between([1, 1]).counts
    labels = mc4.cluster_groups(profiles, context, bins=2).labels
    assert metabin_rs.evaluate(truth[2:], labels[2:]).f1 == 1


@pytest.mark.parametrize("species", [1, 2, 9])
def test_the_number_of_species_is_found(species, context):
    profiles, truth = random_profiles(species, 600)
    found = mc4.cluster_groups(profiles, context)
    assert found.first_k > 3 * species
    assert metabin_rs.evaluate(truth, found.labels).f1 == 1
    assert found.stability.min() == 11 / 12


def test_outliers_do_not_join_two_species(context, monkeypatch):
    rng = np.random.default_rng(0)
    truth, ancestor = np.arange(600) % 2, rng.dirichlet(np.full(136, 5))
    shares = rng.dirichlet(13_500 * ancestor, 2)[truth]
    shares[:60] = [rng.dirichlet(500 * own) for own in shares[:60]]
    counts = rng.multinomial(8000, shares).astype(np.uint32)
    profiles = replace(random_profiles(1, 600)[0], counts=counts)
    monkeypatch.setattr(phase3, "_FEW_CLUSTERS", 2)
    monkeypatch.setattr(phase3, "_BASES_PER_CLUSTER", 10**9)
    assert mc4.cluster_groups(profiles, context, alpha=0.82).labels.max() == 1
    monkeypatch.setattr(kmeans, "_DEVIATIONS", 1e9)
    assert mc4.cluster_groups(profiles, context, alpha=0.82).labels.max() == 0


def test_ten_megabases_are_no_one_genome(context):
    profiles, _ = random_profiles(1, 200)
    profiles.length[:] = 50_000
    assert mc4.cluster_groups(profiles, context).labels.max() + 1 in (2, 3)
    assert mc4.cluster_groups(profiles, context, bins=1).labels.max() == 0


@pytest.mark.parametrize(("bins", "expected"), [(1, 1), (2, 2), (7, 7), (50, 40)])
def test_a_given_number_of_bins_is_met(bins, expected, context):
    found = mc4.cluster_groups(random_profiles(4, 40)[0], context, bins)
    assert np.unique(found.labels).tolist() == list(range(expected))


def test_a_group_between_two_species_is_less_stable(context):
    profiles, truth = random_profiles(2, 300)
    ends = [profiles.counts[truth == species].mean(axis=0) for species in (0, 1)]
    profiles.counts[:20] = [
        ends[0] * share + ends[1] * (1 - share) for share in np.linspace(0.45, 0.55, 20)
    ]
    profiles.length[:20] = 500
    stability = mc4.cluster_groups(profiles, context).stability
    assert stability[:20].min() < stability[20:].min()


def test_groups_are_pure_and_measure_their_genomes(community, context):
    store, truth = community
    groups, profiles = phases(store, context)
    assert metabin_rs.evaluate(truth, groups.labels).precision > 0.999
    assert (groups.labels < 0).mean() < 0.01
    assert 15_000 < np.average(groups.size, weights=groups.size) < 60_000
    assert groups.common < 0.02
    assert groups.size.sum() == pytest.approx(600_000, rel=0.1)
    assert profiles.length.sum() == pytest.approx(600_000, rel=0.1)
    assert np.average(groups.depth, weights=groups.size) == pytest.approx(55 / 3, rel=0.1)


def relatives(depths, divergence):
    """Descendants of one genome, any two of which differ at about `divergence` of their bases."""
    rng = np.random.default_rng(0)
    ancestor, members = rng.integers(0, 4, 100_000), []
    for number, depth in enumerate(depths):
        changes = rng.integers(1, 4, len(ancestor)) * (rng.random(len(ancestor)) < divergence / 2)
        bases = np.frombuffer(b"ACGT", np.uint8)[(ancestor + changes) % 4].tobytes()
        members.append(Genome(f"species {number}", [bases], depth))
    return members


@pytest.mark.parametrize("depths", [(15, 15, 15, 15), (15, 30, 60)])
def test_groups_of_close_relatives_stay_pure(depths, tmp_path, context):
    store, truth = load(relatives(depths, 0.1), tmp_path, context)
    groups, _ = phases(store, context)
    assert metabin_rs.evaluate(truth, groups.labels).precision > 0.93
    assert (groups.labels < 0).mean() < 0.01
    assert np.average(groups.size, weights=groups.size) > 8000


@pytest.mark.parametrize("divergence", [0.06, 0.1])
def test_the_share_of_common_wmers_is_measured(divergence, tmp_path, context):
    members = relatives((30, 30), divergence)
    first, second = (
        {member.source[0][at : at + 25] for at in range(100_000)} for member in members
    )
    groups, _ = phases(load(members, tmp_path, context)[0], context)
    assert groups.common == pytest.approx(len(first & second) / len(first | second), rel=0.3)


def test_the_bounds_drive_phase_1(community, context):
    store, _ = community
    estimate = library.estimate(store, context, Options())
    rules = mc4.choose_rules(estimate, Options())
    tighter = replace(rules, highest_limit=rules.highest_limit / 8)
    longer = mc4.choose_rules(estimate, Options(w=70))
    deeper = mc4.choose_rules(estimate, Options(depth=100))
    usual, small, sparse, large = (
        mc4.group_reads(store, context, estimate, each) for each in (rules, tighter, longer, deeper)
    )
    assert len(small.size) > 2 * len(usual.size) > 2 * len(large.size)
    assert (sparse.labels < 0).sum() > 5 * (usual.labels < 0).sum()


@pytest.mark.parametrize("depth", [960, 10_000])
def test_a_very_deep_genome_is_one_group_of_the_right_size(depth, tmp_path, context):
    store, _ = load(genomes(3000, [depth]), tmp_path, context)
    groups, profiles = phases(store, context)
    largest = groups.fragments().argmax()
    assert groups.fragments()[largest] > 0.97 * store.fragments
    assert groups.size[largest] == pytest.approx(3000, rel=0.25)
    assert profiles.length[largest] == pytest.approx(3000, rel=0.1)


def test_bins_are_right_whatever_the_threads_and_memory(community, context):
    store, truth = community
    binning = mc4.bin_store(store, context, Options())
    scores = metabin_rs.evaluate(truth, binning.labels)
    # Genomes this small have few groups, and the rule leaves their odd stretches in small bins.
    assert scores.precision > 0.95
    assert scores.sensitivity > 0.7
    assert ((binning.confidence > 0) == (binning.labels >= 0)).all()
    assert binning.genome_size.sum() == pytest.approx(600_000, rel=0.1)

    with Context(threads=1, memory="50M") as small, pytest.raises(LimitError) as refusal:
        mc4.bin_store(store, small, Options())
    with Context(threads=1, memory=re.search(r"(\d+M) would do", str(refusal.value))[1]) as enough:
        again = mc4.bin_store(store, enough, Options())
    assert (again.labels == binning.labels).all()
    assert (again.confidence == binning.confidence).all()


@pytest.mark.parametrize(
    ("protocol", "depths"),
    [
        (replace(PROTOCOLS["paper"], paired=False), [20, 20]),
        (replace(PROTOCOLS["modern"], trimmed=0.5), [20, 20]),
        (PROTOCOLS["paper"], [(15, 2), (1, 15)]),
    ],
    ids=["single", "mixed lengths", "two samples"],
)
def test_other_libraries(protocol, depths, tmp_path, context):
    store, truth = load(genomes(100_000, depths), tmp_path, context, protocol)
    scores = metabin_rs.evaluate(truth, mc4.bin_store(store, context, Options(bins=2)).labels)
    assert min(scores.precision, scores.sensitivity) > PAPER_LEVEL


BASES = "".join(np.random.default_rng(0).choice(list("ACGT"), 12_000))


@pytest.mark.parametrize(
    ("reads", "labels"),
    [
        ([], []),
        (["ACGT"], [-1]),
        (["N" * 80, "A" * 80, "A" * 80], [-1, -1, -1]),
        ([BASES[:100], BASES[200:300], BASES[20:120]], [0, -1, 0]),
        ([BASES[:10_000], BASES[2000:], BASES[5000:5060]], [0, 0, 0]),
    ],
    ids=["empty", "too short", "no seeds", "one overlap", "10 kb"],
)
def test_tiny_inputs(reads, labels, context):
    store = reads_from_sequences(None, None, reads, context).store
    binning = mc4.bin_store(store, context, Options())
    assert binning.labels.tolist() == labels
    assert binning.alone == labels.count(-1)
    assert binning.composition.shape == (max(labels, default=-1) + 1, 136)


def test_bad_arguments_are_named(community, context):
    store, _ = community
    with pytest.raises(UsageError, match="w must be from 20"):
        mc4.bin_store(store, context, Options(w=12))
    others = mc4.Groups(np.zeros(3, np.int32), np.array([100.0]), np.array([15.0]))
    with pytest.raises(InputError, match="not made from these reads"):
        mc4.profile_groups(store, context, library.Library(75, 0.01, 15), others)


@pytest.mark.skipif(not REAL_READS.exists(), reason="the real reads in ../shared are absent")
def test_real_reads_are_all_accounted_for():
    mates = (REAL_READS / f"reads_{mate}.fa.gz" for mate in (1, 2))
    result = metabin_rs.bin_reads(*mates, method="metacluster4")
    truth = read_table(REAL_READS / "truth.tsv.gz", "read")
    assert result.names() == truth["read"].to_pylist()
    assert len(result.labels) == len(truth)
    assert (result.labels >= 0).mean() > PAPER_LEVEL
