"""Labels of any kind, as codes into a sorted list of names."""

import unicodedata
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..errors import UsageError
from ..methods.binning import UNBINNED


@dataclass(frozen=True)
class Labels:
    codes: NDArray[np.int32]
    names: list[str]

    @classmethod
    def of_species(cls, values: pa.ChunkedArray) -> Self:
        return cls._among(values, pc.unique(values))

    @classmethod
    def of_bins(cls, values: pa.ChunkedArray) -> Self:
        """A negative number, or the text `unbinned`, gets the code `UNBINNED`."""
        found = pc.unique(values)
        if pa.types.is_integer(found.type):
            return cls._among(values, found.filter(pc.greater_equal(found, 0)))
        return cls._among(values, found.filter(pc.not_equal(pc.utf8_lower(found), "unbinned")))

    @classmethod
    def _among(cls, values: pa.ChunkedArray, names: pa.Array) -> Self:
        spelled = [_plain(str(name)) for name in names.to_pylist()]
        distinct = sorted(set(spelled))  # so that ties break alike for rows in any order
        code_of = {name: code for code, name in enumerate(distinct)}
        codes = np.array([*map(code_of.get, spelled), UNBINNED], np.int32)
        return cls(codes[pc.index_in(values, names).fill_null(len(names)).to_numpy()], distinct)


def _plain(name: str) -> str:
    """Names that look alike are one name, however their spaces and accents are stored."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def column(values: object, what: str) -> pa.ChunkedArray:
    """A caller's array as a table would give it."""
    array = np.asarray(values)
    if array.ndim == 1 and array.size:
        if array.dtype.kind in "iu":
            return pa.chunked_array([array])
        if array.dtype.kind in "SUT" or all(isinstance(value, str) for value in array):
            return pa.chunked_array([array.tolist()], pa.string())
    raise UsageError(f"{what} must be a path, or a flat, non-empty array of integers or of text")
