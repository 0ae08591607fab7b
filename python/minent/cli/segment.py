"""Learns the words of Chinese, Japanese or Thai text, and writes it with spaces between them."""

import argparse
import sys
from collections.abc import Iterable

from minent.cli.inputs import add_text_arguments, check_outputs, get_reader_options
from minent.utils.files import check_mappable_path, open_output
lazy from minent.formats.word_lists import read_known_words, write_key_numbers
lazy from minent.text.lexicon import DEFAULT_MEMORY
lazy from minent.text.segmenter import WordSegmenter
lazy from minent.text.sources import TextReader, join_documents
lazy from minent.utils.text_files import encode_text, spool_texts
lazy from minent.utils.threads import resolve_thread_count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="the text, as for --train")
    add_text_arguments(parser, required=False, has_tokenizer=False)
    add("--output", "-o", metavar="FILE", help="where to write the segmented text, or - for standard output")
    add("--lexicon", metavar="FILE", help="where to write each word and its count")
    add("--save-model", metavar="FILE", help="where to write the segmenter, in minent's format")
    add("--model", metavar="FILE", help="a saved segmenter to apply, instead of learning one")
    add("--known-words", metavar="FILE", help="UTF-8 words to keep whole, each at the start of a line")
    add("--memory", type=float, default=DEFAULT_MEMORY, metavar="BYTES", help="the budget for learning (1e9)")


def _write_outputs(args: argparse.Namespace, segmenter: WordSegmenter, texts: Iterable[str]) -> None:
    if args.output:
        lexicon, thread_count = segmenter.get_lexicon(), resolve_thread_count(args.threads)
        with open_output(args.output) as stream:
            stream.writelines(lexicon.separate_words(encode_text(text), thread_count) for text in texts)
    if args.lexicon:
        with open_output(args.lexicon) as stream:
            write_key_numbers(stream, segmenter.word_counts_, segmenter.word_counts_.values())
    if args.save_model:
        segmenter.save(args.save_model)
    if args.debug > 0:
        print(f"the lexicon has {len(segmenter.get_lexicon().words):,} words", file=sys.stderr)


def run_command(args: argparse.Namespace) -> None:
    paths, outputs = [*args.paths, *args.train], [args.output, args.lexicon, args.save_model]
    if not paths:
        raise ValueError("there is no text to segment; give its path")
    if not any(outputs):
        raise ValueError("nothing would be written; give --output, --lexicon or --save-model")
    if args.model and args.known_words:
        raise ValueError("--known-words applies to learning, and --model has its own")
    if args.save_model:
        check_mappable_path(args.save_model)
    check_outputs(outputs, [*paths, args.model, args.known_words])
    texts = map(
        join_documents, TextReader(**get_reader_options(args)).iterate_chunks(paths, whole_lines=False)
    )
    if args.model:
        _write_outputs(args, WordSegmenter.load(args.model), texts)
        return
    known_words = read_known_words(args.known_words) if args.known_words else []
    segmenter = WordSegmenter(known_words, memory=args.memory, workers=args.threads)
    with spool_texts(texts) as iterate_texts:
        _write_outputs(args, segmenter.fit(iterate_texts()), iterate_texts())
