"""MetaCluster 4.0 (Wang, Leung, Yiu and Chin, J Comput Biol 2012), phase by phase."""

import logging

import numpy as np

from ... import _core, library
from ...options import Options
from ...runtime.context import Context
from ..binning import UNBINNED, Binning
from .kmeans import pooled
from .phase1 import Groups, Rules, choose_rules, group_reads
from .phase2 import Profiles, profile_groups
from .phase3 import ALPHA, Clustering, cluster_groups

__all__ = [
    "Clustering",
    "Groups",
    "Profiles",
    "Rules",
    "bin_store",
    "choose_rules",
    "cluster_groups",
    "group_reads",
    "profile_groups",
]

log = logging.getLogger("metabin_rs")


def bin_store(store: _core.Store, context: Context, options: Options) -> Binning:
    """Run the three phases.

    A fragment's confidence is its group's `Clustering.stability`. It is not the chance of being
    right: relatives that share a bin do so stably.
    """
    with context.stage("estimate"):
        estimate = library.estimate(store, context, options)
        rules = choose_rules(estimate, options)
    with context.stage("group"):
        groups = group_reads(store, context, estimate, rules)
    alone = int(np.count_nonzero(groups.labels == UNBINNED))
    log.info("w = %d: %d groups, and %d fragments alone", rules.w, len(groups.size), alone)
    with context.stage("profile"):
        profiles = profile_groups(store, context, estimate, groups)
    with context.stage("cluster"):
        clustering = cluster_groups(profiles, context, options.bins)
    bins = int(clustering.labels.max(initial=UNBINNED)) + 1
    if bins < (options.bins or 0):
        log.warning("the reads form only %d groups, too few for %d bins", bins, options.bins)

    placed = clustering.labels != UNBINNED
    labels = clustering.labels[placed].astype(np.intp)
    counts = pooled(profiles.counts, clustering.labels.astype(np.intp) + 1, bins + 1)[1:]
    # A lone fragment's label of -1 picks the value that is appended for it.
    return Binning(
        labels=np.append(clustering.labels, np.int32(UNBINNED))[groups.labels],
        confidence=np.rint(100 * np.pad(clustering.stability, (0, 1))).astype(np.uint8)[
            groups.labels
        ],
        genome_size=np.bincount(labels, groups.size[placed], bins).astype(np.float64),
        composition=np.sqrt(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32),
        mixture=np.full(bins, np.nan),
        alone=alone,
        parameters={
            "read_length": estimate.read_length,
            "error_rate": estimate.error_rate,
            "depth": estimate.depth,
            "w": rules.w,
            "seed_length": rules.seed_length,
            "groups": len(groups.size),
            "common_wmers": groups.common,
            "first_k": clustering.first_k,
            "alpha": ALPHA,
        },
    )
