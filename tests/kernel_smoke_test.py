"""Runs every part of the core once, to check wheels and emulated processors."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from helpers import compute_topic_purity, make_topic_sentences

from minent import (
    LDA,
    LSA,
    SNE,
    TSNE,
    KeyedVectors,
    Phrases,
    PMIVectors,
    Word2Vec,
    _core,
    info,
    nearest_neighbors,
    quadratic_assignment,
)

assert sys.argv[1:] in ([], [_core.get_instruction_set()]), _core.get_instruction_set()

with tempfile.TemporaryDirectory() as directory:
    text_path, vectors_path = Path(directory, "text.txt"), Path(directory, "vectors.txt")
    text_path.write_text("\n".join(map(" ".join, make_topic_sentences(300))))
    for sg in (0, 1):
        wv = Word2Vec(corpus_file=text_path, sg=sg, hs=1, vector_size=20, sample=0, epochs=3).wv
        assert compute_topic_purity(wv) > 0.9
    other_models = (
        Word2Vec(text_path, geometry="euclidean", vector_size=20, sample=0),
        PMIVectors(text_path, vector_size=8),
        LDA(text_path, vector_size=8),
        LSA(text_path, vector_size=8),
    )
    assert min(compute_topic_purity(model.wv) for model in other_models) > 0.8
    wv.save_word2vec_format(vectors_path)
    assert KeyedVectors.load_word2vec_format(vectors_path).most_similar("t0w0") == wv.most_similar("t0w0")
    assert wv.most_similar("t0w0", topn=None).argmax() == wv.get_index("t0w0")
    assert Phrases(text_path, min_count=1, threshold=0.01).transform(text_path).total_words < 3600

assert quadratic_assignment([[0, 5], [1, 0]], [[0, 3], [2, 0]])[1] == 13
assert abs(info.kl_divergence([1] * 8 + [0], [1] * 8 + [8]) - 1) < 1e-14

points = np.random.default_rng(0).normal(size=(300, 9))
distances = np.linalg.norm(points[:, None] - points, axis=2)
expected_neighbors = distances.argsort(kind="stable")[:, 1:4]  # qemu 7 crashes in the default sort's gathers
for dtype in ("f4", "f8"):
    assert (nearest_neighbors(points.astype(dtype), 3)[0] == expected_neighbors).all()
large_matrix = np.random.default_rng(0).normal(size=(2000, 55))  # large enough for the quantized filter
neighbors = KeyedVectors.from_arrays(range(2000), large_matrix).most_similar(0, topn=5)
cosines = large_matrix @ large_matrix[0] / np.linalg.norm(large_matrix, axis=1)
assert [key for key, _ in neighbors] == (-cosines).argsort(kind="stable")[1:6].tolist()
cluster_labels = np.arange(80) % 2
for model in (TSNE(2), TSNE(3, dof=0.5), TSNE(method="exact"), SNE()):
    embedding = model.set_params(perplexity=5, max_iter=100).fit_transform(
        points[:80] + 20 * cluster_labels[:, None]
    )
    assert (cluster_labels[nearest_neighbors(embedding, 3)[0]] == cluster_labels[:, None]).all()
print(f"{_core.get_instruction_set()}: passed")
