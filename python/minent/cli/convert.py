"""Reads vectors in any format, and writes them in another."""

import argparse

from minent.cli.inputs import add_vector_arguments, check_outputs, read_vectors
from minent.utils.files import check_mappable_path, get_extension

_FORMAT_BY_EXTENSION = {
    "bin": "binary",
    "txt": "text",
    "vec": "text",
    "safetensors": "minent",
    "minent": "minent",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_vector_arguments(parser)
    parser.add_argument(
        "output", help="the output path; word2vec and GloVe files may end in .gz, .bz2, .xz or .zip"
    )
    parser.add_argument(
        "--to",
        choices=("text", "binary", "glove", "minent"),
        help="the output format (binary for .bin; text for .txt, .vec; minent for .safetensors, .minent)",
    )


def run_command(args: argparse.Namespace) -> None:
    output_format = args.to or _FORMAT_BY_EXTENSION.get(get_extension(args.output)[1:])
    if output_format is None:
        raise ValueError(f"cannot infer the format from the extension of {args.output}; pass --to")
    if output_format == "minent":
        check_mappable_path(args.output)
    check_outputs([args.output], [args.vectors])
    wv = read_vectors(args)
    if output_format == "minent":
        wv.save(args.output)
    else:
        wv.save_word2vec_format(
            args.output, binary=output_format == "binary", write_header=output_format != "glove"
        )
