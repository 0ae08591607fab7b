"""The metrics that queries rank by. A zero vector has a cosine of 0 with every vector."""

import math
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from minent.utils.arrays import Floats, Indices, split_row_ranges
from minent.utils.validation import check_choice

_SMALLEST_FLOAT = np.finfo(np.float32).smallest_subnormal
# Outside this range, a sum of squares may have overflowed or underflowed in float32.
_MIN_SAFE_SQUARE, _MAX_SAFE_SQUARE = 1e-30, 1e30


def compute_norms(matrix: Floats) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        squares = np.vecdot(matrix, matrix)
        norms: Floats = np.sqrt(squares)
        if len(extreme_rows := np.flatnonzero((squares < _MIN_SAFE_SQUARE) | (squares > _MAX_SAFE_SQUARE))):
            norms[extreme_rows] = np.linalg.norm(matrix[extreme_rows].astype(np.float64), axis=1)
    return norms


def normalize_rows(matrix: Floats) -> Floats:
    """Return a copy whose rows have norm 1. Zero rows stay zero."""
    return matrix / np.maximum(compute_norms(matrix), _SMALLEST_FLOAT)[:, None]


def normalize_vector(vector: NDArray[Any]) -> Floats:
    precise = vector.astype(np.float64)
    return (precise / (math.sqrt(precise @ precise) or 1)).astype(np.float32)


def find_top_k_indices(scores: NDArray[Any], count: int) -> Indices:
    """Return the indices of the highest scores, best first, and the lower index first among equals."""
    if not 0 < count < len(scores):
        return np.argsort(-scores, kind="stable")[:count]
    candidates = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return candidates[np.argsort(-scores[candidates], kind="stable")[:count]]


class Metric(Protocol):
    """A higher similarity always means nearer."""

    name: str
    is_cosine: bool

    def prepare_rows(self, matrix: Floats) -> Floats:
        """Return the rows without what the metric ignores."""

    def compare_pair(self, first: Floats, second: Floats) -> float:
        """Return the similarity of two vectors."""

    def compare_rows(self, matrix: Floats, vector: Floats, norms: Floats | None = None) -> Floats:
        """Return the similarity of each row with the vector. `norms` are the rows', if they are known."""

    def compare_paired_rows(self, first: Floats, second: Floats) -> Floats:
        """Return the similarity of each row of one matrix with the same row of the other."""

    def convert_distance[Values: (float, NDArray[Any])](self, values: Values) -> Values:
        """Return the similarities of distances, or the distances of similarities."""


class CosineMetric:
    name, is_cosine = "cosine", True

    def prepare_rows(self, matrix: Floats) -> Floats:
        return normalize_rows(matrix)

    def compare_pair(self, first: Floats, second: Floats) -> float:
        x, y = first.astype(np.float64), second.astype(np.float64)
        return float(x.dot(y)) / (math.sqrt(x.dot(x) * y.dot(y)) or 1)

    def compare_rows(self, matrix: Floats, vector: Floats, norms: Floats | None = None) -> Floats:
        cosines: Floats = matrix @ normalize_vector(vector)
        cosines /= np.maximum(compute_norms(matrix) if norms is None else norms, _SMALLEST_FLOAT)
        return cosines

    def compare_paired_rows(self, first: Floats, second: Floats) -> Floats:
        cosines: Floats = np.vecdot(normalize_rows(first), normalize_rows(second))
        return cosines

    def convert_distance[Values: (float, NDArray[Any])](self, values: Values) -> Values:
        return 1 - values


class EuclideanMetric:
    """The similarity is the negated distance."""

    name, is_cosine = "euclidean", False

    def prepare_rows(self, matrix: Floats) -> Floats:
        return matrix

    def compare_pair(self, first: Floats, second: Floats) -> float:
        return 0 - float(np.linalg.norm(first.astype(np.float64) - second))

    def compare_rows(self, matrix: Floats, vector: Floats, norms: Floats | None = None) -> Floats:
        similarities = np.empty(len(matrix), np.float32)
        for block in split_row_ranges(len(matrix), 16 * len(vector)):  # the differences stay in the cache
            similarities[block] = self.compare_paired_rows(matrix[block], vector)
        return similarities

    def compare_paired_rows(self, first: Floats, second: Floats) -> Floats:
        return 0 - compute_norms(first - second)

    def convert_distance[Values: (float, NDArray[Any])](self, values: Values) -> Values:
        return 0 - values  # unlike negation, this never gives -0.0


COSINE = CosineMetric()
_METRICS: dict[str, Metric] = {"cosine": COSINE, "euclidean": EuclideanMetric()}


def get_metric(name: str) -> Metric:
    check_choice("metric", name, tuple(_METRICS))
    return _METRICS[name]
