import io
import itertools
import math
import sys
from collections import Counter, defaultdict

import numpy as np
import pytest
from helpers import assert_interruptible, make_unspaced_sentences, make_unspaced_texts, run_python
from hypothesis import given, settings
from hypothesis import strategies as st

from minent import Corpus, Word2Vec, WordSegmenter, _core
from minent.text.character_classes import get_character_classes
from minent.utils.keys import Keys

TEXTS = make_unspaced_texts(2000)


@pytest.fixture(scope="module")
def segmenter():
    return WordSegmenter().fit(TEXTS)


def compute_f1(segmenter, sentences):
    def find_spans(words):
        return set(itertools.pairwise(itertools.accumulate(map(len, words), initial=0)))

    pairs = [(find_spans(words), find_spans(segmenter.segment_text("".join(words)))) for words in sentences]
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def list_divisions(text):
    for cuts in itertools.product(["", " "], repeat=len(text) - 1):
        yield "".join(map("".join, zip(text, [*cuts, ""], strict=True))).split()


def compute_right_scores(texts):
    """Return the standardized variation of branching entropy of each n-gram, in float64."""
    successors = defaultdict(Counter)
    for text in texts:
        for start, end in itertools.combinations(range(len(text) + 1), 2):
            successors[text[start:end]][text[end : end + 1] or object()] += 1
    entropy = defaultdict(float)
    for ngram, counts in successors.items():
        entropy[ngram] = -sum(n / counts.total() * math.log(n / counts.total()) for n in counts.values())
    scores = {}
    for length in range(1, 7):
        ngrams = [ngram for ngram in successors if len(ngram) == length]
        variations = np.array([entropy[ngram] - entropy[ngram[:-1]] for ngram in ngrams])
        scores |= zip(ngrams, (variations - variations.mean()) / variations.std(), strict=True)
    return scores


def test_discovered_words_match_brute_force():
    random = np.random.default_rng(0)
    texts = [
        "".join(random.choice(["一", "二三", "四五", "三一四", "五", "六二"], 4))[:8] for _ in range(150)
    ]
    right, left = compute_right_scores(texts), compute_right_scores([text[::-1] for text in texts])

    def score_word(word):
        penalty = 2 if len(word) == 1 else len(word) - 2
        return len(word) * (right[word] + left[word[::-1]] - penalty) if len(word) <= 6 else -math.inf

    divisions = (max(list_divisions(text), key=lambda words: sum(map(score_word, words))) for text in texts)
    words, counts = _core.discover_words("\n".join(texts).encode(), get_character_classes(), 2)
    assert dict(zip(Keys(words).as_list, counts, strict=True)) == Counter(itertools.chain(*divisions))


def test_segmentation_has_the_lowest_cost(segmenter):
    counts = segmenter.word_counts_
    total = sum(counts.values()) + 1

    def compute_cost(words):
        return sum(
            math.log(total / counts.get(word, 0.3 if len(word) == 1 else 1e-99)) + 5 * max(len(word) - 2, 0)
            for word in words
        )

    for text in (text[1:10] for text in TEXTS[:30]):
        expected = min(map(compute_cost, list_divisions(text)))
        assert compute_cost(segmenter.segment_text(text)) == pytest.approx(expected, abs=1e-3)


def test_words_of_new_text_are_found(segmenter):
    assert compute_f1(segmenter, make_unspaced_sentences(200, seed=1)) > 0.9
    assert list(segmenter.word_counts_.values()) == sorted(segmenter.word_counts_.values(), reverse=True)


@pytest.mark.parametrize(
    "words",
    [
        "你 iPhone15 好 ， 3.14 元 １２．５％ 。",
        "Hello , 世 …… ！ ！ —— 2 . 的 1,000 界 café",
        "私 コーヒー を ラーメン",
        "เด็ ก น้ำ ไป",
        "ខ្មែ រ 好 👍🏽 。",
    ],
)
def test_scripts_numbers_and_punctuation_stay_apart(segmenter, words):
    assert segmenter.segment_text(words.replace(" ", "")) == words.split()


