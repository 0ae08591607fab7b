"""Draws users' labels on a matplotlib figure as literal text, without overlaps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minent.formats.fonts import find_fonts, warn_missing_glyphs
from minent.utils.extras import require_extra

with require_extra("plot"):
    from matplotlib.axes import Axes
    from matplotlib.patheffects import withStroke

TEXT_COLOR = "#1d2330"

_MAX_LABEL_LENGTH = 40
_CANDIDATES_PER_LABEL = 20
_PADDING_POINTS = 3  # Between a marker and its label, and around each label.


def truncate_label(label: str) -> str:
    """Replace unprintable characters with spaces, and end a long `label` with an ellipsis."""
    text = "".join(c if c.isprintable() else " " for c in label[: _MAX_LABEL_LENGTH + 1])
    return text if len(text) <= _MAX_LABEL_LENGTH else text[:_MAX_LABEL_LENGTH] + "\N{HORIZONTAL ELLIPSIS}"


def build_text_style(font_families: list[str]) -> dict[str, Any]:
    """Return matplotlib text properties that disable mathtext and TeX."""
    return {"parse_math": False, "usetex": False, "fontfamily": font_families, "color": TEXT_COLOR}


def add_labels(axes: Axes, positions: NDArray[Any], labels: Sequence[str], max_labels: int) -> list[int]:
    """Draw up to `max_labels` of `labels` in order, skipping overlaps, and return the indices drawn.

    Call this after everything else that affects the figure's layout, because it disables the layout engine.
    """
    texts = [truncate_label(label) for label in labels[: max_labels * _CANDIDATES_PER_LABEL]]
    font_families, missing_characters = find_fonts(texts)
    warn_missing_glyphs(texts, missing_characters)
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    padding, axes_box = _PADDING_POINTS * figure.dpi / 72, axes.get_window_extent()
    occupied = np.zeros((0, 4))  # Left, bottom, right and top of each drawn label, in pixels.
    drawn_indices: list[int] = []

    def has_overlap(left: float, bottom: float, right: float, top: float) -> bool:
        return bool(((occupied[:, :2] < (right, top)) & (occupied[:, 2:] > (left, bottom))).all(axis=1).any())

    for index, (text, (x, y)) in enumerate(zip(texts, axes.transData.transform(positions), strict=False)):
        if len(drawn_indices) == max_labels:
            break
        # Test a minimal box first, because measuring the text is slow.
        if missing_characters.intersection(text) or has_overlap(x, y - padding, x + 3 * padding, y + padding):
            continue
        annotation = axes.annotate(
            text,
            tuple(positions[index]),
            (_PADDING_POINTS, 0),
            textcoords="offset points",
            fontsize=7,
            va="center",
            **build_text_style(font_families),
        )
        box = annotation.get_window_extent()
        extent = (x - padding, box.y0 - padding / 2, box.x1 + padding, box.y1 + padding / 2)
        if box.x1 <= axes_box.x1 and not has_overlap(*extent):
            annotation.set_path_effects([withStroke(linewidth=1.8, foreground="white")])
            occupied = np.vstack([occupied, extent])
            drawn_indices.append(index)
        else:
            annotation.remove()
    return drawn_indices
