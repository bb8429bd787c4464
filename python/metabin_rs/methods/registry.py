"""The methods that users can name."""

import importlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import UsageError

if TYPE_CHECKING:
    from .._core import Store
    from ..context import Context
    from ..options import Options
    from .binning import Binning

DEFAULT_METHOD = "graph"
# Below this a fragment is more likely in the wrong bin than in the right one.
DEFAULT_MIN_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Method:
    name: str
    """Also its package's name."""
    min_confidence: float
    """The default."""

    def bin_store(self, store: "Store", context: "Context", options: "Options") -> "Binning":
        package = importlib.import_module(f".{self.name}", __package__)
        binning: Binning = package.bin_store(store, context, options)
        return binning


METHODS = {
    method.name: method
    for method in (
        Method("graph", DEFAULT_MIN_CONFIDENCE),
        Method("metacluster4", 0.0),  # as published, it bins every group
    )
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise UsageError(f"the method must be {' or '.join(METHODS)}, not {name!r}")
    return METHODS[name]
