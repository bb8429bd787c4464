"""What a user may tell a method instead of letting it estimate."""

import math
from dataclasses import dataclass

from . import _core
from .errors import UsageError


@dataclass(frozen=True)
class Options:
    """Overrides for the binning methods. Whatever is None is estimated from the reads."""

    bins: int | None = None
    """The number of bins."""
    w: int | None = None
    """The length of the words that two reads must share to overlap."""
    read_length: int | None = None
    """The typical read length, in bases."""
    error_rate: float | None = None
    """The share of bases that are miscalled."""
    depth: float | None = None
    """The typical number of reads over a base."""

    def __post_init__(self) -> None:
        for name in ("bins", "w", "read_length"):
            count = getattr(self, name)
            if count is not None and not (hasattr(count, "__index__") and count >= 1):
                what = name.replace("_", " ")
                raise UsageError(f"{what} must be a whole number of 1 or more, not {count!r}")
        if (self.read_length or 0) > _core.MAX_READ_LENGTH:
            raise UsageError(f"the read length must be at most {_core.MAX_READ_LENGTH:,}")
        if self.error_rate is not None and not 0 <= self.error_rate < 0.5:
            raise UsageError(
                f"the error rate must be a share under 0.5 (0.01 for 1%), not {self.error_rate}"
            )
        if self.depth is not None and not 0 < self.depth < math.inf:
            raise UsageError(f"the depth must be above 0, not {self.depth}")
