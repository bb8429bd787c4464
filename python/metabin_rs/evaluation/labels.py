"""Labels of any kind, as codes into a sorted list of names."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..errors import UsageError
from ..inputs.cells import as_it_looks
from ..inputs.tables import MISSING
from ..methods.binning import UNBINNED

_NO_BIN = re.compile(
    "|".join(
        [
            *map(re.escape, (*MISSING, "*", ".")),
            r"[-\u2212]\d+([.,]\d+)?(e\+?\d+)?",
            r"un(binned|assigned|classified|clustered)|no[ _]?bin|not[ _]binned|noise",
            # The files in which MetaBAT2 and MaxBin leave the rest.
            r"(.*\.)?(unbinned|lowdepth|tooshort|noclass)(\.f\w+)?(\.gz)?",
        ]
    ),
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Labels:
    codes: NDArray[np.int32]
    names: list[str]

    @classmethod
    def of_species(cls, values: pa.ChunkedArray) -> Self:
        return cls._among(values, pc.unique(values))

    @classmethod
    def of_bins(cls, values: pa.ChunkedArray) -> Self:
        """A negative number, a blank or a word such as `unbinned` gets the code `UNBINNED`."""
        found = pc.unique(values)
        is_bin = [not _NO_BIN.fullmatch(str(name).strip()) for name in found.to_pylist()]
        return cls._among(values, found.filter(pa.array(is_bin, pa.bool_())))

    def within(self, samples: Labels) -> Self:
        """Equal names in different samples become different labels."""
        joint = samples.codes.astype(np.int64) * len(self.names) + self.codes
        found, codes = np.unique(np.where(self.codes < 0, -1, joint), return_inverse=True)
        pairs = (divmod(key, len(self.names)) for key in found[found >= 0].tolist())
        names = [f"{samples.names[sample]}: {self.names[own]}" for sample, own in pairs]
        return type(self)((codes - int(found[0] < 0)).astype(np.int32), names)

    @classmethod
    def _among(cls, values: pa.ChunkedArray, names: pa.Array) -> Self:
        spelled = [as_it_looks(str(name)) for name in names.to_pylist()]
        distinct = sorted(set(spelled))  # so that ties break alike for rows in any order
        code_of = {name: code for code, name in enumerate(distinct)}
        codes = np.array([*map(code_of.get, spelled), UNBINNED], np.int32)
        return cls(codes[pc.index_in(values, names).fill_null(len(names)).to_numpy()], distinct)


def column(values: object, what: str) -> pa.ChunkedArray:
    """A caller's array as a table would give it."""
    array = np.asarray(values)
    if array.ndim == 1 and array.size:
        if array.dtype.kind in "iu":
            return pa.chunked_array([array])
        if array.dtype.kind in "SUT" or all(isinstance(value, str) for value in array):
            return pa.chunked_array([array.tolist()], pa.string())
    raise UsageError(f"{what} must be a path, or a flat, non-empty array of integers or of text")
