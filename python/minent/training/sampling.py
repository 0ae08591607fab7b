"""How often each word is trained, and drawn as a negative."""

import numpy as np

from minent.utils.arrays import Doubles, Indices


def compute_keep_probabilities(counts: Indices, sample: float) -> Doubles:
    """Return word2vec.c's subsampling: sqrt(t/c) + t/c for a count c and a threshold count t."""
    if sample == 0:
        return np.ones(len(counts))
    # gensim reads a sample of 1 or more as the count above which words are subsampled.
    threshold = sample * counts.sum() if sample < 1 else int(sample * (3 + np.sqrt(5)) / 2)
    ratio = threshold / np.maximum(counts, 1)
    probabilities: Doubles = np.minimum(np.sqrt(ratio) + ratio, 1)
    return probabilities


def compute_noise_weights(counts: Indices, exponent: float) -> Doubles:
    """Return count ** exponent, scaled so that no exponent overflows."""
    logs = exponent * np.log(np.maximum(counts, 1))
    weights: Doubles = np.exp(logs - logs.max())
    return weights
