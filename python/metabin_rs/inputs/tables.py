"""The one reader for users' tables: sample sheets, truth, assignments and quality reports."""

import array
import csv
import functools
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from ..errors import InputError
from .files import read_bytes

if TYPE_CHECKING:
    import pyarrow as pa

log = logging.getLogger("metabin_rs")

DELIMITERS = "\t,;"
HEAD_BYTES = 1 << 16
"""How far into a table its header may lie, below titles and comments."""
MISSING = ("", "-", "na", "n/a", "#n/a", "<na>", "nan", "none", "null")
"""How people and programs write a blank, in lower case. Names are never taken for these."""
OTHER = "?"
"""What the names of the columns that were not asked for start with."""
_CAMI_HEADER = re.compile(rb"^@@SEQUENCEID", re.IGNORECASE | re.MULTILINE)
# Above a CAMI section's rows are lines of `@Tag:value`, and then one of `@@` and the columns.
_CAMI_TAG = re.compile(rb"@(\w+):([^\r\n]*)")
_CAMI_SECTION = re.compile(rb"\n(?=@\w+:[^\r\n]*[\r\n])(?:(?:[@#][^@\n].*|[ \t\r]*)\n)+@@")
_COMMENT = re.compile(rb"\n *(#[^\r\n]*)")


@dataclass(frozen=True)
class Column:
    """A column to read. Headers match whatever their case, spaces and punctuation."""

    name: str
    aliases: tuple[str, ...] = ()
    """Other headers for it. Where a table has several, the name wins, then the first alias."""
    required: bool = True
    """A required column is there and filled in on every row. Any other may be absent or blank."""
    may_be_blank: bool = False
    """Even though it is required."""
    may_start_with_hash: bool = False
    """Its cells are IDs, so a whole row that starts with `#` and no space is not a comment."""
    cami_tag: str | None = None
    """The tag of a CAMI section whose value fills the column, if the section has no such column."""


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    width: int
    places: dict[str, int]
    header: list[str]
    """Empty where the table has none."""
    start: int
    """The offset of the first row, in bytes."""


