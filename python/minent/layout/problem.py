"""Converts baskets to a sparse quadratic assignment problem."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from minent import _core
from minent.layout.slots import Slots
from minent.utils.arrays import Doubles, get_csr_arrays

_MAX_FLOWS_PER_ITEM = 48
_SAMPLE_SLOT_COUNT = 64


@dataclass
class AssignmentProblem:
    """The cost of putting each item i in slot s[i] is the sum of a quadratic and a linear part:

        sum(flows[i, j] * distance(s[i], s[j]) for i < j) + sum(item_terms[i] @ slot_terms[s[i]] for i)

    The first linear term is an item's visits times its distance from the entrance. The second approximates
    the flows that `flows` omits, which are many, weak and mostly noise: it is their sum times the mean
    distance to a sample of slots.
    """

    flows: Any
    item_terms: Doubles
    slot_terms: Doubles
    slots: Slots

    @classmethod
    def from_baskets(cls, baskets: Any, slots: Slots, thread_count: int) -> AssignmentProblem:
        """Build the problem from `baskets`, a binary CSR matrix of shape (baskets, items)."""
        item_count, basket_sizes = baskets.shape[1], np.diff(baskets.indptr)
        flows_per_item = min(_MAX_FLOWS_PER_ITEM, item_count)
        columns, weights = _core.find_strongest_flows(
            get_csr_arrays(baskets), get_csr_arrays(baskets.T.tocsr()), flows_per_item, thread_count
        )
        row_offsets = np.arange(item_count + 1) * columns.shape[1]
        strongest = csr_array((weights.ravel(), columns.ravel(), row_offsets), (item_count, item_count))
        strongest.eliminate_zeros()
        flows = 2 * strongest.maximum(strongest.T)

        visits = baskets.T @ (1 / np.maximum(basket_sizes, 1))
        total_flows = 2 * (baskets.T @ ((basket_sizes > 1) / np.maximum(basket_sizes, 1)))
        is_truncated = (weights > 0).all(axis=1)
        residual_flows = np.maximum(total_flows - flows.sum(axis=1), 0) * is_truncated

        item_terms = np.column_stack([visits, residual_flows])
        mean_distances = _estimate_mean_distances(slots, visits, residual_flows)
        return cls(flows, item_terms, np.column_stack([slots.from_entrance, mean_distances]), slots)


def _estimate_mean_distances(slots: Slots, visits: Doubles, residual_flows: Doubles) -> Doubles:
    """Return each slot's mean distance to the items, weighted by `residual_flows`.

    The estimate assumes that items are in order of `visits` from the entrance, and samples evenly spaced
    quantiles of the weights.
    """
    cumulative_flows = np.cumsum(residual_flows[np.argsort(-visits, kind="stable")])
    quantiles = (np.arange(_SAMPLE_SLOT_COUNT) + 0.5) / _SAMPLE_SLOT_COUNT
    ranks = np.searchsorted(cumulative_flows, quantiles * cumulative_flows[-1])
    sample = np.argsort(slots.from_entrance, kind="stable")[ranks]
    all_slots = np.arange(len(slots))
    total_distances = sum(slots.compute_distances(all_slots, slot) for slot in sample)
    return np.asarray(total_distances / _SAMPLE_SLOT_COUNT)
