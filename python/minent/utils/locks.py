"""A readers-writer lock that raises, instead of deadlocking, if a signal handler re-enters it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_POLL_SECONDS = 1e-4


class ReadWriteLock:
    """Admits many readers or one writer. A waiting writer goes ahead of new readers.

    Attributes:
        revision: Increases before and after each write, so it is odd during one.
    """

    def __init__(self, subject: str) -> None:
        self.revision = 0
        self._subject = subject
        self._gate = threading.RLock()  # a writer holds it throughout, and a reader only to register
        self._reader_threads: set[int] = set()

    @contextmanager
    def lock_for_reading(self) -> Iterator[None]:
        thread = threading.get_ident()
        if thread in self._reader_threads:
            yield
            return
        try:
            with self._gate:
                self._check_not_writing()
                self._reader_threads.add(thread)
            yield
        finally:
            self._reader_threads.discard(thread)

    @contextmanager
    def lock_for_writing(self) -> Iterator[None]:
        if threading.get_ident() in self._reader_threads:
            raise RuntimeError(f"cannot modify {self._subject} from within a query or save of it")
        with self._gate:
            self._check_not_writing()
            try:
                self.revision += 1
                while self._reader_threads:
                    time.sleep(_POLL_SECONDS)
                yield
            finally:
                self.revision += 1

    def _check_not_writing(self) -> None:
        """The caller holds the gate, so a write in progress can only be one that this thread interrupted."""
        if self.revision % 2:
            raise RuntimeError(f"cannot use {self._subject} from within a call that is modifying it")
