"""Scores vectors on analogy questions and on word pairs with similarity scores."""

import argparse
import json
import math
from typing import Any

from minent.cli.inputs import add_vector_arguments, read_vectors
from minent.cli.tables import print_table
lazy from minent.vectors.keyed_vectors import KeyedVectors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_vector_arguments(parser)
    add = parser.add_argument
    add(
        "--analogies",
        action="append",
        default=[],
        metavar="FILE",
        help="a file of 'a b c d' lines under ': section' headers",
    )
    add(
        "--pairs",
        action="append",
        default=[],
        metavar="FILE",
        help="a file with two words and a score per line",
    )
    add(
        "--restrict-vocab",
        type=int,
        default=300_000,
        metavar="N",
        help="use the N most frequent keys (300000)",
    )
    add("--case-sensitive", action="store_true", help="distinguish uppercase from lowercase")
    add("--json", action="store_true", help="print JSON")


def _evaluate_analogies(wv: KeyedVectors, path: str, options: dict[str, Any]) -> list[dict[str, Any]]:
    rows = []
    for section in wv.evaluate_word_analogies(path, **options)[1]:
        correct_count = len(section["correct"])
        question_count = correct_count + len(section["incorrect"])
        accuracy = correct_count / question_count if question_count else None
        rows.append(
            {
                "file": path,
                "section": section["section"],
                "correct": correct_count,
                "asked": question_count,
                "accuracy": accuracy,
            }
        )
    return rows


def _evaluate_pairs(wv: KeyedVectors, path: str, options: dict[str, Any]) -> dict[str, Any]:
    *correlations, missing_percent = wv.evaluate_word_pairs(path, **options)
    pearson, spearman = (None if math.isnan(result[0]) else float(result[0]) for result in correlations)
    return {"file": path, "pearson": pearson, "spearman": spearman, "missing": missing_percent / 100}


def _format_score(value: float | None, format_spec: str) -> str:
    return "-" if value is None else format(value, format_spec)


def _print_analogy_table(results: list[dict[str, Any]]) -> None:
    rows = [
        (result["section"], result["correct"], result["asked"], _format_score(result["accuracy"], ".2%"))
        for result in results
    ]
    print_table(("analogies", "correct", "asked", "accuracy"), rows)


def _print_pair_table(results: list[dict[str, Any]]) -> None:
    rows = []
    for result in results:
        pearson, spearman = (_format_score(result[name], ".4f") for name in ("pearson", "spearman"))
        rows.append((result["file"], pearson, spearman, f"{result['missing']:.1%}"))
    print_table(("pairs", "Pearson", "Spearman", "missing"), rows)


def run_command(args: argparse.Namespace) -> None:
    if not args.analogies and not args.pairs:
        raise ValueError("pass at least one of --analogies and --pairs")
    wv = read_vectors(args)
    options = {
        "restrict_vocab": args.restrict_vocab,
        "case_insensitive": not args.case_sensitive,
        "encoding": args.encoding,
    }
    analogies = [row for path in args.analogies for row in _evaluate_analogies(wv, path, options)]
    pairs = [_evaluate_pairs(wv, path, options) for path in args.pairs]
    if args.json:
        print(json.dumps({"analogies": analogies, "pairs": pairs}))
        return
    if analogies:
        _print_analogy_table(analogies)
    if analogies and pairs:
        print()
    if pairs:
        _print_pair_table(pairs)
