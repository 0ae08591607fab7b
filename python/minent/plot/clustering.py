"""Groups a map's points by k-means."""

import warnings
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from minent.neighbors.search import nearest_neighbors
from minent.plot.groups import Groups
from minent.utils.arrays import Floats

_NAME_CANDIDATE_COUNT = 60


def _rescale_points(points: NDArray[Any]) -> NDArray[Any]:
    """Return a copy scaled by a power of two into [-1, 1], so that squared distances do not overflow."""
    _, exponent = np.frexp(max(points.max(), -points.min()))
    return np.asarray(np.ldexp(points, -exponent))


def _fit_kmeans(points: NDArray[Any], initial_centers: NDArray[Any], max_iter: int) -> Any:
    """Return a fitted `KMeans`. The values of `points` may change by rounding."""
    model = KMeans(
        len(initial_centers), init=initial_centers, max_iter=max_iter, tol=0, random_state=0, copy_x=False
    )
    # With several OpenMP threads, rounding depends on scheduling, and a forked process can deadlock.
    # KMeans warns when duplicate points leave a cluster empty, which is harmless here.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(points)


def group_by_cluster(
    points: NDArray[Any],
    positions: Floats,
    labels: list[str] | None,
    cluster_count: int,
    metric: Literal["euclidean", "cosine"],
) -> Groups:
    """Run k-means on `points`, initialized from a k-means clustering of their 2-D `positions`.

    Each cluster is named after the three `labels` that are nearest to its center, among its first members.
    """
    points, positions = _rescale_points(points), _rescale_points(positions)
    if metric == "cosine":
        points = normalize(points, copy=False)
    seed_rows = np.random.default_rng(0).permutation(len(points))[:cluster_count]
    regions = _fit_kmeans(positions, positions[seed_rows], max_iter=10).labels_
    region_centers = np.array([points[regions == region].mean(axis=0) for region in np.unique(regions)])
    model = _fit_kmeans(points, region_centers, max_iter=2)

    nonempty_clusters, indices = np.unique(model.labels_, return_inverse=True)
    names = []
    for index, center in enumerate(model.cluster_centers_[nonempty_clusters]):
        rows = np.flatnonzero(indices == index)[:_NAME_CANDIDATE_COUNT]
        (nearest,), _ = nearest_neighbors(points[rows], min(3, len(rows)), queries=[center], metric=metric)
        names.append(", ".join(labels[row] for row in rows[nearest]) if labels else f"cluster {index + 1}")
    return Groups(names, indices, are_classes=False)
