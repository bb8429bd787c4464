"""Adds genomes to an outcome: each bin's contigs, and their size and quality."""

from dataclasses import replace

from .. import _core, units
from ..genomes.assembly import Order, assemble_bins
from ..genomes.contigs import AssembledContigs, by_bin
from ..genomes.measure import measure
from ..methods.binning import ContigBins
from ..runtime.context import Context
from .outcome import Outcome

# Past this a bin is a plant's or an animal's, which takes many gigabytes and another assembler.
LARGEST_GENOME = 200_000_000


def with_assembly[Kind: Outcome](outcome: Kind, store: _core.Store, context: Context) -> Kind:
    """Assembles each bin from the reads in `store`, and measures the genomes."""
    bins, earlier = outcome.bins, len(context.stages)
    columns = bins.fragments, bins.sample_kept_bases.sum(axis=1), bins.genome_size
    rows = zip(*(column.tolist() for column in columns), strict=True)
    orders = [Order(label, *row) for label, row in enumerate(rows)]
    wanted = [order for order in orders if not order.genome_size > LARGEST_GENOME]
    with context.stage("assemble"):
        found = assemble_bins(store, outcome.labels, wanted, context)
    contigs = AssembledContigs.of([found.get(label, []) for label in range(len(bins))], bins.names)
    notes = [
        f"{name} was not assembled: it is over {units.length(LARGEST_GENOME)}, like a host's"
        for label, name in enumerate(bins.names)
        if label not in found
    ]
    run = replace(outcome.run, stages=[*outcome.run.stages, *context.stages[earlier:]])
    notes = list(dict.fromkeys([*outcome.notes, *notes]))
    return with_contigs(replace(outcome, run=run, notes=notes), contigs, context)


def with_contigs[Kind: Outcome](outcome: Kind, contigs: ContigBins, context: Context) -> Kind:
    """Takes `contigs` as the bins' genomes, and measures them."""
    bins, sequences = outcome.bins, contigs.assembly.sequences
    with context.stage("find markers"):
        genomes = [[sequences[at] for at in numbers] for numbers in by_bin(contigs, len(bins))]
        table = measure(genomes, bins.element, context)
    run = replace(outcome.run, stages=[*outcome.run.stages, context.stages[-1]])
    return replace(outcome, bins=replace(bins, genomes=table), run=run, contigs=contigs)
