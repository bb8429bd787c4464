"""Sort a metagenome's short reads into one bin per species."""

import importlib
from typing import TYPE_CHECKING

from ._core import __version__
from .errors import FileError, InputError, LimitError, MetabinError, UsageError

if TYPE_CHECKING:
    from .context import Context
    from .evaluation import evaluate
    from .options import Options
    from .simulation import simulate

# Each name's module loads on first use, so that the command starts without numpy.
_LAZY = {
    "Context": "context",
    "Options": "options",
    "simulate": "simulation",
    "evaluate": "evaluation",
}

__all__ = [
    "Context",
    "FileError",
    "InputError",
    "LimitError",
    "MetabinError",
    "Options",
    "UsageError",
    "__version__",
    "evaluate",
    "simulate",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_LAZY[name]}", __name__), name)
