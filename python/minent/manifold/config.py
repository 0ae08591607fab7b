"""The validated parameters of TSNE and SNE."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minent.neighbors.search import METHODS
from minent.utils.arrays import Floats
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_available_memory, check_choice, check_integer, check_real

MAX_EXACT_POINTS = 20_000
MAX_SNE_POINTS = 50_000
MAX_COMPONENTS = 1000
MAX_TREE_COMPONENTS = 3

# Below this point count, Barnes-Hut's error is visible in the embedding, and a smaller angle is cheap.
_FULL_ANGLE_POINT_COUNT = 2000

# Receives the step count, the KL divergence and a copy of the embedding. Returning True stops the run.
Callback = Callable[[int, float, Floats], bool | None]


@dataclass(frozen=True, eq=False)
class SNEConfig:
    """The parameters that `TSNE` documents. `gaussian` selects SNE, which has no exaggeration."""

    gaussian: bool = False
    n_components: int = 2
    perplexity: Any = 30.0
    learning_rate: float | str = "auto"
    max_iter: int | None = None
    n_iter_without_progress: int = 300
    min_grad_norm: float = 1e-7
    metric: str | Callable[..., float] = "euclidean"
    metric_params: dict[str, Any] | None = None
    init: Any = "pca"
    verbose: int = 0
    random_state: Any = None
    n_jobs: int | None = None
    neighbors: str = "auto"
    callbacks: Any = None
    progress: bool | None = None
    # SNE lacks the remaining parameters, and uses these values.
    early_exaggeration: float = 1.0
    early_exaggeration_iter: int | None = 0
    exaggeration: float = 1.0
    dof: float = 1.0
    method: str = "barnes_hut"
    angle: float = 0.5

    def __post_init__(self) -> None:
        check_integer("n_components", self.n_components, 1, MAX_COMPONENTS)
        check_real("early_exaggeration", self.early_exaggeration, 1, 10**6)
        check_real("exaggeration", self.exaggeration, 1e-3, 1e6)
        check_real("dof", self.dof, 0.01, 1000)
        check_real("angle", self.angle, 0, 1)
        check_real("min_grad_norm", self.min_grad_norm, 0)
        check_integer("n_iter_without_progress", self.n_iter_without_progress, -1)
        check_integer("verbose", self.verbose, 0)
        check_choice("neighbors", self.neighbors, METHODS)
        check_choice("method", self.method, ("barnes_hut", "exact"))
        if self.max_iter is not None:
            check_integer("max_iter", self.max_iter, 1)
        if self.early_exaggeration_iter is not None:
            check_integer("early_exaggeration_iter", self.early_exaggeration_iter, 0)
        if not isinstance(self.learning_rate, str):
            check_real("learning_rate", self.learning_rate, 1e-30, 1e30)
        elif self.learning_rate != "auto":
            raise ValueError(f"learning_rate={self.learning_rate!r} must be 'auto' or a number")
        if isinstance(self.init, str) and self.init not in ("pca", "random"):
            raise ValueError(f"init={self.init!r} must be 'pca', 'random' or an array")
        _ = self.thread_count  # Validates n_jobs.
        if not self.perplexities:
            raise ValueError("perplexity is empty; pass a number or a list of numbers")
        if not all(map(callable, self.callback_list)):
            raise TypeError(
                f"callbacks={self.callbacks!r} must be functions of (step, kl_divergence, embedding)"
            )

    @cached_property
    def thread_count(self) -> int:
        return resolve_thread_count(self.n_jobs, "n_jobs")

    @cached_property
    def perplexities(self) -> list[float]:
        return [check_real("perplexity", value, 1e-3) for value in np.ravel(self.perplexity).tolist()]

    @cached_property
    def callback_list(self) -> list[Callback]:
        if self.callbacks is None:
            return []
        return list(self.callbacks) if isinstance(self.callbacks, Iterable) else [self.callbacks]

    @property
    def kernel_dof(self) -> float:
        """The core's `dof` argument, where 0 selects the Gaussian kernel."""
        return 0 if self.gaussian else self.dof

    @property
    def uses_tree(self) -> bool:
        return not self.gaussian and self.method == "barnes_hut"

    def compute_angle(self, point_count: int) -> float | None:
        """Return the Barnes-Hut angle for `point_count` points, or None for the exact method."""
        if not self.uses_tree:
            return None
        return float(self.angle * min(point_count / _FULL_ANGLE_POINT_COUNT, 1) ** 0.5)

    def compute_neighbor_count(self, point_count: int) -> int:
        if self.method == "exact":
            return point_count - 1
        return min(point_count - 1, int(3 * max(self.perplexities) + 1))

    def check_perplexity(self, point_count: int, neighbor_count: int | None = None) -> None:
        """Raise ValueError if there are too few points, or too few neighbors of each, for the perplexity."""
        perplexity = max(self.perplexities)
        if perplexity >= point_count:
            raise ValueError(
                f"perplexity ({perplexity:g}) must be less than n_samples ({point_count}); "
                f"try perplexity={max((point_count - 1) // 3, 1)}"
            )
        if neighbor_count is not None and neighbor_count < min(perplexity, point_count - 1):
            raise ValueError(
                f"perplexity={perplexity:g} needs at least that many neighbors of each point, and preferably "
                f"3 times as many, but some points have only {neighbor_count}; "
                "pass more neighbors or lower the perplexity"
            )

    def check_size_limits(self, point_count: int) -> None:
        """Raise an error if the method cannot embed `point_count` points in `n_components` dimensions."""
        if not self.uses_tree:
            max_points = MAX_SNE_POINTS if self.gaussian else MAX_EXACT_POINTS
            if point_count > max_points:
                method = "SNE" if self.gaussian else "method='exact'"
                raise ValueError(
                    f"{method} compares every pair, and supports at most {max_points:,} points, "
                    f"not {point_count:,}; use TSNE()"
                )
            return
        if self.n_components > MAX_TREE_COMPONENTS:
            raise ValueError(
                f"'n_components' should be at most {MAX_TREE_COMPONENTS} with method='barnes_hut', "
                f"not {self.n_components}; use method='exact'"
            )
        # Each group of 32 points stores an interaction list, with 4 bytes for each cell or point in it.
        list_length = min(point_count, 100 / (self.angle + 1e-9) ** max(self.n_components, 2))
        byte_count = point_count / 32 * list_length * 4
        check_available_memory(byte_count, f"the tree at angle={self.angle}", "increase the angle")
