"""A progress bar for terminals and notebooks."""

import sys
import warnings
from typing import Any

lazy from tqdm.auto import tqdm


def _is_interactive() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """A progress bar. With `enabled=None`, it appears after 0.5 s, and only in a terminal or a notebook."""

    def __init__(self, enabled: bool | None, title: str, total: int, unit: str) -> None:
        self._bar: Any = None
        if _is_interactive() if enabled is None else enabled:
            with warnings.catch_warnings(action="ignore"):  # tqdm warns if ipywidgets is not installed
                bar_class = tqdm  # resolves the lazy import

            self._bar = bar_class(
                desc=title, total=total, unit=f" {unit}", unit_scale=total > 9999, delay=0 if enabled else 0.5
            )

    def set_progress(self, completed_count: float, status: str) -> None:
        """Set the number of completed units and the status text after the bar."""
        if self._bar is not None:
            self._bar.set_postfix_str(status, refresh=False)
            self._bar.update(int(completed_count) - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
