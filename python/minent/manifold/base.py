"""The scikit-learn interface that does not depend on the embedding algorithm."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError

from minent.formats.archive import load_archive, save_archive
from minent.formats.state import State
from minent.manifold.serialization import decode_parameters, encode_parameters
from minent.manifold.validation import InputSchema, validate_embedding
from minent.utils.arrays import Floats
from minent.utils.files import PathLike


class EmbeddingResult(Protocol):
    """An immutable snapshot of a fitted model. Its state has a field named "fitted"."""

    @property
    def embedding(self) -> Floats: ...
    @property
    def schema(self) -> InputSchema: ...
    def replace_embedding(self, embedding: Floats) -> Self: ...
    def get_state(self, *, include_data: bool) -> State: ...
    @classmethod
    def from_state(cls, state: State) -> Self: ...


class EmbeddingEstimator[Result: EmbeddingResult](
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """Fitted attributes, serialization and locking for an estimator with `metric` and `init` parameters.

    All fitted state is in `_result`. A writer replaces it inside `_lock_for_update`, and a reader calls
    `_get_result` once, so a reader in any thread or signal handler sees a consistent model.
    """

    _KIND: ClassVar[str]
    _RESULT_TYPE: type[Result]
    _result: Result | None = None

    @property
    def embedding_(self) -> Floats:
        """The coordinates of the training points, in float32. An assignment validates and copies them."""
        return self._get_result().embedding

    @embedding_.setter
    def embedding_(self, values: ArrayLike) -> None:
        with self._lock_for_update("assign embedding_"):
            result = self._get_result()
            embedding = validate_embedding("embedding_", values, result.embedding.shape)
            self._result = result.replace_embedding(embedding)

    @property
    def n_features_in_(self) -> int:
        """The number of columns of the training data."""
        if (feature_count := self._get_result().schema.feature_count) is None:
            raise AttributeError("n_features_in_ is undefined because fit was called with X=None")
        return feature_count

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The column names of the training data."""
        if (feature_names := self._get_result().schema.feature_names) is None:
            raise AttributeError("feature_names_in_ is undefined because X had no string column names")
        return feature_names

    def get_state(self, *, include_data: bool = False) -> State:
        """Return the parameters, except callbacks, and the fitted state. See `save` for `include_data`."""
        result = self._result
        state = State(self._KIND, {}, {}) if result is None else result.get_state(include_data=include_data)
        parameters = self.get_params(deep=False)
        if "callbacks" in parameters:
            parameters["callbacks"] = None
        # An init array has a row for each input row, and is often a slice of X.
        if not include_data and not isinstance(parameters["init"], str):
            parameters["init"] = None
        fields = {"parameters": encode_parameters(parameters, state.arrays)} | state.fields
        if output_config := getattr(self, "_sklearn_output_config", None):
            fields["transform_output"] = output_config.get("transform")
        return State(self._KIND, state.arrays, fields)

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild an estimator from the result of `get_state`."""
        if state.kind != cls._KIND:
            raise ValueError(f"{state.source} contains {state.kind}, not {cls._KIND}")
        try:
            model = cls(**decode_parameters(state))
            model.set_output(transform=state.fields.get("transform_output"))
            if "fitted" in state.fields:
                model._result = model._RESULT_TYPE.from_state(state)
        except (KeyError, TypeError) as error:
            raise ValueError(f"{state.source} is damaged: missing or invalid entry: {error}") from error
        return model

    def save(self, path: PathLike, *, include_data: bool = False) -> None:
        """Write the fitted model atomically, in minent's own format. Callbacks are not saved.

        Args:
            path: The output file.
            include_data: Whether to store X, which `transform` needs, and an `init` array, which `fit` needs.

        Raises:
            NotFittedError: If `fit` has not been called.
            OSError: If the file cannot be written. An existing file is then unchanged.
        """
        self._get_result()
        save_archive(path, self.get_state(include_data=include_data))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Return the model in a file from `save`.

        Args:
            path: The path of the file.

        Raises:
            ValueError: If the file is damaged, or holds another kind of object.
        """
        return cls.from_state(load_archive(path, (cls._KIND,), None))

    def __getstate__(self) -> dict[str, Any]:
        """Store the result as a `State`, and the parameters as objects, since they may be callables."""
        attributes = self.__dict__.copy()
        attributes.pop("_lock_token", None)
        if "_result" in attributes:
            attributes["_result"] = attributes["_result"].get_state(include_data=True)
        return attributes

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        self.__dict__.update(attributes)
        if "_result" in attributes:
            self._result = self._RESULT_TYPE.from_state(attributes["_result"])

    def __sklearn_is_fitted__(self) -> bool:
        return self._result is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])

    def _store_parameters(self, arguments: dict[str, Any]) -> None:
        """Store each constructor argument unchanged under its own name, as scikit-learn requires."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _get_result(self) -> Result:
        if (result := self._result) is None:
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.")
        return result

    @contextmanager
    def _lock_for_update(self, operation: str) -> Iterator[None]:
        """Raise RuntimeError if another update is in progress. Waiting would deadlock a signal handler."""
        # dict.setdefault is atomic. Unlike a Lock, the token identifies its owner, so it is released
        # correctly even if KeyboardInterrupt arrives immediately after the acquisition.
        token = object()
        try:
            if self.__dict__.setdefault("_lock_token", token) is not token:
                raise RuntimeError(
                    f"cannot {operation} while fit or optimize is in progress on this {type(self).__name__}; "
                    "wait until it returns, or use copy.deepcopy(model)"
                )
            yield
        finally:
            if self.__dict__.get("_lock_token") is token:
                del self.__dict__["_lock_token"]
