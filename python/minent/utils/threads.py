"""Thread counts, and the limit on BLAS threads."""

from functools import cache
from typing import Any

lazy from threadpoolctl import ThreadpoolController

from minent.utils.resources import count_usable_cores
from minent.utils.validation import check_integer

MAX_THREADS = 1024
_VALUES_PER_THREAD = 1 << 20


def resolve_thread_count(requested: int | None = None, name: str = "workers") -> int:
    """Return a positive request, up to MAX_THREADS. None and -1 mean all usable cores, -2 all but one."""
    requested = -1 if requested is None else check_integer(name, requested, -(2**16))
    if requested == 0:
        raise ValueError(f"{name}=0 is invalid; pass a positive thread count, or -1 for all cores")
    if requested < 0:
        requested = max(count_usable_cores() + 1 + requested, 1)
    return min(requested, MAX_THREADS)


@cache
def _get_threadpool_controller() -> Any:
    return ThreadpoolController()


def limit_blas_threads() -> Any:
    """Return a context manager that limits BLAS to one thread.

    Multithreaded BLAS changes rounding, and its idle threads compete with the workers.
    """
    return _get_threadpool_controller().limit(limits=1, user_api="blas")


def choose_scan_thread_count(value_count: int) -> int:
    """Return the thread count for one pass over `value_count` values: 1 if overhead would dominate."""
    return resolve_thread_count() if value_count > _VALUES_PER_THREAD else 1
