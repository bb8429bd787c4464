"""An earlier result's genomes, and their index."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..errors import InputError
from ..inputs.files import fasta_records
from ..inputs.lanes import StrPath
from ..output.folder import BINS, SUMMARY
from ..output.summary import Summary, read_summary
from ..runtime.context import Context

# The genomes' text, their seeds in a table, and the counts by window.
BYTES_PER_BASE = 4.5


@dataclass(frozen=True)
class Index:
    """The genomes, cut into windows. The arrays have an entry for each window."""

    core: _core.Reference
    bin: NDArray[np.int32]
    """In rising order."""
    unique: NDArray[np.bool_]
    """Whether no other window of any bin has much the same sequence."""
    inner: NDArray[np.bool_]
    """Whether it is away from its contig's ends, where reads are lost."""


@dataclass(frozen=True)
class Earlier:
    folder: Path
    summary: Summary
    files: list[Path | None]
    """Each bin's contigs, if it has any."""

    @classmethod
    def open(cls, folder: StrPath) -> Self:
        """Checks that the folder holds a result with its genomes, and reads none of them yet."""
        folder = Path(folder)
        summary = read_summary(folder / SUMMARY)
        bins = summary.bins
        paths = [folder / BINS / f"{name}.fa" for name in bins.names]
        files = [path if path.is_file() else None for path in paths]
        for row in np.flatnonzero(bins.genomes.contigs) if bins.genomes else ():
            if not files[row]:
                raise InputError(f"{paths[row]}: this genome of the earlier result is missing")
        if not any(files):
            cause = (
                "none of its bins gave a contig"
                if bins.genomes or not bins
                else f"`metabin-rs assemble {shlex.quote(str(folder))}` makes them"
            )
            raise InputError(f"{folder}: this result has no genomes to compare reads with; {cause}")
        return cls(folder, summary, files)

    def index(self, context: Context) -> Index:
        size = sum(file.stat().st_size for file in self.files if file)
        context.need("indexing the earlier genomes", BYTES_PER_BASE * size)
        with context.stage("index genomes"):
            genomes = [[s for _, s in fasta_records(file)] if file else [] for file in self.files]
            core = _core.Reference(context.runtime, genomes)
        return Index(core, *core.windows())
