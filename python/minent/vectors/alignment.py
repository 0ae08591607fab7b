"""Aligns one vector space to another."""

import numpy as np

from minent.utils.arrays import Floats, Indices, split_row_ranges
from minent.vectors.table import VectorTable


def match_shared_rows(source: VectorTable, target: VectorTable) -> tuple[Indices, Indices]:
    """Return the rows, in each table, of the keys that both have."""
    if source.vector_size != target.vector_size:
        raise ValueError(
            f"the vectors have sizes {source.vector_size} and {target.vector_size}; they must be equal"
        )
    target_rows = target.match_keys(source.keys)
    if (target_rows < 0).all():
        raise ValueError("the two sets of vectors have no key in common")
    return np.flatnonzero(target_rows >= 0), target_rows[target_rows >= 0]


def align_table(source: VectorTable, target: VectorTable) -> VectorTable:
    """Orthogonal Procrustes (Schönemann, 1966): with A'B = U S V', the rotation R = U V' minimizes |A R - B|.

    Under cosine, only directions count. Under the euclidean metric, the centroids are aligned too.
    """
    source_rows, target_rows = match_shared_rows(source, target)
    size, metric = source.vector_size, source.metric
    product, sums = np.zeros((size, size)), np.zeros((2, size))
    for block in split_row_ranges(len(source_rows), size):
        a = metric.prepare_rows(source.matrix[source_rows[block]]).astype(float)
        b = metric.prepare_rows(target.matrix[target_rows[block]]).astype(float)
        product += a.T @ b
        sums += a.sum(axis=0), b.sum(axis=0)
    source_center, target_center = np.zeros_like(sums) if metric.is_cosine else sums / len(source_rows)
    left, _, right = np.linalg.svd(product - len(source_rows) * np.outer(source_center, target_center))
    rotation, aligned = left @ right, np.empty_like(source.matrix)
    for block in split_row_ranges(*aligned.shape):
        aligned[block] = (source.matrix[block] - source_center) @ rotation + target_center
    return source.copy(aligned)


def compute_drift(aligned: VectorTable, target: VectorTable) -> tuple[Indices, Floats]:
    """Return the shared rows of `aligned`, and the distance of each from its vector in `target`."""
    rows, target_rows = match_shared_rows(aligned, target)
    similarities = aligned.metric.compare_paired_rows(aligned.matrix[rows], target.matrix[target_rows])
    return rows, np.maximum(aligned.metric.convert_distance(similarities), 0)
