"""Learning and applying phrases, from a text file to a text file."""

import sys
from functools import partial
from pathlib import Path

from bench import data
from bench.harness import BenchmarkRunner, Metrics, get_peak_megabytes, run_program, time_call
from bench.peers import call_in_peer_environment


def _add_token_count(text_path: Path, metrics: Metrics) -> Metrics:
    with open(text_path.with_name("phrases.txt"), "rb") as lines:
        return metrics | {"tokens left": sum(len(line.split()) for line in lines)}


def run_command(command: list[str], text_path: Path, seed: int) -> Metrics:
    flags = ["-train", text_path, "-output", text_path.with_name("phrases.txt"), "-debug", 0]
    return _add_token_count(text_path, run_program([*command, *flags]))


def run_gensim(text_path: Path, seed: int) -> Metrics:
    from gensim.models.phrases import Phrases
    from gensim.models.word2vec import LineSentence

    def learn_and_apply_phrases() -> None:
        phrases = Phrases(LineSentence(str(text_path))).freeze()
        with open(text_path.with_name("phrases.txt"), "w", encoding="utf-8") as output:
            output.writelines(" ".join(phrases[sentence]) + "\n" for sentence in LineSentence(str(text_path)))

    seconds, _ = time_call(learn_and_apply_phrases)
    return _add_token_count(text_path, {"seconds": seconds, "MB": get_peak_megabytes()})


def run_benchmarks(runner: BenchmarkRunner) -> None:
    text_path = data.prepare_wiki_text(runner)
    minent_command = [sys.executable, "-m", "minent", "phrases"]
    jobs = {
        "minent": partial(run_command, [*minent_command, "--scoring", "default"], text_path),
        "gensim": partial(call_in_peer_environment, run_gensim, text_path),
    }
    runner.compare_tools("phrases, gensim's score", jobs)

    jobs = {"minent": partial(run_command, minent_command, text_path)}
    if runner.options.word2phrase:
        jobs["word2phrase"] = partial(run_command, [runner.options.word2phrase], text_path)
    runner.compare_tools("phrases, word2phrase's score", jobs)
