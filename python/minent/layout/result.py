"""`Layout`: each item's position, and the cost of that assignment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

from minent.corpus.baskets import as_baskets
from minent.corpus.corpus import Data
from minent.corpus.counts import build_count_matrix
from minent.formats.cells import TEXT_TABLE_EXTENSIONS
from minent.formats.csv_write import format_cells, write_csv
from minent.layout.metrics import LayoutMetrics, compute_mean_cost, compute_mean_tour, count_nonempty_baskets
from minent.layout.slots import Slots
from minent.neighbors.search import validate_points
from minent.utils.arrays import Doubles, Indices
from minent.utils.files import FIGURE_EXTENSIONS, PathLike, get_extension
from minent.utils.keys import Key, Keys
from minent.utils.threads import resolve_thread_count
lazy from minent.formats.figure_write import save_figure
lazy from minent.layout.figure import draw_floor_plan


class Layout:
    """The result of `arrange`.

    Attributes:
        positions: Each key's coordinates or, with a distance matrix, its row index.
        slots: Each key's row index in the `slots` argument of `arrange`.
        cost: The mean walking distance S on the baskets that were passed to `arrange`.

    Examples:
        >>> from minent import arrange
        >>> layout = arrange([["tea"]], [[3, 4]], time_limit=0)
        >>> layout.cost, layout.evaluate([["tea"]]).tour
        (5.0, 10.0)
    """

    def __init__(
        self, keys: Keys, assignment: Indices, slots: Slots, baskets: Any, thread_count: int
    ) -> None:
        self._keys, self._slots = keys, slots
        self._basket_counts: Doubles = baskets.sum(axis=0)
        indices = assignment.tolist()
        positions = indices if slots.entrance is None else map(tuple, slots.rows[assignment].tolist())
        self.slots: dict[Key, int] = dict(zip(keys.as_list, indices, strict=True))
        self.positions: dict[Key, Any] = dict(zip(keys.as_list, positions, strict=True))
        self.cost = compute_mean_cost(baskets, slots.take_subset(assignment), thread_count)

    def evaluate(self, baskets: Data, positions: Mapping[Any, Any] | None = None) -> LayoutMetrics:
        """Measure the walking distances of `baskets`.

        Args:
            baskets: Any data that `arrange` accepts. Items that this layout lacks are ignored, also with
                `positions`, so that the results are comparable.
            positions: Positions to evaluate instead of this layout's, such as those in current use.

        Returns:
            An object with `cost`, which is S; `tour`, the mean round trip through a whole basket; `baskets`,
            the number of baskets with an item of the layout; and `unplaced`, the number of items that it
            lacks.

        Raises:
            ValueError: If `baskets` has no item of the layout, or `positions` lacks one that they have.
        """
        corpus, thread_count = as_baskets(baskets), resolve_thread_count()
        counts = build_count_matrix(corpus, self._keys)
        if not counts.nnz:
            raise ValueError("baskets contains no item of the layout")
        item_indices = np.unique(counts.indices)
        keys = self._keys.get_keys(item_indices)
        slots = self._build_item_slots(keys, self.positions if positions is None else positions)
        basket_matrix = counts[:, item_indices].sign()
        return LayoutMetrics(
            cost=compute_mean_cost(basket_matrix, slots, thread_count),
            tour=compute_mean_tour(basket_matrix, slots, thread_count),
            baskets=count_nonempty_baskets(basket_matrix),
            unplaced=int(np.count_nonzero(self._keys.find_indices(corpus.key_table) < 0)),
        )

    def save(self, path: PathLike) -> None:
        """Write the positions (.csv, .tsv) or a figure (.png, .svg, .pdf) to `path`, atomically.

        Args:
            path: The path of the file. Its extension selects the format.

        Raises:
            ValueError: If the extension is not one of those.
            OSError: If the file cannot be written. An existing file is then unchanged.
        """
        extension = get_extension(path)
        if extension in FIGURE_EXTENSIONS:
            save_figure(self.figure(), path)
        elif extension in TEXT_TABLE_EXTENSIONS:
            cells, indices = format_cells(self.positions), list(self.slots.values())
            axes = [] if self._slots.entrance is None else self._slots.rows[indices].T.tolist()
            write_csv(path, ("item", *"xyz"[: len(axes)], "row"), [(cells, *axes, indices)], cells)
        else:
            raise ValueError(f"the path {path} must end in .csv, .tsv, .png, .svg or .pdf")

    def figure(self, names: Mapping[Any, str] | None = None, *, max_labels: int = 80) -> Figure:
        """Return a matplotlib floor plan, colored by popularity.

        Args:
            names: A mapping from keys to labels. The default label is the key.
            max_labels: The maximum number of labels.

        Raises:
            ValueError: If the layout was made from a distance matrix, and so has no coordinates.
        """
        slots = self._slots
        if slots.entrance is None:
            raise ValueError("a layout with metric='precomputed' has no coordinates to draw")
        labels = [str((names or {}).get(key, key)) for key in self.positions]
        points = slots.rows[list(self.slots.values())]
        return draw_floor_plan(points, labels, self._basket_counts, slots.rows, slots.entrance, max_labels)

    def __repr__(self) -> str:
        return f"<Layout: {len(self.positions):,} items, cost {self.cost:.6g}>"

    def _build_item_slots(self, keys: list[Key], positions: Mapping[Any, Any]) -> Slots:
        """Return slots in which slot i is at `positions[keys[i]]`."""
        if missing := [key for key in keys if key not in positions]:
            raise ValueError(
                f"positions lacks {len(missing):,} of the baskets' items, such as {missing[0]!r}"
            )
        if self._slots.entrance is None:
            indices = [self._slots.find_index(f"positions[{key!r}]", positions[key]) for key in keys]
            return self._slots.take_subset(np.array(indices))
        coordinates = validate_points("positions", [positions[key] for key in keys])
        if (actual := coordinates.shape[1]) != (expected := len(self._slots.entrance)):
            raise ValueError(f"positions has {actual} coordinates per item, but the layout has {expected}")
        return Slots.from_coordinates(coordinates, self._slots.metric, self._slots.entrance)
