"""The `Communicator` of an MPI job. No other module calls MPI."""

import os
import pickle
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
lazy import socket

import numpy as np
from numpy.typing import NDArray
lazy from mpi4py import MPI
lazy from mpi4py.util import pkl5

from minent.utils.extras import require_extra
from minent.utils.threads import resolve_thread_count

_yield_core = getattr(os, "sched_yield", lambda: time.sleep(0))
_SPIN_SECONDS, _SLEEP_SECONDS = 0.05, 0.001


def _wait_for_request(request: Any) -> None:
    """Poll, since MPI's own wait would keep a core from the ranks that share it."""
    spin_deadline = time.perf_counter() + _SPIN_SECONDS
    while not request.Test():
        if time.perf_counter() < spin_deadline:
            _yield_core()
        else:
            time.sleep(_SLEEP_SECONDS)


def _make_picklable(error: BaseException) -> BaseException:
    try:
        copy: BaseException = pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
    return copy


class MpiCommunicator:
    """Each collective call first asks whether a rank has failed. A failed rank answers that, and stops."""

    def __init__(self, comm: Any) -> None:
        if not hasattr(comm, "Iallreduce"):
            raise TypeError(f"comm={comm!r:.40} must be an mpi4py communicator, such as MPI.COMM_WORLD")
        self.comm, self.rank, self.size = comm, int(comm.Get_rank()), int(comm.Get_size())
        self.is_root = self.rank == 0
        self.summed_byte_count = 0
        self._object_comm = pkl5.Intracomm(comm)  # which has no limit of 2 GiB a message
        self._is_error_shared = False
        self._deferred_interrupts: list[Callable[[], object]] | None = None  # None outside collective calls

    @classmethod
    def create_world(cls) -> MpiCommunicator:
        with require_extra("mpi"):
            return cls(MPI.COMM_WORLD)

    @contextmanager
    def broadcast_errors(self) -> Iterator[None]:
        self._is_error_shared = False
        with self._install_interrupt_handler():
            try:
                yield
                self._run_collective(lambda: None)  # a Ctrl-C during this wait still reaches all ranks
            except BaseException as error:
                if not self._is_error_shared:
                    with self._defer_interrupts():
                        self._share_error(error)
                raise
            self._run_collective(lambda: None)

    def sum_array(self, values: NDArray[Any]) -> NDArray[Any]:
        total = np.empty_like(values)
        self._run_collective(lambda: _wait_for_request(self.comm.Iallreduce(values, total)))
        self.summed_byte_count += values.nbytes
        return total

    def gather_values(self, value: Any) -> list[Any]:
        return list(self._run_collective(lambda: self._object_comm.allgather(value)))

    def exchange_values(self, values: list[Any]) -> list[Any]:
        return list(self._run_collective(lambda: self._object_comm.alltoall(values)))

    def check_core_binding(self, workers: int | None) -> None:
        """Open MPI binds each rank to one core by default. That may be deliberate, so this only warns."""
        if not hasattr(os, "sched_getaffinity"):
            return
        host, cores = socket.gethostname(), os.sched_getaffinity(0)
        host_masks = [mask for other_host, mask in self.gather_values((host, cores)) if other_host == host]
        launcher_cores = os.sched_getaffinity(os.getppid())

        problem = None
        if workers is None or workers < 0:
            if idle_cores := launcher_cores.difference(*host_masks):
                problem = f"{len(idle_cores)} of the job's {len(launcher_cores)} cores there stay idle"
        elif len(cores) < min(resolve_thread_count(workers), os.cpu_count() or 1):
            problem = f"its {workers} threads cannot run in parallel"

        message = problem and f"rank {self.rank} is bound to {len(cores)} core(s) of {host}, so {problem}"
        if first_message := next(filter(None, self.gather_values(message)), None):
            remedy = "unbind the ranks with `mpiexec --bind-to none` or `srun --cpu-bind=none`"
            warnings.warn(f"{first_message}; {remedy}", stacklevel=2)

    @contextmanager
    def _install_interrupt_handler(self) -> Iterator[None]:
        original_handler = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is not threading.main_thread() or not callable(original_handler):
            yield
            return

        def handle_interrupt(number: int, frame: Any) -> None:
            call_handler = partial(original_handler, number, frame)
            if self._deferred_interrupts == []:
                self._deferred_interrupts.append(call_handler)
                return
            # A second Ctrl-C within a collective call gives up on the other ranks.
            self._is_error_shared |= self._deferred_interrupts is not None
            call_handler()

        signal.signal(signal.SIGINT, handle_interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, original_handler)

    @contextmanager
    def _defer_interrupts(self) -> Iterator[None]:
        """A rank that left a collective call halfway would stay out of step with the others."""
        interrupts: list[Callable[[], object]] = []
        self._deferred_interrupts = interrupts
        try:
            yield
        finally:
            self._deferred_interrupts = None
        if interrupts:
            interrupts[0]()

    def _run_collective(self, collective: Callable[[], Any]) -> Any:
        with self._defer_interrupts():
            if (error := self._share_error(None)) is not None:
                raise error
            return collective()

    def _share_error(self, error: BaseException | None) -> BaseException | None:
        """Return the error of the first rank that has one."""
        has_failed, failure_count = np.array([error is not None], np.int32), np.zeros(1, np.int32)
        _wait_for_request(self.comm.Iallreduce(has_failed, failure_count))
        if not failure_count[0]:
            return None
        self._is_error_shared = True
        errors = self.comm.allgather(None if error is None else _make_picklable(error))
        failed_rank = next(rank for rank, rank_error in enumerate(errors) if rank_error is not None)
        first_error: BaseException = errors[failed_rank]
        first_error.add_note(f"(raised on rank {failed_rank} of {self.size})")
        return first_error
