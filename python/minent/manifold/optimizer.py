"""Gradient descent on the KL divergence, and its stopping criteria."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np

from minent import _core
from minent.formats.state import State
from minent.manifold.affinities import Affinities
from minent.manifold.config import SNEConfig
from minent.manifold.initialization import INITIAL_STD
from minent.manifold.schedule import Phase, Stage
from minent.utils.arrays import Floats

REPORT_INTERVAL = 50


@dataclass(frozen=True, eq=False)
class OptimizerState:
    """The variables that gradient descent needs to resume. Each array has one row per point."""

    embedding: Floats
    velocity: Floats
    gains: Floats
    step_count: int = 0

    @classmethod
    def from_embedding(cls, embedding: Floats) -> Self:
        return cls(embedding, np.zeros_like(embedding), np.ones_like(embedding))

    def copy(self) -> Self:
        """Return a state with its own writable arrays."""
        embedding, velocity, gains = map(np.array, (self.embedding, self.velocity, self.gains))
        return type(self)(embedding, velocity, gains, self.step_count)

    def get_state(self) -> State:
        # The embedding is copied because users may modify it in place while the state is being written.
        arrays = {"map": np.array(self.embedding), "velocity": self.velocity, "gains": self.gains}
        return State("OptimizerState", arrays, {"n_iter_": self.step_count - 1})

    @classmethod
    def from_state(cls, state: State) -> Self:
        embedding = state.get_array("map", np.float32, None, None)
        velocity = state.get_array("velocity", np.float32, *embedding.shape)
        gains = state.get_array("gains", np.float32, *embedding.shape)
        return cls(embedding, velocity, gains, state.fields["n_iter_"] + 1)


class Optimizer:
    """Minimizes the KL divergence from `affinities`, starting at `state`, which it does not modify.

    Each update replaces `self.state` with a new object, so an interrupt cannot leave a partial update.
    `on_update` then receives a copy of it.
    """

    def __init__(
        self,
        affinities: Affinities,
        state: OptimizerState,
        config: SNEConfig,
        on_update: Callable[[OptimizerState], None] | None = None,
    ) -> None:
        self.state = state.copy()
        self.gradient_norm = math.nan
        self._affinities = affinities
        self._config = config
        self._on_update = on_update
        self._kl_divergence: float | None = None
        self._objective = _core.Objective(
            affinities.starts,
            affinities.columns,
            affinities.values,
            state.embedding.shape[1],
            config.kernel_dof,
            config.compute_angle(affinities.point_count),
            config.thread_count,
        )

    def compute_kl_divergence(self) -> float:
        """Return the current KL divergence. It costs as much as several steps, so it is cached."""
        if self._kl_divergence is None:
            cross_entropy = self._objective.compute_cross_entropy(
                self.state.embedding, self._config.thread_count
            )
            divergence = max(cross_entropy - self._affinities.entropy, 0.0)
            # For SNE, the core returns the mean over the points, and the cost is defined as their sum.
            self._kl_divergence = divergence * (self._affinities.point_count if self._config.gaussian else 1)
        return self._kl_divergence

    def run_steps(self, stage: Stage, step_count: int) -> None:
        state = self.state.copy()
        arrays = (state.embedding, state.velocity, state.gains)
        self.gradient_norm = self._objective.run_gradient_descent(
            *arrays, step_count, *stage, self._config.thread_count
        )
        if stage.exaggeration > 1:
            _rescale_if_collapsed(state.embedding, state.velocity)
        self._kl_divergence = None
        self.state = OptimizerState(*arrays, state.step_count + step_count)
        if self._on_update is not None:
            self._on_update(self.state.copy())

    def run_phase(self, phase: Phase, report: Callable[[Optimizer], bool] | None = None) -> str | None:
        """Run `phase`, and return the reason if it stopped early.

        `report` is called after every REPORT_INTERVAL steps and after the last. It returns True to stop.
        """
        check_interval = self._config.n_iter_without_progress
        next_check_step = check_interval
        best_divergence = math.inf
        for start in range(0, phase.step_count, REPORT_INTERVAL):
            stop = min(start + REPORT_INTERVAL, phase.step_count)
            for stage, steps in groupby(range(start, stop), phase.get_stage):
                self.run_steps(stage, len(list(steps)))
            if report is not None and report(self):
                return "a callback returned True"
            if not phase.allows_early_stopping or stop == phase.step_count:
                continue
            if self.gradient_norm <= self._config.min_grad_norm:
                return f"the gradient norm decreased to {self.gradient_norm:.3g}"
            # Exaggerated steps minimize a different cost, so the KL divergence need not decrease.
            if stop >= next_check_step and stage.exaggeration == 1:
                if self.compute_kl_divergence() >= best_divergence:
                    step_count = max(check_interval, REPORT_INTERVAL)
                    return f"the KL divergence did not decrease in {step_count} steps"
                next_check_step = stop + check_interval
                best_divergence = self.compute_kl_divergence()
        return None


def _rescale_if_collapsed(embedding: Floats, velocity: Floats) -> None:
    """Scale a contracted embedding back to INITIAL_STD, in place.

    Exaggeration contracts an unclustered embedding until rounding error destroys its structure. At that
    scale the gradient is linear in the coordinates, so rescaling has no other effect.
    """
    sample_ranges = np.ptp(embedding[:100], axis=0)
    if (sample_ranges > 100 * INITIAL_STD).any():
        return
    embedding -= embedding.mean(axis=0, dtype=np.float64).astype(np.float32)
    std = float(embedding.std(dtype=np.float64))
    if 0 < std < INITIAL_STD:
        embedding *= INITIAL_STD / std
        velocity *= INITIAL_STD / std
