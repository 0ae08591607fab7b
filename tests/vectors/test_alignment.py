import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

from minent import KeyedVectors

RNG = np.random.default_rng(0)
OLD_VECTORS = RNG.normal(size=(60, 6))
ROTATION = ortho_group.rvs(6, random_state=0)


def test_align_to_matches_procrustes_on_shared_keys():
    noisy = OLD_VECTORS @ ROTATION + 0.3 * RNG.normal(size=OLD_VECTORS.shape)
    new, old = (
        KeyedVectors.from_arrays(range(60), noisy),
        KeyedVectors.from_arrays(range(49, -1, -1), OLD_VECTORS[49::-1]),
    )
    rotation, _ = orthogonal_procrustes(
        new.get_vectors(range(50), norm=True), old.get_vectors(range(50), norm=True)
    )
    assert new.align_to(old).vectors == pytest.approx(noisy @ rotation, abs=1e-4)
    assert new.vectors == pytest.approx(noisy)


@pytest.mark.parametrize(("metric", "shift"), [("cosine", 0), ("euclidean", 5)])
def test_drift_ranks_changed_keys_first(metric, shift):
    changed_vectors = OLD_VECTORS.copy()
    changed_vectors[7] *= -1
    new, old = (
        KeyedVectors.from_arrays(range(60), changed_vectors @ ROTATION + shift),
        KeyedVectors.from_arrays(range(60), OLD_VECTORS),
    )
    new.metric = metric
    (top_key, largest_drift), (_, second_drift) = new.drift(old, 2)
    assert top_key == 7
    assert second_drift < 0.1 * largest_drift
    new.set_vecattr(3, "count", 9)
    assert [key for key, _ in new.drift(old, min_count=5)] == [3]


def test_incompatible_vectors_raise_value_error():
    wv = KeyedVectors.from_arrays(["a"], [[1, 2]])
    with pytest.raises(ValueError, match="no key in common"):
        wv.align_to(KeyedVectors.from_arrays(["b"], [[1, 2]]))
    with pytest.raises(ValueError, match="sizes 2 and 1"):
        wv.align_to(KeyedVectors.from_arrays(["a"], [[1]]))
