"""The distributions over words that a trained model predicts."""

from collections.abc import Iterable

import numpy as np

from minent.text.diagnostics import reject_unsplit_texts
from minent.training.config import TrainingConfig
from minent.training.weights import ModelWeights
from minent.utils.arrays import Floats, Indices
from minent.utils.keys import Key, check_key_iterable
from minent.utils.validation import check_integer
from minent.vectors.metrics import find_top_k_indices


def compute_logits(weights: ModelWeights, config: TrainingConfig, rows: Indices) -> Floats:
    """Return ln p(j | i) for each of the `rows` i and every word j, up to a constant in each row.

    Negative sampling learns the score ln p(j | i) - ln noise(j), so the noise is added back.
    """
    hidden = weights.wv.vectors[rows]
    if not config.negative:
        return weights.output.compute_path_log_probabilities(hidden)
    outputs = weights.get_output_vectors(config.tied)
    offsets = config.ns_exponent * np.log(np.maximum(weights.counts[: len(outputs)], 1), dtype=np.float32)
    if config.is_euclidean:  # -|x - o|^2 = 2 x.o - |o|^2 - |x|^2
        hidden *= 2
        offsets -= np.einsum("ij,ij->i", outputs, outputs)
    logits: Floats = hidden @ outputs.T
    logits += offsets
    return logits


def predict_center_words(
    weights: ModelWeights, config: TrainingConfig, context: Iterable[Key], topn: int
) -> list[tuple[Key, float]] | None:
    """Return gensim's `predict_output_word`: the top of the softmax of the context's scores."""
    topn, outputs = check_integer("topn", topn, 0), weights.get_output_vectors(config.tied)
    if not len(outputs):
        raise RuntimeError("predict_output_word needs a model that was trained with negative > 0")
    with weights.wv.store.lock_for_query() as table:
        rows = table.get_rows(context := list(check_key_iterable(context)), -1)
        if not len(rows := rows[rows >= 0]):
            reject_unsplit_texts(context, table.keys)
            return None
        if config.is_euclidean:
            scores = compute_logits(weights, config, rows).mean(axis=0)
        else:
            scores = outputs @ (table.matrix[rows].sum(axis=0) / (len(rows) if config.cbow_mean else 1))
        best_rows = find_top_k_indices(scores, topn)
        exponentials = np.exp(scores - scores.max())
        probabilities = exponentials[best_rows] / exponentials.sum()
        return list(zip(table.keys.get_keys(best_rows), probabilities.tolist(), strict=True))
