"""`Corpus`: sentences encoded as integer ids."""

import copy
import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minent import _core, info
from minent.corpus.builder import DEFAULT_MEMORY, CorpusBuilder
from minent.corpus.id_arrays import as_integer_array, encode_ids, resolve_offsets
from minent.corpus.line_sentence import LineSentence
from minent.corpus.mapped_file import (
    check_file_unmodified,
    iterate_verified_blocks,
    map_archive,
    read_verified,
)
from minent.corpus.token_counts import Pruning
from minent.corpus.tokenization import tokenize_chunks
from minent.formats.archive import save_archive
from minent.formats.sniffing import is_archive_file
from minent.formats.state import State, get_key_arrays, merge_states
from minent.text.sources import TextReader, iterate_document_chunks
from minent.text.tokenizer import Tokenizer, TokenizerArgument, get_tokenizer_state, restore_tokenizer
from minent.utils.arrays import Indices, make_read_only, split_row_ranges
from minent.utils.containers import as_sentences
from minent.utils.files import PathLike, open_output
from minent.utils.keys import Key, Keys, as_ordered_keys
from minent.utils.spill import release_pages
from minent.utils.text_files import Source, reject_text_as_path
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_integer
lazy from minent.corpus.events import EventColumns

type Data = Corpus | PathLike | Iterable[Iterable[Key]] | NDArray[np.integer[Any]]

_ITERATION_BLOCK_TOKENS = 1 << 20


