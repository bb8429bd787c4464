"""The exceptions that metabin-rs raises. Each message is one line that names the cause."""


class MetabinError(Exception):
    """The base of all of them."""


class UsageError(MetabinError, ValueError):
    """The arguments are wrong or contradict each other."""


class InputError(MetabinError, ValueError):
    """A file, table or sequence is not what it should be."""


class LimitError(MetabinError):
    """The input is past a documented limit, or does not fit in the memory allowed."""


class FileError(MetabinError, OSError):
    """The system refused to read or write a file."""
