"""Arrays that cannot be edited, so that what is derived from them stays true."""

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np


def read_only[Array: np.ndarray[Any, Any]](array: Array) -> Array:
    """A view that refuses writes. The caller's own array is left as it is."""
    view = array.view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False)
class ReadOnly:
    """The base of dataclasses whose arrays, and whose parts' arrays, always refuse writes."""

    def __post_init__(self) -> None:
        for name, value in _values(self).items():
            if isinstance(value, np.ndarray):
                object.__setattr__(self, name, read_only(value))
            elif is_dataclass(value) and not isinstance(value, ReadOnly | type):
                parts = _values(value).items()
                arrays = {key: read_only(a) for key, a in parts if isinstance(a, np.ndarray)}
                object.__setattr__(self, name, replace(value, **arrays))

    def __getstate__(self) -> dict[str, Any]:
        return _values(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()


def _values(instance: Any) -> dict[str, Any]:
    """A dataclass's fields, without what it has cached."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}
