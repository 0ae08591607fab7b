"""Training, from a text file to a file of vectors."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from bench import data
from bench.harness import BenchmarkRunner, Job, Metrics, get_peak_megabytes, run_program, time_call
from bench.peers import call_in_peer_environment, call_with_tool


@dataclass(frozen=True)
class TrainingConfig:
    text_path: Path
    thread_count: int
    sg: int = 1
    hs: int = 0
    negative: int = 5
    vector_size: int = 100
    window: int = 5
    epochs: int = 5
    alpha: float | None = 0.025  # gensim's default, given to every tool

    @property
    def output_path(self) -> Path:
        return self.text_path.with_name("trained.bin")

    def build_keywords(self, seed: int) -> dict[str, Any]:
        hyperparameters = {
            "vector_size": self.vector_size,
            "window": self.window,
            "epochs": self.epochs,
            "alpha": self.alpha,
        }
        return {
            "sg": self.sg,
            "hs": self.hs,
            "negative": self.negative,
            "workers": self.thread_count,
            "seed": seed,
            **hyperparameters,
        }

    def build_flags(self) -> list[object]:
        values = {"train": self.text_path, "output": self.output_path, "cbow": 1 - self.sg, "hs": self.hs}
        values |= {
            "negative": self.negative,
            "size": self.vector_size,
            "window": self.window,
            "alpha": self.alpha,
        }
        values |= {
            "threads": self.thread_count,
            "iter": self.epochs,
            "sample": 1e-3,
            "min-count": 5,
            "binary": 1,
            "debug": 0,
        }
        return [
            argument
            for name, value in values.items()
            if value is not None
            for argument in (f"-{name}", value)
        ]


def evaluate_vector_file(path: Path) -> Metrics:
    """Evaluate any tool's output with minent's scorer, which the tests compare with gensim's."""
    from minent import KeyedVectors

    wv = KeyedVectors.load_word2vec_format(path, unicode_errors="replace")
    return evaluate_vectors(wv)


def evaluate_vectors(wv: Any) -> Metrics:
    accuracy, _ = wv.evaluate_word_analogies(data.find_gensim_sample("questions-words.txt"), 30_000)
    _, spearman, _ = wv.evaluate_word_pairs(data.find_gensim_sample("wordsim353.tsv"))
    return {"analogies": 100 * accuracy, "WordSim": spearman[0]}


def _add_quality_metrics(config: TrainingConfig, metrics: Metrics) -> Metrics:
    from minent import Corpus

    trained_token_count = Corpus.from_file(config.text_path).total_words * config.epochs
    throughput = {"words/s": trained_token_count / metrics["seconds"]}
    return metrics | throughput | evaluate_vector_file(config.output_path)


def run_minent_command(config: TrainingConfig, seed: int) -> Metrics:
    return _add_quality_metrics(
        config, run_program([sys.executable, "-m", "minent", "train", *config.build_flags(), "-seed", seed])
    )


def run_peer_program(path: str, config: TrainingConfig, seed: int) -> Metrics:
    return _add_quality_metrics(config, run_program([path, *config.build_flags()]))


def _time_training(
    train_model: Any, corpus_options: dict[str, Any], config: TrainingConfig, seed: int
) -> Metrics:
    def train_and_save() -> None:
        model = train_model(**corpus_options, **config.build_keywords(seed))
        model.wv.save_word2vec_format(str(config.output_path), binary=True)

    seconds, _ = time_call(train_and_save)
    return {"seconds": seconds, "MB": get_peak_megabytes()}


def _train_gensim(config: TrainingConfig, seed: int) -> Metrics:
    from gensim.models import Word2Vec

    return _time_training(Word2Vec, {"corpus_file": str(config.text_path)}, config, seed)


def run_gensim(config: TrainingConfig, seed: int) -> Metrics:
    return _add_quality_metrics(config, call_in_peer_environment(_train_gensim, config, seed))


