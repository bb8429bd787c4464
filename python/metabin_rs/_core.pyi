from collections.abc import Callable
from typing import Self, final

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
