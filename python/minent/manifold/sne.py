"""The public methods that TSNE and SNE share."""

from typing import Any, ClassVar, Self

import numpy as np

from minent.manifold.base import EmbeddingEstimator
from minent.manifold.config import SNEConfig
from minent.manifold.neighbor_graph import NeighborSearch, validate_neighbor_graph
from minent.manifold.placement import PointPlacer
from minent.manifold.result import SNEResult
from minent.manifold.training import Trainer, validate_training_input
from minent.manifold.validation import validate_embedding, validate_queries
from minent.utils.arrays import Floats
from minent.utils.validation import check_integer, check_real


class SNEEstimator(EmbeddingEstimator[SNEResult]):
    """Stochastic neighbor embedding with either kernel. `TSNE` and `SNE` add only their parameters."""

    _RESULT_TYPE = SNEResult
    _IS_GAUSSIAN: ClassVar[bool]

    def fit(self, X: Any, y: object = None, *, neighbors: Any = None, affinities: Any = None) -> Self:
        """Compute the embedding. An error before gradient descent starts leaves the model unchanged.

        Args:
            X: One row per point (an array, a sparse matrix or a DataFrame), or with `metric="precomputed"` a
                square matrix of distances. It may be None if `neighbors` or `affinities` is given.
            y: Ignored.
            neighbors: `(indices, distances)` of each point's nearest neighbors, which replace the search.
            affinities: A square matrix of similarities, which replaces the neighbors and the perplexity.

        Returns:
            The estimator.

        Raises:
            ValueError: If a parameter is invalid, X has a value that is not finite, or it has too few rows
                for `perplexity`.
        """
        with self._lock_for_update("call fit"):
            config = self._create_config()
            Trainer(config, self._set_result).fit(validate_training_input(config, X, neighbors, affinities))
        return self

    def fit_transform(
        self, X: Any, y: object = None, *, neighbors: Any = None, affinities: Any = None
    ) -> Floats:
        """Compute the embedding as `fit` does, and return `embedding_`.

        Args:
            X: One row per point (an array, a sparse matrix or a DataFrame), or with `metric="precomputed"` a
                square matrix of distances. It may be None if `neighbors` or `affinities` is given.
            y: Ignored.
            neighbors: `(indices, distances)` of each point's nearest neighbors, which replace the search.
            affinities: A square matrix of similarities, which replaces the neighbors and the perplexity.

        Raises:
            ValueError: If a parameter is invalid, X has a value that is not finite, or it has too few rows
                for `perplexity`.
        """
        return self.fit(X, neighbors=neighbors, affinities=affinities).embedding_

    def optimize(self, n_iter: int, *, exaggeration: float | None = None) -> Self:
        """Resume gradient descent from `embedding_`.

        Args:
            n_iter: The number of additional steps.
            exaggeration: Overrides the model's `exaggeration` for these steps.

        Returns:
            The estimator.

        Raises:
            NotFittedError: If `fit` has not been called.
        """
        with self._lock_for_update("call optimize"):
            result, config = self._get_result(), self._create_config()
            step_count = check_integer("n_iter", n_iter, 1)
            exaggeration = config.exaggeration if exaggeration is None else exaggeration
            exaggeration = check_real("exaggeration", exaggeration, 1e-3, 1e6)
            Trainer(config, self._set_result).optimize(result, step_count, exaggeration)
        return self

    def transform(self, X: Any, *, neighbors: Any = None) -> Floats:
        """Embed each new point independently. A training row gets its coordinates in `embedding_`.

        Args:
            X: The new points, or with `metric="precomputed"` their distances to the training points.
            neighbors: `(indices, distances)` of each new point's nearest training points, which replace X.

        Returns:
            The coordinates of the new points.

        Raises:
            NotFittedError: If `fit` has not been called.
            ValueError: If the model lacks its training data, as after a `save` without `include_data`.
        """
        result, config = self._get_result(), self._create_config()
        embedding = validate_embedding("embedding_", result.embedding, result.embedding.shape)
        placer = PointPlacer(embedding, config)
        if neighbors is not None:
            graph = validate_neighbor_graph(neighbors, len(embedding), exclude_self=False)
            if X is not None and np.shape(X)[0] != len(graph.indices):
                raise ValueError(f"neighbors has {len(graph.indices)} rows, but X has {np.shape(X)[0]}")
            return placer.place_points(graph)

        if result.schema.feature_count is None:
            raise ValueError("the model was fitted with X=None, so transform needs the neighbors= argument")
        if result.points is None and config.metric != "precomputed":
            raise ValueError(
                f"transform with metric={config.metric!r} needs the training data, which this model lacks; "
                "save the model with include_data=True, or pass neighbors="
            )
        queries = validate_queries(self, X, config.metric)
        # validate_queries read the current schema, which another thread may have replaced.
        if self._get_result().schema is not result.schema:
            raise RuntimeError("the model was refitted during transform; call transform again")
        search = NeighborSearch(config.metric, config.metric_params, config.thread_count)
        return placer.place_points(search.query_neighbors(result.points, queries, placer.neighbor_count))

    @property
    def affinities_(self) -> Any:
        """The joint probabilities P, as a SciPy sparse array that sums to 1."""
        return self._get_result().affinities.to_matrix()

    @property
    def kl_divergence_(self) -> float:
        """The KL divergence after the last step. It is NaN during a run and after an interrupt."""
        return self._get_result().kl_divergence

    @property
    def learning_rate_(self) -> float:
        """The learning rate of the first step."""
        return self._get_result().learning_rate

    @property
    def n_iter_(self) -> int:
        """The zero-based index of the last step."""
        return self._get_result().optimizer_state.step_count - 1

    def _create_config(self) -> SNEConfig:
        return SNEConfig(gaussian=self._IS_GAUSSIAN, **self.get_params(deep=False))

    def _set_result(self, result: SNEResult) -> None:
        self._result = result
