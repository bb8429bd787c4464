"""Reading a small input whole: a table, or a genome to simulate from."""

import os

from .errors import FileError, InputError


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The content of a file, decompressed if it is compressed."""
    from xopen import xopen

    try:
        with xopen(os.fspath(path), "rb", threads=0) as file:
            return file.read()
    except Exception as error:  # each decompressor has an exception class of its own
        if isinstance(error, OSError) and error.strerror:
            raise FileError(f"{path}: {error.strerror}") from error
        raise InputError(f"{path}: cannot be decompressed: {error}") from error
