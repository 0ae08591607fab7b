"""Writes a map as a CSV or TSV table."""

import numpy as np

from minent.formats.csv_write import format_cells, write_csv
from minent.plot.content import MapContent
from minent.utils.files import PathLike


def write_map_table(content: MapContent, path: PathLike) -> None:
    """Write each point's label, x, y, and class name or cluster number (from 1)."""
    groups = content.groups
    if groups.are_classes:
        group_header, group_cells = "class", np.array(format_cells(groups.names), object)[groups.indices]
    else:
        group_header, group_cells = "cluster", groups.indices + 1
    columns = (format_cells(content.labels), *content.positions.T, group_cells)
    write_csv(path, ("label", "x", "y", group_header), [columns], [*content.labels, *groups.names])
