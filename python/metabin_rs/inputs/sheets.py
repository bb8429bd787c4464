"""Sample sheets: from their rows to files of reads, with none dropped in silence."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from .cells import as_it_looks
from .tables import MISSING, OTHER, Column, header_key, read_table

log = logging.getLogger("metabin_rs")

_NUMBERED = ("r", "short reads ", "fastq ", "read ", "reads ", "fq ", "mate ", "pe", "file ")
_DIRECTIONS = (("forward", "fwd", "left"), ("reverse", "rev", "right"))
_ENDINGS = ("", " reads", " fastq", " file", " path", " absolute filepath")


def _headers(mate: int) -> tuple[str, ...]:
    """What pipelines and people call the column of first or second mates."""
    names = (*(f"{word}{mate}" for word in _NUMBERED), *_DIRECTIONS[mate - 1])
    return tuple(name + ending for ending in _ENDINGS for name in names)


_COLUMNS = (
    Column("sample", ("sample id", "sample name", "name", "id")),
    Column("r1", (*_headers(1), "interleaved", "reads", "fastq"), may_be_blank=True),
    Column("r2", _headers(2), required=False),
    Column("single", ("singles", "unpaired", "orphans"), required=False),
)
_SEQUENCE_FILE = re.compile(r"\.(f(ast|n)?[aq]|bam|sra)(\.\w+)?$", re.IGNORECASE)
# The headers of files that are surely not mates, as `header_key` gives them.
_NO_MATES = re.compile(
    "long|nanopore|^ont|pacbio|hifi|contig|assembl|reference|genome|host|^fasta$"
)


def read_sheet(sheet: Path) -> Iterator[tuple[str, tuple[Path, ...], bool]]:
    """Each lane's sample and files, and whether its reads are said to be single."""
    rows = read_table(sheet, *_COLUMNS, others=True).to_pylist()
    folder, unused, spellings = sheet.absolute().parent, dict[str, str](), dict[str, str]()
    for row in rows:
        written = row.pop("sample")
        sample = spellings.setdefault(as_it_looks(written), written)
        cells = {name: text for name, text in row.items() if text.casefold() not in MISSING}
        files = {
            name.removeprefix(OTHER): text
            for name, text in cells.items()
            if name.startswith(OTHER)
            and (_SEQUENCE_FILE.search(text) or os.path.isfile(_located(text, folder)))  # noqa: PTH113
        }
        _check_row(sheet, sample, cells, files)
        unused |= files
        if mates := tuple(_located(cells[name], folder) for name in ("r1", "r2") if name in cells):
            yield sample, mates, False
        if "single" in cells:
            yield sample, (_located(cells["single"], folder),), True
    for header, example in unused.items():
        log.warning(
            "%s: the files of the column %r, such as %s, are not used", sheet, header, example
        )
    if rows and "group" in (header_key(name.removeprefix(OTHER)) for name in rows[0]):
        log.info("%s: the column 'group' is not used; all samples are binned together", sheet)


def _located(text: str, folder: Path) -> Path:
    """No shell reads a sheet, so `~/` is expanded here. Its paths are UTF-8 in any locale."""
    text = os.fsdecode(text.encode())
    return Path.home() / text[2:] if text.startswith("~/") else folder / text


def _check_row(sheet: Path, sample: str, cells: dict[str, str], others: dict[str, str]) -> None:
    """`cells` are the row's filled ones, and `others` its files under headers that are not ours."""
    unknown = [header for header in others if not _NO_MATES.search(header_key(header))]
    if unknown and "r2" not in cells:
        raise InputError(
            f"{sheet}: {sample!r} has no r2, but has {others[unknown[0]]} in the column "
            f"{unknown[0]!r}; name that column r2 or single, or remove it"
        )
    if "r1" not in cells and "r2" in cells:
        raise InputError(f"{sheet}: a row of {sample!r} has r2 but no r1")
    if not cells.keys() & {"r1", "single"}:
        if not others:
            raise InputError(f"{sheet}: a row of {sample!r} names no file of reads")
        log.warning("%s: a row of %r has no short reads, and is left out", sheet, sample)
