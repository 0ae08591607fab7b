"""The groups by which a map's points are colored."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from minent.plot.colors import GRAY, PALETTE
from minent.utils.arrays import Indices


@dataclass(frozen=True)
class Groups:
    """The names of the groups, and each point's index in `names`. Groups are classes or else clusters."""

    names: list[str]
    indices: Indices
    are_classes: bool

    def build_legend(self) -> tuple[list[str], list[str], Indices]:
        """Return the legend's names and colors, and each point's index in the legend.

        Groups beyond the length of the palette share one gray entry.
        """
        color_count = len(PALETTE)
        if len(self.names) <= color_count:
            return self.names, list(PALETTE[: len(self.names)]), self.indices
        names = [*self.names[:color_count], f"{len(self.names) - color_count:,} more"]
        return names, [*PALETTE, GRAY], np.minimum(self.indices, color_count)


def group_by_class(classes: list[str]) -> Groups:
    """Return the classes in natural sort order if each gets a color, and otherwise by decreasing size."""
    names = [name for name, _ in Counter(classes).most_common()]
    if len(names) <= len(PALETTE):
        names.sort(key=lambda name: name.zfill(20) if name.isdecimal() else name)
    name_to_index = {name: index for index, name in enumerate(names)}
    return Groups(names, np.array([name_to_index[name] for name in classes]), are_classes=True)
