"""String or integer keys, which stay in the core's packed form until Python objects are needed."""

import bisect
import re
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn, TypeGuard

import numpy as np
from numpy.typing import NDArray

from minent import _core
from minent.utils.arrays import Indices
from minent.utils.containers import as_python_values, is_frame, is_pandas

Key = str | int
# The concatenated bytes of the keys, and the offset of each (see cpp/corpus/keys.hpp).
Packed = tuple[NDArray[np.uint8], Indices]

_KEY_TYPES = (str, int, np.integer)
_LOWEST_INTEGER_TAG = 0xFE
_CANONICAL_INTEGER = re.compile("0|-?[1-9][0-9]{0,18}")
# One binary search costs about as much as inserting this many keys into a dict.
_KEYS_PER_SEARCH = 100


def is_key(value: object) -> TypeGuard[Key]:
    return isinstance(value, _KEY_TYPES)


def check_key_iterable(keys: Iterable[Any]) -> Iterable[Any]:
    """Return the keys as Python values. A string is refused, since its characters would be taken for keys."""
    if isinstance(keys, str):
        raise TypeError(f"expected a list of keys, not the single string {keys[:40]!r}")
    if is_frame(keys):
        raise TypeError("expected a list of keys, not a table; give one of its columns")
    return keys.tolist() if isinstance(keys, np.ndarray) else as_python_values(keys)


def as_ordered_keys(keys: Any) -> Iterable[Any]:
    """Return keys that correspond to rows or ids by position. A mapping gives each key's position."""
    if isinstance(keys, set | frozenset) and len(keys) > 1:
        raise TypeError("keys is a set, which has no order to match with rows; give a list")
    is_labeled = is_pandas(keys) and keys.ndim == 1 and keys.index.dtype.kind not in "iu"
    if is_labeled and keys.dtype.kind in "iu" and sorted(keys) == list(range(len(keys))):
        keys = keys.to_dict()
    if not isinstance(keys, Mapping):
        return check_key_iterable(keys)
    key_by_row = {row: key for key, row in keys.items() if isinstance(row, int | np.integer)}
    if key_by_row.keys() != set(range(len(keys))):
        raise ValueError(
            f"keys is a mapping, so its values must be the rows 0 to {len(keys) - 1}, each once; "
            "to use its keys in their own order, give list(keys)"
        )
    return [key_by_row[row] for row in range(len(keys))]


def _refuse_mutation(*_: object, **__: object) -> NoReturn:
    raise TypeError("the keys cannot be changed in place; change a .copy(), and use KeyedVectors.from_arrays")


class ReadOnlyList(list[Key]):
    append = extend = insert = remove = pop = clear = sort = reverse = _refuse_mutation
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse_mutation

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self.copy(),)


class ReadOnlyDict(dict[Key, int]):
    __setitem__ = __delitem__ = __ior__ = pop = popitem = clear = update = setdefault = _refuse_mutation

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)


