"""Calls that must give the same result in gensim and minent.

A case takes `library`, which is `gensim.models` or `minent`, and a temporary directory. This module also runs
in gensim's environment, so it imports neither library. RandomState gives the same inputs in every release.
"""

import collections
import gzip
import inspect
import itertools
from functools import partial

import numpy as np

# ---- queries ----

KEYS = [f"w{i}" for i in range(600)] + [f"W{i}" for i in range(0, 600, 7)]
QUERY_VECTOR = np.random.RandomState(1).normal(size=13).astype("f4")


def make_vectors():
    """Rows of unequal lengths. The row of "W7" is near that of "w7"."""
    random = np.random.RandomState(0)
    vectors = (random.normal(size=(len(KEYS), 13)) * random.uniform(0.1, 5, (len(KEYS), 1))).astype("f4")
    vectors[600:] = vectors[:600:7] + random.normal(size=(len(KEYS) - 600, 13)) * 0.3
    return vectors


VECTORS = make_vectors()
SAMPLED_ROWS = np.r_[0:6, 6 : len(KEYS) : 50, -1]  # keeps the recording small

QUERIES = {
    "getitem": lambda wv: (wv["w3"], wv[["w3", "w1"]], wv[5]),
    "normalized": lambda wv: (wv.get_vector("w3", norm=True), wv.get_normed_vectors()[SAMPLED_ROWS]),
    "contains": lambda wv: ("w3" in wv, "x" in wv, 5 in wv, 10**6 in wv, len(wv)),
    "get_index": lambda wv: (wv.get_index("x", -1), wv.has_index_for("w1")),
    "attributes": lambda wv: (wv.index_to_key, wv.key_to_index, wv.vectors[SAMPLED_ROWS], wv.vector_size),
    "mean": lambda wv: wv.get_mean_vector(["w1", "x", "w2", QUERY_VECTOR]),
    "mean, weighted": lambda wv: wv.get_mean_vector(["w1", "w2"], [2, -1], pre_normalize=False),
    "mean, normalized": lambda wv: wv.get_mean_vector(["w1", "w2"], post_normalize=True),
    "mean, unknown key": lambda wv: wv.get_mean_vector(["x"]),
    "most_similar": lambda wv: wv.most_similar("w1"),
    "most_similar, index": lambda wv: wv.most_similar(4, topn=3),
    "most_similar, analogy": lambda wv: wv.most_similar(["w1", "w2"], ["w3"], topn=1000),
    "most_similar, weighted": lambda wv: wv.most_similar([("w1", 0.3), QUERY_VECTOR], [("w3", -2)]),
    "most_similar, negative": lambda wv: wv.most_similar(negative="w1"),
    "most_similar, matrix": lambda wv: wv.most_similar(VECTORS[:3]),
    "most_similar, all": lambda wv: wv.most_similar("w1", topn=None),
    "most_similar, none": lambda wv: wv.most_similar("w1", topn=0),
    "most_similar, restricted": lambda wv: wv.most_similar("w1", restrict_vocab=5),
    "most_similar, clipped": lambda wv: wv.most_similar("w300", clip_start=270, clip_end=530),
    "cosmul": lambda wv: wv.most_similar_cosmul(["w1", "w2"], ["w3"]),
    "cosmul, all": lambda wv: wv.most_similar_cosmul("w1", topn=None),
    "similar_by_vector": lambda wv: wv.similar_by_vector(QUERY_VECTOR),
    "similar_by_key": lambda wv: (wv.similar_by_word("w1", 3), wv.similar_by_key("w1", restrict_vocab=50)),
    "similarity": lambda wv: (wv.similarity("w1", "w2"), wv.distance("w1", "w2")),
    "n_similarity": lambda wv: wv.n_similarity(["w1", "w2"], ["w3", "x"]),
    "distances": lambda wv: (wv.distances("w1"), wv.distances(QUERY_VECTOR, ["w2", "w3"])),
    "cosine_similarities": lambda wv: wv.cosine_similarities(QUERY_VECTOR, VECTORS),
    "doesnt_match": lambda wv: wv.doesnt_match(KEYS[:6]),
    "centrality": lambda wv: (wv.rank_by_centrality(KEYS[:6]), wv.rank_by_centrality(KEYS[:6], False)),
    "rank": lambda wv: (wv.rank("w1", "w2"), wv.rank("w1", "w1"), wv.closer_than("w1", "w2")),
    "most_similar_to_given": lambda wv: wv.most_similar_to_given("w1", KEYS[5:30]),
    "relative_cosine_similarity": lambda wv: wv.relative_cosine_similarity("w1", "w2"),
    "vectors_for_all": lambda wv: wv.vectors_for_all(["w5", "x", "w2", "w5"]).vectors,
    "add_vectors": lambda wv: (
        wv.add_vectors(["w1", "new"], VECTORS[5:7]), wv.vectors[SAMPLED_ROWS], wv.index_to_key[-2:], len(wv)
    ),
    "add_vectors, replace": lambda wv: (
        wv.add_vectors(["w1", "new"], VECTORS[5:7], replace=True), wv.vectors[SAMPLED_ROWS]
    ),
    "vecattr": lambda wv: (
        wv.set_vecattr("w1", "rank", 7), wv.get_vecattr("w1", "rank"), wv.get_vecattr("w2", "rank")
    ),
    "unit_normalize_all": lambda wv: (wv.unit_normalize_all(), wv.vectors[SAMPLED_ROWS]),
}  # fmt: skip


