"""The walking distances of a layout.

In this module, `baskets` is a binary CSR matrix of shape (baskets, items), and item i is in slot i.
"""

from typing import Any, NamedTuple

import numpy as np

from minent import _core
from minent.layout.slots import Slots
from minent.utils.arrays import get_csr_arrays


class LayoutMetrics(NamedTuple):
    """The result of `Layout.evaluate`.

    Attributes:
        cost: The mean distance S from the entrance to one item of a basket, and then to another.
        tour: The mean length of a round trip from the entrance through all items of a basket.
        baskets: The number of baskets that have an item of the layout.
        unplaced: The number of distinct items that were ignored because the layout lacks them.
    """

    cost: float
    tour: float
    baskets: int
    unplaced: int


def count_nonempty_baskets(baskets: Any) -> int:
    return int(np.count_nonzero(np.diff(baskets.indptr)))


def compute_mean_cost(baskets: Any, slots: Slots, thread_count: int) -> float:
    """Return `LayoutMetrics.cost`."""
    basket_sizes = np.diff(baskets.indptr)
    entrance_total = (baskets.astype(np.float64) @ slots.from_entrance / np.maximum(basket_sizes, 1)).sum()
    pair_total = _core.sum_pair_distances(get_csr_arrays(baskets), *slots.get_core_arguments(), thread_count)
    return float((entrance_total + pair_total) / count_nonempty_baskets(baskets))


def compute_mean_tour(baskets: Any, slots: Slots, thread_count: int) -> float:
    """Return `LayoutMetrics.tour`. Asymmetric distances are averaged over both directions."""
    entrance_distances = slots.from_entrance
    if slots.to_entrance is not None:
        entrance_distances = (slots.from_entrance + slots.to_entrance) / 2
    total = _core.sum_tour_lengths(
        get_csr_arrays(baskets), *slots.get_core_arguments(), entrance_distances, thread_count
    )
    return total / count_nonempty_baskets(baskets)
