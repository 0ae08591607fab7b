"""Joins words into phrases, such as new_york. Accepts word2phrase's flags, with one dash or two."""

import argparse
import sys

from minent.cli.inputs import add_text_arguments, check_outputs, get_text_options
lazy from minent.corpus.corpus import Corpus
lazy from minent.phrases.model import Phrases
lazy from minent.utils.validation import check_integer

_DEFAULT_THRESHOLDS = {"word2phrase": 100.0, "default": 10.0, "npmi": 0.5}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_text_arguments(parser, required=True)
    add = parser.add_argument
    add("--output", "-o", required=True, metavar="FILE", help="the output path, or - for standard output")
    add(
        "--min-count",
        type=int,
        default=5,
        metavar="N",
        help="ignore words and pairs with a count below N (5)",
    )
    add(
        "--threshold",
        type=float,
        metavar="X",
        help="the score that a phrase must exceed (100, 10 or 0.5, by --scoring)",
    )
    add(
        "--scoring",
        choices=_DEFAULT_THRESHOLDS,
        default="word2phrase",
        help="the scoring function; 'default' and 'npmi' are gensim's (word2phrase)",
    )
    add("--delimiter", default="_", metavar="TEXT", help="the separator between a phrase's words (_)")
    add(
        "--connectors", nargs="+", default=(), metavar="WORD", help="connector words, allowed inside a phrase"
    )
    add(
        "--passes",
        type=int,
        default=1,
        metavar="N",
        help="the number of passes; each can join earlier phrases (1)",
    )


def run_command(args: argparse.Namespace) -> None:

    models = [
        Phrases(
            min_count=args.min_count,
            threshold=_DEFAULT_THRESHOLDS[args.scoring] if args.threshold is None else args.threshold,
            delimiter=args.delimiter,
            scoring=args.scoring,
            connector_words=args.connectors,
        )
        for _ in range(check_integer("--passes", args.passes, 1, 100))
    ]
    if any(character.isspace() for character in args.delimiter):
        raise ValueError(
            f"--delimiter {args.delimiter!r} must not contain whitespace, which separates tokens"
        )
    check_outputs([args.output], args.train)
    corpus = Corpus.from_file(args.train, workers=args.threads, **get_text_options(args))
    token_count = corpus.total_words
    while models:  # Popping frees each model's counts after its pass.
        phrases = models.pop()
        phrases.add_vocab(corpus)
        corpus = phrases.transform(corpus, args.threads)
    corpus.to_file(args.output, workers=args.threads)
    if args.debug > 0:
        print(f"joined {token_count:,} tokens into {corpus.total_words:,}", file=sys.stderr)
