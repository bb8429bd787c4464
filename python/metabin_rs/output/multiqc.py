"""A table of the samples in MultiQC's custom-content format."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..result import Result

_WHOLE = {"format": "{:,.0f}", "min": 0}
_HEADERS = {
    "fragments": {"title": "Fragments", "description": "Pairs and single reads", **_WHOLE},
    "binned": {
        "title": "Binned",
        "description": "The share of the fragments that are in a bin",
        "suffix": "%",
        "min": 0,
        "max": 100,
        "scale": "RdYlGn",
    },
    "bins": {"title": "Bins", "description": "Bins at 1x depth or more in the sample", **_WHOLE},
}


def write_multiqc(path: Path, result: "Result") -> None:
    rows = {}
    for column, sample in enumerate(result.samples):
        binned = int(result.bins.sample_fragments[:, column].sum())
        total = binned + result.unbinned.sample_fragments[column]
        rows[sample] = {
            "fragments": total,
            "binned": 100 * binned / max(total, 1),
            "bins": int((result.bins.sample_depth[:, column] >= 1).sum()),
        }
    content = {
        "id": "metabin_rs",
        "section_name": "metabin-rs",
        "description": "Short reads sorted into one bin per species.",
        "plot_type": "table",
        "pconfig": {"id": "metabin_rs_table", "title": "metabin-rs: reads in bins"},
        "headers": _HEADERS,
        "data": rows,
    }
    path.write_text(json.dumps(content, indent=2) + "\n")
