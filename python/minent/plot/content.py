"""The input of the page, figure and table writers."""

from dataclasses import dataclass

from minent.plot.groups import Groups
from minent.utils.arrays import Floats


@dataclass(frozen=True)
class MapContent:
    """What a map shows. Without `has_labels`, `labels` holds row numbers, which are not drawn."""

    title: str
    positions: Floats
    labels: list[str]
    has_labels: bool
    groups: Groups
