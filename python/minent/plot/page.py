"""Renders a map, its script and plotly.js as one HTML page."""

import base64
import html
import json
import re
from importlib.resources import files
from typing import Any

from numpy.typing import NDArray

from minent.plot.content import MapContent
from minent.utils.arrays import Indices
from minent.utils.extras import require_extra

with require_extra("plot"):
    from plotly.offline import get_plotlyjs


def _encode_array(array: NDArray[Any], dtype: str) -> str:
    return base64.b64encode(array.astype(dtype).tobytes()).decode()


def _read_asset(name: str) -> str:
    return files("minent.plot").joinpath(name).read_text(encoding="utf-8")


def render_page(content: MapContent, neighbors: Indices, distances: NDArray[Any], metric: str) -> str:
    """Return the HTML. `neighbors` and `distances` have a row for each point, computed with `metric`."""
    groups, is_cosine = content.groups, metric == "cosine"
    names, colors, legend_indices = groups.build_legend()
    data = {
        "labels": content.labels,
        "hasLabels": content.has_labels,
        "x": _encode_array(content.positions[:, 0], "<f4"),
        "y": _encode_array(content.positions[:, 1], "<f4"),
        "neighbors": _encode_array(neighbors, "<u4"),
        "scores": _encode_array(1 - distances if is_cosine else distances, "<f4"),
        "scoreName": "cosine similarity" if is_cosine else "distance",
        "legend": names,
        "colors": colors,
        "legendIndices": _encode_array(legend_indices, "u1"),
        "classes": groups.names if groups.are_classes else None,
        "classIndices": _encode_array(groups.indices, "<u4") if groups.are_classes else "",
    }
    substitutions = {
        "title": html.escape(content.title or "Map"),
        "style": _read_asset("page.css"),
        # Escape "<", so that no label can close the script element or open an HTML comment.
        "data": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        "plotly": get_plotlyjs(),
        "script": _read_asset("page.js"),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda match: substitutions[match[1]], _read_asset("page.html"))
