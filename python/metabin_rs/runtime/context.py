"""What the stages of one run share: threads, memory, scratch space and progress."""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy  # noqa: F401  (threadpoolctl binds only the libraries that are already loaded)
from threadpoolctl import threadpool_limits

from .. import _core
from ..errors import FileError, UsageError
from . import machine
from .distributed.workers import Workers
from .memory import Budget, most_threads, within_addresses

log = logging.getLogger("metabin_rs")

# More than any machine has, and few enough that a slip of the finger fails at once.
MAX_THREADS = 4096


@dataclass(frozen=True)
class Stage:
    """What one stage of a run cost."""

    name: str
    seconds: float
    peak_memory: int
    """The most bytes that the process had held when the stage ended."""
    processor_seconds: float | None = None
    """User and system time over all threads. A cluster's workers are not counted."""


class Context:
    """The resources of one run. Use it in a `with` block.

    `threads` and `memory` (bytes, or text such as "2G") default to what the machine and the
    cgroup allow, and `tmp_dir` to TMPDIR. With `progress`, stages draw bars if standard error is
    a terminal. Inside the block BLAS runs on one thread, since its sums vary with its threads.

    `executor` runs the stages that touch every read elsewhere. It is a Dask scheduler's address, a
    Dask client or a `concurrent.futures.Executor`, whose workers must all see `tmp_dir`.
    """

    def __init__(
        self,
        threads: int | None = None,
        memory: int | str | None = None,
        tmp_dir: str | os.PathLike[str] | None = None,
        progress: bool = False,
        executor: object = None,
    ) -> None:
        if threads is not None and not 1 <= threads <= MAX_THREADS:
            raise UsageError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
        allowed = machine.default_memory() if memory is None else machine.parse_size(memory)
        self.threads = threads or min(machine.default_threads(), most_threads(allowed))
        self.memory = within_addresses(allowed, self.threads)
        if tmp_dir is not None and not (Path(tmp_dir).is_dir() and os.access(tmp_dir, os.W_OK)):
            raise FileError(f"{tmp_dir}: expected a folder that can take temporary files")
        self.stages: list[Stage] = []
        self.workers: Workers | None = None
        self._tmp_dir, self._progress, self._executor = tmp_dir, progress, executor
        self._scratch: Path | None = None
        self._frugal = False
        self._cleanup = ExitStack()
        self._bars = _Bars(enabled=progress and sys.stderr.isatty())
        self._chores: list[Callable[[], object]] = []
        self.runtime = _core.Runtime(self.threads, partial(_waiting, self._chores, self._bars))
        self.budget = Budget(self.memory, self.threads, self.runtime)

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            undo.push(self.__exit__)
            self._cleanup.enter_context(threadpool_limits(limits=1, user_api="blas"))
            if self._executor is not None:
                self.workers = Workers(
                    self._executor, self.scratch, self.threads, self._cleanup, _TaskContext
                )
            undo.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._scratch = self.workers = None
        self._cleanup.close()

    def another(self) -> Context:
        """A new context like this one, but with no executor, for work after this one's end."""
        return Context(self.threads, self.memory, self._tmp_dir, self._progress)

    @property
    def scratch(self) -> Path:
        """A private temporary folder, made on first use and removed on exit."""
        if self._scratch is None:
            # A network file system keeps the files that a result still has open.
            folder = tempfile.TemporaryDirectory(
                prefix="metabin-rs-", dir=self._tmp_dir, ignore_cleanup_errors=True
            )
            self._scratch = Path(self._cleanup.enter_context(folder)).absolute()
        return self._scratch

    def new_folder(self) -> Path:
        """An empty folder in `scratch`."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def hold(self, manager: AbstractContextManager[object]) -> None:
        """Enters `manager` until the exit."""
        self._cleanup.enter_context(manager)

    def meanwhile(self, chore: Callable[[], object]) -> None:
        """Does `chore` when the calling thread next waits long for the core, if it ever does.

        An import may not go to another thread: Ctrl-C could leave the two waiting for its lock.
        """
        self._chores.append(chore)

    def need(self, work: str, least: float, wanted: float = 0) -> int:
        """Declares the bytes that `work` will take, beyond what the run holds now.

        Returns as many of `wanted` as fit, and no fewer than `least`. If those do not fit, it
        raises `LimitError`, which names `work` and a limit that would do.
        """
        granted, tight = self.budget.grant(work, least, wanted)
        if tight:
            self.be_frugal()
        return granted

    def be_frugal(self) -> None:
        """From now until the exit, freed memory goes back to the system, at some cost in time."""
        if self._frugal:
            return
        self._frugal = True
        self.runtime.set_frugal(True)
        self._cleanup.callback(self.runtime.set_frugal, False)
        self.runtime.release_memory()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Shows the progress of the enclosed work, then logs and records its cost."""
        start, used = time.perf_counter(), time.process_time()
        with self._bars.showing(name):
            yield
        if self._frugal:
            self.runtime.release_memory()
        seconds, used = time.perf_counter() - start, time.process_time() - used
        stage = Stage(name, seconds, machine.peak_memory(), used)
        self.stages.append(stage)
        log.info("%s: %.1f s, peak memory %.2f GB", name, stage.seconds, stage.peak_memory / 1e9)


class _TaskContext(Context):
    """Its scratch folder is new with each attempt, and stays until the driver removes its own."""

    def __init__(self, threads: int, memory: int, folder: Path) -> None:
        super().__init__(threads, memory)
        self._scratch = Path(tempfile.mkdtemp(prefix="task-", dir=folder))


class _Bars:
    """A progress bar for each open stage. The Rust core moves the innermost."""

    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled
        self._open: list[Any] = []

    @contextmanager
    def showing(self, name: str) -> Iterator[None]:
        if not self._enabled:
            yield
            return
        from tqdm import tqdm

        with tqdm(desc=name, leave=False, bar_format="{desc} {elapsed}") as bar:
            self._open.append(bar)
            try:
                yield
            finally:
                self._open.pop()

    def update(self, done: int, total: int) -> None:
        if self._open:
            bar = self._open[-1]
            if total:
                bar.bar_format = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
                bar.n, bar.total = min(done, total), total
            bar.refresh()


def _waiting(chores: list[Callable[[], object]], bars: _Bars, done: int, total: int) -> None:
    """What the calling thread does while the core works."""
    bars.update(done, total)
    while chores:
        chores.pop(0)()
