"""The input probabilities P that the embedding has to match."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from minent import _core
from minent.formats.state import State
from minent.manifold.neighbor_graph import NeighborGraph
from minent.manifold.serialization import read_csr_arrays
from minent.utils.arrays import Doubles, Floats, Indices, split_row_ranges


class ConditionalProbabilities(NamedTuple):
    """The probability p(j|i) of each neighbor j of each point i, and each point's Gaussian bandwidth."""

    indices: NDArray[np.int32]
    probabilities: Floats
    sigmas: Doubles


def compute_conditionals(
    graph: NeighborGraph, perplexities: Sequence[float], thread_count: int
) -> ConditionalProbabilities:
    """Calibrate each row to each perplexity, and average the resulting distributions."""
    probabilities, sigmas = _core.calibrate_affinities(graph.distances, np.array(perplexities), thread_count)
    return ConditionalProbabilities(graph.indices, probabilities, sigmas)


def _compute_entropy(probabilities: Floats) -> float:
    values = probabilities.reshape(-1)
    entropy = 0.0
    for block in split_row_ranges(len(values), 1):
        terms = values[block] * np.log(np.maximum(values[block], 1e-37))
        entropy -= float(terms.sum(dtype=np.float64))
    return entropy


@dataclass(frozen=True, eq=False)
class Affinities:
    """A symmetric CSR matrix that sums to 1.

    `entropy` is the lower bound of the embedding's cross-entropy. For t-SNE it is the entropy of the joint
    distribution. For SNE, selected by `per_point`, it is the mean entropy of the conditional distributions.
    """

    starts: Indices
    columns: NDArray[np.int32]
    values: Floats
    entropy: float

    @property
    def point_count(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def from_conditionals(
        cls, conditionals: ConditionalProbabilities, per_point: bool, thread_count: int
    ) -> Self:
        """Symmetrize the conditional probabilities: P = (p(j|i) + p(i|j)) / 2n."""
        indices, probabilities, _ = conditionals
        starts, columns, values = _core.symmetrize_affinities(indices, probabilities, thread_count)
        entropy = _compute_entropy(probabilities) / len(indices) if per_point else _compute_entropy(values)
        return cls(starts, columns, values, entropy)

    @classmethod
    def from_matrix(cls, similarities: Any, per_point: bool) -> Self:
        """Normalize and symmetrize a user's square matrix of similarities. Its diagonal is ignored."""
        matrix = sparse.csr_array(similarities, dtype=np.float64)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"affinities has shape {matrix.shape}; it must be square")
        entries = matrix.tocoo()
        is_valid = np.isfinite(entries.data) & (entries.data >= 0)
        if not is_valid.all():
            index = is_valid.argmin()
            raise ValueError(
                f"affinities has {entries.data[index]} at row {entries.row[index]}, "
                f"column {entries.col[index]}; its values must be finite and non-negative"
            )
        matrix = sparse.csr_array(sparse.triu(matrix, 1) + sparse.tril(matrix, -1))
        row_sums = matrix.sum(axis=1)
        if not (row_sums.all() if per_point else row_sums.any()):
            raise ValueError(f"row {row_sums.argmin()} of affinities has no positive value off the diagonal")
        matrix.data /= np.repeat(row_sums, np.diff(matrix.indptr)) if per_point else row_sums.sum()
        joint = sparse.csr_array(matrix + matrix.T)
        values = (joint.data / joint.data.sum()).astype(np.float32)
        entropy = _compute_entropy(matrix.data) / len(row_sums) if per_point else _compute_entropy(values)
        return cls(joint.indptr.astype(np.int64), joint.indices.astype(np.int32), values, entropy)

    def to_matrix(self) -> Any:
        """Return a copy as a SciPy CSR array."""
        shape = (self.point_count, self.point_count)
        return sparse.csr_array((self.values, self.columns, self.starts), shape=shape, copy=True)

    def get_state(self) -> State:
        arrays: dict[str, NDArray[Any]] = {
            "affinities.starts": self.starts,
            "affinities.columns": self.columns,
            "affinities.values": self.values,
        }
        return State("Affinities", arrays, {"entropy": self.entropy})

    @classmethod
    def from_state(cls, state: State, point_count: int) -> Self:
        state.get_array("affinities.starts", np.int64, point_count + 1)
        state.get_array("affinities.columns", np.int32, None)
        state.get_array("affinities.values", np.float32, None)
        values, columns, starts = read_csr_arrays(state, "affinities", (point_count, point_count))
        return cls(starts, columns, values, state.fields["entropy"])