class Keys:
    """An append-only sequence of keys. Any number of threads may read it beside one that extends it.

    Args:
        packed: The keys.
        sorted_order: Their indices, sorted by their bytes. With it, the first lookups use binary search, so
            a mapped file opens without building a dict.
    """

    def __init__(self, packed: Packed, sorted_order: Indices | None = None) -> None:
        self._packed = packed  # after `extend`, it lacks the new keys until it is next used
        self._sorted_order = sorted_order
        self._size = len(packed[1]) - 1
        self._remaining_searches = 0 if sorted_order is None else self._size // _KEYS_PER_SEARCH
        # Filled with setdefault, so that threads that race to compute a value all keep the same one.
        self._cache: dict[str, Any] = {}

    @classmethod
    def from_iterable(cls, keys: Iterable[Any]) -> Keys:
        return cls(_core.pack_keys(check_key_iterable(keys)))

    @classmethod
    def from_lines(cls, text: str) -> Keys:
        """Return the keys of a text in which a newline follows each, without creating a string for each."""
        data = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
        ends = np.flatnonzero(data == ord("\n"))
        return cls((data[data != ord("\n")], np.append(0, ends - np.arange(len(ends)))))

    def __len__(self) -> int:
        return self._size

    def __reduce__(self) -> tuple[type[Keys], tuple[Packed]]:
        return Keys, (self.packed,)

    @property
    def packed(self) -> Packed:
        packed = self._packed
        if len(packed[1]) - 1 < self._size:
            packed = self._packed = _core.pack_keys(self.as_list)
        return packed

    @property
    def as_list(self) -> list[Key]:
        if "list" not in self._cache:
            packed = self._packed
            self._cache.setdefault(
                "list", ReadOnlyList(_core.unpack_keys(packed, np.arange(len(packed[1]) - 1)))
            )
        keys: list[Key] = self._cache["list"]
        return keys

    @property
    def index_by_key(self) -> dict[Key, int]:
        if "dict" not in self._cache:
            self._cache.setdefault(
                "dict", ReadOnlyDict({key: index for index, key in enumerate(self.as_list)})
            )
        indices: dict[Key, int] = self._cache["dict"]
        return indices

    @property
    def all_strings(self) -> bool:
        if "all_strings" not in self._cache:
            self._cache.setdefault("all_strings", self._packed[0].max(initial=0) < _LOWEST_INTEGER_TAG)
        return bool(self._cache["all_strings"])

    def get_keys(self, indices: Indices | list[int]) -> list[Key]:
        if (keys := self._cache.get("list")) is not None:
            return list(map(keys.__getitem__, indices if isinstance(indices, list) else indices.tolist()))
        return _core.unpack_keys(self._packed, np.asarray(indices, np.int64))

    def take(self, indices: Indices) -> Keys:
        return Keys(_core.take_keys(self.packed, indices))

    def as_strings(self) -> Keys:
        return self if self.all_strings else Keys.from_iterable(map(str, self.as_list))

    def convert_key_types(self, reference: Keys) -> Keys:
        """Return these keys in the type of `reference`, since a file gives "7" where a DataFrame gives 7."""
        if not len(reference) or not len(self) or self.all_strings == reference.all_strings:
            return self
        keys_with_integers = self if reference.all_strings else reference
        if any(isinstance(key, str) for key in keys_with_integers.as_list):
            return self
        if reference.all_strings:
            return self.as_strings()
        return Keys.from_iterable(
            int(key) if _CANONICAL_INTEGER.fullmatch(str(key)) else key for key in self.as_list
        )

    def copy(self) -> Keys:
        return Keys(self.packed)

    def extend(self, new_keys: Keys) -> None:
        """Append keys, in time proportional to their number."""
        index_by_key, new_size = self.index_by_key, len(self) + len(new_keys)
        self._cache["all_strings"] = self.all_strings and new_keys.all_strings
        self._remaining_searches = 0
        list.extend(self.as_list, new_keys.as_list)
        dict.update(index_by_key, zip(new_keys.as_list, range(len(self), new_size), strict=True))
        self._size = new_size

    def get_sorted_order(self) -> Indices:
        if self._sorted_order is None or len(self._sorted_order) != len(self):
            self._sorted_order = _core.sort_keys(self.packed)
        return self._sorted_order

    def find(self, key: object) -> int:
        """Return the index of the key, or -1."""
        if not isinstance(key, _KEY_TYPES):
            return -1
        if self._remaining_searches <= 0:
            return self.index_by_key.get(key, -1)  # type: ignore[arg-type]
        self._remaining_searches -= 1
        if not isinstance(key, str) and abs(int(key)) >= 2**64:
            return -1
        order, key_bytes = self.get_sorted_order(), _core.pack_keys([key])[0].tobytes()
        rank = bisect.bisect_left(order, key_bytes, key=self._get_bytes)
        return int(order[rank]) if rank < len(order) and self._get_bytes(order[rank]) == key_bytes else -1

    def find_indices(self, keys: Keys) -> Indices:
        """Return the first index of each of `keys`, or -1."""
        return _core.find_keys(keys.packed, self.packed)

    def find_repeats(self) -> Indices:
        """Return the indices of the keys that also occur earlier."""
        return _core.find_repeated_keys(self.packed)

    def _get_bytes(self, index: int) -> bytes:
        data, offsets = self.packed
        return data[offsets[index] : offsets[index + 1]].tobytes()