def read_table(
    path: str | os.PathLike[str],
    *columns: str | Column,
    headerless: bool = False,
    others: bool = False,
) -> pa.Table:
    """Read `columns` of a UTF-8 table, plain or compressed, as text with outer spaces removed.

    Cells are separated by tabs, commas or semicolons. Titles, comments, empty rows and repeated
    headers are skipped, and absent optional columns are left out; `.to_pylist()` gives a dict per
    row. A comment is a line that starts with `#`; one that could be a row gets a warning. With
    `headerless`, a table with no header is taken to hold just the required columns. With `others`,
    the remaining columns are read too, each named `OTHER` and its header.
    """
    import pyarrow as pa

    wanted = [Column(column) if isinstance(column, str) else column for column in columns]
    data = read_bytes(path)
    if b"\n" not in data[:HEAD_BYTES]:  # Excel for the Mac may end lines with CR alone
        data = data.replace(b"\r", b"\n")
    try:
        cami = _CAMI_HEADER.search(data, 0, HEAD_BYTES)
        starts = [m.start() + 1 for m in _CAMI_SECTION.finditer(data, cami.end())] if cami else []
        sections = []
        for start, end in pairwise([0, *starts, len(data)]):
            head = data[start : min(end, start + HEAD_BYTES)]
            layout = _find_layout(head, wanted, headerless)
            layout = _with_others(layout) if others else layout
            section = _read_rows(path, data, slice(start + layout.start, end), layout, wanted)
            tags = _CAMI_TAG.findall(head[: layout.start]) if cami else []
            sections.append(_with_tags(section, tags, wanted))
        return pa.concat_tables(sections, promote_options="default")
    except (InputError, pa.ArrowInvalid, csv.Error, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        if isinstance(error, UnicodeError) or "invalid UTF8" in cause:
            cause = "not UTF-8 text; save it as CSV or TSV in UTF-8"
        raise InputError(f"{path}: {cause}") from error


def text_array(texts: Sequence[str]) -> pa.Array:
    """As `pyarrow.array`, which would take half a second to import pandas, if that is installed."""
    import pyarrow as pa

    encoded = [text.encode() for text in texts]
    offsets = array.array("q", accumulate(map(len, encoded), initial=0))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


@functools.lru_cache(maxsize=1024)
def header_key(header: str) -> str:
    return re.sub(r"[\W_]", "", header).casefold()


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _place(column: Column, keys: list[str]) -> int | None:
    return next(
        (keys.index(k) for k in map(header_key, (column.name, *column.aliases)) if k in keys), None
    )


def _find_layout(head: bytes, columns: Sequence[Column], headerless: bool) -> _Layout:
    """The header is the first line that names every required column."""
    required = [column.name for column in columns if column.required]
    width = len(required)
    lines = head.splitlines(keepends=True)
    if len(head) == HEAD_BYTES:
        del lines[-1]  # it may be cut short
    first_row: _Layout | None = None
    first_text, start = "", 0
    for line in lines:
        text = line.decode("utf-8-sig").rstrip("\r\n")
        for delimiter in sorted(DELIMITERS, key=text.count, reverse=True):
            cells = _split(text, delimiter)
            keys = [header_key(cell) for cell in cells]
            places = {c.name: at for c in columns if (at := _place(c, keys)) is not None}
            if places.keys() >= set(required):
                if twice := [cells[at] for at in places.values() if keys.count(keys[at]) > 1]:
                    raise InputError(f"two columns are named {twice[0]!r}; rename one")
                layout = _Layout(delimiter, len(cells), places, cells, start + len(line))
                return _with_row_names(layout, head)
            filled = all(cell.strip() for cell in cells[:width]) and not text.startswith("# ")
            if first_row is None and filled and sum(bool(c.strip()) for c in cells) == width:
                in_order = {name: at for at, name in enumerate(required)}
                first_row = _Layout(delimiter, len(cells), in_order, [], start)
        first_text = first_text or text.strip()
        start += len(line)
    if headerless and first_row:
        return first_row
    found = f"it starts with {first_text[:80]!r}" if first_text else "it is empty"
    raise InputError(
        f"expected a header with the columns {', '.join(required)}, "
        f"separated by tabs, commas or semicolons, but {found}"
    )


def _with_row_names(layout: _Layout, head: bytes) -> _Layout:
    """R's `write.table` numbers the rows, in a first column that has no header."""
    first = head[layout.start :].partition(b"\n")[0].decode(errors="replace")
    cells = _split(first, layout.delimiter)
    if len(cells) != layout.width + 1 or not first.startswith('"1"') or not cells[-1].strip():
        return layout
    places = {name: at + 1 for name, at in layout.places.items()}
    return replace(layout, width=len(cells), places=places, header=["", *layout.header])


def _with_others(layout: _Layout) -> _Layout:
    places = dict(layout.places)
    for at, header in enumerate(layout.header):
        if at not in layout.places.values():
            name = OTHER + header.strip()
            places[f"{name} ({at + 1})" if name in places else name] = at
    return replace(layout, places=places)


def _with_tags(
    table: pa.Table, tags: list[tuple[bytes, bytes]], columns: Sequence[Column]
) -> pa.Table:
    import pyarrow as pa

    values = {tag.decode().casefold(): value.decode().strip() for tag, value in tags}
    for column in columns:
        value = values.get((column.cami_tag or "").casefold())
        if value is not None and column.name not in table.column_names:
            filled = pa.repeat(pa.scalar(value, pa.large_string()), len(table))
            table = table.append_column(column.name, filled)
    return table


def _without_comments(
    path: str | os.PathLike[str],
    data: bytes,
    rows: slice,
    layout: _Layout,
    columns: Sequence[Column],
) -> bytes | memoryview:
    """The text of `rows`, with its comments as empty lines."""
    if data.find(b"#", rows.start, rows.stop) < 0:
        return memoryview(data)[rows]
    ids_first = any(c.may_start_with_hash and layout.places.get(c.name) == 0 for c in columns)
    required = [layout.places[column.name] for column in columns if column.required]
    parts, start, view = [], rows.start, memoryview(data)
    for comment in _COMMENT.finditer(data, max(start - 1, 0), rows.stop):
        cells = [cell.strip() for cell in _split(comment[1].decode(), layout.delimiter)]
        if len(cells) > max(required) and all(cells[at] for at in required):
            if ids_first and len(cells) == layout.width and not comment[1].startswith(b"# "):
                continue
            if cells != [cell.strip() for cell in layout.header]:
                log.warning(
                    "%s: %r is skipped as a comment; to use it, put its first cell in quotes",
                    *(path, comment[1].decode()),
                )
        parts.append(view[start : comment.start(1)])
        start = comment.end()
    return b"".join([*parts, view[start : rows.stop]]) if parts else view[rows]


def _read_rows(
    path: str | os.PathLike[str],
    data: bytes,
    rows: slice,
    layout: _Layout,
    columns: Sequence[Column],
) -> pa.Table:
    import pyarrow as pa
    import pyarrow.compute as pc

    first_line = data.count(b"\n", 0, rows.start) + 1
    body = pa.py_buffer(_without_comments(path, data, rows, layout, columns))
    table = _parse_rows(body, layout, first_line)
    table = pa.table({name: _trimmed(table[name]) for name in layout.places})

    blank = {name: pc.equal(table[name], text_array([""])[0]) for name in layout.places}
    skip = _all(list(blank.values()))
    if layout.header:
        header = text_array([cell.strip() for cell in layout.header])
        again = [pc.equal(table[n], header[at]) for n, at in layout.places.items()]
        skip = pc.or_(skip, _all(again))
    for column in (column for column in columns if column.required):
        name, faults = column.name, {}
        if not column.may_be_blank:
            faults["is empty"] = pc.and_not(blank[name], skip)
        if data.find(b'"', rows.start, rows.stop) >= 0:
            open_quote = pc.match_substring(table[name], "\n")
            faults["runs over several lines; is a quote left open?"] = open_quote
        for fault, where in faults.items():
            if pc.any(where).as_py():
                line = first_line + pc.index(where, True).as_py()
                raise InputError(f"line {line}: the cell for {name!r} {fault}")
    return table.filter(pc.invert(skip)) if pc.any(skip).as_py() else table


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A chunk with nothing to trim is kept, so that a large table is not held twice."""
    import pyarrow as pa
    import pyarrow.compute as pc

    both = ((chunk, pc.utf8_trim_whitespace(chunk)) for chunk in column.chunks)
    return pa.chunked_array([old if old.equals(new) else new for old, new in both], column.type)


def _all(masks: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    import pyarrow.compute as pc

    return functools.reduce(pc.and_, masks)


def _parse_rows(body: pa.Buffer, layout: _Layout, first_line: int) -> pa.Table:
    """One row for each line of `body`, with short rows padded."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    schema = pa.schema(dict.fromkeys(layout.places, pa.large_string()))
    if not body.size:
        return schema.empty_table()
    ragged: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    types = {str(at): pa.large_string() for at in layout.places.values()}
    table = arrow_csv.read_csv(
        pa.BufferReader(body),
        # Arrow numbers the ragged rows only when it reads on one thread.
        arrow_csv.ReadOptions(
            column_names=[str(at) for at in range(layout.width)], use_threads=False
        ),
        arrow_csv.ParseOptions(
            delimiter=layout.delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=types, include_columns=[*types]),
    )
    table = pa.table({name: table[str(at)] for name, at in layout.places.items()})
    if not ragged:
        return table
    mended = []
    for row, text in ragged.items():
        cells = _split(text, layout.delimiter)
        if "\n" in text:
            raise InputError(f"line {first_line + row}: a quote is left open")
        if any(cell.strip() for cell in cells[layout.width :]):
            raise InputError(
                f"line {first_line + row} has {len(cells)} cells where {layout.width} are "
                f"expected; put quotes around any cell that holds {layout.delimiter!r}"
            )
        cells += [""] * layout.width
        mended.append({name: cells[at] for name, at in layout.places.items()})
    is_ragged = np.zeros(len(table) + len(ragged), bool)
    is_ragged[list(ragged)] = True
    order = np.argsort(np.argsort(is_ragged, kind="stable"))
    return pa.concat_tables([table, pa.Table.from_pylist(mended, schema)]).take(order)
