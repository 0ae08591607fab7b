"""Validation of the matrices that users pass to the estimators."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from minent.utils.arrays import Floats
from minent.utils.containers import as_array, is_pandas, stack_rows
from minent.utils.validation import check_finite

_MAX_COORDINATE = 1e6
_ARRAY_OPTIONS = {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "ensure_all_finite": False}


@dataclass(frozen=True, eq=False)
class InputSchema:
    """The columns of the training data. A field is None if `fit` had no X, or X had no column names."""

    feature_count: int | None = None
    feature_names: NDArray[np.object_] | None = None

    def get_fields(self) -> dict[str, Any]:
        names = None if self.feature_names is None else self.feature_names.tolist()
        fields = {"n_features_in_": self.feature_count, "feature_names_in_": names}
        return {name: value for name, value in fields.items() if value is not None}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        names = fields.get("feature_names_in_")
        return cls(fields.get("n_features_in_"), None if names is None else np.array(names, object))


def validate_training_data(X: Any, metric: object, estimator_name: str) -> tuple[Any, InputSchema]:
    """Return X as a float array or CSR matrix, and its schema."""
    # validate_data assigns attributes to its estimator, and a failed fit must not modify the real one.
    recorder = BaseEstimator()
    X = validate_data(
        recorder, stack_rows("X", X), ensure_min_samples=2, estimator=estimator_name, **_ARRAY_OPTIONS
    )
    if metric == "precomputed" and X.shape[0] != X.shape[1]:
        raise ValueError(f"with metric='precomputed', X must be a square distance matrix, not {X.shape}")
    _check_values(X, metric)
    return X, InputSchema(X.shape[1], getattr(recorder, "feature_names_in_", None))


def validate_queries(estimator: BaseEstimator, X: Any, metric: object) -> Any:
    """Return X as a float array or CSR matrix. Its columns must match those that `estimator` was fit on."""
    X = validate_data(estimator, stack_rows("X", X), reset=False, **_ARRAY_OPTIONS)
    _check_values(X, metric)
    return X


def _check_values(X: Any, metric: object) -> None:
    if sparse.issparse(X):
        invalid_indices = np.flatnonzero(~np.isfinite(X.data))
        if len(invalid_indices):
            row = np.searchsorted(X.indptr, invalid_indices[0], side="right") - 1
            column = X.indices[invalid_indices[0]]
            raise ValueError(f"X has NaN or an infinity at row {row}, column {column}; replace it")
    elif metric != "nan_euclidean":
        check_finite("X", X)
    if metric == "precomputed" and X.min() < 0:
        raise ValueError(
            f"Negative values in data: precomputed distances must be non-negative, but X has {X.min()}"
        )


def validate_embedding(name: str, values: Any, shape: tuple[int, ...]) -> Floats:
    """Return a float32 copy of `values`, which must be finite coordinates of the given shape."""
    embedding = np.array(as_array(name, values), np.float64, order="C")
    if embedding.shape != shape:
        raise ValueError(f"{name} has shape {embedding.shape}, but (n_samples, n_components) is {shape}")
    check_finite(name, embedding)
    max_magnitude = np.abs(embedding).max()
    if max_magnitude > _MAX_COORDINATE:
        raise ValueError(
            f"{name} has a coordinate of magnitude {max_magnitude:.3g}, and the limit is "
            f"{_MAX_COORDINATE:.0e}; scale it to a standard deviation of 1e-4"
        )
    return embedding.astype(np.float32)


def align_dataframe(name: str, values: Any, X: Any, *, is_pairwise: bool = False) -> Any:
    """If `values` and X are both DataFrames, return `values` with its rows in the order of `X.index`.

    If `is_pairwise`, the columns are reordered too. Default labels (0, 1, ...) that X does not share are
    matched by position.
    """
    if not (is_pandas(values) and is_pandas(X)):
        return values
    for axis, labels in enumerate(values.axes[: 2 if is_pairwise else 1]):
        if labels.equals(X.index):
            continue
        if labels.is_unique and X.index.is_unique and set(labels) == set(X.index):
            values = values.take(labels.get_indexer(X.index), axis=axis)
        elif labels.tolist() != list(range(len(labels))):
            raise ValueError(
                f"the {('row', 'column')[axis]} labels of {name} do not match X.index; "
                f"reindex {name}, or pass {name}.to_numpy() to match by position"
            )
    return values
