"""The progress bar, verbose output and user callbacks of one run."""

import numpy as np

from minent.manifold.config import SNEConfig
from minent.manifold.optimizer import Optimizer
from minent.utils.progress import Progress


class Monitor:
    """Reports a run of `step_count` steps that starts at `first_step`. It does not modify the optimizer."""

    def __init__(self, config: SNEConfig, step_count: int, first_step: int = 0) -> None:
        self._config = config
        self._first_step = first_step
        self._progress = Progress(config.progress, "SNE" if config.gaussian else "TSNE", step_count, "steps")

    def log_message(self, message: str) -> None:
        if self._config.verbose:
            print(f"[{'SNE' if self._config.gaussian else 't-SNE'}] {message}", flush=True)

    def report_search(self, neighbor_count: int) -> None:
        self._progress.set_progress(0, "finding neighbors")
        self.log_message(f"Finding {neighbor_count} nearest neighbors...")

    def report_step(self, optimizer: Optimizer) -> bool:
        """Report the optimizer's current step, and return whether a callback requested a stop."""
        step = optimizer.state.step_count
        self._progress.set_progress(step - self._first_step, f"gradient {optimizer.gradient_norm:.2g}")
        if self._config.verbose > 1:
            self.log_message(
                f"Iteration {step}: error = {optimizer.compute_kl_divergence():.7f}, "
                f"gradient norm = {optimizer.gradient_norm:.7f}"
            )
        results = [
            callback(step, optimizer.compute_kl_divergence(), optimizer.state.embedding.copy())
            for callback in self._config.callback_list
        ]
        return any(isinstance(result, bool | np.bool_) and result for result in results)

    def report_phase(self, optimizer: Optimizer, is_early_phase: bool) -> None:
        if self._config.verbose:
            suffix = " of early exaggeration" if is_early_phase else ""
            self.log_message(
                f"KL divergence after {optimizer.state.step_count} steps{suffix}: "
                f"{optimizer.compute_kl_divergence():.6f}"
            )

    def close(self) -> None:
        self._progress.close()
