"""Doc2Vec and the topic models on 20 Newsgroups."""

from collections import Counter
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from bench import data
from bench.harness import BenchmarkRunner, Metrics, time_call, time_warm_call
from bench.peers import call_with_tool, find_peer_package

TOPIC_COUNT = 20


def run_doc2vec(tool: str, dm: int, directory: Path, thread_count: int, seed: int) -> Metrics:
    from sklearn.linear_model import LogisticRegression

    if tool == "gensim":
        from gensim.models.doc2vec import Doc2Vec, TaggedDocument
    else:
        from minent import Doc2Vec, TaggedDocument
    train_labels, train_texts = data.load_newsgroups(directory, "train")
    test_labels, test_texts = data.load_newsgroups(directory, "test")
    documents = [TaggedDocument(tokens, [index]) for index, tokens in enumerate(train_texts)]
    train_seconds, model = time_call(
        lambda: Doc2Vec(documents, dm=dm, epochs=10, workers=thread_count, seed=seed)
    )

    def infer_each(texts: list[list[str]]) -> list[Any]:
        return [model.infer_vector(tokens) for tokens in texts]

    infer_batch = model.infer_vectors if tool == "minent" else infer_each
    infer_seconds, inferred_vectors = time_call(partial(infer_batch, test_texts))
    latency_texts = test_texts[:500]
    latency_seconds, _ = time_call(partial(infer_each, latency_texts))
    classifier = LogisticRegression(max_iter=1000).fit(model.dv.vectors, train_labels)
    return {
        "seconds": train_seconds + infer_seconds,
        "train": train_seconds,
        "infer": infer_seconds,
        "ms for one": 1000 * latency_seconds / len(latency_texts),
        "accuracy": 100 * classifier.score(inferred_vectors, test_labels),
    }


