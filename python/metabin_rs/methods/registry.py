"""The methods that users can name."""

import importlib
import importlib.util
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING

from ..errors import UsageError

if TYPE_CHECKING:
    from .._core import Store
    from ..inputs.extras import Extras
    from ..options import Options
    from ..runtime.context import Context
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

    def check(self, options: Options, *, contigs: bool, hic: bool) -> None:
        """Raises `UsageError` if the method cannot work with such inputs."""
        if self.name == "metacluster4" and (contigs or hic):
            raise UsageError("the method metacluster4 takes neither contigs nor Hi-C reads")
        if self.name != "metacluster4" and options.w is not None:
            from .graph.overlap.seeds import check_w

            check_w(options.w)
        if self.name == "hicbin":
            if not hic:
                raise UsageError("the method hicbin needs Hi-C reads: give --hic-1 and --hic-2")
            if options.bins:
                raise UsageError("the method hicbin chooses the number of bins itself")
            if not importlib.util.find_spec("graspologic_native"):
                raise UsageError("the method hicbin needs Leiden: pip install 'metabin-rs[hic]'")

    def preload(self) -> None:
        """Imports the method, and so scipy, which takes a while."""
        self._package()

    def _package(self) -> ModuleType:
        return importlib.import_module(f".{self.name}", __package__)

    def bin_store(
        self, store: Store, context: Context, options: Options, *extras: Extras
    ) -> Binning:
        binning: Binning = self._package().bin_store(store, context, options, *extras)
        return binning


METHODS = {
    method.name: method
    for method in (
        Method("graph", DEFAULT_MIN_CONFIDENCE),
        Method("metacluster4", 0.0),  # its confidence is no chance of being right
        Method("hicbin", 0.0),
    )
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise UsageError(f"the method must be one of {', '.join(METHODS)}, not {name!r}")
    return METHODS[name]
