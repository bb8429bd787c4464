"""What all stages share: the threads, what is known of the library, and the model."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from ... import _core
from ...library import Library
from .arrays import Labels, log2
from .model import Model
from .model.features import Describe, Features
from .overlap.groups import Groups

# Work is cut into blocks of a fixed size, so that no sum depends on the number of threads.
BLOCK = 8192
# Tiles under this log2 depth are the thin tail.
_THIN = 1.0


@dataclass(frozen=True)
class Setting:
    runtime: _core.Runtime
    pool: Executor
    model: Model
    read_length: int
    library: dict[str, float]
    """The features that tell a network what kind of library it is looking at."""

    @staticmethod
    def features(library: Library, paired_share: float, tiles: Groups) -> dict[str, float]:
        thin = tiles.length.sum(dtype=np.float64, where=tiles.log_depth < _THIN)
        return {
            "library_read_length": float(log2(library.read_length, 1)),
            "library_error_rate": library.error_rate,
            "library_paired_share": paired_share,
            "library_thin_share": float(thin / max(tiles.length.sum(dtype=np.float64), 1)),
        }

    def in_blocks[T](self, work: Callable[[slice], T], count: int, size: int = BLOCK) -> list[T]:
        """`work` done on each block of `count` rows, of which there is at least one."""
        blocks = [slice(start, start + size) for start in range(0, max(count, 1), size)]
        return list(self.pool.map(work, blocks)) if len(blocks) > 1 else [work(blocks[0])]

    def gathered(self, work: Describe, count: int) -> Features:
        """The columns that `work` gives for each block, joined."""
        parts = self.in_blocks(work, count)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def with_library(self, features: Features) -> Features:
        shape = next(iter(features.values())).shape
        same = {name: np.broadcast_to(np.float32(x), shape) for name, x in self.library.items()}
        return features | same

    def ask(self, network: str, about: object, pairs: Labels, describe: Describe) -> Features:
        """A network's outputs for each of `pairs`. Training listens in here, and needs `about`."""
        evaluate = self.model.networks[network]
        return self.gathered(lambda rows: evaluate(self.with_library(describe(rows))), len(pairs))
