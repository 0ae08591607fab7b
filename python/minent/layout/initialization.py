"""Heuristics for the assignment from which the search starts."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csgraph, csr_array

from minent.layout.problem import AssignmentProblem
from minent.utils.arrays import Indices

# For each candidate, the weight of the related items' popularity in an item's rank from the entrance.
_SMOOTHING_WEIGHTS = (0, 0.5, 0.9)
_MAX_SAMPLED_FLOWS = 200_000


def build_initial_assignment(
    problem: AssignmentProblem, pinned_assignment: Indices, popularity_only: bool
) -> Indices:
    """Return each item's slot in the candidate assignment with the lowest estimated cost.

    `pinned_assignment` has the slot of each pinned item, and -1 for the other items.
    With `popularity_only`, the only candidate is popularity order.
    """
    movable_items = np.flatnonzero(pinned_assignment < 0)
    free_slots = np.setdiff1d(np.arange(len(problem.slots)), pinned_assignment)
    by_distance = np.argsort(problem.slots.from_entrance[free_slots], kind="stable")
    free_slots = free_slots[by_distance[: len(movable_items)]]

    def assign_items(items: Indices, slots: Indices) -> Indices:
        assignment = pinned_assignment.copy()
        assignment[items] = slots
        return assignment

    by_popularity = np.argsort(-problem.item_terms[movable_items, 0], kind="stable")
    candidates = [assign_items(movable_items[by_popularity], free_slots)]
    if popularity_only or not problem.flows.nnz:
        return candidates[0]
    candidates += [assign_items(*pair) for pair in _generate_ring_orders(problem, movable_items, free_slots)]
    return _select_min_cost_layout(problem, candidates)


def _select_min_cost_layout(problem: AssignmentProblem, candidates: list[Indices]) -> Indices:
    """Return the candidate with the lowest cost on a strided sample of the flows."""
    flows = problem.flows.tocoo()
    stride = flows.nnz // _MAX_SAMPLED_FLOWS + 1
    first, second = flows.row[::stride], flows.col[::stride]
    weights = flows.data[::stride] * stride / 2  # The symmetric matrix has each pair twice.

    def estimate_cost(assignment: Indices) -> float:
        linear_cost = np.einsum("ij,ij", problem.item_terms, problem.slot_terms[assignment])
        distances = problem.slots.compute_distances(assignment[first], assignment[second])
        return float(linear_cost + (weights * distances).sum())

    return min(candidates, key=estimate_cost)


def _generate_ring_orders(
    problem: AssignmentProblem, items: Indices, slots: Indices
) -> Iterator[tuple[Indices, Indices]]:
    """Yield `items` and `slots` in corresponding orders. `slots` must be sorted by entrance distance.

    Popular items get the inner rings, and related items get adjacent slots within a ring.
    """
    visits = problem.item_terms[:, 0]
    rings = np.sqrt(np.arange(len(items)) / 3).astype(np.int64)
    slots = slots[np.lexsort((problem.slots.compute_bearings()[slots], rings))]
    tree_ranks, total_flows = _compute_tree_ranks(problem), problem.flows.sum(axis=1) + 1e-30
    for weight in _SMOOTHING_WEIGHTS:
        popularity = visits
        for _ in range(int(10 * weight)):
            popularity = (1 - weight) * visits + weight * (problem.flows @ popularity) / total_flows
        ranked_items = items[np.argsort(-popularity[items], kind="stable")]
        yield ranked_items[np.lexsort((tree_ranks[ranked_items], rings))], slots


def _compute_tree_ranks(problem: AssignmentProblem) -> Indices:
    """Return each item's rank in a depth-first traversal of the spanning tree of the strongest flows."""
    flows, scales = problem.flows.tocoo(), np.sqrt(problem.item_terms[:, 0])
    is_upper = flows.row < flows.col
    first, second = flows.row[is_upper], flows.col[is_upper]
    lengths = scales[first] * scales[second] / flows.data[is_upper]

    # An extra root node has a long edge to every item, so that the graph is connected.
    root = item_count = len(scales)
    items = np.arange(item_count, dtype=first.dtype)
    edges = np.append(first, items), np.append(second, np.full_like(items, root))
    lengths = np.append(lengths, np.full(item_count, 2 * lengths.max()))
    tree = csgraph.minimum_spanning_tree(csr_array((lengths, edges), (item_count + 1,) * 2))

    # csgraph.depth_first_order takes quadratic time on a node of high degree, so traverse with a stack.
    _, parents = csgraph.breadth_first_order(tree, root, directed=False)
    by_parent = np.argsort(parents[:item_count], kind="stable")
    child_offsets = np.searchsorted(parents[by_parent], np.arange(item_count + 2)).tolist()
    order, stack, children = [], [root], by_parent.tolist()
    while stack:
        order.append(node := stack.pop())
        stack += children[child_offsets[node] : child_offsets[node + 1]]
    return np.argsort(order[1:])
