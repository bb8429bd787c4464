"""A whole run: reads in, a result out."""

import logging
import os
import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from . import findings
from .context import Context
from .errors import UsageError
from .finish import make_result
from .inputs import Paths, StrPath, gather_lanes
from .labels import least_percent
from .methods.binning import Binning
from .methods.registry import DEFAULT_METHOD, method_named
from .options import Options
from .output import Output
from .reads import Reads, Sequences, load_reads, reads_from_sequences
from .result import Result

log = logging.getLogger("metabin_rs")

_BASES = re.compile(r"[ACGTUNRYKMSWBDHV]*\s*", re.IGNORECASE)


def bin_reads(
    r1: Paths | Sequences = None,
    r2: Paths | Sequences = None,
    *,
    single: Paths | Sequences = None,
    interleaved: Paths = None,
    samples: StrPath | None = None,
    method: str = DEFAULT_METHOD,
    bins: int | None = None,
    min_confidence: float | None = None,
    options: Options | None = None,
    output: Output | StrPath | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    tmp_dir: StrPath | None = None,
    progress: bool = False,
    executor: object = None,
) -> Result:
    """Sorts reads into one bin per species.

    `r1`, `r2`, `single` and `interleaved` each take a path or several, and `samples` the path of a
    sample sheet instead. The first three also take sequences in memory, as `str` or `bytes`.

    `bins` is the number of bins, if it is known, and `options` overrides other estimates.
    Fragments under `min_confidence` stay unbinned; by default 0.5 for `graph`, and 0 for
    `metacluster4`. With `output`, that folder is checked before the work and written after it;
    without, `Result.write` does so later. The last five arguments are those of `Context`.
    """
    chosen = method_named(method)
    options = options or Options()
    options = options if bins is None else replace(options, bins=bins)
    min_confidence = chosen.min_confidence if min_confidence is None else min_confidence
    least_percent(min_confidence)  # a bad one fails before the work
    output = output if output is None or isinstance(output, Output) else Output(output)
    given = {"r1": r1, "r2": r2, "single": single, "interleaved": interleaved, "samples": samples}
    with Context(threads, memory, tmp_dir, progress, executor) as context:
        chosen.preload()
        reads = _read(given, output, context)
        early = findings.read_length_note(reads.store)
        if early:
            log.warning("%s", early)
        parameters = {"method": method, **asdict(options)}
        binning = (
            chosen.bin_store(reads.store, context, options) if reads.store.reads else _nothing()
        )
        result = make_result(reads, binning, context, min_confidence, parameters)
        del binning  # its labels are copied
        if output and result.source:
            output.write(result, result.source, context)
    for note in result.notes:
        if note != early:
            log.warning("%s", note)
    return result


def _read(arguments: dict[str, Any], output: Output | None, context: Context) -> Reads:
    """Checks the inputs and the output folder, then loads the reads."""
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
            output.check()
        with context.stage("read"):
            return reads_from_sequences(
                given.get("r1"), given.get("r2"), given.get("single"), context
            )
    sheet = given.pop("samples", [])
    lanes = gather_lanes(**given, samples=arguments["samples"])
    if output:
        output.check([*sheet, *(path for lane in lanes for path in lane.paths)])
    with context.stage("read"):
        return load_reads(lanes, context, keep_streams=not (output and output.labels_only))


def _nothing() -> Binning:
    """What any method makes of no reads."""
    none = np.zeros(0)
    composition = np.zeros((0, 136), np.float32)
    return Binning(none.astype(np.int32), none.astype(np.uint8), none, composition, none, alone=0)


def _are_sequences(items: list[object], argument: Iterable[object]) -> bool:
    """A lone string is a path. A collection holds sequences if it starts with bases."""
    if isinstance(argument, str):
        return False
    first = items[0] if items else b""
    if isinstance(first, str):
        return bool(_BASES.fullmatch(first)) and not os.path.lexists(first)
    return not isinstance(first, os.PathLike)
