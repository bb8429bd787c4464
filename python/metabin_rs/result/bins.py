"""What is known of each bin, and of the reads in none."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..genomes.table import NO_CLASS, Genomes
from ..methods.binning import MIXED_FROM
from .abundance import genome_shares, is_present
from .readonly import ReadOnly, read_only

if TYPE_CHECKING:
    import pandas

# Above nearly all phages, plastids and plasmids, and below the smallest free-living cells.
SMALL_BELOW = 250_000
# A small bin is deep at this depth, or at this many times the depth of the typical large bin.
DEEP_FROM = 100
DEEP_FROM_TYPICAL = 4
# Below this depth gaps in coverage cut a genome into pieces too short to place reliably.
SHALLOW_BELOW = 5

GENOME_COLUMNS = ("contigs", "length", "n50", "completeness", "contamination")

FLAGS = {
    "mixed": "Probably holds more than one species, by its reads or by its marker genes.",
    "small_deep": "Small and deep, like PhiX, a phage, a plasmid, an organelle or an amplicon.",
    "shallow": f"Under {SHALLOW_BELOW}x deep, so its genome has gaps and short contigs.",
}


@dataclass(frozen=True, eq=False)
class Bins(ReadOnly):
    """A table with a row for each bin, largest first. A fragment's label is its row.

    Arrays whose names start with `sample_` have a column for each sample.
    """

    sample_fragments: NDArray[np.int64]
    sample_reads: NDArray[np.int64]
    sample_kept_bases: NDArray[np.int64]
    """The bases left after trimming, on which G+C content is measured."""
    sample_depth: NDArray[np.float64]
    """Measured before any cut by confidence."""
    bases: NDArray[np.int64]
    """As in the input and in the bin's files."""
    gc: NDArray[np.float64]
    """The share of the bases that are G or C."""
    genome_size: NDArray[np.float64]
    """The estimated length of distinct sequence, in bases."""
    mixture: NDArray[np.float64]
    """The estimated share of the bin that is of other species; NaN if it is not measured."""
    element: NDArray[np.bool_]
    """Whether the bin is a plasmid, a phage, an organelle or the like, and not a genome."""
    genomes: Genomes | None = None
    """The bins' assemblies. None if they were not assembled."""
    given_names: tuple[str, ...] | None = None
    """The bins' names, where they are not numbered by row."""
    mixed_from: float = MIXED_FROM
    """The `mixture` that raises the flag `mixed`. A loaded table keeps its own."""

    def __len__(self) -> int:
        return len(self.gc)

    def __repr__(self) -> str:
        return f"<Bins: {len(self)} bins>"

    @property
    def names(self) -> list[str]:
        return list(self._names)

    @property
    def kind(self) -> list[str]:
        return ["element" if element else "genome" for element in self.element.tolist()]

    @property
    def flags(self) -> list[tuple[str, ...]]:
        """For each bin, the keys of `FLAGS` that apply."""
        return list(self._flags)

    @cached_property
    def fragments(self) -> NDArray[np.int64]:
        return _row_sums(self.sample_fragments)

    @cached_property
    def reads(self) -> NDArray[np.int64]:
        return _row_sums(self.sample_reads)

    @cached_property
    def depth(self) -> NDArray[np.float64]:
        """All samples together."""
        return _row_sums(self.sample_depth)

    @cached_property
    def sample_present(self) -> NDArray[np.bool_]:
        """Whether the sample has more of the bin than stray reads give."""
        return read_only(is_present(self.sample_depth, self.genome_size))

    @cached_property
    def sample_abundance(self) -> NDArray[np.float64]:
        """Each genome's share of the genome copies in a sample's bins. NaN for an element."""
        return read_only(genome_shares(self.sample_depth, self.sample_present, self.element))

    def columns(self) -> dict[str, Any]:
        """The columns of bins.tsv that are not by sample, unrounded."""
        figures = ("fragments", "reads", "bases", "gc", "depth", "genome_size", "mixture")
        columns: dict[str, Any] = {"bin": self.names}
        columns |= {name: getattr(self, name) for name in figures}
        columns |= {"flags": [",".join(flags) for flags in self._flags], "kind": self.kind}
        if self.genomes:
            columns |= {name: getattr(self.genomes, name) for name in GENOME_COLUMNS}
            return columns | {"class": self.genomes.classes}
        columns |= {name: np.full(len(self), np.nan) for name in GENOME_COLUMNS}
        return columns | {"class": [NO_CLASS] * len(self)}

    def to_pandas(self) -> pandas.DataFrame:
        """`columns`, indexed by the bins' names. It needs pandas."""
        import pandas

        return (
            pandas.DataFrame(self.columns()).set_index("bin").replace({"class": {NO_CLASS: None}})
        )

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return self.given_names or tuple(f"bin{row + 1:03}" for row in range(len(self)))

    @cached_property
    def _flags(self) -> list[tuple[str, ...]]:
        small = self.genome_size < SMALL_BELOW
        shallow = self.depth < SHALLOW_BELOW
        sound = self.depth[~small & ~shallow]
        typical = float(np.median(sound)) if len(sound) else np.inf
        contaminated = self.genomes.mixed if self.genomes else False
        raised = {
            "mixed": (self.mixture >= self.mixed_from) | contaminated,
            "small_deep": small & (self.depth >= min(DEEP_FROM, DEEP_FROM_TYPICAL * typical)),
            "shallow": shallow,
        }
        return [tuple(flag for flag in FLAGS if raised[flag][row]) for row in range(len(self))]


@dataclass(frozen=True)
class Unbinned:
    """The fragments that are in no bin, by reason and by sample."""

    alone: int
    """They overlap no other read."""
    unplaced: int
    """They overlap others, but their group fits no bin."""
    low_confidence: int
    """They had a bin, with less than the minimum confidence."""
    sample_fragments: list[int]
    reads: int
    bases: int

    @property
    def fragments(self) -> int:
        return sum(self.sample_fragments)


def elements_by_size(genome_size: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which bins are elements, where no method has said."""
    return genome_size < SMALL_BELOW


def _row_sums(counts: NDArray[Any]) -> NDArray[Any]:
    return read_only(np.asarray(counts.sum(axis=1)))
