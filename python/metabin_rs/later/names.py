"""Carries an earlier result's names over to the bins that are the same genomes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..result.changes import Change
from ..result.labels import blocks
from ..result.outcome import Outcome
from ..runtime.context import Context
from .earlier import Earlier

# Two bins are linked if the new one covers this share of the earlier, or has this share of its
# reads in it. A relative of another species does neither.
MOSTLY = 0.5
# And it must cover this share, so that no scrap or plasmid is heir to a genome.
LEAST_COVERED = 0.1
# The estimate that records the highest number ever given, so that a lost bin's is not reused.
LAST_NUMBER = "last_bin_number"
BYTES_PER_FRAGMENT = 8


def keep_names[Named: Outcome](
    result: Named, store: _core.Store, earlier: Earlier, context: Context
) -> Named:
    """`result` with the `earlier` names, and a table of the changes. `store` has its reads."""
    index = earlier.index(context)
    context.need("matching the reads", BYTES_PER_FRAGMENT * store.fragments)
    with context.stage("keep names"):
        store.restore(context.runtime)
        _, windows = index.core.cover(context.runtime, store)
        shape = len(result.bins), len(earlier.files)
        covered, matched = _overlaps(result.labels, windows, index.bin, index.unique, shape)
        matched /= result.bins.fragments[:, None]
    old_names = earlier.summary.bins.names
    numbers = [int(name.removeprefix("bin")) for name in old_names]
    last = max(*numbers, int(earlier.summary.run.estimates.get(LAST_NUMBER) or 0))
    names, changes = inherit(covered, matched, old_names, last)
    last += len(set(names) - set(old_names))
    parameters = result.run.parameters | {"names_from": str(earlier.folder)}
    run = replace(
        result.run, parameters=parameters, estimates=result.run.estimates | {LAST_NUMBER: last}
    )
    bins = replace(result.bins, given_names=tuple(names))
    return replace(result, bins=bins, run=run, changes=changes)


def _overlaps(
    labels: NDArray[np.int32],
    windows: NDArray[np.int32],
    owners: NDArray[np.int32],
    unique: NDArray[np.bool_],
    shape: tuple[int, int],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each new and each earlier bin: the share of the earlier's windows in which the new one
    has the most fragments, and the number of its fragments that match."""
    from scipy.sparse import csr_array  # most runs keep no names, and need not wait for it

    counts = csr_array((len(owners), shape[0]), dtype=np.int64)
    for block in blocks(len(labels)):
        both = (labels[block] >= 0) & (windows[block] >= 0)
        cells = windows[block][both], labels[block][both]
        counts = counts + csr_array((np.ones(both.sum(), np.int64), cells), shape=counts.shape)
    table = counts.tocoo()
    covered, matched = np.zeros(shape), np.zeros(shape)
    np.add.at(matched, (table.col, owners[table.row]), table.data)
    order = np.lexsort((-table.data, table.row))
    first = order[np.diff(table.row[order], prepend=-1) > 0]
    first = first[unique[table.row[first]]]
    np.add.at(covered, (table.col[first], owners[table.row[first]]), 1)
    return covered / np.maximum(np.bincount(owners[unique], minlength=shape[1]), 1), matched


def inherit(
    covered: NDArray[np.float64], matched: NDArray[np.float64], old_names: list[str], last: int
) -> tuple[list[str], list[Change]]:
    """The new bins' names and the changes. The shares have a row for each new bin and a column for
    each earlier one. Fresh names are numbered after `last`."""
    linked = (covered >= LEAST_COVERED) & ((covered >= MOSTLY) | (matched >= MOSTLY))
    links = np.argwhere(linked)[np.argsort(-(covered * matched)[linked], kind="stable")].tolist()
    heirs: dict[int, str] = {}
    for new, old in links:
        if new not in heirs and old_names[old] not in heirs.values():
            heirs[new] = old_names[old]
    fresh = (f"bin{number:03}" for number in range(last + 1, last + 1 + len(linked)))
    names = [heirs.get(new) or next(fresh) for new in range(len(linked))]

    parents, children = linked.sum(axis=1), linked.sum(axis=0)
    changes = []
    for new, name in enumerate(names):
        for old in np.flatnonzero(linked[new]):
            kinds = ["split"] * int(children[old] > 1) + ["merged"] * int(parents[new] > 1)
            shares = float(covered[new, old]), float(matched[new, old])
            changes.append(Change(name, old_names[old], ",".join(kinds) or "same", *shares))
        if not parents[new]:
            changes.append(Change(name, None, "new"))
    return names, changes + [
        Change(None, old_names[old], "lost") for old in np.flatnonzero(children == 0)
    ]
