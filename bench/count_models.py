"""PMI vectors compared with GloVe, all word models on one corpus, and quality by dimension."""

from functools import partial
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

from bench import data
from bench.harness import BenchmarkRunner, Metrics, get_peak_megabytes, run_program, time_call
from bench.word2vec import evaluate_vector_file, evaluate_vectors

WINDOW, VECTOR_SIZE, EPOCHS = 10, 100, 15
PMI_OPTIONS: dict[str, Any] = {"window": WINDOW, "vector_size": VECTOR_SIZE, "epochs": EPOCHS}


def run_minent(class_name: str, options: dict[str, Any], text_path: Path, seed: int) -> Metrics:
    import minent

    model_class = getattr(minent, class_name)
    seconds, model = time_call(lambda: model_class(text_path, seed=seed, **options))
    save_seconds, _ = time_call(lambda: model.wv.save_word2vec_format(text_path.with_name("trained.txt")))
    return {"seconds": seconds + save_seconds, "MB": get_peak_megabytes(), **evaluate_vectors(model.wv)}


def train_glove(
    program_directory: Path, text_path: Path, thread_count: int, seed: int
) -> tuple[Metrics, Path]:
    """Run Stanford's four programs, and return the metrics and the path of the vectors.

    All options have their defaults, except for the model's hyperparameters and the memory limit.
    """
    vocabulary_path = text_path.with_name("glove-words")
    pairs_path = text_path.with_name("glove-pairs")
    shuffled_path = text_path.with_name("glove-shuffled")
    output_path = text_path.with_name("glove-vectors")
    temporary_path = text_path.with_name("glove-temporary")

    cooccur_flags = ["-vocab-file", vocabulary_path, "-window-size", WINDOW]
    cooccur_flags += ["-memory", 4, "-overflow-file", temporary_path]
    steps = [
        ("vocab_count", ["-min-count", 5], text_path, vocabulary_path),
        ("cooccur", cooccur_flags, text_path, pairs_path),
        ("shuffle", ["-memory", 4, "-temp-file", temporary_path, "-seed", seed], pairs_path, shuffled_path),
    ]
    preprocessing_seconds = 0.0
    for name, flags, stdin_path, stdout_path in steps:
        with open(stdin_path, "rb") as stdin, open(stdout_path, "wb") as stdout:
            metrics = run_program(
                [program_directory / name, *flags], stdin=stdin, stdout=stdout, stderr=DEVNULL
            )
        preprocessing_seconds += metrics["seconds"]

    flags = ["-input-file", shuffled_path, "-vocab-file", vocabulary_path, "-save-file", output_path]
    flags += ["-vector-size", VECTOR_SIZE, "-iter", EPOCHS, "-threads", thread_count, "-seed", seed]
    metrics = run_program([program_directory / "glove", *flags], stderr=DEVNULL)
    metrics["seconds"] += preprocessing_seconds
    pairs_path.unlink()
    shuffled_path.unlink()
    return metrics, output_path.with_suffix(".txt")


def run_glove(program_directory: Path, text_path: Path, thread_count: int, seed: int) -> Metrics:
    metrics, output_path = train_glove(program_directory, text_path, thread_count, seed)
    return metrics | evaluate_vector_file(output_path)


def run_benchmarks(runner: BenchmarkRunner) -> None:
    text_path, options = data.prepare_wiki_text(runner), runner.options
    jobs = {"minent": partial(run_minent, "PMIVectors", PMI_OPTIONS, text_path)}
    if options.glove:
        jobs["GloVe"] = partial(run_glove, options.glove, text_path, options.threads)
    runner.compare_tools("PMI vectors", jobs)

    models = {
        "CBOW": ("Word2Vec", {}),
        "skip-gram": ("Word2Vec", {"sg": 1}),
        "euclidean": ("Word2Vec", {"geometry": "euclidean"}),
        **{name: (name, {"vector_size": VECTOR_SIZE}) for name in ("PMIVectors", "LSA", "PLSA", "LDA")},
    }
    jobs = {name: partial(run_minent, *model, text_path) for name, model in models.items()}
    runner.compare_tools("every model", jobs)

    jobs = {
        f"size {size}": partial(run_minent, "Word2Vec", {"sg": 1, "vector_size": size}, text_path)
        for size in (32, 64, "auto", 128, 200)
    }
    runner.compare_tools("skip-gram by dimension", jobs)
