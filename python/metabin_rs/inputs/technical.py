"""Primers, barcodes, UMIs and unlisted adapters, found in each lane's reads and cut off."""

import logging
from collections.abc import Iterator, Sequence

from .. import _core, units
from ..errors import InputError
from ..runtime.context import Context
from .lanes import Lane

log = logging.getLogger("metabin_rs")

# Ragged ends are sought with an index of so many bytes for each base, or of the least worth making.
_INDEX, _LEAST_INDEX = 0.15, 8 << 20


def cut_technical(
    store: _core.Store, ledger: _core.Ledger, lanes: Sequence[Lane], context: Context
) -> list[Lane]:
    """Cuts the stored reads, and logs what was found. Raises `InputError` for fused mates.

    Returns the lanes whose mates are not the two ends of one molecule.
    """
    found: dict[str, list[Lane]] = {}
    index_bytes = max(int(min(_INDEX * store.bases, context.budget.room() / 2)), _LEAST_INDEX)
    findings = _core.cut_technical(context.runtime, store, ledger, index_bytes)
    for lane, own in zip(lanes, findings, strict=True):
        if own.fused:
            raise InputError(
                f"{lane.paths[0]}: each read is two reads end to end, like the mates of an unsplit "
                "SRA run; split them, as with fasterq-dump --split-3, and give them as pairs"
            )
        if what := ", ".join(_described(lane, own)):
            found.setdefault(what, []).append(lane)
    for what, alike in found.items():
        log.info("%s: ignoring technical sequence: %s", _named(alike), what)
    if copied := [lane for lane, own in zip(lanes, findings, strict=True) if own.copies]:
        log.info("%s: many of the single reads are copies of others", _named(copied))
    return [lane for lane, own in zip(lanes, findings, strict=True) if own.false_mates]


def _named(lanes: Sequence[Lane]) -> str:
    others = f" and {units.count(len(lanes) - 1, 'other lane')}" if lanes[1:] else ""
    return f"{lanes[0].paths[0]}{others}"


def _described(lane: Lane, found: _core.Findings) -> Iterator[str]:
    """Each thing that is ignored, in words."""
    for tag, side in found.tags:
        yield f"{tag} and all {side} it" if side else f"{tag} inside reads"
    for letter, leads in found.runs:
        yield f"poly-{letter} at the {'start' if leads else 'end'} of reads"
    names = ["reads"] if lane.layout == "single" else ["first mates", "second mates"]
    for mate, which in enumerate(names):
        ends = zip(("first", "last"), found.clips[mate], found.ragged[mate], strict=True)
        for end, bases, ragged in ends:
            if bases:
                yield f"the {end} {units.count(bases, 'base')} of {which}"
            if ragged:
                yield f"the {end} bases of those {which} that other reads contradict"
        for start, stop in found.hidden[mate]:
            yield f"bases {start + 1}-{stop} of {which}"
