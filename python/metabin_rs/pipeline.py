"""A whole run: reads in, a result out."""

import logging
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from .errors import LimitError, UsageError
from .genomes.markers import assess
from .inputs.extras import ExtraInputs, Extras
from .inputs.lanes import Paths, StrPath, check_files, gather_lanes
from .inputs.reads import Reads, Sequences, load_reads, reads_from_sequences
from .inputs.unlike import part_unlike_lanes
from .later.earlier import Earlier
from .later.names import keep_names
from .methods.binning import UNBINNED, Binning, ContigBins
from .methods.registry import DEFAULT_METHOD, method_named
from .options import Options
from .output.result import Result, make_result
from .output.writing import Output
from .result import notes as findings
from .result.genomes import with_assembly, with_contigs
from .result.labels import least_percent
from .runtime.context import Context

log = logging.getLogger("metabin_rs")

_BASES = re.compile(r"[ACGTUNRYKMSWBDHV]*\s*", re.IGNORECASE)


def bin_reads(
    r1: Paths | Sequences = None,
    r2: Paths | Sequences = None,
    *,
    single: Paths | Sequences = None,
    interleaved: Paths = None,
    samples: StrPath | None = None,
    contigs: StrPath | None = None,
    hic_r1: Paths = None,
    hic_r2: Paths = None,
    enzymes: str | Iterable[str] | None = None,
    method: str = DEFAULT_METHOD,
    bins: int | None = None,
    min_confidence: float | None = None,
    names_from: StrPath | None = None,
    options: Options | None = None,
    genomes: bool | None = None,
    output: Output | StrPath | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp_dir: StrPath | None = None,
    progress: bool = False,
    executor: object = None,
) -> Result:
    """Sorts reads into one bin per species, and assembles each bin into a genome.

    `r1`, `r2`, `single` and `interleaved` each take a path or several, and `samples` the path of a
    sample sheet instead. The first three also take sequences in memory, as `str` or `bytes`.

    `contigs` is the path of an assembly, whose contigs are then binned too. `hic_r1` and `hic_r2`
    are the paths of a Hi-C library, and `enzymes` the names of its enzymes or its kit.

    `names_from` is the folder of an earlier result: bins that are the same genomes keep its names.

    `bins` is the number of bins, if it is known, and `options` overrides other estimates.
    Fragments under `min_confidence` stay unbinned; by default 0.5 for `graph`, and 0 for
    the others. `genomes=False` stops at the labels, as does an `output` with `labels_only`.
    With `output`, that folder is checked before the work and written after it;
    without, `Result.write` does so later. The last five arguments are those of `Context`.
    """
    chosen = method_named(method)
    options = options or Options()
    options = options if bins is None else replace(options, bins=bins)
    min_confidence = chosen.min_confidence if min_confidence is None else min_confidence
    least_percent(min_confidence)  # a bad one fails before the work
    output = output if output is None or isinstance(output, Output) else Output(output)
    given = {"r1": r1, "r2": r2, "single": single, "interleaved": interleaved, "samples": samples}
    extra = ExtraInputs.of(contigs, hic_r1, hic_r2, enzymes)
    chosen.check(options, contigs=contigs is not None, hic=bool(extra.hic))
    earlier = None if names_from is None else Earlier.open(names_from)
    with Context(threads, memory, tmp_dir, progress, executor) as context:
        context.meanwhile(chosen.preload)
        load = _checked(given, extra, output, context)
        extras = [_loaded(extra, context)] if extra.paths else []
        with context.stage("read"):
            reads = load()
            part_unlike_lanes(reads, context)
        early = findings.read_length_note(reads.store), findings.mates_note(reads.false_mates)
        for note in filter(None, early):
            log.warning("%s", note)
        parameters = {"method": method, **asdict(options), **extra.parameters}
        binning = (
            chosen.bin_store(reads.store, context, options, *extras)
            if reads.store.reads
            else _nothing(*extras)
        )
        result = make_result(reads, binning, context, min_confidence, parameters, extra.paths)
        del binning, extras  # its labels are copied
        if earlier:
            result = keep_names(result, reads.store, earlier, context)
        if not (output and output.labels_only) if genomes is None else genomes:
            result = _with_genomes(result, reads, output, context)
        if output and result.source:
            output.write(result, result.source, context)
    for note in result.notes:
        if note not in early:
            log.warning("%s", note)
    return result


def _with_genomes(result: Result, reads: Reads, output: Output | None, context: Context) -> Result:
    """If a bin is too large for the memory allowed, the bins are written before the error."""
    if result.contigs:
        return with_contigs(result, result.contigs, context)
    try:
        return with_assembly(result, reads.store, context)
    except LimitError as error:
        if not (output and result.source):
            raise
        output.write(result, result.source, context)
        raise LimitError(f"{error}; the bins are written, and `assemble` can go on") from error


def _loaded(extra: ExtraInputs, context: Context) -> Extras:
    return replace(
        extra.load(context), contamination=lambda genomes: assess(context, genomes).contamination
    )


def _checked(
    arguments: dict[str, Any], extra: ExtraInputs, output: Output | None, context: Context
) -> Callable[[], Reads]:
    """Checks the inputs and the output folder, and returns what loads the reads."""
    given: dict[str, list[Any]] = {
        name: [value] if isinstance(value, str | bytes | os.PathLike) else list(value)
        for name, value in arguments.items()
        if value is not None
    }
    in_memory = {name for name, items in given.items() if _are_sequences(items, arguments[name])}
    if in_memory:
        if in_memory != given.keys() or in_memory & {"interleaved", "samples"}:
            raise UsageError("sequences in memory go in r1, r2 or single, with no files beside")
        if output:
            output.claim(extra.paths, context)
        return lambda: reads_from_sequences(
            given.get("r1"), given.get("r2"), given.get("single"), context
        )
    sheet = given.pop("samples", [])
    lanes = gather_lanes(**given, samples=arguments["samples"])
    if extra.hic:
        check_files([*lanes, *extra.hic])
    if output:
        reads = (path for lane in lanes for path in lane.paths)
        output.claim([*sheet, *extra.paths, *reads], context)
    return lambda: load_reads(lanes, context, keep_streams=not output or output.rereads)


def _nothing(extras: Extras | None = None) -> Binning:
    """What any method makes of no reads."""
    none = np.zeros(0)
    composition = np.zeros((0, 136), np.float32)
    empty = Binning(none.astype(np.int32), none.astype(np.uint8), none, composition, none, alone=0)
    if not (extras and extras.assembly):
        return empty
    count = len(extras.assembly.names)
    unbinned = np.full(count, UNBINNED, np.int32), np.zeros(count, np.uint8)
    return replace(empty, contigs=ContigBins(extras.assembly, *unbinned))


def _are_sequences(items: list[object], argument: Iterable[object]) -> bool:
    """A lone string is a path. A collection holds sequences if it starts with bases."""
    if isinstance(argument, str):
        return False
    first = items[0] if items else b""
    if isinstance(first, str):
        return bool(_BASES.fullmatch(first)) and not os.path.lexists(first)
    return not isinstance(first, os.PathLike)
