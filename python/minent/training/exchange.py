"""Synchronizes the ranks' copies of a matrix: frequent rows often, and rare ones seldom."""

import numpy as np

from minent.training.aggregation import PrincipalAxis, aggregate_updates
from minent.training.communicator import Communicator
from minent.utils.arrays import Doubles, Floats, Indices, split_row_ranges

# A row is exchanged once the other ranks have used it about this often, and at least once an epoch (twice on
# more than two ranks).
USES_PER_EXCHANGE = 140


class MatrixExchange:
    """Every rank computes which rows are due, so no indices are sent.

    Args:
        communicator: The ranks.
        matrix: A padded matrix of the shape to exchange.
        column_count: The columns in use.
        use_counts: How often the other ranks use each row in an epoch.
    """

    def __init__(
        self, communicator: Communicator, matrix: Floats, column_count: int, use_counts: Doubles
    ) -> None:
        self.axis: PrincipalAxis | None = None  # for input rows, that of the rows that they are multiplied by
        self._communicator, self._column_count, self._use_counts = communicator, column_count, use_counts
        self._synchronized = np.empty_like(matrix)
        exchanges_per_epoch = np.maximum(use_counts / USES_PER_EXCHANGE, 2 if communicator.size > 2 else 1)
        levels = np.ceil(np.log2(exchanges_per_epoch)).astype(np.int8)
        self._rows_by_level = np.argsort(-levels, kind="stable")
        self._row_count_from_level = np.cumsum(np.bincount(levels)[::-1])[::-1].tolist()

    def create_principal_axis(self) -> PrincipalAxis:
        return PrincipalAxis(self._synchronized, self._column_count, self._use_counts)

    def begin_epoch(self, matrix: Floats) -> None:
        """`matrix` must be the same on every rank."""
        self._matrix = matrix
        np.copyto(self._synchronized, matrix)

    def end_round(self, completed_rounds: int, round_count: int) -> None:
        """Exchange the due rows. Level k is due 2^k times an epoch, the last time at its end."""
        for level, row_count in enumerate(self._row_count_from_level):
            if (completed_rounds << level) // round_count > ((completed_rounds - 1) << level) // round_count:
                self._exchange_rows(self._rows_by_level[:row_count])
                return

    def _exchange_rows(self, due_rows: Indices) -> None:
        axis = None if self.axis is None else self.axis.update_estimate()
        for block in split_row_ranges(len(due_rows), 8 * self._column_count):  # small enough for the cache
            rows: Indices | slice = due_rows[block]
            if (np.diff(due_rows[block]) == 1).all():  # the usual case, in which a slice avoids copies
                rows = slice(due_rows[block.start], due_rows[block.stop - 1] + 1)
            synchronized = self._synchronized[rows]
            negated_updates = synchronized - self._matrix[rows]  # subtracting 0 keeps the bits of a frozen -0
            aggregate_updates(negated_updates[:, : self._column_count], self._communicator, axis)
            synchronized -= negated_updates
            self._matrix[rows] = self._synchronized[rows] = synchronized
