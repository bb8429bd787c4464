from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar, Self, final

import numpy as np
from numpy.typing import NDArray

from .methods.metacluster4 import Rules

__version__: str
MAX_READ_LENGTH: int

@final
class Runtime:
    def __new__(
        cls, threads: int, on_progress: Callable[[int, int], object] | None = None
    ) -> Self: ...
    @staticmethod
    def set_frugal(frugal: bool) -> None: ...
    @staticmethod
    def share_one_heap() -> None: ...
    def release_memory(self) -> None: ...

@final
class Store:
    MOLECULE_BITS: ClassVar[int]
    @property
    def reads(self) -> int: ...
    @property
    def fragments(self) -> int: ...
    @property
    def samples(self) -> int: ...
    @property
    def bases(self) -> int: ...
    @property
    def usable(self) -> tuple[int, float]: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def copied(self) -> bool: ...
    def known_share(self, runtime: Runtime, length: int) -> float: ...
    def chunk_starts(self) -> list[int]: ...
    def sketch(self, runtime: Runtime, one_in: int) -> list[NDArray[np.uint64]]: ...
    def set_samples(self, runtime: Runtime, samples: Sequence[int]) -> None: ...
    def spill(self, runtime: Runtime, path: Path) -> None: ...
    def restore(self, runtime: Runtime) -> None: ...
    @staticmethod
    def open_spilled(runtime: Runtime, path: Path) -> Store: ...
    @staticmethod
    def open(runtime: Runtime, path: Path, chunks: tuple[int, int] | None = None) -> Store: ...

@final
class Findings:
    @property
    def runs(self) -> list[tuple[str, bool]]: ...
    @property
    def tags(self) -> list[tuple[str, str | None]]: ...
    @property
    def clips(self) -> list[list[int]]: ...
    @property
    def ragged(self) -> list[list[bool]]: ...
    @property
    def hidden(self) -> list[list[list[int]]]: ...
    @property
    def fused(self) -> bool: ...
    @property
    def false_mates(self) -> bool: ...
    @property
    def copies(self) -> bool: ...

def cut_technical(
    runtime: Runtime, store: Store, ledger: Ledger, index_bytes: int
) -> list[Findings]: ...
def survey(
    runtime: Runtime, store: Store, seed_length: int, radius: int
) -> tuple[NDArray[np.uint32], int]: ...
def assembly_bytes(order: tuple[int, int, int, float]) -> tuple[int, int]: ...
def assemble(
    runtime: Runtime,
    store: Store,
    labels: NDArray[np.int32],
    orders: Sequence[tuple[int, int, int, float]],
    memory: int,
) -> list[list[tuple[bytes, float, bool]]]: ...
def tetramer_names() -> list[str]: ...
def count_tetramers(runtime: Runtime, contigs: Sequence[bytes]) -> NDArray[np.uint32]: ...

