"""The rows that a run must keep fixed, or move only part of the way."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from minent import _core
from minent.utils.arrays import Floats, Indices, split_row_ranges

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class RowConstraints:
    """Rows beyond the end of an array are unconstrained.

    Attributes:
        word_update_scales: The fraction of each epoch's update that a word's input and output rows keep.
        node_update_scales: The same for the nodes of the Huffman tree.
    """

    frozen_inputs: Mask = field(default_factory=lambda: np.zeros(0, bool))
    frozen_outputs: Mask = field(default_factory=lambda: np.zeros(0, bool))
    word_update_scales: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    node_update_scales: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def for_update(
        cls, frozen_inputs: Mask, old_counts: Indices, total_counts: Indices, tree: Indices, inertia: float
    ) -> RowConstraints:
        """Estimates combine by their counts, so a row keeps new / (new + inertia * old)."""
        if not inertia:
            return cls(frozen_inputs)
        old_counts = np.pad(old_counts, (0, len(total_counts) - len(old_counts)))
        new_counts = total_counts - old_counts
        old_node_counts, new_node_counts = (
            _core.compute_node_counts(tree, counts) if len(tree) else counts[:0]
            for counts in (old_counts, new_counts)
        )
        word_scales = _compute_update_scales(old_counts, new_counts, inertia)
        node_scales = _compute_update_scales(old_node_counts, new_node_counts, inertia)
        return cls(frozen_inputs, new_counts == 0, word_scales, node_scales)

    @property
    def scales_updates(self) -> bool:
        """Whether the weights are final only at the end of an epoch, when the scales are applied."""
        return len(self.word_update_scales) > 0

    def get_masks(self, row_count: int, tied: bool) -> tuple[Mask, Mask]:
        """Return the frozen inputs and outputs as the core takes them: with `row_count` rows, or empty."""
        inputs, outputs = (
            np.pad(mask[:row_count], (0, max(row_count - len(mask), 0)))
            for mask in (self.frozen_inputs, self.frozen_outputs)
        )
        if tied:
            outputs |= inputs
        return inputs if inputs.any() else inputs[:0], outputs if outputs.any() else outputs[:0]


def _compute_update_scales(old_counts: Indices, new_counts: Indices, inertia: float) -> Floats:
    fractions = new_counts / np.maximum(new_counts + inertia * old_counts, 1e-9)
    return np.where(old_counts > 0, fractions, 1).astype(np.float32)


@contextmanager
def scale_row_updates(matrix: Floats, scales: Floats) -> Iterator[None]:
    """Multiply each row's change within the block by its scale."""
    scales = scales[: len(matrix)]
    rows = np.flatnonzero((scales > 0) & (scales < 1))  # a row with a scale of 0 gets no update anyway
    before = matrix[rows]
    try:
        yield
    finally:
        for block in split_row_ranges(*before.shape):
            # Subtracting 0 keeps the bits of a frozen -0.
            negated_updates = before[block] - matrix[rows[block]]
            matrix[rows[block]] = before[block] - scales[rows[block], None] * negated_updates
