"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Add the command that installs `extra` to a ModuleNotFoundError from the block.

    A lazy import runs at the first use of its name, so that use must be inside the block.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}; install it with: pip install 'minent[{extra}]'", name=error.name
        ) from error
