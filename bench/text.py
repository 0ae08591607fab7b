"""Splitting raw text into words: beside gensim for English, and beside jieba for Chinese."""

import itertools
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import data
from bench.harness import BenchmarkRunner, Metrics, get_peak_megabytes, time_call
from bench.peers import call_in_peer_environment

SCORED_LINE_COUNT = 3000


def _write_json_lines(text_path: Path, path: Path) -> None:
    with open(text_path, encoding="utf-8") as lines, open(path, "w", encoding="utf-8") as output:
        output.writelines(json.dumps({"id": row, "text": line}) + "\n" for row, line in enumerate(lines))


def count_words_with_minent(path: Path, seed: int) -> Metrics:
    from minent import Corpus, Word2Vec

    model = Word2Vec()
    seconds, _ = time_call(
        lambda: model.build_vocab(Corpus.from_file(path, tokenizer="words", lowercase=True))
    )
    return {"seconds": seconds, "MB": get_peak_megabytes(), "words": len(model.wv)}


def count_words_with_gensim(path: Path, seed: int) -> Metrics:
    from gensim.models import Word2Vec
    from gensim.utils import simple_preprocess

    model = Word2Vec()
    with open(path, encoding="utf-8") as lines:
        texts = (json.loads(line)["text"] for line in lines) if path.suffix == ".jsonl" else lines
        seconds, _ = time_call(lambda: model.build_vocab(map(simple_preprocess, texts)))
    return {"seconds": seconds, "MB": get_peak_megabytes(), "words": len(model.wv)}


def _read_sentences(path: Path) -> list[list[str]]:
    """Read words with spaces between them, each perhaps with a tag, as in "word/n"."""
    with open(path, encoding="utf-8-sig") as lines:
        return [[word.rpartition("/")[0] or word for word in line.split()] for line in lines]


def _find_spans(words: list[str]) -> set[tuple[int, int]]:
    return set(itertools.pairwise(itertools.accumulate(map(len, words), initial=0)))


def _measure_segmentation(segment_text: Callable[[str], list[str]], sentences: list[list[str]]) -> Metrics:
    """Time a call for each line, and compute the word F1 of the first lines."""
    texts = list(map("".join, sentences))
    seconds, results = time_call(lambda: list(map(segment_text, texts)))
    spans = [
        (_find_spans(expected), _find_spans(actual))
        for expected, actual in zip(sentences[:SCORED_LINE_COUNT], results, strict=False)
    ]
    return {
        "seconds": seconds,
        "F1": 2 * sum(len(a & b) for a, b in spans) / sum(len(a) + len(b) for a, b in spans),
    }


def segment_with_minent(path: Path, seed: int) -> Metrics:
    from minent import WordSegmenter

    sentences = _read_sentences(path)
    fit_seconds, segmenter = time_call(lambda: WordSegmenter().fit(map("".join, sentences)))
    return _measure_segmentation(segmenter.segment_text, sentences) | {"seconds to fit": fit_seconds}


def segment_with_jieba(path: Path, has_hmm: bool, seed: int) -> Metrics:
    import jieba

    jieba.setLogLevel("WARNING")
    jieba.initialize()
    return _measure_segmentation(partial(jieba.lcut, HMM=has_hmm), _read_sentences(path))


def run_benchmarks(runner: BenchmarkRunner) -> None:
    text_path = data.prepare_wiki_text(runner)
    for path in (text_path, runner.prepare_input("wiki.jsonl", partial(_write_json_lines, text_path))):
        jobs = {
            "minent": partial(count_words_with_minent, path),
            "gensim": partial(call_in_peer_environment, count_words_with_gensim, path),
        }
        runner.compare_tools(f"vocabulary of {path.name}", jobs)
    for path in filter(None, [runner.options.chinese, *runner.options.segmented]):
        jobs = {
            "minent": partial(segment_with_minent, path),
            "jieba": partial(call_in_peer_environment, segment_with_jieba, path, True),
            "jieba without HMM": partial(call_in_peer_environment, segment_with_jieba, path, False),
        }
        runner.compare_tools(f"segmenting {path.name}", jobs)
