"""Each word's factor of the learning rate.

A rare word needs a high rate to converge in its few updates, and a frequent word needs a low one to average
out their noise. So the factor is (n / 2000) ** -exponent, within limits, where n is the word's count in the
vocabulary, times its probability under subsampling and the epoch count. AdaGrad has the same effect, but
needs state for each row.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from minent.training.config import TrainingConfig, choose_default_alpha
from minent.utils.arrays import Doubles, Floats

_REFERENCE_COUNT = 2000
_INPUT_EXPONENT = 0.35
_CBOW_OUTPUT_EXPONENT = 0.2  # skip-gram's kernel has no output factor, which would cost more than it gains
_MIN_FACTOR, _MAX_FACTOR = 0.125, 4
_CLASS_COUNT, _CLASSES_PER_DOUBLING = 256, 4


class RowRates(NamedTuple):
    """Words with similar counts share a class. `inputs` and `outputs` have a factor for each class."""

    classes: NDArray[np.uint8]
    inputs: Floats
    outputs: Floats


def compute_row_rates(kept_counts: Doubles, config: TrainingConfig) -> RowRates:
    """`kept_counts` are the words' expected counts in one epoch, after subsampling."""
    run_counts = np.maximum(kept_counts * config.epochs, 1)
    classes = np.rint(_CLASSES_PER_DOUBLING * np.log2(run_counts)).clip(max=_CLASS_COUNT - 1)
    strength = _compute_strength(config)
    input_exponent = strength * _INPUT_EXPONENT
    output_exponent = 0 if config.sg else strength * _CBOW_OUTPUT_EXPONENT
    if config.tied:  # two factors would weight a vector's two roles unequally, and change the optimum
        input_exponent = output_exponent
    return RowRates(
        classes.astype(np.uint8), _compute_factors(input_exponent), _compute_factors(output_exponent)
    )


def _compute_strength(config: TrainingConfig) -> float:
    """Return the exponents' multiplier. At half its default alpha, CBOW undertrains even frequent words."""
    if config.sg or not config.has_row_rates:
        return float(config.has_row_rates)
    relative_alpha = config.alpha / choose_default_alpha(config.sg, config.hs, config.cbow_mean)
    return min(max(2 * relative_alpha - 1, 0), 1)


def _compute_factors(exponent: float) -> Floats:
    class_counts = 2 ** (np.arange(_CLASS_COUNT) / _CLASSES_PER_DOUBLING)
    factors = (class_counts / _REFERENCE_COUNT) ** -exponent
    return factors.clip(_MIN_FACTOR, _MAX_FACTOR).astype(np.float32)
