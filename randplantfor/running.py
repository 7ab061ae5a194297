"""How a call runs: its threads, its independent fits and its progress bar."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeAlias, TypeVar

from . import checks

T = TypeVar("T")
R = TypeVar("R")
Tick: TypeAlias = Callable[[float], None]

#: With fewer rows in a column, threads would mostly wait for the interpreter.
ROWS_FOR_THREADS = 10_000

_REDRAW_SECONDS = 0.1


def thread_count(nthreads: int | None) -> int:
    """Check an ``nthreads`` argument. None means the cores that this process may use."""
    if nthreads is not None:
        return checks.integer("nthreads", nthreads, 1, 4096)
    return _available_cores()


@cache
def _available_cores() -> int:
    import joblib

    return int(joblib.cpu_count())


@dataclass(frozen=True)
class Run:
    """The threads and the progress bar of one call. Neither changes a result."""

    nthreads: int
    bar: Any = None

    def phase(self, name: str) -> None:
        """Start the bar anew under another name."""
        if self.bar is not None:
            self.bar.set_description_str(name, refresh=False)
        self.tick(0.0)

    def tick(self, done: float) -> None:
        """Show the share of the phase that is done."""
        if self.bar is not None:
            # tqdm does not redraw for a share below the last one that it drew.
            self.bar.n = self.bar.last_print_n = done
            self.bar.update(0)

    def blocks(self, items: Sequence[T], size: int) -> Iterator[tuple[Sequence[T], Tick]]:
        """Yield the items of a phase in blocks, each with a `tick` for the share of it alone."""

        def tick(first: int, count: int, done: float) -> None:
            self.tick((first + done * count) / len(items))

        for first in range(0, len(items), size):
            block = items[first : first + size]
            tick(first, 0, 0)
            yield block, partial(tick, first, len(block))

    def map(self, work: Callable[[T], R], items: Sequence[T], heavy: bool = True) -> Iterator[R]:
        """Yield ``work(item)`` for each item in order, on threads if the work is `heavy` NumPy."""
        if not heavy or min(self.nthreads, len(items)) <= 1:
            yield from map(work, items)
            return
        # A batch at a time, so that Ctrl-C waits for little and few results are held.
        batch = 4 * self.nthreads
        with ThreadPoolExecutor(self.nthreads) as threads:
            for first in range(0, len(items), batch):
                yield from threads.map(work, items[first : first + batch])

    def note(self, text: str) -> None:
        """Show a text beside the bar."""
        if self.bar is not None:
            self.bar.set_postfix_str(text, refresh=False)

    def fits(self, name: str, fit: Callable[[T, "Run"], R], jobs: Sequence[T]) -> Iterator[R]:
        """Yield ``fit(job, run)`` for each job in order, computed on the active joblib backend.

        Without one the fits run in turn, each on all threads. With one they share the threads.
        """
        import joblib

        n_workers = joblib.effective_n_jobs(None)
        self.phase(name)
        inner = Run(max(1, self.nthreads // n_workers))
        calls = (joblib.delayed(fit)(job, inner) for job in jobs)
        streams = joblib.parallel.get_active_backend()[0].supports_return_generator
        results = joblib.Parallel(return_as="generator" if streams else "list")(calls)
        for done, result in enumerate(results, 1):
            self.tick(done / len(jobs))
            yield result


@contextmanager
def running(nthreads: int | None, progress: bool | None = None) -> Iterator[Run]:
    """Check both arguments, and keep a progress bar open if one is wanted.

    By default there is one on a terminal and in a notebook, once two seconds have passed.
    """
    count = thread_count(nthreads)
    wanted = _is_watched() if progress is None else checks.flag("progress", progress)
    if not wanted or sys.stderr is None:
        yield Run(count)
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    with tqdm(
        total=1.0,
        delay=0 if progress else 2,
        miniters=0,
        mininterval=_REDRAW_SECONDS,
        leave=False,
        bar_format=layout,
    ) as bar:
        yield Run(count, bar)


def _is_watched() -> bool:
    # A program may have closed the stream, or put a logger in its place.
    with suppress(AttributeError, ValueError):
        return "ipykernel" in sys.modules or sys.stderr.isatty()
    return False


class _SerialBlas:
    """Holds BLAS to one thread while any fit is inside: its rounding depends on its threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limits = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                pools = _thread_pools(with_scipy="scipy.linalg" in sys.modules)
                self._limits.enter_context(pools.limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limits.close()


@cache
def _thread_pools(with_scipy: bool) -> Any:
    """Find the loaded libraries, and do so again once SciPy has brought a BLAS of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


serial_blas = _SerialBlas()
