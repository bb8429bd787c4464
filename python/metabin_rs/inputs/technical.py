"""Primers, barcodes, UMIs and unlisted adapters, found in each lane's reads and cut off."""

import logging
from collections.abc import Sequence

from .. import _core, units
from ..errors import InputError
from ..runtime.context import Context
from .lanes import Lane

log = logging.getLogger("metabin_rs")


def cut_technical(
    store: _core.Store, ledger: _core.Ledger, lanes: Sequence[Lane], context: Context
) -> list[Lane]:
    """Cuts the stored reads, and logs what was found. Raises `InputError` for fused mates.

    Returns the lanes whose mates are not the two ends of one molecule.
    """
    found: dict[str, list[Lane]] = {}
    findings = _core.cut_technical(context.runtime, store, ledger)
    for lane, (tags, clips, fused, _) in zip(lanes, findings, strict=True):
        if fused:
            raise InputError(
                f"{lane.paths[0]}: each read is two reads end to end, like the mates of an unsplit "
                "SRA run; split them, as with fasterq-dump --split-3, and give them as pairs"
            )
        reads = ["reads"] if lane.layout == "single" else ["first mates", "second mates"]
        parts = [f"{tag} and all {'before' if leads else 'after'} it" for tag, leads in tags]
        parts += [
            f"the {end} {units.count(bases, 'base')} of {which}"
            for which, ends in zip(reads, clips, strict=False)
            for end, bases in zip(("first", "last"), ends, strict=True)
            if bases
        ]
        if parts:
            found.setdefault(", ".join(parts), []).append(lane)
    for what, alike in found.items():
        others = f" and {units.count(len(alike) - 1, 'other lane')}" if alike[1:] else ""
        log.info("%s%s: ignoring technical sequence: %s", alike[0].paths[0], others, what)
    return [lane for lane, (*_, false_mates) in zip(lanes, findings, strict=True) if false_mates]
