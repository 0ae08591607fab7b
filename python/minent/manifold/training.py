"""The sequence of stages that `fit` and `optimize` run."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from scipy import sparse

from minent.manifold.affinities import Affinities, compute_conditionals
from minent.manifold.config import SNEConfig
from minent.manifold.initialization import Initializer
from minent.manifold.monitor import Monitor
from minent.manifold.neighbor_graph import NeighborGraph, NeighborSearch, validate_neighbor_graph
from minent.manifold.optimizer import Optimizer, OptimizerState
from minent.manifold.result import SNEResult
from minent.manifold.schedule import Phase, create_schedule, create_stage
from minent.manifold.validation import (
    InputSchema,
    align_dataframe,
    validate_embedding,
    validate_training_data,
)


@dataclass(frozen=True, eq=False)
class TrainingInput:
    """The validated arguments of `fit`. At least one of `X`, `graph` and `affinities` is not None."""

    X: Any
    graph: NeighborGraph | None
    affinities: Affinities | None
    schema: InputSchema
    initializer: Initializer
    point_count: int


def validate_training_input(config: SNEConfig, X: Any, neighbors: Any, similarities: Any) -> TrainingInput:
    """Check the arguments of `fit` against each other and against `config`."""
    if neighbors is not None and similarities is not None:
        raise ValueError("pass either neighbors or affinities, not both")
    init = align_dataframe("init", config.init, X)
    similarities = align_dataframe("affinities", similarities, X, is_pairwise=True)
    schema = InputSchema()
    graph = affinities = point_count = None
    if X is not None or (neighbors is None and similarities is None):
        X, schema = validate_training_data(X, config.metric, "SNE" if config.gaussian else "TSNE")
        point_count = X.shape[0]
        if config.metric == "precomputed" and config.method == "exact" and sparse.issparse(X):
            raise TypeError("method='exact' needs every distance, so X cannot be sparse; use 'barnes_hut'")
    if neighbors is not None:
        graph = validate_neighbor_graph(neighbors, point_count, exclude_self=True)
        point_count = len(graph.indices)
    if similarities is not None:
        affinities = Affinities.from_matrix(similarities, config.gaussian)
        if point_count not in (None, affinities.point_count):
            raise ValueError(f"affinities has {affinities.point_count} rows, but X has {point_count}")
        point_count = affinities.point_count
    assert point_count is not None

    initializer = Initializer(init, (point_count, config.n_components), config.metric, config.random_state)
    initializer.check_arguments(X)
    if affinities is None:
        config.check_perplexity(point_count)
    config.check_size_limits(point_count)
    return TrainingInput(X, graph, affinities, schema, initializer, point_count)


class Trainer:
    """Runs one call of `fit` or `optimize`, and passes each new snapshot to `on_result`.

    `on_result` is not called until gradient descent starts, so an earlier error has no effect on the caller.
    """

    def __init__(self, config: SNEConfig, on_result: Callable[[SNEResult], None]) -> None:
        self._config = config
        self._on_result = on_result
        self._latest_result: SNEResult | None = None

    def fit(self, data: TrainingInput) -> None:
        phases = create_schedule(self._config, data.point_count)
        step_count = sum(phase.step_count for phase in phases)
        points = None if self._config.metric == "precomputed" else data.X
        with closing(Monitor(self._config, step_count)) as monitor:
            affinities = data.affinities or self._compute_affinities(data, monitor)
            state = OptimizerState.from_embedding(data.initializer.create_embedding(data.X))
            result = SNEResult(affinities, state, data.schema, points, phases[0].stages[0].learning_rate)
            try:
                self._run_phases(result, phases, monitor)
            finally:
                # X is copied last, when the optimizer's buffers are free, to reduce the peak memory.
                if self._latest_result is not None and points is not None:
                    self._publish_result(replace(self._latest_result, points=points.copy()))

    def optimize(self, result: SNEResult, step_count: int, exaggeration: float) -> None:
        point_count, component_count = result.embedding.shape
        if self._config.n_components != component_count:
            raise ValueError(
                f"n_components={self._config.n_components}, but the model was fitted with "
                f"n_components={component_count}; restore that value, or call fit"
            )
        self._config.check_size_limits(point_count)
        validate_embedding("embedding_", result.embedding, result.embedding.shape)
        phase = Phase(step_count, [create_stage(self._config, point_count, exaggeration)])
        with closing(Monitor(self._config, step_count, result.optimizer_state.step_count)) as monitor:
            self._run_phases(result, [phase], monitor)

    def _compute_affinities(self, data: TrainingInput, monitor: Monitor) -> Affinities:
        config, graph = self._config, data.graph
        if graph is None:
            neighbor_count = config.compute_neighbor_count(data.point_count)
            monitor.report_search(neighbor_count)
            search = NeighborSearch(config.metric, config.metric_params, config.thread_count)
            graph = search.build_graph(data.X, neighbor_count, config.neighbors)
        config.check_perplexity(data.point_count, graph.indices.shape[1])
        conditionals = compute_conditionals(graph, config.perplexities, config.thread_count)
        del graph  # Frees the distances, the largest array, before symmetrization allocates its output.
        monitor.log_message(
            f"Computed conditional probabilities. Mean sigma: {conditionals.sigmas.mean():.6g}"
        )
        return Affinities.from_conditionals(conditionals, config.gaussian, config.thread_count)

    def _run_phases(self, result: SNEResult, phases: list[Phase], monitor: Monitor) -> None:
        def publish_state(state: OptimizerState, kl_divergence: float = math.nan) -> None:
            self._publish_result(replace(result, optimizer_state=state, kl_divergence=kl_divergence))

        optimizer = Optimizer(result.affinities, result.optimizer_state, self._config, publish_state)
        self._publish_result(result)
        for phase in phases:
            if stop_reason := optimizer.run_phase(phase, monitor.report_step):
                monitor.log_message(f"Finished at step {optimizer.state.step_count}: {stop_reason}")
                break
            monitor.report_phase(optimizer, is_early_phase=phase is not phases[-1])
        publish_state(optimizer.state, optimizer.compute_kl_divergence())

    def _publish_result(self, result: SNEResult) -> None:
        self._latest_result = result
        self._on_result(result)
