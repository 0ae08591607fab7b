"""The initial embedding: principal components, random coordinates or a user's array."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from minent.count_models.svd import compute_truncated_svd
from minent.manifold.validation import validate_embedding
from minent.utils.arrays import Doubles, Floats, split_row_ranges
from minent.utils.threads import limit_blas_threads

INITIAL_STD = 1e-4

_PCA_SAMPLE_SIZE = 2000
_PCA_SEED = 0


def _scale_rows(rows: Any, max_magnitude: float, normalize: bool) -> Any:
    """Return `rows / max_magnitude` in float64, with unit norm for each nonzero row if `normalize`."""
    is_sparse = sparse.issparse(rows)
    if is_sparse:
        rows = rows.astype(np.float64) / max_magnitude
    else:
        rows = np.divide(rows, max_magnitude, dtype=np.float64)
    if not normalize:
        return rows
    squares = rows.multiply(rows) if is_sparse else rows * rows
    norms = np.sqrt(np.asarray(squares.sum(axis=1)).ravel())
    inverse_norms = 1 / np.where(norms == 0, 1, norms)
    return sparse.diags(inverse_norms) @ rows if is_sparse else rows * inverse_norms[:, None]


def compute_principal_components(X: Any, component_count: int, normalize: bool = False) -> Doubles:
    """Project X, up to a scale factor, onto the principal axes of a fixed sample of its rows.

    Components beyond the numerical rank of the sample are zero.
    """
    point_count = X.shape[0]
    max_magnitude = max(float(X.max()), -float(X.min())) or 1.0
    sample_indices = np.sort(np.random.default_rng(_PCA_SEED).permutation(point_count)[:_PCA_SAMPLE_SIZE])
    sample = _scale_rows(X[sample_indices], max_magnitude, normalize)
    rank = min(component_count, *sample.shape)
    axes = compute_truncated_svd(sample, rank, _PCA_SEED, 1, center=True)[1].astype(np.float64)

    components = np.zeros((point_count, component_count))
    values_per_row = X.nnz // point_count if sparse.issparse(X) else X.shape[1]
    with limit_blas_threads():
        if point_count <= _PCA_SAMPLE_SIZE:  # The sample is all of X.
            components[:, :rank] = sample @ axes
        else:
            for block in split_row_ranges(point_count, values_per_row):
                components[block, :rank] = _scale_rows(X[block], max_magnitude, normalize) @ axes
    components -= components.mean(axis=0)
    return components


@dataclass(frozen=True, eq=False)
class Initializer:
    """Creates the initial embedding.

    Attributes:
        init: "pca", "random" or an array of coordinates.
        shape: The embedding's shape, `(point count, component count)`.
        metric: The input metric. With "cosine", PCA uses the normalized rows.
        random_state: Seeds `init="random"`.
    """

    init: Any
    shape: tuple[int, int]
    metric: object = "euclidean"
    random_state: Any = None

    def check_arguments(self, X: Any) -> None:
        """Raise the errors of `create_embedding` in advance, without consuming random numbers."""
        if self.init is None:
            raise ValueError(
                "init=None must be 'pca', 'random' or an array; "
                "a saved model keeps its init array only with save(path, include_data=True)"
            )
        if not isinstance(self.init, str):
            validate_embedding("init", self.init, self.shape)
        elif self.init == "random":
            check_random_state(self.random_state)
        elif X is None or self.metric == "precomputed":
            conflict = "X=None" if X is None else 'metric="precomputed"'
            raise ValueError(
                f'The parameter init="pca" cannot be used with {conflict}. Pass init="random" or an array'
            )

    def create_embedding(self, X: Any) -> Floats:
        if not isinstance(self.init, str):
            return validate_embedding("init", self.init, self.shape)
        if self.init == "random":
            embedding: Doubles = check_random_state(self.random_state).standard_normal(self.shape)
        else:
            embedding = compute_principal_components(X, self.shape[1], self.metric == "cosine")
            embedding /= embedding[:, 0].std() or 1
            # The gradient along a constant column is zero, so such a column needs noise.
            is_constant = embedding.std(axis=0) < 1e-6
            noise_shape = (len(embedding), np.count_nonzero(is_constant))
            embedding[:, is_constant] = 0.01 * np.random.default_rng(_PCA_SEED).normal(size=noise_shape)
        return (INITIAL_STD * embedding).astype(np.float32)
