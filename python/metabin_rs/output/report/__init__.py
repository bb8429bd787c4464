"""report.html: one page that works offline, with its figures as inline SVG."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
from numpy.typing import NDArray

from ... import units
from ...genomes.classes import count_classes
from ...result import notes, yields
from ...result.abundance import PRESENT_DEPTH, Abundance
from ...result.bins import FLAGS
from ...result.outcome import Outcome
from . import cells, colours, prose, samples, scatter


def write_report(path: Path, result: Outcome) -> None:
    bins, views = result.bins, result.views
    given_contigs = result.contigs if result.run.parameters.get("contigs") else None
    write_page(
        path,
        "report.html",
        result.abundance,
        result=result,
        bins=bins,
        table=_table(result),
        run=result.run,
        genome_line=yields.genome_line(bins, classes=False),
        class_counts=count_classes(bins.genomes.classes if bins.genomes else ()),
        headline=notes.headline(result),
        reasons=notes.unbinned_reasons(result),
        contigs=notes.contig_line(given_contigs) if given_contigs else None,
        quality=scatter.quality(bins),
        gc_depth=scatter.gc_depth(bins) if bins else None,
        composition=scatter.composition_map(bins, views) if bins and views else None,
        contacts=cells.contact_plot(views.contact_map) if views and views.contact_map else None,
        methods=prose.methods_paragraph(result),
        settings=prose.settings(result.run),
    )


def write_page(path: Path, template: str, abundance: Abundance, **values: object) -> None:
    """Fills a template of this folder. It extends page.html, and may include samples.html."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template(template).render(
        abundance=abundance,
        bars=None if abundance.element.all() else samples.stacked_bars(abundance),
        heat=samples.heat_map(abundance) if abundance.names else None,
        colours=colours.bin_colours(abundance),
        class_colours=colours.CLASSES,
        flags=FLAGS,
        present_depth=PRESENT_DEPTH,
        units=units,
        **values,
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _table(result: Outcome) -> dict[str, list[tuple[float, str]]]:
    """The columns of figures, with what each cell sorts by and what it shows."""
    bins, reads = result.bins, result.reads
    columns: dict[str, tuple[NDArray[Any], Callable[[float], str]]] = {}
    if bins.genomes:
        columns["Completeness"] = bins.genomes.completeness, units.percent
        columns["Contamination"] = bins.genomes.contamination, units.percent
        columns["Contigs"] = bins.genomes.contigs, "{:,}".format
        columns["N50"] = bins.genomes.n50, units.length
    columns["Size"] = bins.genome_size, units.length
    columns["Depth"] = bins.depth, units.depth
    columns["GC"] = 100 * bins.gc, units.percent
    columns["Reads"] = bins.reads, lambda count: units.share(count, reads)
    columns["Mixture"] = 100 * bins.mixture, units.percent
    return {
        name: [(-1 if math.isnan(v) else round(v, 2), text(v)) for v in values.tolist()]
        for name, (values, text) in columns.items()
    }
