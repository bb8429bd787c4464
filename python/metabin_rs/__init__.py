"""Sort a metagenome's short reads into one bin per species."""

import importlib
from typing import TYPE_CHECKING

from ._core import __version__
from .errors import FileError, InputError, LimitError, MetabinError, UsageError

if TYPE_CHECKING:
    from .bin_table import Bins
    from .context import Context
    from .evaluation import evaluate
    from .extraction import extract
    from .finish import make_result
    from .inputs import gather_lanes
    from .options import Options
    from .output import Output
    from .pipeline import bin_reads
    from .reads import load_reads
    from .reopen import load
    from .result import Result
    from .simulation import simulate

# Each name's module loads on first use, so that the command starts without numpy.
_LAZY = {
    "Context": "context",
    "Options": "options",
    "Bins": "bin_table",
    "Output": "output",
    "Result": "result",
    "bin_reads": "pipeline",
    "extract": "extraction",
    "gather_lanes": "inputs",
    "load": "reopen",
    "load_reads": "reads",
    "make_result": "finish",
    "simulate": "simulation",
    "evaluate": "evaluation",
}

__all__ = [
    "Bins",
    "Context",
    "FileError",
    "InputError",
    "LimitError",
    "MetabinError",
    "Options",
    "Output",
    "Result",
    "UsageError",
    "__version__",
    "bin_reads",
    "evaluate",
    "extract",
    "gather_lanes",
    "load",
    "load_reads",
    "make_result",
    "simulate",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_LAZY[name]}", __name__), name)
