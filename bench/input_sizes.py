"""Each model and its fastest peer at three input sizes, on data that the other areas do not use.

The text is Chinese news with part-of-speech tags, which provide the quality metric.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from bench import commands, count_models, documents, graphs, items, tsne, vectors
from bench.harness import BenchmarkRunner, Metrics, time_warm_call
from bench.peers import call_with_tool, find_peer_package

# The line count, copy count and epoch count of each size.
TEXT_SIZES = {"tiny": (200, 1, 5), "usual": (None, 1, 5), "ten times": (None, 10, 1)}
POINT_COUNTS = {"tiny": 300, "usual": 5000, "ten times": 50_000}
EVALUATED_WORD_COUNT = 2000


def _write_text(tagged_path: Path, line_count: int | None, copy_count: int, path: Path) -> None:
    rows = tagged_path.read_text("utf-8").splitlines()[:line_count]
    text = "".join(" ".join(token.rpartition("/")[0] for token in row.split()) + "\n" for row in rows)
    path.write_text(text * copy_count, "utf-8")


def _read_sentences(path: Path) -> list[list[str]]:
    return [words for line in path.read_text("utf-8").splitlines() if (words := line.split())]


def _compute_tag_agreement(tagged_path: Path, words: list[str], matrix: Any) -> Metrics:
    """Return the percentage of frequent words whose nearest neighbor has the same majority tag."""
    from minent import nearest_neighbors

    token_counts = Counter(tagged_path.read_text("utf-8").split()).most_common()
    word_to_tag = dict(token.rpartition("/")[::2] for token, _ in reversed(token_counts))
    tags = np.array([word_to_tag.get(word, "") for word in words[:EVALUATED_WORD_COUNT]])
    nearest_indices = nearest_neighbors(matrix[:EVALUATED_WORD_COUNT], 1, metric="cosine")[0][:, 0]
    return {"% same tag": 100 * float(np.mean(tags[nearest_indices] == tags))}


def _import_library(tool: str) -> Any:
    return import_module("minent" if tool == "minent" else "gensim.models")


def _train_word_vectors(tool: str, class_name: str, arguments: dict[str, Any]) -> tuple[float, Any, Any]:
    """Return the seconds, the keys and the vectors."""
    seconds, model = time_warm_call(partial(getattr(_import_library(tool), class_name), **arguments))
    return seconds, model.wv.index_to_key, model.wv.vectors


def run_word2vec(
    tool: str, input_format: str, options: dict[str, Any], tagged_path: Path, text_path: Path, seed: int
) -> Metrics:
    """Train with the tool's default learning rate. gensim accepts no array, so it gets the ids as lists."""
    corpus_options: dict[str, Any] = {"corpus_file": str(text_path)}
    tokens = [] if input_format == "file" else list(chain.from_iterable(_read_sentences(text_path)))
    id_to_word = None
    if input_format == "short sentences":
        corpus_options = {"sentences": [tokens[start : start + 4] for start in range(0, len(tokens), 4)]}
    elif input_format == "integer ids":
        id_to_word = list(dict.fromkeys(tokens))
        word_to_id = {word: index for index, word in enumerate(id_to_word)}
        token_count = len(tokens) // 20 * 20
        ids = np.array([word_to_id[word] for word in tokens[:token_count]]).reshape(-1, 20)
        corpus_options = {"sentences": ids if tool == "minent" else ids.tolist()}
    arguments = corpus_options | options | {"seed": seed}
    seconds, keys, matrix = call_with_tool(tool, _train_word_vectors, tool, "Word2Vec", arguments)
    words = keys if id_to_word is None else [id_to_word[key] for key in keys]
    return {"seconds": seconds, **_compute_tag_agreement(tagged_path, words, matrix)}


def _time_phrases(tool: str, text_path: Path) -> Metrics:
    sentences, phrases_class = _read_sentences(text_path), _import_library(tool).Phrases
    seconds, joined = time_warm_call(lambda: list(phrases_class(sentences).freeze()[sentences]))
    return {"seconds": seconds, "tokens": sum(map(len, joined))}


def run_phrases(tool: str, text_path: Path, seed: int) -> Metrics:
    return call_with_tool(tool, _time_phrases, tool, text_path)


def run_doc2vec(tool: str, options: dict[str, Any], tagged_path: Path, text_path: Path, seed: int) -> Metrics:
    arguments = {"corpus_file": str(text_path), "seed": seed, **options}
    seconds, keys, matrix = call_with_tool(tool, _train_word_vectors, tool, "Doc2Vec", arguments)
    return {"seconds": seconds, **_compute_tag_agreement(tagged_path, keys, matrix)}


