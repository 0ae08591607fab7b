"""The thread sanitizer's workload: runs every multithreaded part of the core on four threads."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from helpers import compute_topic_purity, make_topic_sentences, make_unspaced_texts

import minent

os.process_cpu_count = lambda: 4
random = np.random.default_rng(0)
sentences = [[*words, f"rare{index % 300}"] for index, words in enumerate(make_topic_sentences(24_000))]
small_options = {"vector_size": 8, "epochs": 1}

with tempfile.TemporaryDirectory() as directory:
    text_path, vectors_path = Path(directory, "text"), Path(directory, "vectors")
    minent.Corpus.from_sentences(sentences).to_file(text_path)
    corpus = minent.Corpus.from_file(text_path)
    for options in ({"sg": 1, "hs": 1}, {"geometry": "euclidean", "tied": True}, {}):
        model = minent.Word2Vec(corpus, window=2, **small_options, **options)
    assert compute_topic_purity(model.wv.subset(key for key in model.wv if key[0] == "t")) > 0.5
    model.update(corpus, freeze=["t0w0", "rare7"])
    minent.Doc2Vec(corpus, **small_options).infer_vectors(sentences[:100])
    minent.Phrases(corpus, threshold=0.1).transform(corpus)
    minent.PMIVectors(corpus, window=12, **small_options)
    minent.LDA(sentences[:3000], **small_options)
    minent.LSA(corpus, vector_size=8)

    wv = minent.KeyedVectors.from_arrays(range(100_000), random.normal(size=(100_000, 50)))
    for binary in (False, True):
        wv.save_word2vec_format(vectors_path, binary=binary)
        minent.KeyedVectors.load_word2vec_format(vectors_path)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(wv.most_similar, range(6)))
        list(pool.map(wv.distances, range(6)))

minent.Corpus.from_sentences(map(", ".join, sentences), tokenizer="words")
minent.Corpus.from_sentences(make_unspaced_texts(9000), tokenizer="segmenter")
minent.Corpus.from_frame(dict(enumerate(random.integers(99, size=(2, 50_000)))), group=0, item=1)
minent.Corpus.from_ids(random.integers(10**6, size=(50_000, 8)))
minent.Node2Vec(random.integers(2000, size=(9000, 2)), q=0.5, num_walks=2, window=1, **small_options)
points = random.normal(size=(4000, 10))
for method in ("exact", "approximate"):
    minent.nearest_neighbors(points, 10, method=method)
minent.TSNE(max_iter=40).fit(points).transform(points[:500])
minent.TSNE(3, max_iter=20).fit(points)
minent.SNE(max_iter=10).fit(points[:700])
minent.arrange(sentences[:2000], time_limit=5)
minent.quadratic_assignment(*random.random((2, 40, 40)), time_limit=1)
print("done")
