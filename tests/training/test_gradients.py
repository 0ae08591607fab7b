"""Updates of the native trainer, compared with numerical gradients of the loss in float64."""

import numpy as np
import pytest

from minent import Corpus, _core
from minent.utils.arrays import copy_padded_matrix


def iterate_huffman_path(tree, word):
    word_count, link = (len(tree) + 1) // 2, tree[word]
    while link >= 0:
        yield link // 2, link % 2
        link = tree[word_count + link // 2]


class GradientCheck:
    """A deterministic training step: one sentence, fixed windows, and the last word as the only negative."""

    def __init__(
        self,
        sg,
        hs,
        negative,
        dimension,
        sentence,
        word_count=12,
        cbow_mean=True,
        euclidean=False,
        tied=False,
    ):
        self.euclidean, self.tied = euclidean, tied
        self.sg, self.hs, self.negative, self.cbow_mean = sg, hs, negative, cbow_mean
        self.dimension, self.sentence, self.word_count = dimension, sentence, word_count
        self.counts = (1.7 ** np.arange(word_count))[::-1].astype(np.int64)  # a deep tree
        self.tree = _core.build_huffman_tree(self.counts)
        rng = np.random.default_rng(dimension)
        self.weights = [
            (rng.normal(size=(rows, dimension)) / dimension**0.25).astype(np.float32)
            for rows in (word_count, word_count if negative and not tied else 0, word_count - 1 if hs else 0)
        ]
        self.rates = [rng.uniform(0.4, 1, len(matrix)).astype(np.float32) for matrix in self.weights]
        self.rates[2][:] = 1  # tree nodes have no rate factors
        if sg:  # nor have skip-gram's outputs
            self.rates[0 if tied else 1][:] = 1
        if euclidean:  # the last column is the bias
            self.weights = [matrix / np.float32(dimension**0.25) for matrix in self.weights]
            self.weights[0] = np.column_stack(
                [self.weights[0], rng.normal(size=word_count).astype(np.float32)]
            )

    def run_step(self, alpha, min_error=0, seed=0, frozen_outputs=()):
        corpus = Corpus.from_ids(self.sentence)
        trainer = _core.Trainer(
            rows=np.array(corpus.keys),
            counts=self.counts,
            keep_probabilities=np.ones(self.word_count),
            noise_weights=np.eye(self.word_count)[-1] if self.negative else np.zeros(0),
            tree=self.tree if self.hs else np.zeros(0, np.int64),
            dimension=self.dimension,
            skipgram=self.sg,
            cbow_mean=self.cbow_mean,
            window=len(self.sentence),
            shrink_windows=False,
            negative=self.negative,
            frozen_inputs=[],
            frozen_outputs=frozen_outputs,
            rate_classes=np.arange(self.word_count, dtype=np.uint8),
            input_rate_factors=self.rates[0],
            output_rate_factors=self.rates[0 if self.tied else 1],
            exclude_target=True,
            context="around",
            euclidean=self.euclidean,
            min_error=min_error,
            token_count=0,
            thread_count=1,
        )
        padded = [
            copy_padded_matrix(matrix[:, : self.dimension], with_bias=matrix.shape[1] > self.dimension)
            for matrix in self.weights
        ]
        if self.euclidean:
            padded[0][:, -1] = self.weights[0][:, -1]
        inputs, outputs, nodes = padded
        weights = [inputs, inputs if self.tied else outputs, nodes, nodes[:0]]
        statistics = trainer.train_epoch(
            corpus.ids, corpus.offsets, [], [], weights, alpha, alpha, seed, lambda *_: None
        )
        results = [matrix[:, : self.dimension].astype(np.float64) for matrix in padded]
        if self.euclidean:
            results[0] = np.column_stack([results[0], inputs[:, -1]])
            inputs[:, -1] = 0
        assert not any(matrix[:, self.dimension :].any() for matrix in padded)
        return statistics, results

    def compute_scores(self, context, row):
        return (
            context[:, -1] - ((context[:, :-1] - row[: self.dimension]) ** 2).sum(axis=1)
            if self.euclidean
            else context @ row
        )

    def compute_loss(self, inputs, outputs, nodes):
        total, outputs = 0.0, inputs if self.tied else outputs
        for index, word in enumerate(self.sentence):
            context = inputs[np.delete(self.sentence, index)]
            if not self.sg:
                context = (context.mean if self.cbow_mean else context.sum)(axis=0)
            terms = (
                [(nodes[node], label, 1) for node, label in iterate_huffman_path(self.tree, word)]
                if self.hs
                else []
            )
            if self.negative:
                terms += [
                    (outputs[word], 1, 1),
                    (outputs[-1], 0, self.negative * (word != self.word_count - 1)),
                ]
            total += sum(
                multiplicity * np.logaddexp(0, (1 - 2 * label) * self.compute_scores(context, row)).sum()
                for row, label, multiplicity in terms
            )
        return total

    def assert_matches_numerical_gradient(self):
        weights64 = [matrix.astype(np.float64) for matrix in self.weights]
        statistics, unchanged = self.run_step(0)
        assert statistics.loss == pytest.approx(self.compute_loss(*weights64), rel=2e-5)
        assert all(map(np.array_equal, unchanged, weights64, strict=False))

        # Sequential updates add terms in alpha^2 and alpha^3. Extrapolation from 3 step sizes cancels them.
        alpha = 0.08 / (len(self.sentence) * (len(self.sentence) + self.negative))
        alpha /= 2 if self.euclidean else 1  # its gradient has a factor of 2
        step_1x, step_2x, step_3x = (self.run_step(multiple * alpha)[1] for multiple in (1, 2, 3))
        rng = np.random.default_rng(1)
        for matrix_index, matrix in enumerate(weights64):
            update = np.tensordot(
                [-11, 18, -9, 2],
                [matrix, step_1x[matrix_index], step_2x[matrix_index], step_3x[matrix_index]],
                1,
            )
            update /= 6 * alpha * self.rates[matrix_index][:, None]
            if matrix_index == 0 and not self.sg and self.cbow_mean:
                update /= len(self.sentence) - 1  # each context word gets the undivided gradient
            for _ in range(6 if matrix.size else 0):
                direction = rng.normal(size=matrix.shape)
                forward_weights, backward_weights = (
                    [*weights64[:matrix_index], matrix + offset * direction, *weights64[matrix_index + 1 :]]
                    for offset in (1e-6, -1e-6)
                )
                derivative = (
                    self.compute_loss(*forward_weights) - self.compute_loss(*backward_weights)
                ) / 2e-6
                assert -(update * direction).sum() == pytest.approx(
                    derivative, abs=0.01 * np.linalg.norm(update)
                )


@pytest.mark.parametrize("sg", [False, True])
@pytest.mark.parametrize(("hs", "negative"), [(False, 5), (True, 0), (True, 2)])
@pytest.mark.parametrize("dimension", [1, 7, 32, 100, 213])
def test_update_matches_numerical_gradient(isa, sg, hs, negative, dimension):
    GradientCheck(sg, hs, negative, dimension, [0, 3, 11, 7, 3, 9]).assert_matches_numerical_gradient()


@pytest.mark.parametrize("sg", [False, True])
@pytest.mark.parametrize("negative", [1, 3, 4, 6, 7, 8, 15, 31, 32, 40])
def test_gradient_is_correct_for_any_negative_count(isa, sg, negative):
    GradientCheck(sg, False, negative, 20, [0, 1, 2]).assert_matches_numerical_gradient()


@pytest.mark.parametrize("sg", [False, True])
@pytest.mark.parametrize("length", [2, 13, 14, 30])
def test_gradient_is_correct_for_any_window(isa, sg, length):
    GradientCheck(sg, True, 2, 20, list(np.arange(length) % 11)).assert_matches_numerical_gradient()


@pytest.mark.parametrize("sg", [False, True])
def test_gradient_is_correct_for_path_longer_than_tile(isa, sg):
    gradient_check = GradientCheck(sg, True, 0, 9, [44, 0, 43], word_count=45)
    assert len(list(iterate_huffman_path(gradient_check.tree, 44))) > 32
    gradient_check.assert_matches_numerical_gradient()


def test_gradient_is_correct_for_cbow_sum(isa):
    GradientCheck(False, True, 3, 24, [0, 1, 2, 5], cbow_mean=False).assert_matches_numerical_gradient()


@pytest.mark.parametrize("dimension", [2, 16, 21])
@pytest.mark.parametrize(
    ("sg", "euclidean", "tied"), [(1, True, False), (1, True, True), (1, False, True), (0, False, True)]
)
def test_gradient_is_correct_for_euclidean_and_tied_vectors(isa, dimension, sg, euclidean, tied):
    GradientCheck(
        sg, 0, 9, dimension, [0, 3, 5, 3], cbow_mean=False, euclidean=euclidean, tied=tied
    ).assert_matches_numerical_gradient()


@pytest.mark.parametrize(("hs", "negative"), [(False, 5), (True, 0)])
def test_sampled_cbow_terms_have_the_exact_update_as_their_mean(isa, hs, negative):
    check = GradientCheck(False, hs, negative, 20, [0, 3, 11, 7])
    initial, exact, *samples = (
        np.concatenate(check.run_step(*arguments)[1])
        for arguments in [(0,), (1e-3,), *((1e-3, 0.9, seed) for seed in range(1000))]
    )
    update_norm = np.linalg.norm(exact - initial)
    assert np.mean([np.linalg.norm(sample - exact) for sample in samples]) > 0.2 * update_norm
    assert np.linalg.norm(np.mean(samples, axis=0) - exact) < 0.04 * update_norm


@pytest.mark.parametrize("sg", [False, True])
def test_very_wrong_score_has_the_largest_gradient(isa, sg):
    check = GradientCheck(sg, False, 1, 2, [0, 1])
    check.weights[0][:] = [10, 0]
    check.weights[1][:] = [-20, 0]
    _, (_, outputs, _) = check.run_step(1e-3)
    np.testing.assert_allclose(outputs[:2, 0] + 20, 1e-3 * 10 * check.rates[1][:2], rtol=1e-3)


@pytest.mark.parametrize("sg", [False, True])
def test_nan_weights_have_a_high_loss(isa, sg):
    check = GradientCheck(sg, True, 0, 2, [0, 1])
    check.weights[0][:] = np.nan
    statistics, _ = check.run_step(0)
    assert statistics.loss > 50 * statistics.loss_term_count


@pytest.mark.parametrize("sg", [False, True])
def test_frozen_word_is_not_its_own_negative(sg):
    check = GradientCheck(sg, False, 5, 8, [0, 11, 3])
    statistics, _ = check.run_step(0, frozen_outputs=np.ones(check.word_count, bool))
    assert statistics.loss == pytest.approx(check.compute_loss(*check.weights), rel=1e-4)
