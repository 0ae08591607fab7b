"""The slots that items can occupy, and the distances between them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.spatial import KDTree

from minent.neighbors.search import nearest_neighbors, validate_points
from minent.utils.arrays import Doubles, Indices, split_row_ranges
from minent.utils.validation import check_integer

METRICS = ("euclidean", "manhattan", "precomputed")

_NEIGHBOR_COUNT = 20
_SPACING_TOLERANCE = 1e-9


def compute_norms(offsets: Doubles, metric: str) -> Doubles:
    """Return the length under `metric` of each vector on the last axis of `offsets`."""
    norms: Doubles = np.linalg.norm(offsets, 1 if metric == "manhattan" else 2, axis=-1)
    return norms


def validate_vector(name: str, value: Any, length: int) -> Doubles:
    vector = np.asarray(value, np.float64)
    if vector.shape != (length,) or not np.isfinite(vector).all():
        raise ValueError(f"{name} is {value!r:.60}, but must be {length} finite numbers")
    return vector


@dataclass
class Slots:
    """Slots that are defined by coordinates or by a distance matrix.

    Attributes:
        rows: Each slot's coordinates or, with metric="precomputed", the symmetrized distance matrix.
        metric: One of `METRICS`.
        from_entrance: The distance from the entrance to each slot.
        entrance: The entrance's coordinates, or None with metric="precomputed".
        to_entrance: The distance from each slot to the entrance, or None if it equals `from_entrance`.
    """

    rows: Doubles
    metric: str
    from_entrance: Doubles
    entrance: Doubles | None
    to_entrance: Doubles | None = None

    @classmethod
    def from_coordinates(cls, coordinates: ArrayLike, metric: str, entrance: Any) -> Slots:
        """Create a slot for each row of `coordinates`. `entrance=None` means the origin."""
        rows = validate_points("slots", coordinates).astype(np.float64)
        if (dimension := rows.shape[1]) not in (2, 3):
            raise ValueError(
                f"slots has {dimension} columns; pass 2 or 3 coordinates, or metric='precomputed'"
            )
        origin = validate_vector("entrance", np.zeros(dimension) if entrance is None else entrance, dimension)
        return cls(rows, metric, compute_norms(rows - origin, metric), origin)

    @classmethod
    def from_distances(cls, distances: ArrayLike, entrance: Any) -> Slots:
        """Create a slot for each row of `distances`. `entrance` is a row index, or a distance per slot."""
        matrix = validate_points("slots", distances).astype(np.float64, copy=False)
        if len(matrix) != matrix.shape[1] or matrix.min() < 0:
            raise ValueError(
                "with metric='precomputed', slots must be a square matrix of non-negative distances; "
                f"it has shape {matrix.shape} and minimum {matrix.min(initial=np.inf):g}"
            )
        if entrance is None:
            raise ValueError(
                "metric='precomputed' requires entrance: its row index in slots, or its distance to each slot"
            )
        to_entrance = None
        if np.ndim(entrance) == 0:
            index = check_integer("entrance", entrance, 0, len(matrix) - 1)
            entrance, to_entrance = matrix[index], matrix[:, index]
        if np.min(entrance) < 0:
            raise ValueError(f"entrance has the negative distance {np.min(entrance):g}")
        from_entrance = validate_vector("entrance", entrance, len(matrix))
        return cls((matrix + matrix.T) / 2, "precomputed", from_entrance, None, to_entrance)

    def __len__(self) -> int:
        return len(self.rows)

    def get_core_arguments(self) -> tuple[Doubles, str]:
        """Return the rows and the metric for `_core`, whose coordinates are 3-D, relative to the entrance."""
        if self.entrance is None:
            return self.rows, self.metric
        return np.pad(self.rows - self.entrance, ((0, 0), (0, 3 - self.rows.shape[1]))), self.metric

    def take_subset(self, indices: Indices) -> Slots:
        rows = self.rows[np.ix_(indices, indices)] if self.entrance is None else self.rows[indices]
        to_entrance = None if self.to_entrance is None else self.to_entrance[indices]
        return Slots(rows, self.metric, self.from_entrance[indices], self.entrance, to_entrance)

    def compute_distances(self, first: Any, second: Any) -> Doubles:
        """Return the distances between the slot indices `first` and `second`, which broadcast together."""
        if self.entrance is None:
            distances: Doubles = self.rows[first, second]
            return distances
        return compute_norms(self.rows[first] - self.rows[second], self.metric)

    def find_index(self, name: str, position: Any) -> int:
        """Return the index of the slot at `position` (coordinates or a row index). `name` is for errors."""
        if self.entrance is None:
            return check_integer(name, position, 0, len(self) - 1)
        offsets = self.rows - validate_vector(name, position, self.rows.shape[1])
        distances = compute_norms(offsets, self.metric)
        nearest = int(distances.argmin())
        if distances[nearest] > 1e-6 * (self.from_entrance.max() or 1):
            raise ValueError(
                f"{name} is {position}, where there is no slot; the nearest is {self.rows[nearest].tolist()}"
            )
        return nearest

    def find_neighbors(self) -> NDArray[np.int32]:
        """Return the indices of each slot's nearest slots, from which the search proposes swaps."""
        count = min(_NEIGHBOR_COUNT, len(self) - 1)
        if self.entrance is not None and count:
            return nearest_neighbors(self.rows, count)[0].astype(np.int32)
        blocks = [
            np.argpartition(self.rows[block], count)[:, : count + 1]
            for block in split_row_ranges(*self.rows.shape)
        ]
        return np.concatenate(blocks).astype(np.int32)

    def compute_bearings(self) -> Doubles:
        """Return a sort key that orders slots around the entrance.

        With coordinates, it is the angle from the mean direction. With a matrix, it is the difference
        between a slot's distances to two slots that are far apart.
        """
        if self.entrance is not None:
            x, y = (self.rows - self.entrance)[:, :2].T
            mean_angle = np.arctan2(y.mean(), x.mean())
            angles: Doubles = np.angle((x + 1j * y) * np.exp(-1j * mean_angle))
            return angles
        first_pivot = self.rows[self.from_entrance.argmax()].argmax()
        second_pivot = self.rows[first_pivot].argmax()
        differences: Doubles = self.rows[first_pivot] - self.rows[second_pivot]
        return differences

    def select_spaced_slots(self, min_distance: float, pinned: Indices, excluded: Indices) -> Indices:
        """Return the indices of slots that are at least `min_distance` apart and not in `excluded`.

        The selection is greedy: first `pinned`, then the others by increasing distance from the entrance.
        """
        is_available = np.ones(len(self), bool)
        is_available[excluded] = False
        if not min_distance:
            return np.flatnonzero(is_available)
        radius = min_distance * (1 - _SPACING_TOLERANCE)
        if self.entrance is None:
            conflicts: Any = [np.flatnonzero(row < radius) for row in self.rows]
        else:
            norm_order = 1 if self.metric == "manhattan" else 2
            conflicts = KDTree(self.rows).query_ball_point(self.rows, radius, p=norm_order)
        order = [*pinned.tolist(), *np.argsort(self.from_entrance, kind="stable").tolist()]
        for rank, slot in enumerate(order):
            if is_available[slot]:
                if len(conflicts[slot]) > 1:  # A slot's conflicts include the slot itself.
                    is_available[conflicts[slot]] = False
                    is_available[slot] = True
            elif rank < len(pinned):
                raise ValueError(
                    f"pinned item {rank + 1} is closer than min_distance={min_distance} to an earlier one"
                )
        return np.flatnonzero(is_available)
