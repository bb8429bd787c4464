"""The driver's side: connects to a scheduler or takes an executor, and hands out tasks."""

import importlib
import logging
import pickle
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ... import _core
from ...errors import MetabinError, UsageError
from . import task

log = logging.getLogger("metabin_rs")

# A scheduler that is up answers at once.
CONNECT_SECONDS = 10
# A worker that died is often started again. If none is back by then, the run ends.
RETURN_SECONDS = 60
# How often a run that waits for a task counts the workers.
_LOOK_SECONDS = 1


class Workers:
    """`executor` is a Dask scheduler's address, a Dask client, or any `concurrent.futures` one.

    Only Dask tells how many workers there are. Any other executor is taken to have `count`.
    `new_context` makes a task's context on its worker, from threads, memory and `folder`.
    """

    def __init__(
        self,
        executor: Any,
        folder: Path,
        count: int,
        cleanup: ExitStack,
        new_context: Callable[[int, int, Path], object],
    ) -> None:
        if isinstance(executor, str):
            cleanup.enter_context(_quiet_dask())
            executor = cleanup.enter_context(_connect(executor))
        elif not hasattr(executor, "submit"):
            raise UsageError(f"expected a scheduler's address or an executor, not {executor!r}")
        dask = sys.modules.get("distributed")
        self._client = executor if dask and isinstance(executor, dask.Client) else None
        self._executor, self._folder, self._count = executor, folder, count
        self._new_context = new_context
        log.info("waiting for a worker")
        with _explained("a worker cannot run this version of metabin-rs"):
            executor.submit(task.check, _core.__version__, folder).result()
            if self._client:
                self._client.run(task.check, _core.__version__, folder)

    def count(self) -> int:
        """How many workers there are now. A stage makes about as many tasks."""
        with _explained("the scheduler does not answer"):
            return max(len(self._client.nthreads()), 1) if self._client else self._count

    def allowances(self) -> list[tuple[int, int]]:
        """Each worker's threads and memory. Whatever shapes the shares of a stage must be chosen
        from these by the driver, since the tasks must agree on it."""
        with _explained("the scheduler does not answer"):
            found = list(self._client.run(task.allowance).values()) if self._client else []
            return found or [self._result(self._executor.submit(task.allowance))]

    def map[T](self, work: Callable[..., T], arguments: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """The result of `work(context, *each)` for each of `arguments`, in order.

        Arguments and results pass through files. `work` may be run twice, even at once, so it must
        write only under its context's scratch folder, or else replace whole files with equal ones.
        """
        futures = []
        try:
            for each in arguments:
                order = task.save((self._new_context, work, each), self._folder)
                with _explained("the scheduler does not answer"):
                    futures.append(self._executor.submit(task.run, _core.__version__, order))
            for future in futures:
                with _explained("a task failed on the cluster"):
                    answer = self._result(future)
                with answer.open("rb") as file:
                    yield pickle.load(file)
                answer.unlink()
        finally:
            for future in futures:
                if not future.done():
                    with suppress(Exception):  # the scheduler may be gone
                        future.cancel()

    def _result(self, future: Any) -> Any:
        """Dask itself would wait for ever for a new worker."""
        seen = time.monotonic()
        while self._client and not future.done():
            with suppress(TimeoutError):
                return future.result(_LOOK_SECONDS)
            with _explained("the scheduler does not answer"):
                seen = time.monotonic() if self._client.nthreads() else seen
            if time.monotonic() - seen > RETURN_SECONDS:
                raise MetabinError(
                    f"the cluster has had no worker for {RETURN_SECONDS} s; their logs tell why "
                    "they died, often for lack of memory or time"
                )
        return future.result()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise UsageError("a scheduler needs Dask: pip install 'metabin-rs[cluster]'") from error
    with _explained(f"no Dask scheduler answers at {address!r}"):
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """A client of our own logs tracebacks of the failures that we report in one line."""
    with ExitStack() as undo:
        with suppress(ImportError):  # `_connect` reports it
            importlib.import_module("distributed")  # which sets the levels
        for name in ("distributed", "distributed.client"):
            logger = logging.getLogger(name)
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield


@contextmanager
def _explained(cause: str) -> Iterator[None]:
    """Turns whatever an executor raises into one line."""
    try:
        yield
    except MetabinError:
        raise
    except Exception as error:
        detail = str(error).partition("\n")[0]
        raise MetabinError(f"{cause} ({type(error).__name__}: {detail})") from error