def make_keyed_vectors(library, row_count=None):
    wv = library.KeyedVectors(13)
    wv.add_vectors(KEYS[:row_count], VECTORS[:row_count])
    return wv


def run_query(query, library, directory):
    return query(make_keyed_vectors(library))


# ---- evaluation ----


def evaluate_analogies(options, library, directory):
    """Half of the answers are the nearest word, half the second nearest, and every ninth is unknown."""
    random, lines = np.random.RandomState(2), []
    unit_vectors = VECTORS / np.linalg.norm(VECTORS.astype(float), axis=1, keepdims=True)
    for number in range(400):
        a, b, c = rows = random.choice(len(KEYS), 3, replace=False)
        scores = unit_vectors @ (unit_vectors[b] + unit_vectors[c] - unit_vectors[a])
        scores[rows] = -np.inf
        answer = KEYS[np.argsort(-scores)[number % 2]] if number % 9 else "x"
        if number % 150 == 0:
            lines.append(f": part {number}")
        lines.append(f"{KEYS[a]} {KEYS[b]} {KEYS[c]} {answer}")
    (directory / "questions").write_text("\n".join(lines))
    accuracy, sections = make_keyed_vectors(library).evaluate_word_analogies(
        str(directory / "questions"), **options
    )
    assert 0.1 < accuracy < 0.9
    return accuracy, sections


def evaluate_pairs(options, library, directory):
    random = np.random.RandomState(3)
    lines = [f"{a}\t{b}\t{random.rand():.2f}" for a, b in random.choice([*KEYS, *"abcdefgh"], (200, 2))]
    (directory / "pairs").write_text("\n".join(["# a comment", *lines]))
    return np.hstack(make_keyed_vectors(library).evaluate_word_pairs(str(directory / "pairs"), **options))


# ---- vector files ----

FILE_ROW_COUNT = 12


def write_vector_file(library, directory, binary, extension=""):
    """Return the paths of a vector file and its vocabulary file, as `library` writes them."""
    wv = make_keyed_vectors(library, FILE_ROW_COUNT)
    for row, key in enumerate(KEYS[:FILE_ROW_COUNT]):
        wv.set_vecattr(key, "count", row % 5)
    paths = directory / f"vectors{extension}", directory / "vocabulary"
    wv.save_word2vec_format(*map(str, paths), binary=binary)
    return paths


def read_vector_file(library, paths, binary):
    wv = library.KeyedVectors.load_word2vec_format(*map(str, paths), binary=binary)
    return wv.index_to_key, wv.vectors, [wv.get_vecattr(key, "count") for key in wv.index_to_key]


def format_reference_file(binary):
    """Return the bytes of word2vec.c's layout, in which a newline follows each binary row too."""
    rows = sorted(range(FILE_ROW_COUNT), key=lambda row: -(row % 5))
    values = [VECTORS[row].tobytes() if binary else " ".join(map(str, VECTORS[row])).encode() for row in rows]
    vector_lines = [b"%s %s\n" % (KEYS[row].encode(), value) for row, value in zip(rows, values, strict=True)]
    vocabulary = "".join(f"{KEYS[row]} {row % 5}\n" for row in rows)
    return b"".join([b"%d 13\n" % FILE_ROW_COUNT, *vector_lines]), vocabulary.encode()


