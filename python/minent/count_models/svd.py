"""The truncated SVD, by randomized subspace iteration (Halko et al., 2011)."""

from typing import Any

import numpy as np

from minent import _core
from minent.utils.arrays import (
    Doubles,
    Floats,
    allocate_padded_matrix,
    copy_padded_matrix,
    get_csr_arrays,
    split_row_ranges,
)
from minent.utils.threads import limit_blas_threads

# The defaults of scikit-learn's TruncatedSVD.
_ITERATION_COUNT = 5
_OVERSAMPLE_COUNT = 10
# A squared singular value below this fraction of the largest is float32 rounding error.
_RANK_TOLERANCE = 1e-6


def multiply_sparse(matrix: Any, dense: Floats, threads: int) -> Floats:
    """Return the product of a CSR matrix and a dense matrix."""
    product = allocate_padded_matrix(matrix.shape[0], dense.shape[1])
    _core.multiply_sparse(get_csr_arrays(matrix), copy_padded_matrix(dense), product, threads)
    return np.ascontiguousarray(product[:, : dense.shape[1]])


class _LinearOperator:
    """A dense or CSR matrix minus `column_offsets`, which multiplies padded float32 matrices."""

    def __init__(self, matrix: Any, column_offsets: Floats | None, thread_count: int) -> None:
        self._column_offsets = column_offsets
        self._thread_count = thread_count
        if isinstance(matrix, np.ndarray):
            self._matrix: Any = matrix.astype(np.float32, copy=False)
            self._transpose: Any = self._matrix.T
        else:
            self._matrix = get_csr_arrays(matrix)
            self._transpose = get_csr_arrays(matrix.T.tocsr())

    def multiply(self, operand: Floats, product: Floats) -> None:
        self._write_product(self._matrix, operand, product)
        if self._column_offsets is not None:
            product -= self._column_offsets @ operand

    def multiply_transpose(self, operand: Floats, product: Floats) -> None:
        self._write_product(self._transpose, operand, product)
        if self._column_offsets is not None:
            product -= np.outer(self._column_offsets, operand.sum(axis=0))

    def _write_product(self, matrix: Any, operand: Floats, product: Floats) -> None:
        if isinstance(matrix, np.ndarray):
            np.matmul(matrix, operand, out=product)
        else:
            _core.multiply_sparse(matrix, operand, product, self._thread_count)


def _center_columns(matrix: Any) -> tuple[Any, Floats | None, float]:
    """Return `(scaled, offsets, scale)`, where `(scaled - offsets) * scale` is the centered matrix.

    Means are subtracted before the conversion to float32, so that a large mean does not cost precision.
    A sparse column with implicit zeros is the exception: its mean is returned in `offsets`, and is at most
    sqrt(row count) standard deviations.
    """
    means = np.asarray(matrix.mean(axis=0, dtype=np.float64)).ravel()
    if isinstance(matrix, np.ndarray):
        centered = matrix - means
        scale = max(float(centered.max()), -float(centered.min())) or 1.0
        centered /= scale
        return centered, None, scale
    centered = matrix.astype(np.float64)
    centered.sum_duplicates()
    is_dense_column = np.bincount(centered.indices, minlength=len(means)) == matrix.shape[0]
    centered.data -= np.where(is_dense_column, means, 0)[centered.indices]
    scale = float(np.abs(centered.data).max(initial=0)) or 1.0
    centered.data /= scale
    offsets = np.where(is_dense_column, 0, means) / scale
    return centered, offsets.astype(np.float32), scale


def _compute_gram_matrix(matrix: Floats) -> Doubles:
    row_ranges = split_row_ranges(len(matrix), 8 * matrix.shape[1])
    blocks = (matrix[row_range].astype(np.float64) for row_range in row_ranges)
    return np.asarray(sum(block.T @ block for block in blocks))


def _compute_whitening_matrix(matrix: Floats, regularization: float) -> Doubles:
    """Return T such that `matrix @ T` is orthonormal, by Cholesky factorization.

    `regularization`, relative to the Gram matrix's trace, damps directions that are only rounding error.
    """
    gram = _compute_gram_matrix(matrix)
    diagonal_shift = regularization * gram.trace() or 1.0
    return np.linalg.inv(np.linalg.cholesky(gram + diagonal_shift * np.eye(len(gram)))).T


def compute_truncated_svd(
    matrix: Any, rank: int, seed: int, threads: int, *, center: bool = False
) -> tuple[Floats, Floats]:
    """Return the largest singular values, and their right singular vectors as columns.

    Args:
        matrix: A NumPy array or a CSR matrix.
        rank: The number of singular values, at most `min(matrix.shape)`. Values and vectors beyond the
            numerical rank of `matrix` are zero.
        seed: Seeds the initial subspace.
        threads: The thread count for sparse products. It does not affect the result.
        center: Whether to subtract the mean of each column, which gives the principal axes.
    """
    matrix, column_offsets, scale = _center_columns(matrix) if center else (matrix, None, 1.0)
    operator = _LinearOperator(matrix, column_offsets, threads)
    row_count, column_count = matrix.shape
    width = min(rank + _OVERSAMPLE_COUNT, row_count, column_count)
    left = allocate_padded_matrix(row_count, width)
    right = allocate_padded_matrix(column_count, width)
    basis = allocate_padded_matrix(column_count, width)
    basis[:, :width] = np.random.default_rng(seed).random((column_count, width), np.float32) - 0.5
    with limit_blas_threads():
        for iteration in range(_ITERATION_COUNT + 1):
            if iteration:
                whitening = _compute_whitening_matrix(right[:, :width], 1e-13)
                np.matmul(right[:, :width], whitening.astype(np.float32), out=basis[:, :width])
            operator.multiply(basis, left)
            operator.multiply_transpose(left, right)
        # Q = left T is an orthonormal basis for the range of A, so A' Q = right T has the singular values
        # of A, and its left singular vectors are the right singular vectors of A.
        whitening = _compute_whitening_matrix(left[:, :width], 1e-7)
        projected_gram = whitening.T @ _compute_gram_matrix(right[:, :width]) @ whitening
        eigenvalues, rotation = np.linalg.eigh(projected_gram)
        eigenvalues, rotation = eigenvalues[::-1][:rank], rotation[:, ::-1][:, :rank]
        values = np.sqrt(np.where(eigenvalues > _RANK_TOLERANCE * eigenvalues[0], eigenvalues, 0))
        inverse_values = np.divide(1, values, out=np.zeros(rank), where=values > 0)
        vectors = right[:, :width] @ (whitening @ rotation * inverse_values).astype(np.float32)
    # Each vector's entry of largest magnitude is made positive, so that the signs are reproducible.
    vectors *= np.where(vectors.max(axis=0) < -vectors.min(axis=0), np.float32(-1), np.float32(1))
    return (values * scale).astype(np.float32), vectors
