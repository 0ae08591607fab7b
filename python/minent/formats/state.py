"""An object's state, as arrays and JSON fields. Files, pickle and `deepcopy` all use it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from minent.utils.keys import Keys


@dataclass
class State:
    """What `get_state` returns and `from_state` takes. The getters validate, since a file may be damaged.

    Attributes:
        kind: The name of the class that reads this state.
        arrays: Named arrays, which may share memory with the object that they came from.
        fields: Everything else, as JSON values.
        source: The origin that error messages name, such as a path.
    """

    kind: str
    arrays: dict[str, NDArray[Any]]
    fields: dict[str, Any]
    source: str = "the state"

    def check_invariant(self, condition: object, problem: str) -> None:
        """Raise ValueError, which names the source and `problem`, unless `condition` is true."""
        if not condition:
            raise ValueError(f"{self.source} is damaged: {problem}")

    def extract_part(self, prefix: str) -> State:
        """Return the state of the arrays whose names start with `prefix`, with the prefix removed."""
        arrays = {
            name.removeprefix(prefix): array for name, array in self.arrays.items() if name.startswith(prefix)
        }
        return State(self.kind, arrays, self.fields, self.source)

    def get_array(self, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
        """Return the array, which must have this dtype and shape. A size of None matches any size."""
        self.check_invariant(name in self.arrays, f"it has no array {name!r}")
        array = self.arrays[name]
        has_shape = array.ndim == len(shape) and all(
            expected in (None, actual) for expected, actual in zip(shape, array.shape, strict=True)
        )
        self.check_invariant(
            has_shape and array.dtype == dtype, f"the array {name!r} has the wrong shape or type"
        )
        return array

    def get_keys(self, name: str, order: str | None = None) -> Keys:
        """Return the keys that `get_key_arrays` stored. `order` names the array of their sorted order."""
        data = self.get_array(f"{name}.bytes", np.uint8, None)
        offsets = self.get_array(f"{name}.offsets", np.int64, None)
        covers_data = len(offsets) and offsets[0] == 0 and offsets[-1] == len(data)
        self.check_invariant(
            covers_data and (offsets[1:] >= offsets[:-1]).all(), "its key offsets are invalid"
        )
        if order is None:
            return Keys((data, offsets))
        indices = self.get_array(order, np.int64, len(offsets) - 1)
        in_range = not len(indices) or indices.view(np.uint64).max() < len(indices)  # negatives wrap around
        self.check_invariant(in_range, f"the array {order!r} has an index out of range")
        return Keys((data, offsets), indices)


def get_key_arrays(name: str, keys: Keys) -> dict[str, NDArray[Any]]:
    data, offsets = keys.packed
    return {f"{name}.bytes": data, f"{name}.offsets": offsets}


def merge_states(kind: str, *states: State) -> State:
    """Return the state of an object that consists of parts with these states."""
    arrays = {name: array for state in states for name, array in state.arrays.items()}
    return State(kind, arrays, {name: value for state in states for name, value in state.fields.items()})