def run_minent_library(input_format: str, config: TrainingConfig, seed: int) -> Metrics:
    return _add_quality_metrics(config, _train_minent(input_format, config, seed))


def _train_minent(input_format: str, config: TrainingConfig, seed: int) -> Metrics:
    from minent import Corpus, LineSentence, Word2Vec

    if input_format == "lists":
        return _time_training(Word2Vec, {"sentences": list(LineSentence(config.text_path))}, config, seed)
    if input_format == "file":
        return _time_training(Word2Vec, {"corpus_file": config.text_path}, config, seed)
    corpus = Corpus.from_file(config.text_path)
    ids, offsets, keys = corpus.ids.astype("int64"), corpus.offsets, corpus.keys
    return _time_training(
        lambda **options: Word2Vec(Corpus.from_ids(ids, offsets, keys=keys), **options), {}, config, seed
    )


def run_build_vocab(tool: str, config: TrainingConfig, seed: int) -> Metrics:
    if tool == "gensim":
        from gensim.models import Word2Vec
    else:
        from minent import Word2Vec
    model = Word2Vec(workers=config.thread_count)
    seconds, _ = time_call(
        lambda: model.build_vocab(corpus_file=str(config.text_path)), 3 if tool == "minent" else 1
    )
    return {"seconds": seconds, "words": len(model.wv)}


def run_benchmarks(runner: BenchmarkRunner) -> None:
    base_config = TrainingConfig(data.prepare_wiki_text(runner), runner.options.threads)

    def make_program_jobs(peer_specs: list[str], config: TrainingConfig) -> dict[str, Job]:
        """Return a job for each NAME=PATH in `peer_specs`."""
        jobs: dict[str, Job] = {}
        for peer_spec in peer_specs:
            name, _, path = peer_spec.partition("=")
            jobs[name] = partial(run_peer_program, path, config)
        return jobs

    models = {
        "skip-gram, negatives": base_config,
        "CBOW, negatives": replace(base_config, sg=0),
        "skip-gram, Huffman": replace(base_config, hs=1, negative=0),
        "CBOW, Huffman": replace(base_config, sg=0, hs=1, negative=0),
    }
    for case, config in models.items():
        jobs = {
            "minent": partial(run_minent_command, config),
            **{
                f"minent, default alpha, epochs={epochs}": partial(
                    run_minent_command, replace(config, alpha=None, epochs=epochs)
                )
                for epochs in range(1, config.epochs + 1)
            },
            **make_program_jobs(runner.options.skipgram_peer if config == base_config else [], config),
            "gensim": partial(run_gensim, config),
            **make_program_jobs(runner.options.peer, config),
        }
        runner.compare_tools(case, jobs)

    wide_config = replace(base_config, vector_size=300)
    runner.compare_tools(
        "skip-gram, 300 dimensions",
        {
            "minent": partial(run_minent_command, wide_config),
            **make_program_jobs(runner.options.skipgram_peer, wide_config),
        },
    )
    runner.compare_tools(
        "vocabulary and encoding",
        {
            tool: partial(call_with_tool, tool, run_build_vocab, tool, base_config)
            for tool in ("minent", "gensim")
        },
    )
    cbow_config = replace(base_config, sg=0)
    runner.compare_tools(
        "CBOW by interface",
        {
            f"minent, {input_format}": partial(run_minent_library, input_format, cbow_config)
            for input_format in ("file", "lists", "ids")
        },
    )

    variants = {
        f"size {vector_size}": {"vector_size": vector_size} for vector_size in (100, 32, 50, 128, 200, 512)
    }
    variants |= {"window 15": {"window": 15}, "15 negatives": {"negative": 15}}
    for case, config in (("skip-gram by shape", base_config), ("CBOW by shape", cbow_config)):
        runner.compare_tools(
            case,
            {
                f"minent, {name}": partial(run_minent_command, replace(config, **overrides))
                for name, overrides in variants.items()
            },
        )
