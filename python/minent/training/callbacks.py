"""Validation, early stopping, checkpoints, the progress bar and users' callbacks."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np

from minent.training.communicator import Communicator
from minent.training.loop import TrainingCallback
from minent.training.state import TrainingState
from minent.utils.arrays import Floats
from minent.utils.progress import Progress

_EVENTS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")


class CallbackAny2Vec:
    """A base class for callbacks, as in gensim. Any object with one of these methods works as well.

    A callback may query the model and read `model.history`. To end training after the current epoch, it
    sets `model.stop_training = True`.

    Examples:
        >>> from minent import Word2Vec
        >>> class PrintEpoch(CallbackAny2Vec):
        ...     def on_epoch_end(self, model):
        ...         print("finished epoch", len(model.history))
        >>> model = Word2Vec([["green", "tea"]] * 9, sample=0, epochs=2, callbacks=[PrintEpoch()])
        finished epoch 1
        finished epoch 2
    """

    def on_train_begin(self, model: Any) -> None:
        """Called before the first epoch.

        Args:
            model: The model that is being trained.
        """

    def on_epoch_begin(self, model: Any) -> None:
        """Called before each epoch.

        Args:
            model: The model that is being trained.
        """

    def on_epoch_end(self, model: Any) -> None:
        """Called after each epoch, whose record is `model.history[-1]`.

        Args:
            model: The model that is being trained.
        """

    def on_train_end(self, model: Any) -> None:
        """Called after the last epoch.

        Args:
            model: The model that is being trained.
        """


def validate_user_callbacks(callbacks: Iterable[object]) -> list[object]:
    callback_list = list(callbacks)
    for callback in callback_list:
        if isinstance(callback, type) or not any(hasattr(callback, event) for event in _EVENTS):
            raise TypeError(f"the callback {callback!r} must be an object with one of {', '.join(_EVENTS)}")
    return callback_list


class UserCallbacks(TrainingCallback):
    """Passes `model` to objects like `CallbackAny2Vec`, and obeys its `stop_training` attribute."""

    def __init__(self, model: Any, callbacks: list[object]) -> None:
        self._model, self._callbacks = model, callbacks

    def on_train_begin(self, state: TrainingState) -> None:
        self._model.stop_training = False
        self._notify_callbacks("on_train_begin")

    def on_epoch_begin(self, state: TrainingState) -> None:
        self._notify_callbacks("on_epoch_begin")

    def on_epoch_end(self, state: TrainingState) -> None:
        self._notify_callbacks("on_epoch_end")

    def on_train_end(self, state: TrainingState) -> None:
        self._notify_callbacks("on_train_end")

    def should_stop(self) -> bool:
        return bool(self._model.stop_training)

    def _notify_callbacks(self, event: str) -> None:
        for callback in self._callbacks:
            if hasattr(callback, event):
                getattr(callback, event)(self._model)


class GensimCounters(TrainingCallback):
    """Maintains the `running_training_loss` and `train_count` of `model`."""

    def __init__(self, model: Any, get_epoch_loss: Callable[[], float]) -> None:
        self._model, self._get_epoch_loss = model, get_epoch_loss

    def on_train_begin(self, state: TrainingState) -> None:
        self._model.running_training_loss = 0.0

    def on_epoch_end(self, state: TrainingState) -> None:
        self._model.running_training_loss += self._get_epoch_loss()

    def on_train_end(self, state: TrainingState) -> None:
        self._model.train_count += 1


class Validation(TrainingCallback):
    """Adds the loss on held-out data, computed on the root rank, to each epoch's record."""

    def __init__(self, compute_loss: Callable[[], float], communicator: Communicator) -> None:
        self._compute_loss, self._communicator = compute_loss, communicator

    def on_epoch_end(self, state: TrainingState) -> None:
        loss = self._compute_loss() if self._communicator.is_root else None
        state.history[-1]["validation_loss"] = self._communicator.gather_values(loss)[0]


class RestorableWeights(Protocol):
    def copy_matrices(self) -> dict[str, Floats]: ...

    def assign_matrices(self, matrices: dict[str, Floats]) -> None: ...


class EarlyStopping(TrainingCallback):
    """Ends a run `state.patience` epochs after the lowest validation loss, and restores that epoch."""

    def __init__(self, weights: RestorableWeights) -> None:
        self._weights = weights

    def on_epoch_end(self, state: TrainingState) -> None:
        assert state.patience is not None
        losses = [record["validation_loss"] for record in state.history[-state.completed_epochs :]]
        epochs_since_best = len(losses) - 1 - np.argmin(losses)
        if epochs_since_best >= state.patience:
            state.cancel_remaining_epochs()
        if epochs_since_best == 0:
            state.best_matrices = {}  # frees the old copy before the new one is made
            if state.remaining_epochs:
                state.best_matrices = self._weights.copy_matrices()
        elif not state.remaining_epochs and state.best_matrices:
            self._weights.assign_matrices(state.best_matrices)
            state.best_matrices = {}


class Checkpointing(TrainingCallback):
    """Saves after each epoch. Listed again after other callbacks, it saves what they have changed.

    `get_revision` returns a value that changes whenever the model's vectors do.
    """

    def __init__(self, save_model: Callable[[], None], get_revision: Callable[[], object]) -> None:
        self._save_model, self._get_revision = save_model, get_revision
        self._saved_revision: object = None

    def on_epoch_end(self, state: TrainingState) -> None:
        if (revision := (repr(state.history[-1]), self._get_revision())) != self._saved_revision:
            self._save_model()
            self._saved_revision = revision


class ProgressBar(TrainingCallback):
    """`show` is the model's `progress`. An epoch has `epoch_size` of `unit`, such as "words"."""

    def __init__(self, show: bool | None, epoch_size: int = 1, unit: str = "epochs") -> None:
        self._show, self._epoch_size, self._unit = show, epoch_size, unit
        self._completed_epochs = 0

    def on_train_begin(self, state: TrainingState) -> None:
        self._bar = Progress(self._show, "training", state.remaining_epochs * self._epoch_size, self._unit)

    def on_progress(self, fraction: float, loss: float | None) -> None:
        note = "" if loss is None else f"loss {loss:.4f}"
        self._bar.set_progress((self._completed_epochs + fraction) * self._epoch_size, note)

    def on_epoch_end(self, state: TrainingState) -> None:
        self.on_progress(1, state.history[-1].get("loss"))
        self._completed_epochs += 1

    def close(self) -> None:
        if hasattr(self, "_bar"):
            self._bar.close()
