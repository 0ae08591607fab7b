"""Restores a model when a call that modifies it fails."""

from typing import Any

from minent.training.loop import TrainingCallback
from minent.training.state import TrainingState
from minent.training.weights import ModelWeights, WeightsSnapshot


class Transaction(TrainingCallback):
    """A context that rolls back on an error. As a run's last callback, it commits before the first step.

    Args:
        attributes: The model's `vars`. Apart from `history` and the weights, a call must replace these
            values, and never modify them.
        weights: The model's weights.
        rolls_back_training: Whether to copy the weights, and so be able to undo the training too.
    """

    def __init__(
        self, attributes: dict[str, Any], weights: ModelWeights, *, rolls_back_training: bool
    ) -> None:
        self._attributes, self._weights, self._rolls_back_training = attributes, weights, rolls_back_training
        self._saved_attributes = attributes.copy()
        self._history_length = len(attributes["history"])
        self._snapshot: WeightsSnapshot | None = weights.create_snapshot(copy_values=rolls_back_training)

    def on_epoch_begin(self, state: TrainingState) -> None:
        if not self._rolls_back_training:
            self._snapshot, self._saved_attributes = None, {}

    def __enter__(self) -> None:
        pass

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None or self._snapshot is None:
            return
        with self._weights.lock.lock_for_writing():
            self._weights.restore_snapshot(self._snapshot)
            self._attributes.update(self._saved_attributes)
            del self._attributes["history"][self._history_length :]
