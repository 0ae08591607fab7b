"""`Map`: labeled points in the plane."""

import html
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from matplotlib.figure import Figure

from minent.formats.cells import TEXT_TABLE_EXTENSIONS
from minent.neighbors.search import nearest_neighbors, validate_points
from minent.plot.alignment import align_classes, align_labels
from minent.plot.colors import PALETTE
from minent.plot.content import MapContent
from minent.plot.groups import group_by_class
from minent.plot.outputs import check_output_format
from minent.plot.table import write_map_table
from minent.utils.arrays import Floats, Indices
from minent.utils.files import FIGURE_EXTENSIONS, PathLike, get_extension, open_output
from minent.utils.validation import check_choice, check_integer
from minent.vectors.keyed_vectors import KeyedVectors
lazy from minent.formats.figure_write import save_figure
lazy from minent.manifold.estimators import TSNE
lazy from minent.plot.clustering import group_by_cluster
lazy from minent.plot.figure import draw_map
lazy from minent.plot.page import render_page

_NEIGHBOR_COUNT = 10
_MAX_PERPLEXITY = 30


def _validate_positions(positions: ArrayLike, point_count: int) -> Floats:
    array = validate_points("positions", positions)
    if array.shape != (point_count, 2):
        raise ValueError(f"positions has shape {array.shape}, but ({point_count}, 2) is needed")
    return array.astype(np.float32)


def _compute_positions(points: NDArray[Any], metric: Literal["euclidean", "cosine"]) -> Floats:
    perplexity = min(_MAX_PERPLEXITY, max((len(points) - 1) / 4, 1))
    return np.asarray(TSNE(perplexity=perplexity, metric=metric).fit_transform(points))


class Map:
    """A t-SNE map of word vectors or of any array. A notebook displays it as an interactive page.

    Args:
        data: `KeyedVectors`, a model with `wv`, or an array with one point per row. Earlier rows have
            priority for labels, and keys are sorted by decreasing count.
        labels: A label for each row, or a mapping or Series that is matched by key. The default is the keys.
            The keys of a DataFrame are its index.
        classes: The values to color by: one for each row, or a mapping or Series that is matched by key or by
            label. The default is clusters.
        clusters: The number of k-means clusters to color by if `classes` is None.
        limit: The maximum number of points: the first rows, or the most frequent keys.
        metric: "cosine" or "euclidean". The default is that of the keyed vectors, and "euclidean" for arrays.
        positions: Two coordinates for each row, to use instead of running `TSNE`.
        title: The title of the page and the figure.

    Attributes:
        positions: Two coordinates for each point.
        labels: Each point's label, or its row number.

    Raises:
        ValueError: If there are fewer than 2 points, or the labels or classes do not match them.

    Examples:
        >>> from sklearn.datasets import load_iris
        >>> iris = load_iris()
        >>> iris_map = Map(iris.data, classes=iris.target)
        >>> iris_map.positions.shape
        (150, 2)
        >>> iris_map.save("iris.html")
    """

    def __init__(
        self,
        data: Any,
        labels: Iterable[object] | Mapping[Any, object] | None = None,
        *,
        classes: Iterable[object] | Mapping[Any, object] | None = None,
        clusters: int = 12,
        limit: int | None = None,
        metric: Literal["euclidean", "cosine"] | None = None,
        positions: ArrayLike | None = None,
        title: str = "",
    ) -> None:
        data = getattr(data, "wv", data)
        is_keyed = isinstance(data, KeyedVectors)
        if is_keyed:
            with data.store.lock_for_query() as table:  # refuses untrained and diverged vectors
                points = validate_points("data", table.matrix)
        else:
            points = validate_points("data", data)
        rows = data.order_by_frequency() if is_keyed else np.arange(len(points))
        rows = rows[: None if limit is None else check_integer("limit", limit, 2)]
        if len(rows) < 2:
            raise ValueError(f"data must have at least 2 points, but has {len(rows)}")
        aligned_labels = align_labels(data, labels, len(points))
        label_names = aligned_labels or list(map(str, range(len(points))))
        class_names = None if classes is None else align_classes(data, classes, label_names)
        check_integer("clusters", clusters, 1, len(PALETTE))

        self.metric: Literal["euclidean", "cosine"] = metric or (data.metric if is_keyed else "euclidean")
        check_choice("metric", self.metric, ("cosine", "euclidean"))
        self.title = "".join(c if c.isprintable() else " " for c in str(title))
        self.labels = [label_names[row] for row in rows.tolist()]
        self._has_labels = aligned_labels is not None
        self._points = points[rows]
        if positions is None:
            self.positions = _compute_positions(self._points, self.metric)
        else:
            self.positions = _validate_positions(positions, len(points))[rows]
        if class_names is None:
            point_labels = self.labels if self._has_labels else None
            self._groups = group_by_cluster(self._points, self.positions, point_labels, clusters, self.metric)
        else:
            self._groups = group_by_class([class_names[row] for row in rows.tolist()])

    def save(self, path: PathLike) -> None:
        """Write a page (.html), a figure (.png, .svg, .pdf) or a table (.csv, .tsv) to `path`, atomically.

        Args:
            path: The path of the file. Its extension selects the format.

        Raises:
            ValueError: If the extension is not one of those.
            ImportError: If the format needs the `plot` extra, and that is not installed.
        """
        check_output_format(path, len(self.labels))
        extension = get_extension(path)
        if extension in TEXT_TABLE_EXTENSIONS:
            write_map_table(self._get_content(), path)
        elif extension in FIGURE_EXTENSIONS:
            save_figure(self.figure(), path)
        else:
            with open_output(path) as stream:
                stream.write(self.to_html().encode(errors="replace"))

    def to_html(self) -> str:
        """Return the interactive page as self-contained HTML, which works offline."""
        check_output_format("page.html", len(self.labels))
        return render_page(self._get_content(), *self._neighbors, self.metric)

    def figure(self, *, size: tuple[float, float] = (9, 7), max_labels: int = 250) -> Figure:
        """Return a matplotlib figure.

        Args:
            size: Its width and height in inches.
            max_labels: The maximum number of labels. They never overlap.
        """
        return draw_map(self._get_content(), size, check_integer("max_labels", max_labels, 0))

    def __repr__(self) -> str:
        return f"<Map: {len(self.labels):,} points>"

    def _repr_html_(self) -> str:
        style, page = "width: 100%; height: 640px; border: 0", html.escape(self.to_html())
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def _get_content(self) -> MapContent:
        return MapContent(self.title, self.positions, self.labels, self._has_labels, self._groups)

    @cached_property
    def _neighbors(self) -> tuple[Indices, NDArray[Any]]:
        """The indices and distances of each point's exact nearest neighbors in the input space."""
        neighbor_count = min(_NEIGHBOR_COUNT, len(self._points) - 1)
        return nearest_neighbors(self._points, neighbor_count, metric=self.metric)
