"""Converts what `Item2Vec` and `arrange` accept to a corpus with a sentence for each basket."""

import os
from typing import Any

from minent.corpus.corpus import Corpus, as_corpus, load_if_saved_corpus
from minent.corpus.counts import CountMatrix, reject_dense_counts
from minent.formats.cells import JSON_LINES_EXTENSIONS, TEXT_TABLE_EXTENSIONS
from minent.formats.sniffing import is_parquet
from minent.utils.containers import is_frame, is_sparse
from minent.utils.files import get_extension
from minent.utils.text_files import list_sources
lazy from minent.corpus.basket_validation import reject_other_layouts
lazy from minent.corpus.events import reject_event_table
lazy from minent.formats.ragged_rows import encode_rows, open_ragged_text
lazy from minent.formats.table_read import CsvOptions, read_table


def is_event_table(data: Any) -> bool:
    """Return whether `data` can only be an event table. A text file may hold baskets too."""
    return is_frame(data) or (
        isinstance(data, str | os.PathLike)
        and (get_extension(data) in (".npz", *JSON_LINES_EXTENSIONS) or is_parquet(data))
    )


def read_delimited_baskets(paths: Any, encoding: str, workers: int | None) -> Corpus | None:
    """Read files with a basket on each line. Return None if spaces separate the items, as in text."""
    if (saved_corpus := load_if_saved_corpus(paths)) is not None:
        return saved_corpus
    sources = list_sources(paths)
    if not sources or not all(isinstance(source, str | os.PathLike) for source in sources):
        return None
    texts = []
    for path in sources:
        assert isinstance(path, str | os.PathLike)
        if is_event_table(path):
            reject_event_table(read_table(path, CsvOptions(encoding)))
        texts.append(text := open_ragged_text(path, encoding))
        reject_other_layouts(text.name, text.parse_sample(), get_extension(path) in TEXT_TABLE_EXTENSIONS)
        if len(texts) == 1 and text.delimiter == " " and all(os.path.isfile(str(s)) for s in sources):
            return None
    ids, offsets, keys = encode_rows(texts)
    return Corpus.from_ids(ids, offsets, keys=keys, workers=workers)


def as_baskets(data: Any, workers: int | None = None, encoding: str = "utf-8") -> Corpus:
    """Convert a file of baskets, a sparse matrix of counts, or anything that `as_corpus` accepts."""
    if is_event_table(data):
        reject_event_table(read_table(data, CsvOptions()))
    if isinstance(data, str | os.PathLike):
        corpus = read_delimited_baskets(data, encoding, workers)
        if corpus is not None:
            return corpus
        return Corpus.from_file(data, encoding=encoding, text_column=False, workers=workers)
    if is_sparse(data):
        return CountMatrix.from_sparse(data).to_corpus(workers)
    reject_dense_counts(data)
    return as_corpus(data, workers)
