"""The truth, the assignments and contigs' lengths, from their files."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..errors import InputError
from ..inputs.cells import SHARED_BINS_TAG
from ..inputs.files import fasta_records
from ..inputs.tables import Column, read_table
from ..methods.agreement import Counts
from ..methods.binning import UNBINNED
from ..output.folder import ASSIGNMENTS, BIN_TABLE, CAMI, CONTIG_TABLE, SUMMARY
from .join import IdReport, join
from .labels import Labels
from .matching import respelled, share_found, unguarded
from .trust import Claims

PathLike = str | os.PathLike[str]

# CAMISIM's tables have the IDs of its files in `anonymous_*`, beside the original ones.
_IDS = ("anonymous read id", "anonymous contig id", "read id", "read name", "contig", "contig id")
ID = Column("read", (*_IDS, "contig name", "sequence id", "id"), may_start_with_hash=True)
SPECIES = Column("species", ("genome", "genome id", "bin id"))
BIN = Column(
    "bin", ("bin id", "bin name", "cluster", "cluster id", "cluster name"), may_be_blank=True
)
SAMPLE = Column("sample", required=False, cami_tag="SampleID")
LENGTH = Column("length", required=False)
CONFIDENCE = Column("confidence", required=False)
# R writes 100000 as 1e+05. In 1.200 the point may be a mark of thousands.
_LENGTH = r"^([1-9]\d{0,11}(\.0)?|[1-9](\.\d+)?[eE]\+?0?\d)$"
_NUMBER = r"^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
SECTION = Column("cami section", required=False, cami_tag="SampleID")
SHARED = Column("cami shared", required=False, cami_tag=SHARED_BINS_TAG)


@dataclass(frozen=True)
class Rows:
    """What is known of each row of the truth."""

    species: Labels
    bins: Labels
    lengths: Counts | None
    ids: IdReport
    claims: Claims


def load(truth_path: PathLike, assigned_path: PathLike, contigs: PathLike | None) -> Rows:
    truth = _read(truth_path, SPECIES, LENGTH)
    if Path(assigned_path).is_dir():
        assigned_path = _table_in(Path(assigned_path), truth)
    assigned = _read(assigned_path, BIN, CONFIDENCE, SECTION, SHARED)
    truth, assigned = respelled(truth, assigned)
    rows, report = join(truth, assigned)
    if report.missing == len(truth):
        raise InputError(
            f"no ID in common: {truth_path} has IDs like {truth['read'][0].as_py()!r}, "
            f"and {assigned_path} like {assigned['read'][0].as_py()!r}"
        )

    species, bins = Labels.of_species(truth["species"]), Labels.of_bins(assigned["bin"])
    if _binned_apart(assigned):
        bins = bins.within(Labels.of_species(assigned[SECTION.name].fill_null("")))
        if "sample" in truth.schema.names:
            species = species.within(Labels.of_species(truth["sample"].fill_null("")))
    codes = np.append(bins.codes, np.int32(UNBINNED))[rows]  # an absent row is the last
    lengths: Counts | None
    if contigs is not None:
        lengths = _lengths_in_fasta(truth["read"], contigs)
    else:
        lengths = _stated_lengths(truth, truth_path) if "length" in truth.schema.names else None
    claims = replace(_flags(Path(assigned_path)), confidence=_confidence(assigned, rows))
    return Rows(species, Labels(codes, bins.names), lengths, report, claims)


def _read(path: PathLike, label: Column, *more: Column) -> pa.Table:
    table = read_table(path, ID, label, SAMPLE, *more, headerless=label is BIN)
    if not len(table):
        raise InputError(f"{path}: the table has no rows to score")
    return unguarded(unguarded(table, "read"), "sample")


def _table_in(folder: Path, truth: pa.Table) -> Path:
    """A result's table of contigs if the truth is of those, and else its table of reads."""
    contigs = folder / CONTIG_TABLE
    filled = contigs.is_file() and contigs.stat().st_size
    if filled and share_found(*respelled(truth, _read(contigs, BIN))):
        return contigs
    return folder / ASSIGNMENTS


def _binned_apart(assigned: pa.Table) -> bool:
    """Each section of a CAMI file has bins of its own, unless it says that they are shared."""
    names = assigned.schema.names
    if SECTION.name not in names or SHARED.name in names:
        return False
    return len(pc.unique(assigned[SECTION.name])) > 1


def _flags(assignments: Path) -> Claims:
    """From the table of bins beside a run's assignments."""
    table = assignments.with_name(BIN_TABLE)
    if assignments.name not in (ASSIGNMENTS, CAMI, CONTIG_TABLE) or not (
        table.is_file() and assignments.with_name(SUMMARY).is_file()
    ):
        return Claims()
    optional = (Column(name, required=False) for name in ("flags", "kind"))
    rows = read_table(table, "bin", *optional).to_pylist()
    return Claims(
        mixed={row["bin"] for row in rows if "mixed" in row.get("flags", "").split(",")},
        elements={row["bin"] for row in rows if row.get("kind") == "element"},
    )


def _confidence(assigned: pa.Table, rows: Counts) -> NDArray[np.float64] | None:
    """None unless the column holds probabilities: other programs may mean anything by it."""
    if CONFIDENCE.name not in assigned.schema.names:
        return None
    texts = pc.unique(assigned[CONFIDENCE.name])
    dotted = pc.replace_substring(texts, ",", ".")
    numbers = pc.if_else(pc.match_substring_regex(dotted, _NUMBER), dotted, "nan")
    values = np.append(numbers.cast(pa.float64()).to_numpy(), 0)  # an absent row is the last
    codes = pc.index_in(assigned[CONFIDENCE.name], texts).to_numpy()
    stated = np.asarray(values[np.append(codes, np.int32(len(texts)))[rows]])
    return stated if (stated <= 1).all() else None


def _stated_lengths(truth: pa.Table, path: PathLike) -> Counts:
    valid = pc.match_substring_regex(truth["length"], _LENGTH)
    if not pc.all(valid).as_py():
        row = truth.filter(pc.invert(valid)).slice(0, 1).to_pylist()[0]
        raise InputError(
            f"{path}: {row['read']!r} has length {row['length']!r}; expected digits alone"
        )
    return np.asarray(np.rint(truth["length"].cast(pa.float64()).to_numpy()), np.int64)


def _lengths_in_fasta(ids: pa.ChunkedArray, path: PathLike) -> Counts:
    lengths = {name: len(sequence) for name, sequence in fasta_records(path)}
    names = ids.to_pylist()
    if absent := [name for name in names if not lengths.get(name)]:
        raise InputError(f"{path}: has no sequence for {absent[0]!r}, which is in the truth")
    return np.array([lengths[name] for name in names], np.int64)
