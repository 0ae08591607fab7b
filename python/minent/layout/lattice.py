"""The default slots: a dense lattice around the entrance."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from minent.layout.slots import Slots, compute_norms, validate_vector
from minent.utils.keys import Key

_SPARE_FRACTION = 0.1
_SPARE_SLOTS_PER_PIN = 12  # A pinned item excludes the lattice points within min_distance of it.


def build_lattice(
    item_count: int, metric: str, entrance: Any, min_distance: float, pinned: Mapping[Key, Any]
) -> Slots:
    """Return the `pinned` positions, followed by more than `item_count` lattice points around `entrance`.

    The integer points with an even coordinate sum, scaled, form the hexagonal packing in 2-D, the
    face-centered cubic packing in 3-D, and their counterparts under the Manhattan metric.
    """
    dimension = 2 if entrance is None else int(np.clip(np.size(entrance), 2, 3))
    origin = validate_vector("entrance", np.zeros(dimension) if entrance is None else entrance, dimension)
    slot_count = int(item_count * (1 + _SPARE_FRACTION)) + _SPARE_SLOTS_PER_PIN * len(pinned) + 8
    radius = int((2 * slot_count) ** (1 / dimension)) + 2
    grid = np.indices((2 * radius + 1,) * dimension).reshape(dimension, -1).T - radius
    is_slot = (grid.sum(axis=1) % 2 == 0) & grid.any(axis=1)  # The origin is the entrance.
    euclidean_scales = 0.5**0.5 if dimension == 3 else np.array([0.5, 0.75**0.5])
    offsets = grid[is_slot] * (0.5 if metric == "manhattan" else euclidean_scales) * min_distance

    nearest = np.argsort(compute_norms(offsets, metric), kind="stable")[:slot_count]
    pinned_points = [validate_vector(f"pinned[{key!r}]", point, dimension) for key, point in pinned.items()]
    return Slots.from_coordinates([*pinned_points, *(offsets[nearest] + origin)], metric, origin)
