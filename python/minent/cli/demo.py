"""Trains on the docstrings and comments of the installed Python, prints neighbors, and writes a map."""

import argparse
import time
from pathlib import Path

from minent.cli.inputs import check_outputs
lazy from minent.corpus.demo_corpus import read_demo_corpus
lazy from minent.models.word2vec import Word2Vec
lazy from minent.plot.map import Map
lazy from minent.plot.outputs import check_output_format

_QUERY_WORDS = ("matrix", "thread", "socket", "gaussian", "red", "faster", "directory", "unicode")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", "-o", default="demo-map.html", metavar="FILE", help="the map's path (demo-map.html)")
    add("--epochs", type=int, default=12, metavar="N", help="the number of training epochs (12)")


def run_command(args: argparse.Namespace) -> None:
    check_output_format(args.output)
    check_outputs([args.output], [])
    model = Word2Vec(sg=1, window=8, min_count=8, epochs=args.epochs)
    corpus = read_demo_corpus()
    print(f"Read {corpus.total_words:,} words of docstrings and comments.", flush=True)

    seconds = model.fit(corpus).total_train_time
    words_per_second = corpus.total_words * model.epochs / seconds
    print(f"Trained {len(model.wv):,} vectors in {seconds:.1f} s: {words_per_second:,.0f} words/s.\n")
    for word in filter(model.wv.has_index_for, _QUERY_WORDS):
        neighbors = ", ".join(str(key) for key, _ in model.wv.most_similar(word, topn=6))
        print(f"  {word:10} {neighbors}", flush=True)

    start_time = time.perf_counter()
    Map(model, title="The words of Python").save(args.output)
    seconds = time.perf_counter() - start_time
    print(f"\nMapped them in {seconds:.1f} s. Open {Path(args.output).resolve().as_uri()}")
