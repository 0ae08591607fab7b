"""`quadratic_assignment`: the general problem, solved by the core's simulated annealing."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.sparse import csr_array

from minent import _core
from minent.layout.deadline import Deadline
from minent.layout.slots import Slots
from minent.neighbors.search import validate_points
from minent.utils.arrays import Doubles, Indices, get_csr_arrays, split_row_ranges
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_integer

MAX_SIZE = 20_000

# The sparse search is used for symmetric problems within both limits.
_MAX_SPARSE_DENSITY = 0.03
_MIN_SPARSE_SIZE = 200


def _validate_square_matrix(name: str, values: Any) -> Doubles:
    if (size := max(np.shape(values), default=0)) > MAX_SIZE:
        raise ValueError(
            f"{name} has {size:,} rows, and the limit is {MAX_SIZE:,}; for more, use arrange with coordinates"
        )
    matrix = validate_points(name, values.toarray() if hasattr(values, "toarray") else values)
    if len(matrix) != matrix.shape[1]:
        raise ValueError(f"{name} must be square, but has shape {matrix.shape}")
    return matrix.astype(np.float64, copy=False)


def _split_diagonal(matrix: Doubles) -> tuple[Doubles, Doubles]:
    """Return `matrix` with a zero diagonal, and the diagonal as a column.

    Both are scaled by a power of two into [-1, 1], so that they do not overflow float32.
    """
    _, exponent = np.frexp(max(matrix.max(), -matrix.min()))
    scaled = np.ldexp(matrix, -exponent)
    diagonal = scaled.diagonal()[:, None].copy()
    np.fill_diagonal(scaled, 0)
    return scaled, diagonal


def _compute_cost(flow: Doubles, distance: Doubles, permutation: Indices) -> float:
    blocks = split_row_ranges(*flow.shape)
    return float(
        sum(np.einsum("ij,ij", flow[block], distance[permutation[block]][:, permutation]) for block in blocks)
    )


def quadratic_assignment(
    flow: ArrayLike,
    distance: ArrayLike,
    *,
    time_limit: float = 5.0,
    seed: int = 1,
    workers: int | None = None,
) -> tuple[Indices, float]:
    """Search for the permutation p that minimizes the sum of flow[i, j] * distance[p[i], p[j]].

    Args:
        flow: A square matrix, dense or sparse. It may be asymmetric.
        distance: A matrix of the same shape as `flow`. It may be asymmetric.
        time_limit: The maximum duration in seconds. The search ends earlier when many restarts agree.
        seed: The seed of the random swaps. A search that reaches `time_limit` is not exactly reproducible.
        workers: The number of threads. The default is every usable core.

    Returns:
        The permutation and the cost of the best assignment found.

    Raises:
        ValueError: If the matrices are not square and of one shape.

    Examples:
        >>> flow = [[0, 9, 0], [0, 0, 1], [0, 0, 0]]
        >>> distance = [[0, 1, 3], [1, 0, 2], [3, 2, 0]]
        >>> permutation, cost = quadratic_assignment(flow, distance, time_limit=0.1)
        >>> permutation.tolist(), cost
        ([0, 1, 2], 11.0)
    """
    deadline = Deadline(time_limit)
    seed, thread_count = check_integer("seed", seed, 0, 2**64 - 1), resolve_thread_count(workers)
    flow, distance = _validate_square_matrix("flow", flow), _validate_square_matrix("distance", distance)
    if flow.shape != distance.shape:
        raise ValueError(f"flow has shape {flow.shape} and distance {distance.shape}; they must be equal")
    size = len(flow)
    (flows, item_terms), (distances, slot_terms) = _split_diagonal(flow), _split_diagonal(distance)

    # Start with the items of the largest total flow in the slots of the smallest total distance.
    assignment = np.empty(size, np.int64)
    items_by_flow = np.argsort(-flows.sum(axis=0) - flows.sum(axis=1))
    assignment[items_by_flow] = np.argsort(distances.sum(axis=0) + distances.sum(axis=1))
    term_count = 1 if item_terms.any() and slot_terms.any() else 0
    search_state = (item_terms[:, :term_count], slot_terms[:, :term_count], assignment, np.arange(size))

    # If either matrix is symmetric, symmetrizing the other preserves the cost.
    is_symmetric = np.array_equal(distances, distances.T) or np.array_equal(flows, flows.T)
    if is_symmetric:
        flows, distances = flows + flows.T, (distances + distances.T) / 2
    else:
        flows, distances = np.hstack([flows, flows.T]), np.hstack([distances, distances.T])

    is_sparse = size >= _MIN_SPARSE_SIZE and np.count_nonzero(flows) <= _MAX_SPARSE_DENSITY * flows.size
    if is_symmetric and is_sparse:
        slots = Slots(distances, "precomputed", np.zeros(size), None)
        permutation = _core.assign_sparse(
            get_csr_arrays(csr_array(flows)),
            *slots.get_core_arguments(),
            slots.find_neighbors(),
            search_state,
            deadline.get_remaining_seconds(),
            seed,
            thread_count,
        )
    else:
        matrices = flows.astype(np.float32), distances.astype(np.float32)
        permutation = _core.assign_dense(
            *matrices, search_state, deadline.get_remaining_seconds(), seed, thread_count
        )
    return permutation, _compute_cost(flow, distance, permutation)