def run_lsa(tool: str, text_path: Path, seed: int) -> Metrics:
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    from minent import LSA

    sentences = _read_sentences(text_path)
    word_counts = Counter(chain.from_iterable(sentences))
    words = [word for word, count in word_counts.items() if count >= 5]
    vectorizer = TfidfVectorizer(
        analyzer=list, lowercase=False, sublinear_tf=True, vocabulary=words, dtype=np.float32
    )
    seconds, rows = time_warm_call(
        lambda: (
            LSA(sentences, seed=seed).document_vectors
            if tool == "minent"
            else TruncatedSVD(100, random_state=seed).fit_transform(vectorizer.fit_transform(sentences))
        )
    )
    return {"seconds": seconds, "% of squares kept": 100 * float((rows**2).sum(dtype=float)) / len(rows)}


def run_topic_model(tool: str, model_name: str, text_path: Path, thread_count: int, seed: int) -> Metrics:
    """Train without the 100 most frequent words, and test on every tenth distinct paragraph."""
    sentences = _read_sentences(text_path)
    ranked_counts = Counter(chain.from_iterable(sentences)).most_common()
    sentences = documents.filter_tokens(
        sentences, {word for word, count in ranked_counts[100:] if count >= 5}
    )
    test = list(dict.fromkeys(map(tuple, sentences)))[::10]
    test_set = set(test)
    train = [tokens for tokens in sentences if tuple(tokens) not in test_set]
    train_counts = Counter(chain.from_iterable(train))
    train = documents.filter_tokens(train, {word for word, count in train_counts.items() if count >= 5})
    seconds, (words, weights) = call_with_tool(
        tool, documents.time_topic_model, tool, model_name, train, thread_count, seed
    )
    return {"seconds": seconds, "perplexity": documents.compute_perplexity(words, weights, train, test)}


def _write_points(distribution: str, count: int, path: Path) -> None:
    """Write "wide" (a noisy manifold in 1,024 dimensions) or "clustered" (60 unbalanced Gaussians) points."""
    rng = np.random.default_rng(0)
    if distribution == "wide":
        points = np.sin(rng.normal(size=(count, 8)) @ rng.normal(size=(8, 1024)) / 3)
        points += 0.1 * rng.normal(size=points.shape)
    else:
        clusters = (60 * rng.random(count) ** 3).astype(int)
        scales = np.exp(rng.normal(size=(60, 1)))
        points = 30 * rng.normal(size=(60, 32))[clusters] + scales[clusters] * rng.normal(size=(count, 32))
    np.save(path, points.astype(np.float32))


def run_pmi(
    tool: str, program_directory: Path, tagged_path: Path, text_path: Path, thread_count: int, seed: int
) -> Metrics:
    from minent import KeyedVectors, PMIVectors

    if tool == "minent":
        seconds, model = time_warm_call(
            partial(PMIVectors, text_path, **count_models.PMI_OPTIONS, workers=thread_count, seed=seed)
        )
        wv = model.wv
    else:
        metrics, output_path = count_models.train_glove(program_directory, text_path, thread_count, seed)
        seconds, wv = metrics["seconds"], KeyedVectors.load_word2vec_format(output_path, no_header=True)
    return {"seconds": seconds, **_compute_tag_agreement(tagged_path, wv.index_to_key, wv.vectors)}


