import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from minent import Corpus, info


def test_measures_match_known_values():
    assert info.entropy([0.99, 0.01]) == pytest.approx(0.080793, abs=1e-6)
    assert info.information([0.25, 1, 0]).tolist() == [2, 0, math.inf]
    assert info.entropy([[1, 0], [3, 3]]).tolist() == [0, 1]
    assert info.entropy([[1, 0], [1, 3]], axis=0, base=math.e) == pytest.approx([math.log(2), 0])
    assert info.cross_entropy([1, 0], [0.5, 0.5]) == 1
    assert info.kl_divergence([0.5, 0.5], [1, 0]) == math.inf
    assert info.binary_cross_entropy([1, 0, 1, 0], [0.5, 0.75, 1, 0]) == pytest.approx(3 / 4)
    assert [info.suggest_dimension(n) for n in (1, 100_000)] == [1, 96]


@given(
    st.lists(st.tuples(st.floats(0, 1e300), st.floats(1e-3, 1)), min_size=1).filter(
        lambda pairs: any(a for a, _ in pairs)
    )
)
def test_cross_entropy_is_entropy_plus_divergence(pairs):
    p, q = np.transpose(pairs)
    assert info.cross_entropy(p, q) == pytest.approx(info.entropy(p) + info.kl_divergence(p, q), abs=1e-9)
    assert 0 <= info.entropy(p) <= math.log2(len(p)) + 1e-9


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 8, 17), (2, 5, 1001)])
def test_entropy_and_divergence_match_scipy(isa, shape, axis):
    p, q = np.random.default_rng(0).random((2, *shape)) ** 40
    p[1:, 1::2, 1::3], q[1:, 1:, -1] = 0, 1e-310
    assert info.entropy(p, axis=axis) == pytest.approx(stats.entropy(p, base=2, axis=axis), rel=1e-12)
    divergence = stats.entropy(p, q, base=2, axis=axis)
    assert info.kl_divergence(p, q, axis=axis) == pytest.approx(divergence, rel=1e-12)


def test_broadcasting_overflow_and_empty_input():
    assert info.cross_entropy([[1, 0], [0, 2]], [1, 3]) == pytest.approx([2, math.log2(4 / 3)])
    assert info.entropy([1e308] * 4) == 2
    assert info.entropy(np.ones((0, 3))).shape == (0,)
    assert isinstance(info.entropy([1, 1]), float)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: info.information([0.5, 2]), r"p\[1\] is 2"),
        (lambda: info.entropy([np.nan]), "nan"),
        (lambda: info.binary_cross_entropy([1, 0], [[0.9], [0.2]]), "must be equal"),
        (lambda: info.kl_divergence([1, 1], [1]), "same outcomes"),
        (lambda: info.entropy([0, 0]), "all zero"),
        (lambda: info.entropy([1], base=1), "base=1"),
    ],
)
def test_invalid_input_raises_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_corpus_entropies_match_known_values():
    corpus = Corpus.from_sentences([["a", "b", "a", "b"], ["c"], ["d", "c", "d"]])
    assert corpus.word_entropy() == pytest.approx(2)
    assert corpus.pair_entropy() == pytest.approx(-0.4 * math.log2(0.4) - 0.6 * math.log2(0.2))