@final
class SeedMap:
    def __new__(
        cls,
        runtime: Runtime,
        store: Store,
        owners: NDArray[np.int32],
        seed_length: int,
        radius: int,
    ) -> Self: ...
    def locate(
        self, runtime: Runtime, store: Store, wanted: NDArray[np.bool_], shared: bool
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
    def contacts(
        self, runtime: Runtime, store: Store, index_bytes: int
    ) -> tuple[NDArray[np.uint32], int, int]: ...

def pack_contigs(runtime: Runtime, contigs: Sequence[bytes]) -> tuple[Store, NDArray[np.int32]]: ...
def count_sites(
    runtime: Runtime, store: Store, owners: NDArray[np.int32], count: int, motifs: Sequence[str]
) -> NDArray[np.uint64]: ...

@final
class Reference:
    WINDOW: ClassVar[int]
    def __new__(cls, runtime: Runtime, genomes: Sequence[Sequence[bytes]]) -> Self: ...
    def windows(self) -> tuple[NDArray[np.int32], NDArray[np.bool_], NDArray[np.bool_]]: ...
    def cover(
        self, runtime: Runtime, store: Store
    ) -> tuple[NDArray[np.uint64], NDArray[np.int32]]: ...

@final
class MarkerSearcher:
    def __new__(
        cls,
        runtime: Runtime,
        lengths: Sequence[int],
        columns: NDArray[np.int8],
        seed_thresholds: Sequence[int],
        codons: NDArray[np.int8],
    ) -> Self: ...
    def search(self, runtime: Runtime, contigs: Sequence[bytes]) -> NDArray[np.int64]: ...

@final
class Inputs:
    def __new__(
        cls,
        lanes: Sequence[tuple[int, str]],
        paths: Sequence[Path | str],
        scratch: Path,
        keep_streams: bool,
    ) -> Self: ...
    @staticmethod
    def held(lanes: Sequence[tuple[int, str]], files: Sequence[tuple[Path, Path]]) -> Inputs: ...
    @property
    def has_pipes(self) -> bool: ...

@final
class Ledger:
    @property
    def lanes(self) -> list[tuple[str | None, int, list[int]]]: ...
    def ids(self, store: Store) -> bytes: ...

def check_start(path: Path) -> None: ...
def starts_interleaved(path: Path) -> bool: ...

class Full(Exception): ...

def read_whole(runtime: Runtime, path: Path, room: int) -> bytes: ...
def read_fasta(runtime: Runtime, path: Path, room: int) -> list[tuple[str, bytes]]: ...
def load_reads(
    runtime: Runtime,
    inputs: Inputs,
    share: tuple[int, int],
    scratch: Path,
    room: int,
    per_read: int,
) -> tuple[Store, Ledger]: ...
def save_part(runtime: Runtime, path: Path, store: Store, ledger: Ledger) -> None: ...
def gather_parts(
    runtime: Runtime, runs: Sequence[Sequence[Path]], scratch: Path, room: int, per_read: int
) -> tuple[Store, Ledger]: ...
def write_assignments(
    runtime: Runtime,
    path: Path,
    store: Store,
    ledger: Ledger,
    samples: Sequence[str],
    bins: Sequence[str],
    labels: NDArray[np.int32],
    confidence: NDArray[np.uint8],
) -> None: ...
def append_cami_rows(
    runtime: Runtime,
    path: Path,
    inputs: Inputs,
    lane: tuple[int, int, int],
    bins: Sequence[str],
    labels: NDArray[np.int32],
    room: int,
) -> None: ...
def write_bins(
    runtime: Runtime,
    folder: Path,
    inputs: Inputs,
    lanes: Sequence[tuple[int, int, int]],
    sets: Sequence[Sequence[Sequence[Path]]],
    labels: NDArray[np.int32],
    room: int,
) -> None: ...
def tally(
    runtime: Runtime,
    store: Store,
    ledger: Ledger,
    labels: NDArray[np.int32],
    bins: int,
    samples: int,
) -> NDArray[np.uint64]: ...
def merge_fragments(
    runtime: Runtime, store: Store, rules: Rules, margin: float, need: Callable[[int, int], int]
) -> tuple[NDArray[np.int32], NDArray[np.float64], NDArray[np.float64], float]: ...
def nearest_by_footrule(
    runtime: Runtime, ranks: NDArray[np.uint8], centres: NDArray[np.uint8]
) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]: ...
def profile_rmers(
    runtime: Runtime,
    store: Store,
    labels: NDArray[np.int32],
    r: Sequence[int],
    expected: Sequence[int],
    thresholds: Sequence[Sequence[int]],
) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.uint32]]: ...

@final
class OverlapRules:
    PANEL: ClassVar[int]
    MAX_COLUMNS: ClassVar[int]
    def __new__(
        cls,
        seed_length: int,
        radius: int,
        read_length: int,
        seed_accuracy: float,
        solid_counts: Sequence[int],
        mismatch_limits: Sequence[int],
    ) -> Self: ...
    def __getnewargs__(self) -> tuple[int, int, int, float, bytes, bytes]: ...

@final
class Duplicates:
    def __new__(cls, runtime: Runtime, store: Store, index_bytes: int) -> Self: ...
    def __len__(self) -> int: ...
    def copies(self) -> NDArray[np.uint32]: ...
    @staticmethod
    def listed(copies: NDArray[np.uint32]) -> Duplicates: ...

@final
class OverlapTable:
    def __new__(
        cls,
        runtime: Runtime,
        store: Store,
        duplicates: Duplicates,
        rules: OverlapRules,
        index_bytes: int,
        folder: Path | None,
        spilled: Path | None,
    ) -> Self: ...
    @staticmethod
    def write_notes(
        runtime: Runtime,
        store: Store,
        duplicates: Duplicates,
        rules: OverlapRules,
        index_bytes: int,
        share: tuple[int, int],
        folder: Path,
    ) -> None: ...
    @staticmethod
    def pages(store: Store) -> list[tuple[int, int, int]]: ...
    @staticmethod
    def sum_notes(
        runtime: Runtime,
        pages: Sequence[tuple[int, int, int]],
        sources: Sequence[Path],
        folder: Path,
    ) -> None: ...
    @staticmethod
    def summed(folder: Path) -> OverlapTable: ...
    def tile(
        self, runtime: Runtime, store: Store, rules: OverlapRules, length: float, record_bytes: int
    ) -> tuple[Tiling, Graph]: ...

