"""The command's log, on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def printable(text: str) -> str:
    """One line in which users' names cannot act as terminal controls."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        line = prefix + printable(record.getMessage())
        if sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.write(line, file=sys.stderr)  # above the bars, not through them
        else:
            print(line, file=sys.stderr)


@contextmanager
def logging_to_stderr(debug: bool) -> Iterator[None]:
    log, handler = logging.getLogger("metabin_rs"), _Handler()
    level = log.level
    log.setLevel(logging.DEBUG if debug else logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
