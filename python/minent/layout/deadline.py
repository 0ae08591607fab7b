"""The time budget of a search."""

import time

from minent.utils.validation import check_real

MAX_SECONDS = 1e7


class Deadline:
    """A limit of `time_limit` seconds that starts at construction."""

    def __init__(self, time_limit: float) -> None:
        self._start_time = time.perf_counter()
        self._time_limit = check_real("time_limit", time_limit, 0, MAX_SECONDS)

    def get_remaining_seconds(self) -> float:
        """Return the time for the search, reserving 1% of the limit and 30% of the elapsed time.

        The reserve is for postprocessing, whose duration is proportional to that of preprocessing.
        """
        elapsed = time.perf_counter() - self._start_time
        return max(0.99 * self._time_limit - 1.3 * elapsed, 0)
