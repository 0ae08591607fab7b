"""The exaggeration, learning rate and momentum of each gradient descent step."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minent.manifold.config import SNEConfig

_DEFAULT_EARLY_STEP_COUNT = 100
_DEFAULT_LATE_STEP_COUNT = 500
_ANNEALING_STAGE_COUNT = 4


class Stage(NamedTuple):
    exaggeration: float
    learning_rate: float
    momentum: float


@dataclass(frozen=True)
class Phase:
    """A number of steps, divided evenly among `stages`."""

    step_count: int
    stages: list[Stage]
    allows_early_stopping: bool = False

    def get_stage(self, step: int) -> Stage:
        return self.stages[step * len(self.stages) // self.step_count]


def create_stage(config: SNEConfig, point_count: int, exaggeration: float) -> Stage:
    """Return the stage with the highest stable learning rate, limited by `config.learning_rate`.

    A point's affinities sum to about 1 / n, so a rate of n / 4 moves it to the mean of its neighbors.
    Exaggeration and light tails multiply the curvature of the attraction, and the stable rate is divided
    by that factor. Without either, the embedding expands smoothly, and in two or more dimensions a higher
    rate and momentum are stable.
    """
    curvature = max(exaggeration, 4 if config.gaussian else min(config.dof, 4))
    if curvature <= 1 and config.n_components > 1:
        learning_rate, momentum = point_count / 2, 0.9
    else:
        learning_rate, momentum = point_count / (4 * max(curvature, 1)), 0.8
    if not isinstance(config.learning_rate, str):
        learning_rate = min(learning_rate, config.learning_rate)
    return Stage(exaggeration, float(learning_rate), momentum)


def create_schedule(config: SNEConfig, point_count: int) -> list[Phase]:
    """Return the early exaggeration phase and the main phase, omitting a phase that has no steps."""
    if config.early_exaggeration_iter is not None:
        early_step_count = config.early_exaggeration_iter
    elif config.max_iter is not None:
        early_step_count = min(_DEFAULT_EARLY_STEP_COUNT, config.max_iter // 2)
    else:
        early_step_count = _DEFAULT_EARLY_STEP_COUNT
    step_count = config.max_iter or early_step_count + _DEFAULT_LATE_STEP_COUNT
    early_step_count = min(early_step_count, step_count)

    # A constant strong exaggeration collapses unclustered data to a line, so the default anneals it.
    # A random initialization is the exception: it needs the full exaggeration to form the global structure.
    is_random = isinstance(config.init, str) and config.init == "random"
    stage_count = _ANNEALING_STAGE_COUNT if config.early_exaggeration_iter is None and not is_random else 1
    exaggerations = np.geomspace(config.early_exaggeration, config.exaggeration, stage_count, endpoint=False)
    early_stages = [create_stage(config, point_count, value) for value in exaggerations.tolist()]
    main_stage = create_stage(config, point_count, config.exaggeration)
    phases = [
        Phase(early_step_count, early_stages),
        Phase(step_count - early_step_count, [main_stage], allows_early_stopping=True),
    ]
    return [phase for phase in phases if phase.step_count]
