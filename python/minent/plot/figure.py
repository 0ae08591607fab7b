"""Draws a map as a matplotlib figure."""

import numpy as np
lazy from matplotlib.figure import Figure
lazy from matplotlib.lines import Line2D

from minent.formats.figure_labels import add_labels, build_text_style, truncate_label
from minent.formats.figure_write import create_figure
from minent.formats.fonts import find_fonts, warn_missing_glyphs
from minent.plot.content import MapContent

_MAX_VECTOR_MARKERS = 5000  # More markers are rasterized, to keep SVG and PDF files small.


def draw_map(content: MapContent, size: tuple[float, float], max_labels: int) -> Figure:
    """Return a figure of `size` inches with up to `max_labels` labels."""
    names, colors, legend_indices = content.groups.build_legend()
    title, positions, point_colors = content.title, content.positions, np.array(colors)[legend_indices]
    figure = create_figure(size)
    axes = figure.add_subplot(aspect="equal", adjustable="datalim", xmargin=0.06)
    axes.set_axis_off()
    x, y = positions.T
    marker_area = float(np.clip(40_000 / len(positions), 0.6, 16))
    rasterized = len(positions) > _MAX_VECTOR_MARKERS
    axes.scatter(x, y, s=marker_area, c=point_colors, alpha=0.6, linewidths=0, rasterized=rasterized)

    names = list(map(truncate_label, names))
    font_families, missing_characters = find_fonts([*names, title])
    warn_missing_glyphs([*names, title], missing_characters)
    text_style = build_text_style(font_families)
    if title and not missing_characters.intersection(title):
        axes.set_title(title, loc="left", **text_style)
    if len(names) > 1:
        handles = [Line2D([], [], color=color, marker="o", markersize=5, linestyle="") for color in colors]
        # The names are set afterward, because matplotlib gives a leading underscore a special meaning.
        placeholders = [" "] * len(handles)
        legend = figure.legend(
            handles, placeholders, loc="outside right upper", frameon=False, fontsize=8, handletextpad=0.1
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text="" if missing_characters.intersection(name) else name, **text_style)
    if content.has_labels and (rows := add_labels(axes, positions, content.labels, max_labels)):
        labeled_area = max(marker_area, 9)
        axes.scatter(
            x[rows], y[rows], s=labeled_area, c=point_colors[rows], edgecolors="white", linewidths=0.4
        )
    return figure