class Corpus:
    """Sentences of tokens, counted and encoded once, for any number of models.

    Create one with `from_file`, `from_sentences`, `from_ids` or `from_frame`. It takes 4 bytes per token, on
    disk if it is large. By default it keeps every token, and each model applies its own `min_count`.

    Iteration yields the sentences as lists, and `len` counts them. Both omit empty documents, as `offsets`
    does. Their indices are recorded, so a model of documents still returns a row for each of them.

    Attributes:
        counts: The count of each key.
        empty_document_mask: Bit `d % 8` of byte `d // 8` is set if document d is empty. It ends with the last
            nonzero byte.
        dropped_token_count: The number of tokens that `min_count` removed.
        has_order: Whether the sentences were sorted by the `order` column of a table.
        tokenizer: The built-in tokenizer that split the text, or None. A model keeps it for later raw text.

    Examples:
        >>> corpus = Corpus.from_sentences(["The cat sat.", "The dog!"], tokenizer="words", lowercase=True)
        >>> corpus
        <Corpus: 2 sentences, 5 tokens, 4 keys>
        >>> list(corpus)
        [['the', 'cat', 'sat'], ['the', 'dog']]
    """

    def __init__(
        self,
        ids: NDArray[np.uint32],
        offsets: Indices,
        keys: Keys,
        counts: Indices,
        *,
        empty_document_mask: NDArray[np.uint8] | None = None,
    ) -> None:
        self._ids = make_read_only(ids)
        self._offsets = make_read_only(offsets)
        self.counts = make_read_only(counts)
        self.key_table = keys
        self.empty_document_mask = make_read_only(
            np.zeros(0, np.uint8) if empty_document_mask is None else empty_document_mask
        )
        self.dropped_token_count = 0
        self.has_order = False
        self.tokenizer: Tokenizer | None = None

    @classmethod
    def _from_builder(cls, builder: CorpusBuilder, tokenizer: Tokenizer | None = None) -> Self:
        ids, offsets, keys, counts, dropped_token_count = builder.finish_encoding()
        corpus = cls(
            ids, offsets, keys, counts, empty_document_mask=builder.encoder.take_empty_document_mask()
        )
        corpus.dropped_token_count = dropped_token_count
        corpus.tokenizer = tokenizer if tokenizer and tokenizer.is_built_in else None
        return corpus

    @classmethod
    def from_file(
        cls,
        paths: Source | Iterable[Source],
        *,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        tokenizer: TokenizerArgument | None = None,
        lowercase: bool = False,
        text_column: str | int | Literal[False] | None = None,
        document_per_file: bool = False,
        header: bool | None = None,
        skip_missing: bool = False,
        sentence_end: str | None = None,
        min_count: int | Pruning = 1,
        memory: float = DEFAULT_MEMORY,
        workers: int | None = None,
    ) -> Self:
        """Read text. Each line, each row of a table or each file is a sentence.

        Args:
            paths: A path, a directory, a glob pattern, an open file or "-" for standard input; or several of
                those. Files that end in .gz, .bz2, .xz, .zst or .zip are decompressed. The extensions .csv,
                .tsv, .parquet, .jsonl, .ndjson and .json denote tables.
            encoding: The files' encoding.
            unicode_errors: The decoder's `errors`, such as "replace".
            tokenizer: "whitespace" splits as `str.split` does, and is the default. "words" takes runs of
                letters and digits. "segmenter" learns a `WordSegmenter` from the text. It may also be
                "characters", a fitted `WordSegmenter`, or a function from a string to a list of tokens.
            lowercase: Whether the text is put in lower case first.
            text_column: A table's column of texts: a name, or a number from 1. The default is the column
                called "text", or the only one. False reads lines, whatever the extension.
            document_per_file: Whether each whole file is one sentence.
            header: Whether a CSV file has a header. By default it is detected.
            skip_missing: Reads a null cell as an empty document. Otherwise it is an error.
            sentence_end: A token that ends a sentence, as a line end does. word2vec.c has "</s>".
            min_count: Tokens with a lower count are dropped, which bounds the memory for rare keys.
            memory: The bytes that counting may use, excluding the kept keys. The rest spills to disk.
            workers: The thread count. The default is every usable core.

        Returns:
            The corpus.

        Raises:
            FileNotFoundError: If a path does not exist, or a pattern matches no file.
            ValueError: If a file cannot be decoded, or a table lacks the column or a text.
        """
        splitter, thread_count = Tokenizer.from_arguments(tokenizer, lowercase), resolve_thread_count(workers)
        reader = TextReader(encoding, unicode_errors, text_column, document_per_file, header, skip_missing)
        builder = CorpusBuilder(memory, _resolve_pruning(min_count))
        chunks = reader.iterate_chunks(paths, whole_lines=splitter is not None and not splitter.is_native)
        return cls._from_builder(
            builder, tokenize_chunks(builder, chunks, splitter, thread_count, sentence_end)
        )

    @classmethod
    def from_sentences(
        cls,
        iterable: Iterable[Iterable[Key]],
        *,
        tokenizer: TokenizerArgument | None = None,
        lowercase: bool = False,
        min_count: int | Pruning = 1,
        memory: float = DEFAULT_MEMORY,
        workers: int | None = None,
    ) -> Self:
        """Return the corpus of lists of tokens or, with a `tokenizer`, of strings.

        Args:
            iterable: Lists of strings or integers, which are taken as they are; or texts, such as those of a
                Series. It is read once, so it may be a generator.
            tokenizer: How a text is split, as in `from_file`.
            lowercase: Whether the text is put in lower case first.
            min_count: Tokens with a lower count are dropped, which bounds the memory for rare keys.
            memory: The bytes that counting may use, excluding the kept keys. The rest spills to disk.
            workers: The thread count. The default is every usable core.

        Raises:
            TypeError: If a sentence is missing, or is a string and there is no `tokenizer`.
        """
        # The result of phrases[sentences] can be joined in the core, which does not prune.
        if hasattr(iterable, "to_corpus") and (min_count == 1 or isinstance(min_count, Pruning)):
            return iterable.to_corpus(workers)  # type: ignore[no-any-return]
        splitter, thread_count = Tokenizer.from_arguments(tokenizer, lowercase), resolve_thread_count(workers)
        builder = CorpusBuilder(memory, _resolve_pruning(min_count))
        if (
            isinstance(iterable, LineSentence)
            and type(iterable).__iter__ is LineSentence.__iter__
            and iterable.limit is iterable.max_sentence_length is None
        ):
            reader = TextReader(iterable.encoding, text_column=False)
            tokenize_chunks(
                builder,
                reader.iterate_chunks(iterable.rewind_sources(), whole_lines=False),
                None,
                thread_count,
            )
            builder.encoder.take_empty_document_mask()  # discarded, since LineSentence skips blank lines
            return cls._from_builder(builder)
        documents = iterable.iterate_documents() if isinstance(iterable, Corpus) else iterable
        if splitter is None:
            builder.encoder.add_sentences(as_sentences(documents), thread_count, builder.spill_if_needed)
        else:
            splitter = tokenize_chunks(builder, iterate_document_chunks(documents), splitter, thread_count)
        return cls._from_builder(builder, splitter)

    @classmethod
    def from_ids(
        cls,
        ids: ArrayLike,
        offsets: ArrayLike | None = None,
        *,
        keys: Iterable[Key] | None = None,
        pad: int | None = None,
        workers: int | None = None,
    ) -> Self:
        """Read integer ids, which may be any values from 0 to 2**64 - 1.

        Args:
            ids: A 2-D array with one sentence per row, or a flat array.
            offsets: For a flat array, where each sentence starts, and then `len(ids)`. Without them it is one
                sentence.
            keys: If given, id i stands for `keys[i]`, or for the key that a mapping maps to i. Otherwise the
                ids themselves are the keys.
            pad: An id to skip wherever it occurs. It may be negative.
            workers: The thread count. The default is every usable core.

        Returns:
            The corpus.

        Raises:
            ValueError: If an id is out of range, `offsets` do not fit `ids`, or a key is repeated.
        """
        array = as_integer_array("ids", ids)
        key_table = None if keys is None else Keys.from_iterable(as_ordered_keys(keys))
        if key_table is not None and len(repeats := key_table.find_repeats()):
            raise ValueError(
                f"keys holds {key_table.get_keys(repeats[:1])[0]!r} twice; give each id its own key"
            )
        builder = CorpusBuilder()
        key_count = 2**64 if key_table is None else len(key_table)
        encode_ids(
            builder, array, resolve_offsets(array, offsets), pad, key_count, resolve_thread_count(workers)
        )
        corpus = cls._from_builder(builder)
        if key_table is not None:
            corpus.key_table = key_table.take(np.array(corpus.keys, np.int64))
        return corpus

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        *,
        group: str | int | None = None,
        item: str | int | None = None,
        order: str | int | None = None,
        order_format: str | None = None,
        text_column: str | int | None = None,
        tokenizer: TokenizerArgument | None = None,
        lowercase: bool = False,
        skip_missing: bool = False,
        header: bool | None = None,
        encoding: str = "utf-8",
        workers: int | None = None,
    ) -> Self:
        """Read a table of events, in which each group becomes a sentence, or a table of texts.

        Args:
            frame: A pandas, polars or Arrow table, a CSV file, or a Parquet file or directory. In CSV, ids
                are strings.
            group: The column of baskets, sessions or users. A column is a name, or a number from 1.
            item: The column of items: strings or integers.
            order: A column of numbers or times to sort each group by. Without it, rows keep their order.
            order_format: The `strptime` format of the dates in `order`, if it is ambiguous.
            text_column: Instead of `group` and `item`, the column of texts. It is read as in `from_file`.
            tokenizer: How the texts are split, as in `from_file`.
            lowercase: Whether the texts are put in lower case first.
            skip_missing: Skips events with a missing value, with a warning. Otherwise they are an error.
            header: Whether a CSV file has a header. By default it is detected.
            encoding: A CSV file's encoding.
            workers: The thread count. The default is every usable core.

        Returns:
            The corpus.

        Raises:
            ValueError: If a column or a value is missing, or a header or a date is ambiguous.
        """
        if text_column is not None or tokenizer is not None or lowercase:
            if (group, item, order) != (None, None, None):
                raise ValueError("give group and item for events, or text_column for texts, not both")
            return cls.from_file(
                frame,
                encoding=encoding,
                tokenizer=tokenizer,
                lowercase=lowercase,
                text_column=text_column,
                header=header,
                skip_missing=skip_missing,
                workers=workers,
            )
        columns = EventColumns(group, item, order, order_format, skip_missing, header)
        corpus = cls(*columns.read_events(frame, encoding, resolve_thread_count(workers)))
        corpus.has_order = order is not None
        return corpus

    def get_state(self) -> State:
        """Return the arrays and fields that `save`, pickle and `deepcopy` store."""
        arrays = get_key_arrays("keys", self.key_table)
        arrays.update(
            ids=self.ids,
            offsets=self.offsets,
            counts=self.counts,
            empty_document_mask=self.empty_document_mask,
        )
        fields = {"has_order": self.has_order, "dropped": self.dropped_token_count}
        return merge_states("Corpus", State("Corpus", arrays, fields), get_tokenizer_state(self.tokenizer))

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Validate a state from `get_state`, and rebuild the corpus. Only `ids` and `offsets` stay mapped."""
        arrays: dict[str, NDArray[Any]] = {
            "empty_document_mask": np.zeros(0, np.uint8)
        }  # older files lack it
        for name, array in state.arrays.items():
            stays_mapped = name in ("ids", "offsets") or array.ndim != 1
            arrays[name] = array if stays_mapped else read_verified(array)
        state = replace(state, arrays=arrays)
        keys = state.get_keys("keys")
        corpus = cls(
            state.get_array("ids", np.uint32, None),
            state.get_array("offsets", np.int64, None),
            keys,
            state.get_array("counts", np.int64, len(keys)),
            empty_document_mask=state.get_array("empty_document_mask", np.uint8, None),
        )
        state.check_invariant(_is_consistent(corpus), "its ids, offsets and counts do not agree")
        mask = corpus.empty_document_mask
        bit_count = 8 * (len(mask) - 1) + int(mask[-1]).bit_length() if len(mask) else 0
        state.check_invariant(
            bit_count <= corpus.document_count, "empty_document_mask has more bits than documents"
        )
        corpus.has_order, corpus.dropped_token_count = state.fields["has_order"], state.fields["dropped"]
        corpus.tokenizer = restore_tokenizer(state)
        return corpus

    def save(self, path: PathLike) -> None:
        """Write the corpus atomically in minent's own format, so that later runs need not parse the text.

        Args:
            path: The path of the file.

        Raises:
            OSError: If the file cannot be written. An existing file is then unchanged.
        """
        save_archive(path, self.get_state())
        release_pages(self._ids)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Return the corpus in a file from `save`. It is mapped, so that processes share its memory.

        If the file is later modified in place, reading the corpus raises a ValueError that names the file.

        Args:
            path: The path of the file.

        Raises:
            ValueError: If the file is damaged, or holds another kind of object.
        """
        return cls.from_state(map_archive(path, "Corpus"))

    def to_file(self, path: PathLike, *, workers: int | None = None) -> None:
        """Write UTF-8 text with one sentence per line, atomically. The extension selects any compression.

        Args:
            path: The path of the file, or "-" for standard output.
            workers: The thread count. The default is every usable core.

        Raises:
            ValueError: If a token has whitespace.
            OSError: If the file cannot be written. An existing file is then unchanged.
        """
        keys = self.key_table.as_strings()
        if invalid_tokens := [key for key in map(str, keys.as_list) if key.split() != [key]]:
            raise ValueError(
                f"the token {invalid_tokens[0]!r:.60} would not be read back as one, "
                "since spaces split tokens"
            )
        thread_count = resolve_thread_count(workers)
        with open_output(path) as stream:
            for ids, offsets in self.iterate_sentence_blocks(_ITERATION_BLOCK_TOKENS):
                for block in split_row_ranges(len(ids), 1):
                    _core.write_text(
                        stream.write, ids, offsets, keys.packed, block.start, block.stop, thread_count
                    )

    def replace_keys(self, keys: Keys) -> Self:
        """Return a shallow copy in which id i stands for `keys[i]`."""
        if len(keys) != len(self.key_table):
            raise ValueError(
                f"keys has length {len(keys):,}, but the corpus has {len(self.key_table):,} keys"
            )
        corpus = copy.copy(self)
        corpus.key_table = keys
        return corpus

    def read_text(self) -> tuple[NDArray[np.uint32], Indices]:
        """Return `ids` and `offsets`. For a loaded corpus, these are verified private copies."""
        return read_verified(self._ids), read_verified(self._offsets)

    def iterate_sentence_blocks(self, max_tokens: int) -> Iterator[tuple[NDArray[np.uint32], Indices]]:
        """Like `read_text`, in consecutive blocks of whole sentences, whose offsets start at 0.

        A block exceeds `max_tokens` only if it is a single sentence.
        """
        for block in split_row_ranges(len(self), 1):
            offsets = read_verified(self._offsets[block.start : block.stop + 1])
            while len(offsets) > 1:
                start = offsets[0]
                sentence_count = max(int(np.searchsorted(offsets, start + max_tokens, "right")) - 1, 1)
                ids = read_verified(self._ids[start : offsets[sentence_count]])
                yield ids, offsets[: sentence_count + 1] - start
                offsets = offsets[sentence_count:]

    def iterate_documents(self) -> Iterator[list[Key]]:
        """Yield the tokens of each input document, including the empty ones."""
        sentences = iter(self)
        for is_empty in self.compute_empty_flags():
            yield [] if is_empty else next(sentences)

    def compute_empty_flags(self) -> NDArray[np.bool]:
        """Return, for each input document, whether it has no tokens."""
        mask = np.append(self.empty_document_mask, np.uint8(0))  # unpackbits does not zero-pad an empty array
        return np.unpackbits(mask, count=self.document_count, bitorder="little").view(bool)

    @property
    def ids(self) -> NDArray[np.uint32]:
        """Each token's index in `keys`."""
        check_file_unmodified(self._ids)
        return self._ids

    @property
    def offsets(self) -> Indices:
        """Sentence s is `ids[offsets[s]:offsets[s + 1]]`."""
        check_file_unmodified(self._offsets)
        return self._offsets

    @property
    def document_count(self) -> int:
        """The number of input documents, including the empty ones."""
        return len(self) + int(np.bitwise_count(self.empty_document_mask).sum())

    @property
    def keys(self) -> list[Key]:
        """The distinct tokens, in order of first appearance (for walks, in the order of the nodes)."""
        return self.key_table.as_list

    @property
    def total_words(self) -> int:
        """The number of tokens."""
        return len(self._ids)

    def word_entropy(self, *, base: float = 2) -> float:
        """Return the entropy of a token, in bits by default.

        Args:
            base: The base of the logarithm. 2 gives bits, and `math.e` gives nats.
        """
        return float(info.entropy(self.counts, base=base))

    def pair_entropy(self, *, base: float = 2) -> float:
        """Return the joint entropy of two adjacent tokens of a sentence, in bits by default.

        Args:
            base: The base of the logarithm. 2 gives bits, and `math.e` gives nats.

        Raises:
            ValueError: If no sentence has two tokens.
        """
        ids, offsets = self.read_text()
        pairs = ids[:-1].astype(np.uint64) << np.uint64(32) | ids[1:]
        pairs = np.delete(pairs, offsets[1:-1] - 1)  # those that span two sentences
        if not len(pairs):
            raise ValueError("the corpus has no sentence of two tokens")
        return float(info.entropy(np.unique(pairs, return_counts=True)[1], base=base))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __iter__(self) -> Iterator[list[Key]]:
        keys = np.array(self.keys, object)
        for ids, offsets in self.iterate_sentence_blocks(_ITERATION_BLOCK_TOKENS):
            for start, end in itertools.pairwise(offsets):
                yield keys[ids[start:end]].tolist()

    def __copy__(self) -> Self:
        # The default would use __reduce__, which validates every token.
        corpus = object.__new__(type(self))
        vars(corpus).update(vars(self))
        return corpus

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_state, (self.get_state(),)

    def __repr__(self) -> str:
        return f"<Corpus: {len(self):,} sentences, {self.total_words:,} tokens, {len(self.key_table):,} keys>"


