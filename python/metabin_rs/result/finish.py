"""From a method's labels to a result: the confidence cut, the bins' order and their table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..inputs.reads import LoadedLane, Reads
from ..methods.binning import UNBINNED, Binning, ContigBins
from ..runtime.context import Context
from . import notes as findings
from .abundance import ratio
from .bins import Bins, Unbinned, elements_by_size
from .census import Census
from .labels import keep_bins, least_percent, unbin_below
from .outcome import Outcome, Source
from .run import Run, Value
from .views import Views


def finish(
    reads: Reads,
    binning: Binning,
    context: Context,
    min_confidence: float,
    parameters: dict[str, Value],
    other_inputs: Sequence[Path],
) -> tuple[Outcome, Source]:
    """Unbins what is under `min_confidence`, drops empty bins and numbers the rest by size."""
    least, count = least_percent(min_confidence), len(binning.genome_size)
    with context.stage("count bins"):
        census = Census.of(reads, binning, least, context)
        kept, depth = census.kept, census.sample_depth(binning)
        sizes = [counts.sum(axis=1) for counts in (kept.reads, kept.bases, kept.gc)]
        # Content settles ties, since the method's own numbering is arbitrary.
        order = np.lexsort([*binning.composition.T, *(-size for size in reversed(sizes))])
        # Reads that add up to no length or no depth are no bin.
        real = (sizes[0] > 0) & (binning.genome_size >= 1) & (depth.sum(axis=1) > 0)
        order = order[real[order]]
        labels, percent = _cut(binning.labels, binning.confidence, least, order, count)
    contigs, contact_map = binning.contigs, binning.contact_map
    if contigs:
        cut = _cut(contigs.labels, contigs.confidence_percent, least, order, count)
        contigs = ContigBins(contigs.assembly, *cut)
    if contact_map:
        strips = contact_map.bins.copy()
        keep_bins(strips, order, count, UNBINNED)
        contact_map = contact_map.renumbered(strips)
    element = elements_by_size(binning.genome_size) if binning.element is None else binning.element
    bins = Bins(
        sample_fragments=kept.fragments[order],
        sample_reads=kept.reads[order],
        sample_kept_bases=kept.kept_bases[order],
        sample_depth=depth[order],
        bases=sizes[1][order],
        gc=ratio(sizes[2][order], kept.kept_bases[order].sum(axis=1)),
        genome_size=binning.genome_size[order],
        mixture=binning.mixture[order],
        element=element[order],
    )
    left = census.everything.fragments - bins.sample_fragments.sum(axis=0)
    unbinned = Unbinned(
        alone=binning.alone,
        unplaced=int(left.sum()) - binning.alone - census.unsure,
        low_confidence=census.unsure,
        sample_fragments=left.tolist(),
        reads=int(census.everything.reads.sum() - bins.reads.sum()),
        bases=int(census.everything.bases.sum() - bins.bases.sum()),
    )
    settings = {
        "min_confidence": min_confidence,
        "threads": context.threads,
        "memory": context.memory,
    }
    run = Run(
        version=_core.__version__,
        parameters={**parameters, **settings},
        estimates=dict(binning.parameters),
        inputs=[_findable(lane) for lane in reads.lanes],
        stages=list(context.stages),
    )
    source = Source(reads, context, list(other_inputs))
    views = Views.of(binning.composition[order], contact_map)
    result = Outcome(labels, percent, bins, unbinned, reads.samples, run, [], views, contigs)
    lengths = findings.read_length_note(reads.store)
    outcome = findings.mates_note(reads.false_mates) or findings.outcome_note(result, reads.store)
    notes = lengths, outcome, findings.count_note(result), *binning.notes
    return replace(result, notes=[note for note in notes if note]), source


def _cut(
    labels: NDArray[np.int32],
    percent: NDArray[np.uint8],
    least: int,
    kept: NDArray[np.intp],
    bins: int,
) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Copies in which the bins `kept` are numbered in that order, and all else is unbinned."""
    labels, percent = labels.copy(), percent.copy()
    keep_bins(labels, kept, bins, UNBINNED)
    unbin_below(labels, percent, least)
    return labels, percent


def _findable(lane: LoadedLane) -> LoadedLane:
    """The lane, with paths that hold from any folder."""
    return replace(lane, paths=tuple(p.absolute() if p.is_file() else p for p in lane.paths))
