"""Information and entropy of probabilities, in bits unless `base` says otherwise. 0 log 0 counts as 0."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.special import xlog1py, xlogy

from minent import _core
from minent.utils.arrays import Doubles
from minent.utils.containers import as_array
from minent.utils.validation import check_integer, check_real

__all__ = [
    "binary_cross_entropy",
    "cross_entropy",
    "entropy",
    "information",
    "kl_divergence",
    "suggest_dimension",
]


def _compute_nats_per_unit(base: float) -> float:
    if check_real("base", base, 1) == 1:
        raise ValueError("base=1 must be above 1: 2 for bits, or math.e for nats")
    return math.log(base)


def _validate_values(name: str, values: ArrayLike, maximum: float = math.inf) -> Doubles:
    array = as_array(name, values, np.float64)
    if not (array.min(initial=0) >= 0 and array.max(initial=0) <= min(maximum, sys.float_info.max)):
        is_invalid = ~((array >= 0) & (array <= maximum) & np.isfinite(array))
        index = np.argwhere(is_invalid)[0].tolist() if array.ndim else ""
        requirement = "a probability, from 0 to 1" if maximum == 1 else "finite and not negative"
        raise ValueError(f"{name}{index} is {array[is_invalid][0]}, but must be {requirement}")
    return array


def _compute_totals(name: str, counts: Doubles, axis: int | None) -> tuple[Doubles, Doubles]:
    """Return `counts` with the outcomes on the last axis, and their sums, rescaled if a sum overflows."""
    counts = counts.ravel() if axis is None else counts if axis == -1 else np.moveaxis(counts, axis, -1)
    with np.errstate(over="ignore"):
        totals = counts.sum(-1)
    if not totals.all():
        raise ValueError(f"{name} has a distribution that is empty or all zero")
    if np.isinf(totals).any():
        return _compute_totals(name, counts / counts.max(-1, keepdims=True), -1)
    return counts, totals


def _broadcast_distributions(
    p: ArrayLike, q: ArrayLike, axis: int | None
) -> tuple[Doubles, Doubles, Doubles, Doubles]:
    """Return the counts and totals of `p`, then those of `q`, broadcast to one shape."""
    inputs = np.atleast_1d(_validate_values("p", p), _validate_values("q", q))
    p_counts, q_counts = np.broadcast_arrays(*inputs)
    negative_axis = None if axis is None else axis % p_counts.ndim - p_counts.ndim
    outcome_shapes = {
        array.shape if negative_axis is None else array.shape[negative_axis:][:1] for array in inputs
    }
    if len(outcome_shapes) > 1:
        raise ValueError(
            f"p has shape {inputs[0].shape} and q {inputs[1].shape}; they need the same outcomes"
        )
    return *_compute_totals("p", p_counts, axis), *_compute_totals("q", q_counts, axis)


def information(p: ArrayLike, *, base: float = 2) -> Any:
    """Return -log p for each probability in `p`.

    Args:
        p: Probabilities from 0 to 1.
        base: The base of the logarithm. 2 gives bits, and `math.e` gives nats.

    Raises:
        ValueError: If a value is outside that range.

    Examples:
        >>> float(information(0.25))
        2.0
    """
    with np.errstate(divide="ignore"):
        return 0 - np.log(_validate_values("p", p, 1)) / _compute_nats_per_unit(base)


def entropy(p: ArrayLike, *, axis: int | None = -1, base: float = 2) -> Any:
    """Return -sum p log p.

    Args:
        p: Probabilities or counts, which are normalized to sum to 1.
        axis: The axis of each distribution, or None if the whole array is one.
        base: The base of the logarithm. 2 gives bits, and `math.e` gives nats.

    Raises:
        ValueError: If a value is negative or not finite, or a distribution sums to 0.

    Examples:
        >>> float(entropy([2, 1, 1]))
        1.5
    """
    counts = _compute_totals("p", np.atleast_1d(_validate_values("p", p)), axis)
    return 0 - _core.sum_expected_logs(*counts, *counts, relative=False) / _compute_nats_per_unit(base)


def cross_entropy(p: ArrayLike, q: ArrayLike, *, axis: int | None = -1, base: float = 2) -> Any:
    """Return -sum p log q.

    Args:
        p: The true distribution, as probabilities or counts.
        q: The predicted distribution, in the same form.
        axis: The axis of each distribution, or None if the whole array is one.
        base: The base of the logarithm. 2 gives bits, and `math.e` gives nats.

    Raises:
        ValueError: If a value is negative or not finite, or a distribution sums to 0.

    Examples:
        >>> float(cross_entropy([1, 0], [0.5, 0.5]))
        1.0
    """
    return 0 - _core.sum_expected_logs(
        *_broadcast_distributions(p, q, axis), relative=False
    ) / _compute_nats_per_unit(base)


def kl_divergence(p: ArrayLike, q: ArrayLike, *, axis: int | None = -1, base: float = 2) -> Any:
    """Return sum p log(p / q), which is the cross-entropy minus the entropy of `p`.

    Args:
        p: The true distribution, as probabilities or counts.
        q: The predicted distribution, in the same form.
        axis: The axis of each distribution, or None if the whole array is one.
        base: The base of the logarithm. 2 gives bits, and `math.e` gives nats.

    Raises:
        ValueError: If a value is negative or not finite, or a distribution sums to 0.

    Examples:
        >>> round(float(kl_divergence([3, 1], [1, 1])), 3)
        0.189
    """
    nats = 0 - _core.sum_expected_logs(*_broadcast_distributions(p, q, axis), relative=True)
    return np.maximum(nats, 0) / _compute_nats_per_unit(base)


def binary_cross_entropy(
    y: ArrayLike, p: ArrayLike, *, axis: int | tuple[()] | None = None, base: float = 2
) -> Any:
    """Return the mean of -y log p - (1 - y) log(1 - p).

    Args:
        y: The labels, from 0 to 1.
        p: The predicted probabilities of the label 1, or one for all.
        axis: The axis to average over: all axes for None, and no axis for ().
        base: The base of the logarithm. 2 gives bits, and `math.e` gives nats.

    Raises:
        ValueError: If the shapes differ, or a value is outside the range from 0 to 1.

    Examples:
        >>> float(binary_cross_entropy([1, 0], [0.5, 0.5]))
        1.0
    """
    labels, probabilities = _validate_values("y", y, 1), _validate_values("p", p, 1)
    if labels.ndim and probabilities.ndim and labels.shape != probabilities.shape:
        raise ValueError(f"y has shape {labels.shape} and p {probabilities.shape}; they must be equal")
    losses = 0 - xlogy(labels, probabilities) - xlog1py(1 - labels, -probabilities)
    if not losses.size:
        raise ValueError("y and p are empty")
    return losses.mean(axis) / _compute_nats_per_unit(base)


def suggest_dimension(vocabulary_size: int) -> int:
    """Return the smallest n > 8.33 ln(vocabulary_size), by Su Jianlin's minimum-entropy argument.

    Args:
        vocabulary_size: The number of keys.

    Examples:
        >>> suggest_dimension(100_000)
        96
    """
    return math.floor(8.33 * math.log(check_integer("vocabulary_size", vocabulary_size, 1))) + 1
