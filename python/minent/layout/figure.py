"""Draws a layout as a floor plan."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

from minent.formats.figure_labels import TEXT_COLOR, add_labels
from minent.formats.figure_write import create_figure
from minent.utils.arrays import Doubles

_MAX_VECTOR_MARKERS = 5000  # More markers are rasterized, to keep SVG and PDF files small.


def draw_floor_plan(
    item_coordinates: Doubles,
    labels: Sequence[str],
    basket_counts: Doubles,
    slot_coordinates: Doubles,
    entrance: Doubles,
    max_labels: int,
) -> Figure:
    """Draw a top view. Items with equal x and y share a marker, colored by their summed `basket_counts`."""
    figure = create_figure((8, 7))
    axes = figure.add_subplot(aspect="equal", xlabel="x", ylabel="y", xmargin=0.08)
    slot_xy = np.unique(slot_coordinates[:, :2], axis=0)
    marker_xy, marker_indices = np.unique(item_coordinates[:, :2], axis=0, return_inverse=True)
    style: dict[str, Any] = {
        "s": float(np.clip(60_000 / len(slot_xy), 0.5, 120)),
        "linewidths": 0,
        "rasterized": len(slot_xy) > _MAX_VECTOR_MARKERS,
    }
    axes.scatter(slot_xy[:, 0], slot_xy[:, 1], color="#e8e8e8", **style)
    totals = np.maximum(np.bincount(marker_indices.ravel(), basket_counts), 1)
    markers = axes.scatter(marker_xy[:, 0], marker_xy[:, 1], c=totals, cmap="YlOrRd", norm="log", **style)
    x, y = entrance[:2]
    axes.scatter(x, y, marker="*", s=200, color=TEXT_COLOR, edgecolors="white", label="entrance", zorder=4)
    figure.colorbar(markers, label="baskets", shrink=0.6)
    figure.legend(loc="outside lower left", frameon=False)
    order = np.argsort(-basket_counts, kind="stable")
    add_labels(axes, item_coordinates[order, :2], [labels[index] for index in order], max_labels)
    return figure