def _load_filtered_texts(directory: Path) -> tuple[list[list[str]], list[list[str]]]:
    """Return the training and test texts, without stop words and words with a training count below 5."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    train, test = (data.load_newsgroups(directory, part)[1] for part in ("train", "test"))
    word_counts = Counter(word for tokens in train for word in tokens)
    vocabulary = {word for word, count in word_counts.items() if count >= 5} - ENGLISH_STOP_WORDS
    return filter_tokens(train, vocabulary), filter_tokens(test, vocabulary)


def filter_tokens(texts: list[list[str]], vocabulary: set[str]) -> list[list[str]]:
    return [[word for word in tokens if word in vocabulary] for tokens in texts]


def _train_scikit_learn(model_name: str, train: Any, thread_count: int, seed: int) -> tuple[Any, Any]:
    from sklearn.decomposition import NMF, LatentDirichletAllocation
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(analyzer=list)
    model = (
        LatentDirichletAllocation(TOPIC_COUNT, n_jobs=thread_count, random_state=seed)
        if model_name == "LDA"
        else NMF(TOPIC_COUNT, beta_loss="kullback-leibler", solver="mu", random_state=seed)
    )
    model.fit(vectorizer.fit_transform(train))
    return vectorizer.get_feature_names_out(), model.components_


def _train_tomotopy(model_name: str, train: Any, thread_count: int, seed: int) -> tuple[Any, Any]:
    import tomotopy

    model = tomotopy.LDAModel(k=TOPIC_COUNT, seed=seed)
    for tokens in filter(None, train):
        model.add_doc(tokens)
    model.train(200, workers=thread_count)
    return list(model.used_vocabs), [model.get_topic_word_dist(topic) for topic in range(TOPIC_COUNT)]


def _train_minent(model_name: str, train: Any, thread_count: int, seed: int) -> tuple[Any, Any]:
    import minent

    model = getattr(minent, model_name)(train, vector_size=TOPIC_COUNT, workers=thread_count, seed=seed)
    return model.wv.index_to_key, model.topic_words


# The function that trains each tool, and the module to import before timing.
_TRAINERS = {
    "minent": (_train_minent, "minent.count_models.topics"),
    "scikit-learn": (_train_scikit_learn, "sklearn.decomposition"),
    "tomotopy": (_train_tomotopy, "tomotopy"),
}


def time_topic_model(
    tool: str, model_name: str, train: Any, thread_count: int, seed: int
) -> tuple[float, Any]:
    """Return the training time, and the vocabulary with its topic-word weights."""
    train_model, module = _TRAINERS[tool]
    import_module(module)
    return time_warm_call(partial(train_model, model_name, train, thread_count, seed))


def run_topic_model(tool: str, model_name: str, directory: Path, thread_count: int, seed: int) -> Metrics:
    train, test = _load_filtered_texts(directory)
    seconds, (words, weights) = call_with_tool(
        tool, time_topic_model, tool, model_name, train, thread_count, seed
    )
    return {"seconds": seconds, "perplexity": compute_perplexity(words, weights, train, test)}


def _split_counts(counts: Any) -> tuple[Any, Any]:
    """Assign each token of a CSR count matrix to the observed or the hidden half, with equal probability."""
    observed = counts.copy()
    observed.data = np.random.default_rng(0).binomial(counts.data, 0.5)
    hidden = counts - observed
    observed.eliminate_zeros()
    return observed, hidden


def _compute_token_probabilities(mixtures: Any, topic_words: Any, counts: Any) -> Any:
    """Return P(word | document) for each stored entry of the CSR matrix `counts`."""
    entries = counts.tocoo()
    return np.einsum("ij,ij->i", mixtures[entries.row], topic_words.T[entries.col])


def compute_perplexity(words: Any, weights: Any, train: Any, test: Any) -> float:
    """Return the document completion perplexity of any tool's topics, with mixtures fitted by EM.

    The topics are interpolated with the unigram distribution at weight 0.001, since NMF yields exact zeros.
    """
    from joblib.externals.loky import get_reusable_executor
    from sklearn.feature_extraction.text import CountVectorizer

    get_reusable_executor().shutdown()  # scikit-learn's idle workers would delay process exit by minutes
    vectorizer = CountVectorizer(analyzer=list, lowercase=False, vocabulary=sorted(words))
    word_counts = np.asarray(vectorizer.transform(train).sum(axis=0)).ravel()
    topic_words = np.array(weights, float)[:, np.argsort(list(words))]
    topic_words /= topic_words.sum(axis=1, keepdims=True)
    topic_words = 0.999 * topic_words + 0.001 * word_counts / word_counts.sum()

    observed, hidden = _split_counts(vectorizer.transform(test))
    mixtures = np.ones((observed.shape[0], TOPIC_COUNT))
    for _ in range(50):
        ratios = observed.astype(float)
        ratios.data /= _compute_token_probabilities(mixtures, topic_words, observed)
        mixtures = 0.1 + mixtures * (ratios @ topic_words.T)
    mixtures /= mixtures.sum(axis=1, keepdims=True)

    log_likelihood = hidden.data @ np.log(_compute_token_probabilities(mixtures, topic_words, hidden))
    return float(np.exp(-log_likelihood / hidden.data.sum()))


def run_lsa(tool: str, directory: Path, seed: int) -> Metrics:
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    from minent import LSA

    train, _ = _load_filtered_texts(directory)
    pipeline = make_pipeline(
        TfidfVectorizer(analyzer=list, sublinear_tf=True), TruncatedSVD(100, random_state=seed)
    )
    seconds, vectors = time_call(
        lambda: LSA(train, seed=seed).document_vectors if tool == "minent" else pipeline.fit_transform(train)
    )
    total_squared_norm = sum(map(bool, train))  # each nonempty TF-IDF row has norm 1
    return {"seconds": seconds, "% of squares kept": 100 * float((vectors**2).sum()) / total_squared_norm}


def run_benchmarks(runner: BenchmarkRunner) -> None:
    directory, thread_count = runner.options.newsgroups, runner.options.threads
    if directory is None:
        return
    for name, dm in (("PV-DBOW", 0), ("PV-DM", 1)):
        jobs = {
            tool: partial(call_with_tool, tool, run_doc2vec, tool, dm, directory, thread_count)
            for tool in ("minent", "gensim")
        }
        runner.compare_tools(f"Doc2Vec, {name}", jobs)
    tools = ["minent", "scikit-learn"]
    lda_tools = [*tools, "tomotopy"] if find_peer_package("tomotopy") else tools
    for model_name, model_tools in (("PLSA", tools), ("LDA", lda_tools)):
        jobs = {
            tool: partial(run_topic_model, tool, model_name, directory, thread_count) for tool in model_tools
        }
        runner.compare_tools(model_name, jobs)
    runner.compare_tools("LSA", {tool: partial(run_lsa, tool, directory) for tool in tools})
