from collections.abc import Callable
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

__version__: str

@final
class Runtime:
    def __new__(
        cls, threads: int, on_progress: Callable[[int, int], object] | None = None
    ) -> Self: ...

@final
class Store:
    @property
    def reads(self) -> int: ...
    @property
    def fragments(self) -> int: ...
    @property
    def bases(self) -> int: ...
    @property
    def nbytes(self) -> int: ...

def survey(
    runtime: Runtime, store: Store, seed_length: int, radius: int
) -> tuple[int, int, NDArray[np.uint32]]: ...
def tetramer_names() -> list[str]: ...
