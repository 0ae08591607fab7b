"""The one path from a model to a file, a pickle or a copy, and back."""

import copy
from collections.abc import Collection
from typing import Any, Protocol, Self

from minent.formats.state import State


class Serializable(Protocol):
    @classmethod
    def from_state(cls, state: State) -> Self: ...


def find_library_class(cls: type) -> type:
    """Return the class of minent that `cls` is, or that a user derived it from."""
    return next(base for base in cls.__mro__ if "_KIND" in vars(base))


def reduce_model(model: Serializable, state: State, stored_names: Collection[str]) -> tuple[Any, ...]:
    """Return the result of `__reduce__`. Attributes that a user or a subclass added are pickled as usual."""
    state.fields = copy.deepcopy(state.fields)
    extra_attributes = {name: value for name, value in vars(model).items() if name not in stored_names}
    return model.from_state, (state,), extra_attributes or None
