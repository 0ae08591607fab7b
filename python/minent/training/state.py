"""The schedule and the progress of one training run."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minent.formats.state import State
from minent.training.constraints import RowConstraints
from minent.utils.arrays import Floats

# The name in files of each array of `RowConstraints`, and its dtype.
_CONSTRAINT_ARRAYS = {
    "frozen_inputs": ("plan.fixed_inputs", np.bool_),
    "frozen_outputs": ("plan.fixed_outputs", np.bool_),
    "word_update_scales": ("plan.word_shares", np.float32),
    "node_update_scales": ("plan.node_shares", np.float32),
}
# The name in files of each scalar field of `TrainingState`.
_FIELD_NAMES = {
    "learning_rates": "alphas",
    "patience": "patience",
    "fingerprint": "fingerprint",
    "is_checkpointed": "checkpointed",
    "completed_epochs": "done",
}


@dataclass
class TrainingState:
    """Everything that `resume` needs besides the weights.

    Attributes:
        learning_rates: Epoch e goes linearly from `learning_rates[e]` to `learning_rates[e + 1]`.
        history: The model's list of epoch records, which earlier runs may have started.
        fingerprint: Checksums of the corpus that the run began on.
        best_matrices: With early stopping, a copy of the weights at the lowest validation loss so far.
        loaded_path: The unfinished checkpoint that this state was loaded from, where `resume` goes on saving.
    """

    learning_rates: list[float]
    history: list[dict[str, Any]]
    patience: int | None = None
    constraints: RowConstraints = field(default_factory=RowConstraints)
    fingerprint: dict[str, int] = field(default_factory=dict)
    is_checkpointed: bool = False
    completed_epochs: int = 0
    best_matrices: dict[str, Floats] = field(default_factory=dict)
    loaded_path: str | None = None

    @classmethod
    def from_linear_schedule(
        cls, first_rate: float, last_rate: float, epochs: int, **fields: Any
    ) -> TrainingState:
        return cls(np.linspace(first_rate, last_rate, epochs + 1).tolist(), **fields)

    @property
    def epoch_count(self) -> int:
        return len(self.learning_rates) - 1

    @property
    def remaining_epochs(self) -> int:
        return self.epoch_count - self.completed_epochs

    @property
    def current_rates(self) -> tuple[float, float]:
        """The learning rates at the start and the end of the next epoch."""
        return self.learning_rates[self.completed_epochs], self.learning_rates[self.completed_epochs + 1]

    def finish_epoch(self, record: dict[str, Any]) -> None:
        self.history.append({"epoch": len(self.history) + 1, **record})
        self.completed_epochs += 1

    def cancel_remaining_epochs(self) -> None:
        self.learning_rates = self.learning_rates[: self.completed_epochs + 1]

    def bind_corpus(self, fingerprint: dict[str, int]) -> None:
        """Record the run's corpus, or check that a resumed run has the same one."""
        checksum_names = (self.fingerprint.keys() & fingerprint.keys()) - {"tokens"}
        if any(self.fingerprint[name] != fingerprint[name] for name in checksum_names):
            raise ValueError(
                f"this is not the corpus that the run began on, "
                f"which had {self.fingerprint['tokens']:,} tokens; "
                "give that one, in the same order, or for new data start a new run without the old checkpoint"
            )
        self.fingerprint = self.fingerprint or fingerprint

    def get_state(self) -> State:
        """Return the state, without the history, which belongs to the model."""
        arrays = {stored: getattr(self.constraints, name) for name, (stored, _) in _CONSTRAINT_ARRAYS.items()}
        arrays |= {f"best.{name}": matrix for name, matrix in self.best_matrices.items()}
        fields = {stored: getattr(self, name) for name, stored in _FIELD_NAMES.items()}
        return State("TrainingState", arrays, {"plan": fields})

    @classmethod
    def from_state(cls, state: State, history: list[dict[str, Any]]) -> TrainingState:
        arrays = {
            name: state.get_array(stored, dtype, None) for name, (stored, dtype) in _CONSTRAINT_ARRAYS.items()
        }
        fields = {name: state.fields["plan"][stored] for name, stored in _FIELD_NAMES.items()}
        best_matrices = state.extract_part("best.").arrays
        if fields["is_checkpointed"] and fields["completed_epochs"] < len(fields["learning_rates"]) - 1:
            fields["loaded_path"] = state.fields.get("loaded_path")
        return cls(
            **fields, history=history, constraints=RowConstraints(**arrays), best_matrices=best_matrices
        )

    def copy(self, history: list[dict[str, Any]]) -> TrainingState:
        return dataclasses.replace(self, history=history)