def _generate_baskets(count: int) -> tuple[list[list[str]], list[list[str]]]:
    """Return 90% training and 10% test baskets: 2 to 11 samples of a 30-item cluster, with 20% noise."""
    rng = np.random.default_rng(0)
    cluster_count = count // 150 + 1
    clusters = rng.integers(cluster_count, size=(count, 1))
    offsets = (30 * rng.random((count, 11)) ** 2).astype(int)
    is_noise = rng.random(offsets.shape) < 0.2
    noise_items = rng.integers(30 * cluster_count, size=offsets.shape)
    samples = np.where(is_noise, noise_items, 30 * clusters + offsets)
    baskets = [list(dict.fromkeys(map(str, row[: rng.integers(2, 12)]))) for row in samples]
    return baskets[count // 10 :], baskets[: count // 10]


def run_node2vec(train_vectors: Any, count: int, thread_count: int, seed: int) -> Metrics:
    """Embed a graph with communities of 50 nodes, in which half of the edges are intra-community."""
    from minent import nearest_neighbors

    rng, sources = np.random.default_rng(0), np.arange(count).repeat(6)
    community_targets = sources // 50 * 50 + rng.integers(50, size=len(sources))
    targets = np.where(
        rng.random(len(sources)) < 0.5, community_targets, rng.integers(count, size=len(sources))
    )
    edges = np.unique(np.sort(np.column_stack([sources, targets])[sources != targets]), axis=0)
    seconds, matrix = train_vectors(edges, thread_count, seed)
    neighbor_indices = nearest_neighbors(matrix, 10, metric="cosine")[0]
    is_same_community = neighbor_indices // 50 == np.arange(count)[:, None] // 50
    return {"seconds": seconds, "% same community": 100 * float(is_same_community.mean())}


def _compare_text_models(runner: BenchmarkRunner, label: str) -> None:
    tagged_path, thread_count = runner.options.chinese, runner.options.threads
    line_count, copy_count, epochs = TEXT_SIZES[label]
    text_path = runner.prepare_input(
        f"chinese-{label}.txt", partial(_write_text, tagged_path, line_count, copy_count)
    )
    options = {"epochs": epochs, "workers": thread_count}

    def compare_with_peer(name: str, job: Callable[..., Metrics], peer: str, *arguments: Any) -> None:
        runner.compare_tools(
            f"{name}, {label}", {tool: partial(job, tool, *arguments) for tool in ("minent", peer)}
        )

    for name, input_format, overrides in (
        ("skip-gram", "file", {"sg": 1}),
        ("CBOW", "file", {}),
        ("CBOW, 300 dimensions", "file", {"vector_size": 300}),
        ("skip-gram, short sentences", "short sentences", {"sg": 1}),
        ("CBOW, integer ids", "integer ids", {}),
    ):
        compare_with_peer(
            f"Chinese {name}",
            run_word2vec,
            "gensim",
            input_format,
            options | overrides,
            tagged_path,
            text_path,
        )
    compare_with_peer("Chinese Doc2Vec", run_doc2vec, "gensim", options, tagged_path, text_path)
    compare_with_peer("Chinese phrases", run_phrases, "gensim", text_path)
    compare_with_peer("Chinese LSA", run_lsa, "scikit-learn", text_path)
    compare_with_peer("Chinese pLSA", run_topic_model, "scikit-learn", "PLSA", text_path, thread_count)
    lda_peer = "tomotopy" if find_peer_package("tomotopy") else "scikit-learn"
    compare_with_peer("Chinese LDA", run_topic_model, lda_peer, "LDA", text_path, thread_count)
    if runner.options.glove:
        compare_with_peer(
            "Chinese PMI vectors",
            run_pmi,
            "GloVe",
            runner.options.glove,
            tagged_path,
            text_path,
            thread_count,
        )
    if runner.options.reference:
        commands.compare_text_commands(runner, label, text_path, epochs)


def _compare_point_models(runner: BenchmarkRunner, label: str, distribution: str) -> None:
    count, thread_count = POINT_COUNTS[label], runner.options.threads
    path = runner.prepare_input(f"{distribution}-{count}.npy", partial(_write_points, distribution, count))
    tools = [tool for tool in ("minent", "tsne-h2pack", "sklearnex") if tsne.is_installed(tool)]
    runner.compare_tools(
        f"t-SNE, {distribution}, {label}",
        {
            tool: partial(tsne.run_embedding, tool, path, count, 2, "euclidean", thread_count)
            for tool in tools
        },
    )
    runner.compare_tools(
        f"15 neighbours, {distribution}, {label}",
        {tool: partial(vectors.run_neighbor_search, tool, path, 15) for tool in ("minent", "faiss")},
    )


def _compare_item_and_graph_models(runner: BenchmarkRunner, label: str) -> None:
    count, thread_count = POINT_COUNTS[label], runner.options.threads
    load_baskets = partial(_generate_baskets, count)
    runner.compare_tools(
        f"Item2Vec, {label}",
        {
            "minent": partial(items.run_minent, load_baskets, {}),
            "gensim": partial(items.run_gensim, load_baskets, thread_count),
        },
    )
    train_minent = graphs.TRAINERS["minent"]
    tools = {"minent": train_minent, "minent, 1 epoch at 0.01": partial(train_minent, epochs=1, alpha=0.01)}
    tools |= {"ensmallen": graphs.TRAINERS["ensmallen"]} if find_peer_package("ensmallen") else {}
    runner.compare_tools(
        f"Node2Vec, {label}",
        {name: partial(run_node2vec, tool, count, thread_count) for name, tool in tools.items()},
    )


def run_benchmarks(runner: BenchmarkRunner) -> None:
    for label in list(TEXT_SIZES)[: 2 if runner.options.quick else None]:
        if runner.options.chinese:
            _compare_text_models(runner, label)
        for distribution in ("wide", "clustered"):
            _compare_point_models(runner, label, distribution)
        _compare_item_and_graph_models(runner, label)
        commands.compare_vector_commands(runner, label, POINT_COUNTS[label])
