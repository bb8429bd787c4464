"""The short table of bins with which a run ends."""

from itertools import islice
from typing import TYPE_CHECKING

from .. import units

if TYPE_CHECKING:
    from ..result.outcome import Outcome

# With its headline, the table fits a terminal of 24 lines.
MAX_ROWS = 15


def bin_table(result: Outcome) -> str:
    from ..result.notes import contig_line, headline  # it loads numpy
    from ..result.yields import genome_line

    bins, reads = result.bins, result.reads
    columns = {
        "bin": bins.names,
        "reads": [f"{count:,}" for count in bins.reads],
        "share": [units.share(count, reads) for count in bins.reads],
        "GC": [f"{gc:.1%}" for gc in bins.gc],
        "depth": [*map(units.depth, bins.depth)],
        "size": [*map(units.length, bins.genome_size)],
    }
    if bins.genomes:
        columns["complete"] = [*map(units.percent, bins.genomes.completeness)]
        columns["contam."] = [*map(units.percent, bins.genomes.contamination)]
    columns |= {"kind": bins.kind, "flags": [",".join(flags) for flags in bins.flags]}
    rows = [tuple(columns), *islice(zip(*columns.values(), strict=True), MAX_ROWS)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [headline(result)]
    if bins:
        lines.append(genome_line(bins))
    if result.contigs and result.run.parameters.get("contigs"):
        lines.append(contig_line(result.contigs))
    for name, *numbers, flags in rows if bins else []:
        cells = [name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:-1], strict=True), flags]
        lines.append("  ".join(cells).rstrip())
    if len(bins) > MAX_ROWS:
        lines.append(f"... and {len(bins) - MAX_ROWS:,} more in bins.tsv")
    return "\n".join(lines)