def _is_consistent(corpus: Corpus) -> bool:
    """Return whether `ids` match `counts`, and `offsets` increase from 0 to `len(ids)`."""
    remaining_counts = corpus.counts.copy()
    for ids in iterate_verified_blocks(corpus.ids):
        if ids.max() >= len(remaining_counts):
            return False
        np.subtract.at(remaining_counts, ids, 1)
    last_offset = -1
    for offsets in iterate_verified_blocks(corpus.offsets):
        if offsets[0] <= last_offset or (offsets[1:] <= offsets[:-1]).any():
            return False
        last_offset = offsets[-1]
    covers_ids = last_offset == corpus.total_words and read_verified(corpus.offsets[:1])[0] == 0
    return bool(covers_ids and not remaining_counts.any())


def _resolve_pruning(min_count: int | Pruning) -> Pruning:
    return (
        min_count
        if isinstance(min_count, Pruning)
        else Pruning(check_integer("min_count", min_count, 0), is_required=True)
    )


def load_if_saved_corpus(paths: Any) -> Corpus | None:
    """Load the corpus if `paths` is one file that `Corpus.save` wrote, and otherwise return None."""
    if isinstance(paths, list | tuple) and len(paths) == 1:
        (paths,) = paths
    return Corpus.load(paths) if isinstance(paths, str | os.PathLike) and is_archive_file(paths) else None


def open_corpus(paths: Any, **options: Any) -> Corpus:
    """Load a saved corpus, or read text with the `options` of `Corpus.from_file`."""
    saved = load_if_saved_corpus(paths)
    return Corpus.from_file(paths, **options) if saved is None else saved


def as_corpus(
    data: Data, workers: int | None = None, pruning: int | Pruning = 1, tokenizer: Tokenizer | None = None
) -> Corpus:
    """Convert any `data` that a model accepts to a `Corpus`. `tokenizer` is the model's, for raw text."""
    if isinstance(data, Corpus):
        return data
    if isinstance(data, str | os.PathLike):
        reject_text_as_path(data)
        return open_corpus(data, tokenizer=tokenizer, min_count=pruning, workers=workers)
    if isinstance(data, np.ndarray) and data.dtype.kind not in "OUT":
        return Corpus.from_ids(data, workers=workers)
    return Corpus.from_sentences(data, tokenizer=tokenizer, min_count=pruning, workers=workers)
