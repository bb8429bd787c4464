"""The reads of a run: read, checked and packed into the store."""

import logging
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from ..errors import FileError, InputError, UsageError
from ..runtime.context import Context
from . import distributed as cluster
from .lanes import DEFAULT_SAMPLE, Lane, Layout
from .technical import cut_technical

log = logging.getLogger("metabin_rs")

Sequences = Iterable[str | bytes]


@dataclass(frozen=True)
class LoadedLane(Lane):
    """A lane, and what was found in it."""

    format: str | None
    """Either "fasta" or "fastq", or None if it has no records."""
    digest: str
    """A hash of its files' text, whatever their compression."""
    fragments: int
    bases: int
    """Before trimming."""
    trimmed_reads: int
    """The reads that lost an adapter, a poly-G tail or Ns at an end."""
    trimmed_bases: int

    @property
    def reads(self) -> int:
        return self.fragments * (1 if self.layout == "single" else 2)


@dataclass(frozen=True)
class Tally:
    """Counts with a row for each bin, a last row for the unbinned, and a column for each sample."""

    fragments: NDArray[np.int64]
    reads: NDArray[np.int64]
    bases: NDArray[np.int64]
    """As in the input and in the bins' files: not trimmed."""
    kept_bases: NDArray[np.int64]
    """What trimming left. Depth and G+C content are measured on these."""
    gc: NDArray[np.int64]
    """How many of `kept_bases` are G or C."""


class Reads:
    """Every read of a run. It stays usable after the context that loaded it has closed."""

    def __init__(
        self,
        lanes: Sequence[Lane],
        inputs: _core.Inputs,
        context: Context,
        *,
        rereadable: bool,
        shared: Sequence[cluster.SharedLane] = (),
    ) -> None:
        """`shared` has the lanes again if a cluster's workers can read them."""
        self.shared = shared
        if context.workers and shared:
            cluster.check_seen(shared, context.workers)
        self.store, self.ledger = (
            cluster.load(shared, context.workers, context)
            if context.workers and shared
            else context.budget.load(
                partial(_core.load_reads, context.runtime, inputs, (0, 1), context.scratch)
            )
        )
        self.false_mates = cut_technical(self.store, self.ledger, lanes, context)
        self.samples = _sample_names(lanes)
        self.store_samples = self.samples
        """The sample behind each of the store's sample numbers. Unlike lanes may have one each."""
        self.lanes = [
            LoadedLane(lane.sample, lane.layout, lane.paths, format_, f"{digest:016x}", *counts)
            for lane, (format_, digest, counts) in zip(lanes, self.ledger.lanes, strict=True)
        ]
        self.inputs = inputs if rereadable else None
        """For a second pass; None if a pipe was not kept."""
        for lane in self.lanes:
            if not lane.fragments:
                log.warning("%s: there are no reads in it", " and ".join(map(str, lane.paths)))

    def names(self) -> list[str]:
        """Each fragment's ID, as in the assignments."""
        return self.ledger.ids(self.store).decode(errors="surrogateescape").split("\n")[:-1]

    def tally(self, labels: ArrayLike, bins: int, context: Context) -> Tally:
        """Count what each bin holds of each sample. A label is a bin's number, or -1."""
        checked = per_fragment("labels", labels, self.store.fragments, -1, bins - 1, np.int32)
        samples = len(self.store_samples)
        counts = _core.tally(context.runtime, self.store, self.ledger, checked, bins, samples)
        by_number = counts.astype(np.int64).reshape(bins + 1, samples, -1).transpose(1, 2, 0)
        by_sample = {name: np.zeros_like(by_number[0]) for name in self.samples}
        for name, part in zip(self.store_samples, by_number, strict=True):
            by_sample[name] += part
        return Tally(*np.stack([*by_sample.values()], axis=2))


def load_reads(lanes: Sequence[Lane], context: Context, *, keep_streams: bool) -> Reads:
    """Read, check, trim and pack `lanes`. Writing bins from pipes needs `keep_streams`."""
    inputs = open_lanes(lanes, context, keep_streams)
    if inputs.has_pipes:
        return Reads(lanes, inputs, context, rereadable=keep_streams)
    shared = [
        cluster.SharedLane(*layout, [path.resolve() for path in lane.paths])
        for lane, layout in zip(lanes, _layouts(lanes), strict=True)
    ]
    return Reads(lanes, inputs, context, rereadable=True, shared=shared)


def reads_from_sequences(
    r1: Sequences | None, r2: Sequences | None, single: Sequences | None, context: Context
) -> Reads:
    """Load sequences in memory: pairs first, then single reads, named by their number from 0."""
    if (r1 is None) != (r2 is None):
        raise UsageError("give both r1 and r2, or give the reads as single")
    given: dict[Layout, dict[str, Sequences]] = {}
    if r1 is not None and r2 is not None:
        given["paired"] = {"r1": r1, "r2": r2}
    if single is not None:
        given["single"] = {"single": single}
    if not given:
        raise UsageError("no reads were given")
    lanes = [Lane(DEFAULT_SAMPLE, layout, tuple(map(Path, s))) for layout, s in given.items()]
    with tempfile.TemporaryDirectory(dir=context.scratch) as folder:
        first = 0
        for mates in given.values():
            counts = [_write_fasta(Path(folder, name), mates[name], first) for name in mates]
            if len(set(counts)) > 1:
                raise InputError(f"r1 has {counts[0]} sequences but r2 has {counts[1]}")
            first += counts[0]
        files = [(name, folder / name) for lane in lanes for name in lane.paths]
        inputs = _core.Inputs.held(_layouts(lanes), files)
    return Reads(lanes, inputs, context, rereadable=True)


def _sample_names(lanes: Sequence[Lane]) -> list[str]:
    return list(dict.fromkeys(lane.sample for lane in lanes))


def _layouts(lanes: Sequence[Lane]) -> list[tuple[int, str]]:
    numbers = {name: number for number, name in enumerate(_sample_names(lanes))}
    return [(numbers[lane.sample], lane.layout) for lane in lanes]


def open_lanes(lanes: Sequence[Lane], context: Context, keep_streams: bool) -> _core.Inputs:
    """The lanes' files, ready for a pass."""
    paths = [path for lane in lanes for path in lane.paths]
    return _core.Inputs(_layouts(lanes), paths, context.scratch, keep_streams)


def _write_fasta(path: Path, sequences: Sequences, first: int) -> int:
    """Number the records from `first`, and return how many there are."""
    if isinstance(sequences, str | bytes):
        raise UsageError(f"{path.name}: expected a list of sequences, but got one string")
    count = 0
    try:
        with path.open("wb") as file:
            for count, sequence in enumerate(sequences, 1):
                text = sequence.encode(errors="replace") if isinstance(sequence, str) else sequence
                if not isinstance(text, bytes) or b">" in text:
                    raise InputError(
                        f"{path.name}, record {count}: expected bases, but got {sequence!r:.40}"
                    )
                file.write(b">%d\n%b\n" % (first + count - 1, text))
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    return count


def per_fragment[Integer: (np.int32, np.uint8)](
    name: str, values: ArrayLike, count: int, least: int, most: int, dtype: type[Integer]
) -> NDArray[Integer]:
    """`values` as the core takes them, if there are `count` whole numbers within the bounds."""
    array = np.asarray(values)
    if array.shape != (count,):
        raise UsageError(f"expected {count} {name}, one for each pair or single read")
    if count and not (array.dtype.kind in "iu" and least <= array.min() and array.max() <= most):
        raise UsageError(f"{name} must be whole numbers from {least} to {most}")
    return np.ascontiguousarray(array, dtype)
