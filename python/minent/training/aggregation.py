"""Combines the ranks' updates of a row. Their sum diverges, and their mean learns too slowly."""

import numpy as np

from minent.training.communicator import Communicator
from minent.utils.arrays import Doubles, Floats

# This many most frequent output rows determine their principal axis well enough.
_AXIS_ROW_COUNT = 512
# Updates that agree count for more than their mean, by a gain of ranks^(1/3) for input rows off the principal
# axis, and by its square root for other rows. Higher gains can diverge.
_MAX_GAIN = 2


def _compute_squared_norms(rows: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", rows, rows)
    return squares


def _compute_sum_scales(sum_of_squares: Floats, square_of_sum: Floats) -> Floats:
    """Return the scale of the sum of the updates d of a row: sum |d|^2 / |sum d|^2, and at most 1.

    It is 1 for orthogonal updates, which add, and 1 / ranks for equal ones. That is the aim of
    GraphWord2Vec's combiner (Gill et al., 2019); this form needs one reduction, in any order.
    """
    scales: Floats = np.minimum(sum_of_squares / np.maximum(square_of_sum, 1e-30), 1)
    return scales


def aggregate_updates(updates: Floats, communicator: Communicator, axis: Floats | None) -> None:
    """Replace this rank's updates with the combined ones. Along `axis`, they are averaged."""
    squares, gain = _compute_squared_norms(updates), min(communicator.size ** (1 / 3), _MAX_GAIN)
    if axis is None:
        squares *= gain**0.5
    else:
        squares = gain * np.maximum(squares - np.einsum("ij,j->i", updates, axis) ** 2, 0)
    sums = communicator.sum_array(np.column_stack([updates, squares]))
    total, sum_of_squares = sums[:, :-1], sums[:, -1]
    if axis is None:
        np.multiply(
            total, _compute_sum_scales(sum_of_squares, _compute_squared_norms(total))[:, None], out=updates
        )
        return
    projections = np.einsum("ij,j->i", total, axis)
    scales = _compute_sum_scales(sum_of_squares, _compute_squared_norms(total) - projections**2)
    np.multiply(total, scales[:, None], out=updates)
    updates += np.multiply.outer(projections * (1 / communicator.size - scales), axis)


class PrincipalAxis:
    """Tracks the direction that the output rows share. Along it, an input row converges within a few uses.

    The ranks' updates always agree in that direction, which would scale down all the other directions too.
    """

    def __init__(self, outputs: Floats, column_count: int, use_counts: Doubles) -> None:
        self._outputs = outputs[:, :column_count]
        self._rows = np.argsort(-use_counts, kind="stable")[:_AXIS_ROW_COUNT]
        self._row_weights = (use_counts[self._rows] / max(use_counts.sum(), 1)).astype(np.float32)
        self._axis = np.full(column_count, column_count**-0.5, np.float32)

    def update_estimate(self) -> Floats:
        """Take a step of power iteration. It avoids BLAS, whose idle threads would slow the workers."""
        rows = self._outputs[self._rows]
        projections = self._row_weights * np.einsum("ij,j->i", rows, self._axis)
        product = np.einsum("i,ij->j", projections, rows, dtype=np.float64)
        if norm := np.sqrt(np.einsum("j,j", product, product)):
            self._axis = (product / norm).astype(np.float32)
        return self._axis