@final
class Tiling:
    def __new__(cls, labels: NDArray[np.int32], tiles: int, first_read: int) -> Self: ...
    def __getnewargs__(self) -> tuple[NDArray[np.int32], int, int]: ...
    def section(self, start: int, end: int) -> Tiling: ...
    def tiles(self) -> NDArray[np.int32]: ...
    def composition(
        self,
        runtime: Runtime,
        store: Store,
        groups: NDArray[np.int32],
        count: int,
        shares: NDArray[np.float32],
        projection: Projection,
    ) -> NDArray[np.int32]: ...
    def assign(
        self,
        runtime: Runtime,
        store: Store,
        duplicates: Duplicates,
        bins: NDArray[np.int32],
        probabilities: NDArray[np.float32],
    ) -> tuple[NDArray[np.int32], NDArray[np.uint8], int]: ...
    def reads_by_sample(
        self, runtime: Runtime, store: Store, groups: NDArray[np.int32], count: int
    ) -> NDArray[np.uint64]: ...

@final
class Projection:
    FRAMED: ClassVar[int]
    GC_CLASSES: ClassVar[int]
    def __new__(cls, frames: NDArray[np.int8], axes: NDArray[np.int8]) -> Self: ...

@final
class Perceptron:
    def __new__(
        cls,
        limits: Sequence[Sequence[float]],
        layers: Sequence[tuple[NDArray[np.float32], Sequence[float]]],
    ) -> Self: ...
    def __call__(self, columns: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]: ...

def weighted_sums(
    runtime: Runtime,
    values: NDArray[np.float32],
    count: int,
    terms: tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]],
) -> NDArray[np.float32]: ...
def distinct_pairs(
    runtime: Runtime, lists: Sequence[NDArray[np.int32]], lengths: NDArray[np.float32] | None
) -> NDArray[np.int32]: ...
def best_rows(
    runtime: Runtime, owners: NDArray[np.int32], values: NDArray[np.float32], count: int
) -> NDArray[np.int32]: ...
def least_of_others(
    runtime: Runtime, owners: NDArray[np.int32], values: NDArray[np.float32], count: int
) -> NDArray[np.float32]: ...
def distances(
    one: NDArray[np.float32],
    other: NDArray[np.float32],
    pairs: NDArray[np.int32],
    limits: Sequence[int],
) -> NDArray[np.float32]: ...
def products(
    one: NDArray[np.float32], other: NDArray[np.float32], pairs: NDArray[np.int32]
) -> NDArray[np.float32]: ...
def best_targets(
    runtime: Runtime,
    parts: Sequence[tuple[NDArray[np.float32], int]],
    chosen: NDArray[np.int32],
    targets: NDArray[np.float32],
    count: int,
) -> tuple[NDArray[np.int32], NDArray[np.float32]]: ...
def near_neighbours(
    runtime: Runtime,
    parts: Sequence[tuple[NDArray[np.float32], int]],
    chosen: NDArray[np.int32],
    count: int,
    seed: int,
) -> NDArray[np.int32]: ...

@final
class Graph:
    GROUP_COLUMNS: ClassVar[list[str]]
    EDGE_COLUMNS: ClassVar[list[str]]
    PAIR_FEATURES: ClassVar[list[str]]
    BIN_FEATURES: ClassVar[list[str]]
    def __new__(cls, nodes: NDArray[np.uint64], edges: NDArray[np.uint32]) -> Self: ...
    def __getnewargs__(self) -> tuple[NDArray[np.uint64], NDArray[np.uint32]]: ...
    @property
    def nbytes(self) -> int: ...
    def __len__(self) -> int: ...
    def groups(self, runtime: Runtime) -> list[NDArray[np.float32]]: ...
    def edges(self, runtime: Runtime, rivals_only: bool) -> NDArray[np.uint32]: ...
    def straddling(
        self, runtime: Runtime, own: NDArray[np.int32], others: NDArray[np.int32]
    ) -> NDArray[np.bool_]: ...
    def strongest_bins(
        self, runtime: Runtime, bins: NDArray[np.int32], groups: NDArray[np.int32]
    ) -> NDArray[np.int32]: ...
    def strongest_contacts(
        self, runtime: Runtime, count: int, active: NDArray[np.bool_]
    ) -> NDArray[np.int32]: ...
    def describe_in_bins(
        self,
        beliefs: tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]],
        whole: Graph,
        pairs: NDArray[np.int32],
    ) -> NDArray[np.float32]: ...
    def rings(self, runtime: Runtime, longest: int) -> NDArray[np.int32]: ...
    def describe(self, pairs: NDArray[np.int32]) -> NDArray[np.float32]: ...
    def join(
        self, runtime: Runtime, pairs: NDArray[np.int32]
    ) -> tuple[Graph, NDArray[np.int32]]: ...
    def contract(self, runtime: Runtime, labels: NDArray[np.int32], count: int) -> Graph: ...
