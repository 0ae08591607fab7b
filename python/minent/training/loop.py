"""The epoch loop of every model. Whatever observes or ends a run is a callback."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, Protocol

from minent.training.communicator import LOCAL, Communicator
from minent.training.state import TrainingState

# Takes the completed fraction of the epoch, and the mean loss so far.
ProgressReporter = Callable[[float, float], None]


class Objective(Protocol):
    """A loss on some data, together with the weights that it trains."""

    def train_epoch(self, state: TrainingState, report_progress: ProgressReporter) -> dict[str, Any]:
        """Train the next epoch, and return the fields of its record in `history`."""


class TrainingCallback:
    """Observes a run. Callbacks are called in their order, on every rank."""

    def on_train_begin(self, state: TrainingState) -> None:
        pass

    def on_epoch_begin(self, state: TrainingState) -> None:
        pass

    def on_progress(self, fraction: float, loss: float) -> None:
        pass

    def on_epoch_end(self, state: TrainingState) -> None:
        """The epoch's record is `state.history[-1]`."""

    def on_train_end(self, state: TrainingState) -> None:
        pass

    def should_stop(self) -> bool:
        return False

    def close(self) -> None:
        """Release resources. This is called after an error too."""


def run_training(
    objective: Objective,
    state: TrainingState,
    callbacks: Sequence[TrainingCallback],
    communicator: Communicator = LOCAL,
) -> None:
    """Run the remaining epochs of `state`, unless a callback on some rank stops them."""

    def report_progress(fraction: float, loss: float) -> None:
        for callback in callbacks:
            callback.on_progress(fraction, loss)

    def is_stop_requested() -> bool:
        return any(communicator.gather_values(any(callback.should_stop() for callback in callbacks)))

    with ExitStack() as cleanup:
        for callback in callbacks:
            cleanup.callback(callback.close)
            callback.on_train_begin(state)
        while state.remaining_epochs > 0 and not is_stop_requested():
            for callback in callbacks:
                callback.on_epoch_begin(state)
            start_time = time.perf_counter()
            record = objective.train_epoch(state, report_progress)
            state.finish_epoch(record | {"seconds": time.perf_counter() - start_time})
            for callback in callbacks:
                callback.on_epoch_end(state)
    for callback in callbacks:
        callback.on_train_end(state)
