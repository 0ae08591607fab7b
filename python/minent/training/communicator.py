"""The processes that train one model together: this one alone, or the ranks of an MPI job."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from numpy.typing import NDArray


class Communicator(Protocol):
    """Every rank must call the same methods in the same order."""

    rank: int
    size: int
    is_root: bool
    comm: Any  # the mpi4py communicator, or None

    def broadcast_errors(self) -> AbstractContextManager[None]:
        """Return a context in which an error on any rank is raised on all."""

    def sum_array(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return the sum over all ranks."""

    def gather_values(self, value: Any) -> list[Any]:
        """Return every rank's value."""

    def exchange_values(self, values: list[Any]) -> list[Any]:
        """Return `values[self.rank]` of every rank."""

    def check_core_binding(self, workers: int | None) -> None:
        """Warn if a launcher has bound some rank to too few cores."""


class LocalCommunicator:
    rank, size, is_root, comm = 0, 1, True, None

    @contextmanager
    def broadcast_errors(self) -> Iterator[None]:
        yield

    def sum_array(self, values: NDArray[Any]) -> NDArray[Any]:
        return values

    def gather_values(self, value: Any) -> list[Any]:
        return [value]

    def exchange_values(self, values: list[Any]) -> list[Any]:
        return values

    def check_core_binding(self, workers: int | None) -> None:
        pass


LOCAL: Communicator = LocalCommunicator()