@settings(max_examples=200)
@given(st.text(st.characters() | st.sampled_from(TEXTS[0] + " \nเก่ー1.\ud83d")))
def test_segmentation_keeps_every_character(segmenter, text):
    words = segmenter.segment_text(text)
    assert "".join(words) == "".join(text.split())
    assert [word for run in text.split() for word in segmenter.segment_text(run)] == words


def test_known_words_stay_whole():
    known_words = [TEXTS[0][1:9], "卡拉OK", "C++"]
    segmenter = WordSegmenter(known_words).fit(TEXTS)
    assert {*known_words} <= {*segmenter.segment_text(TEXTS[0] + "唱卡拉OK学C++")}
    assert list(Corpus.from_sentences(["卡拉OK"], tokenizer=segmenter, lowercase=True)) == [["卡拉ok"]]
    assert segmenter.word_counts_[known_words[0]] == sum(known_words[0] in text for text in TEXTS)


@pytest.mark.parametrize("workers", [1, 2, 3, 4, 8, 64])
def test_result_does_not_depend_on_the_thread_count(segmenter, workers):
    other = WordSegmenter(workers=workers).fit(iter(TEXTS))
    assert list(other.word_counts_.items()) == list(segmenter.word_counts_.items())
    expected = [word for text in TEXTS for word in segmenter.segment_text(text)]
    assert other.segment_text("\n".join(TEXTS * 3)) == expected * 3


def test_corpus_learns_the_same_lexicon_from_a_stream(segmenter, tmp_path):
    expected = list(map(segmenter.segment_text, TEXTS))
    assert list(Corpus.from_sentences(TEXTS, tokenizer=segmenter)) == expected
    corpus = Corpus.from_file(io.StringIO("\n".join(TEXTS)), tokenizer="segmenter")
    assert list(corpus) == expected
    Word2Vec(corpus, vector_size=4, epochs=1).save(tmp_path / "model")
    assert list(Word2Vec.load(tmp_path / "model").load_corpus(TEXTS)) == expected


def test_sample_covers_the_whole_text():
    texts = [*make_unspaced_texts(20_000), *(f"酒店{text}" for text in make_unspaced_texts(5000))]
    segmenter = WordSegmenter(memory=3e6).fit(texts)
    assert sum(len(word) * count for word, count in segmenter.word_counts_.items()) <= 3e6 / 30 / 3
    assert "酒店" in segmenter.word_counts_
    assert compute_f1(segmenter, make_unspaced_sentences(200, seed=1)) > 0.85


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("separator", ["", "a"])
def test_fit_stays_within_its_memory_budget(separator):
    code = """
import re, sys, numpy as np
from minent import WordSegmenter
def read_peak(): return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
def make_text(): return sys.argv[1].join(map(chr, random.integers(0x4E00, 0x9FFF, 10_000).tolist()))
random = np.random.default_rng(0)
WordSegmenter().fit([make_text()])
peak = read_peak()
WordSegmenter(memory=6.1e7).fit(make_text() for _ in range(int(sys.argv[2])))
print(read_peak() - peak)
"""
    assert int(run_python(code, separator, 200 if separator else 266).stdout) < 6.1e7


def test_fit_is_interruptible():
    segmenter = WordSegmenter()
    with assert_interruptible():
        for _ in range(100):
            segmenter.fit(["一" * 5_000_000])
    with pytest.raises(RuntimeError, match="call fit first"):
        segmenter.segment_text("一")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: WordSegmenter().fit(["only English"]), ValueError, "tokenizer='words'"),
        (lambda: WordSegmenter().fit([]), ValueError, "no Chinese"),
        (lambda: WordSegmenter().fit("酒店很好"), FileNotFoundError, "in a list"),
        (lambda: WordSegmenter().fit([["酒店"]]), TypeError, "learns from strings"),
        (lambda: WordSegmenter().fit(["酒店", None]), TypeError, "text 1 is None"),
        (lambda: WordSegmenter("酒店"), TypeError, "single string"),
        (lambda: WordSegmenter(["酒 店"]), ValueError, "without whitespace"),
        (lambda: WordSegmenter().word_counts_, AttributeError, "call fit"),
        (lambda: Corpus.from_sentences(TEXTS, tokenizer=WordSegmenter()), RuntimeError, "call fit"),
    ],
)
def test_invalid_call_error_names_the_remedy(call, error, message):
    with pytest.raises(error, match=message):
        call()
