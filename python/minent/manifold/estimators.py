"""The `TSNE` and `SNE` classes and their parameters."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from minent.manifold.config import Callback
from minent.manifold.sne import SNEEstimator


class TSNE(SNEEstimator):
    """t-SNE, with scikit-learn's parameters and attributes.

    Args:
        n_components: The dimension of the embedding: up to 3, or up to 1,000 with `method="exact"`.
        perplexity: The effective number of neighbors of each point. A list averages several scales.
        early_exaggeration: Multiplies the attraction in the early phase, so that clusters form.
        learning_rate: In scikit-learn's unit. "auto" is the highest stable rate, which also limits a number.
        max_iter: The total number of steps. None selects the default schedule.
        n_iter_without_progress: Stops the run if the KL divergence has not decreased in this many steps.
        min_grad_norm: Stops the run if the gradient norm decreases to this value.
        metric: "euclidean" or "cosine", which are native; "precomputed"; or any metric of scikit-learn.
        metric_params: Additional keyword arguments for the metric.
        init: "pca", "random" or an array. If it and X are DataFrames, rows are matched by index.
        verbose: 1 prints each stage, and 2 also prints every 50th step.
        random_state: Seeds `init="random"`. Everything else is deterministic.
        method: "barnes_hut", or "exact" to compare all pairs.
        angle: Barnes-Hut's theta. A lower value is more accurate and slower.
        n_jobs: The number of threads. The default is every usable core. It does not affect the result.
        early_exaggeration_iter: The number of early steps. None selects it, and anneals the exaggeration.
        exaggeration: Multiplies the attraction after the early phase. Above 1, clusters are more compact.
        dof: The similarity is (1 + d**2 / dof) ** -dof. Below 1, tails are heavier and clusters finer.
        neighbors: The search method: "exact", "approximate", or "auto" to select by the size of X.
        callbacks: A function of `(step, kl_divergence, embedding)`, or a list of them, called every 50
            steps. Returning True stops the run.
        progress: Whether to show a progress bar. By default it is shown on terminals and in notebooks.

    Attributes:
        embedding_: The coordinates of the training points, in float32.
        affinities_: The joint probabilities P, as a sparse array.
        kl_divergence_: The KL divergence of the embedding from the affinities.
        learning_rate_: The learning rate of the first step.
        n_iter_: The zero-based index of the last step.

    Examples:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(100, 5))
        >>> TSNE(perplexity=10).fit_transform(X).shape
        (100, 2)
    """

    _KIND = "TSNE"
    _IS_GAUSSIAN = False

    def __init__(
        self,
        n_components: int = 2,
        *,
        perplexity: float | Sequence[float] = 30.0,
        early_exaggeration: float = 12.0,
        learning_rate: float | Literal["auto"] = "auto",
        max_iter: int | None = None,
        n_iter_without_progress: int = 300,
        min_grad_norm: float = 1e-7,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        init: Literal["pca", "random"] | ArrayLike = "pca",
        verbose: int = 0,
        random_state: Any = None,
        method: Literal["barnes_hut", "exact"] = "barnes_hut",
        angle: float = 0.5,
        n_jobs: int | None = None,
        early_exaggeration_iter: int | None = None,
        exaggeration: float = 1.0,
        dof: float = 1.0,
        neighbors: Literal["auto", "exact", "approximate"] = "auto",
        callbacks: Callback | Sequence[Callback] | None = None,
        progress: bool | None = None,
    ) -> None:
        self._store_parameters(locals())


class SNE(SNEEstimator):
    """Stochastic neighbor embedding, the predecessor of t-SNE, for up to 50,000 points.

    The output similarity is Gaussian and normalized for each point, and `kl_divergence_` is the sum of the
    points' KL divergences. Every step compares all pairs. The methods and attributes are those of `TSNE`.

    Args:
        n_components: The dimension of the embedding.
        perplexity: The effective number of neighbors of each point. A list averages several scales.
        learning_rate: In scikit-learn's unit. "auto" is the highest stable rate, which also limits a number.
        max_iter: The total number of steps. None selects the default schedule.
        n_iter_without_progress: Stops the run if the KL divergence has not decreased in this many steps.
        min_grad_norm: Stops the run if the gradient norm decreases to this value.
        metric: "euclidean" or "cosine", which are native; "precomputed"; or any metric of scikit-learn.
        metric_params: Additional keyword arguments for the metric.
        init: "pca", "random" or an array. If it and X are DataFrames, rows are matched by index.
        verbose: 1 prints each stage, and 2 also prints every 50th step.
        random_state: Seeds `init="random"`. Everything else is deterministic.
        n_jobs: The number of threads. The default is every usable core. It does not affect the result.
        neighbors: The search method: "exact", "approximate", or "auto" to select by the size of X.
        callbacks: A function of `(step, kl_divergence, embedding)`, or a list of them, called every 50 steps.
            Returning True stops the run.
        progress: Whether to show a progress bar. By default it is shown on terminals and in notebooks.

    Examples:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(100, 5))
        >>> SNE(perplexity=10).fit_transform(X).shape
        (100, 2)
    """

    _KIND = "SNE"
    _IS_GAUSSIAN = True

    def __init__(
        self,
        n_components: int = 2,
        *,
        perplexity: float | Sequence[float] = 30.0,
        learning_rate: float | Literal["auto"] = "auto",
        max_iter: int | None = None,
        n_iter_without_progress: int = 300,
        min_grad_norm: float = 1e-7,
        metric: str | Callable[..., float] = "euclidean",
        metric_params: dict[str, Any] | None = None,
        init: Literal["pca", "random"] | ArrayLike = "pca",
        verbose: int = 0,
        random_state: Any = None,
        n_jobs: int | None = None,
        neighbors: Literal["auto", "exact", "approximate"] = "auto",
        callbacks: Callback | Sequence[Callback] | None = None,
        progress: bool | None = None,
    ) -> None:
        self._store_parameters(locals())
