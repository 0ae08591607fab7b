"""Validation of arguments. Each error names the parameter, its value and the valid values."""

import math
import numbers
import os
from typing import Any, ClassVar, NoReturn

import numpy as np
from numpy.typing import NDArray

from minent.utils.arrays import split_row_ranges
from minent.utils.resources import read_memory_limit

# A warning skips the frames in this directory, so that it names the user's line.
PACKAGE_DIRECTORY = os.path.dirname(os.path.dirname(__file__))


def _format_range(minimum: float, maximum: float) -> str:
    return f"of at least {minimum:,}" if maximum == math.inf else f"from {minimum:,} to {maximum:,}"


def check_integer(name: str, value: object, minimum: int, maximum: float = math.inf) -> int:
    if not isinstance(value, (int, numbers.Integral)):  # int is much faster to test than the ABC
        raise TypeError(f"{name}={value!r} must be an integer {_format_range(minimum, maximum)}")
    if not minimum <= int(value) <= maximum:
        raise ValueError(f"{name}={value} must be an integer {_format_range(minimum, maximum)}")
    return int(value)


def check_real(name: str, value: object, minimum: float, maximum: float = math.inf) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name}={value!r} must be a number {_format_range(minimum, maximum)}")
    if not (minimum <= float(value) <= maximum and math.isfinite(value)):
        raise ValueError(f"{name}={value} must be a number {_format_range(minimum, maximum)}")
    return float(value)


def check_flag(name: str, value: object) -> int:
    if value not in (0, 1):
        raise ValueError(f"{name}={value!r} must be 0 or 1")
    return int(bool(value))


def check_choice(name: str, value: object, options: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name}={value!r} must be {', '.join(map(repr, options[:-1]))} or {options[-1]!r}")


def check_finite(name: str, matrix: NDArray[Any]) -> None:
    if matrix.size < 10_000 and np.count_nonzero(np.isfinite(matrix)) == matrix.size:  # fast path
        return
    for block in split_row_ranges(*matrix.shape):
        if not (is_finite := np.isfinite(matrix[block])).all():
            row, column = np.argwhere(~is_finite)[0] + (block.start, 0)
            value = "NaN" if np.isnan(matrix[row, column]) else "an infinity, or a value too large,"
            raise ValueError(f"{name} has {value} at row {row}, column {column}; remove or replace it")


def check_available_memory(byte_count: float, description: str, remedy: str) -> None:
    """Raise MemoryError if `byte_count` exceeds the limit, where overcommit would lead to an OOM kill."""
    if byte_count > (limit := read_memory_limit()):
        raise MemoryError(
            f"{description} would take {byte_count / 1e9:,.2f} GB, "
            f"and this process may use {limit / 1e9:,.2f} GB; {remedy}"
        )


class _UnsupportedAttribute:
    def __init__(self, name: str, advice: str) -> None:
        self._name, self._advice = name, advice

    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise AttributeError(f"{owner.__name__} has no attribute {self._name!r}: {self._advice}")


class UnsupportedAttributesMixin:
    """Makes each gensim attribute in `_UNSUPPORTED` raise an AttributeError that names the alternative.

    It uses descriptors, because `__getattr__` would slow down every attribute lookup.
    """

    _UNSUPPORTED: ClassVar[dict[str, str]] = {}

    def __init_subclass__(cls) -> None:
        own_advice = vars(cls).get("_UNSUPPORTED", {})
        for name, advice in own_advice.items():
            if name not in vars(cls):
                setattr(cls, name, _UnsupportedAttribute(name, advice))
        cls._UNSUPPORTED = getattr(cls.__base__, "_UNSUPPORTED", {}) | own_advice

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in self._UNSUPPORTED]