def read_reference_file(binary, library, directory):
    paths = directory / "vectors.gz", directory / "vocabulary"
    vector_bytes, vocabulary_bytes = format_reference_file(binary)
    paths[0].write_bytes(gzip.compress(vector_bytes))
    paths[1].write_bytes(vocabulary_bytes)
    return read_vector_file(library, paths, binary)


# ---- phrases ----


def make_city_text(sentence_count=400):
    random = np.random.RandomState(0)
    units = [f"w{i}" for i in range(60)] + ["new york city", "bank of the north", "of", "the"]
    return [" ".join(random.choice(units, 9)).split() for _ in range(sentence_count)]


def make_phrase_problem(seed):
    """Return a random text, whose tokens resemble joined phrases, and random options for `Phrases`."""
    random = np.random.RandomState(seed)
    tokens = ["a", "b", "c", "a_b", "b_c", "ab", "of", "é"][: random.randint(2, 9)]
    text = [random.choice(tokens, random.randint(13)).tolist() for _ in range(random.randint(1, 26))]
    scoring, threshold = [("default", 0.05), ("default", 0.5), ("npmi", 0.0), ("npmi", -0.3)][seed % 4]
    word_counts = collections.Counter(itertools.chain(*text))
    return text, {
        "scoring": scoring,
        "threshold": threshold,
        "delimiter": ["_", ""][seed // 4 % 2],
        "connector_words": [(), ("of",), ("b",)][seed // 8 % 3],
        "min_count": min([random.randint(1, 4), *word_counts.values()]),  # gensim can join a rarer word
    }


def join_random_phrases(seed, library, directory):
    text, options = make_phrase_problem(seed)
    phrases = library.Phrases(text, **options)
    phrases.add_vocab(text[:3])
    return dict(phrases.vocab), [" ".join(phrases[sentence]) for sentence in text], phrases.find_phrases(text)


def get_connector_words(library):
    return inspect.getmodule(library.Phrases).ENGLISH_CONNECTOR_WORDS


def export_city_phrases(library, directory):
    connectors = get_connector_words(library)
    phrases = library.Phrases(make_city_text(), threshold=5, connector_words=connectors)
    assert "bank_of_the_north" in phrases.export_phrases()
    return sorted(connectors), phrases.export_phrases(), dict(phrases.freeze().phrasegrams)


def score_pair(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    """A scoring function that depends on each of its arguments."""
    return (bigram_count - min_count) * corpus_word_count / (worda_count * (wordb_count + len_vocab))


def join_with_scoring_function(library, directory):
    text = make_city_text()
    phrases = library.Phrases(text, scoring=score_pair, threshold=0.5)
    joined = [" ".join(sentence) for sentence in phrases[text[:40]]]
    assert any("_" in sentence for sentence in joined)
    return joined, phrases.export_phrases()


PHRASE_PROBLEM_COUNT = 48
CASES = {
    **{f"query: {name}": partial(run_query, query) for name, query in QUERIES.items()},
    **{
        f"{evaluate.__name__}: {options}": partial(evaluate, options)
        for evaluate in (evaluate_analogies, evaluate_pairs)
        for options in (
            {},
            {"restrict_vocab": 400},
            {"case_insensitive": False},
            {"dummy4unknown": True, "restrict_vocab": 500},
        )
    },
    **{f"read file: binary={binary}": partial(read_reference_file, binary) for binary in (False, True)},
    **{f"phrases: seed {seed}": partial(join_random_phrases, seed) for seed in range(PHRASE_PROBLEM_COUNT)},
    "phrases: export": export_city_phrases,
    "phrases: scoring function": join_with_scoring_function,
}

# ---- inputs of results that only gensim computes ----

SUBSAMPLING_COUNTS = {"often": 90_000, "sometimes": 9000, "seldom": 30}
SUBSAMPLING_THRESHOLDS = [1e-3, 0.02, 3000]


def describe_parameters(function):
    """Return each named parameter's default, or for an object the name of its type."""
    if not callable(function):
        return {}
    return {
        name: parameter.default
        if isinstance(parameter.default, bool | int | float | str | None)
        else getattr(parameter.default, "__name__", type(parameter.default).__name__)
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL) and name != "self"
    }
