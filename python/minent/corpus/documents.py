"""A corpus viewed as tagged documents, of which the empty ones keep their indices."""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from minent.corpus.corpus import Corpus, as_corpus, open_corpus
from minent.corpus.mapped_file import read_verified
from minent.formats.state import State, get_key_arrays
from minent.text.diagnostics import reject_unsplit_texts
from minent.text.tokenizer import Tokenizer
from minent.utils.arrays import Indices
from minent.utils.containers import as_python_values, as_sentences
from minent.utils.keys import Key, Keys, is_key
from minent.utils.text_files import Source


class TaggedDocument(NamedTuple):
    """A document's tokens, and the keys that name its vectors.

    Attributes:
        words: The tokens, or a string if the model has a `tokenizer`.
        tags: One or more strings or integers.

    Examples:
        >>> TaggedDocument(["green", "tea"], ["review 1"]).tags
        ['review 1']
    """

    words: Iterable[Key]
    tags: Iterable[Key]


class Documents(Corpus):
    """A corpus with a list of tags for each document. Without `tags`, a document's index is its tag."""

    def __init__(self, corpus: Corpus, tags: list[list[Key]] | None = None) -> None:
        super().__init__(
            corpus.ids,
            corpus.offsets,
            corpus.key_table,
            corpus.counts,
            empty_document_mask=corpus.empty_document_mask,
        )
        self.tokenizer = corpus.tokenizer
        self._tags = tags

    @classmethod
    def from_files(cls, paths: Source | Iterable[Source], workers: int | None, **options: Any) -> Documents:
        """Read a saved corpus, or text with the `options` of `Corpus.from_file`."""
        return cls(open_corpus(paths, workers=workers, **options))

    @classmethod
    def from_data(cls, data: Any, workers: int | None, tokenizer: Tokenizer | None = None) -> Documents:
        """Read anything that `as_corpus` accepts, or an iterable of `TaggedDocument`."""
        if isinstance(data, Documents):
            return data
        if getattr(data, "ndim", 1) == 2 or isinstance(data, Corpus | str | os.PathLike):
            return cls(as_corpus(data, workers, tokenizer=tokenizer))
        tags: list[list[Key]] = []

        def iterate_words() -> Iterator[Any]:
            for index, document in enumerate(as_sentences(data)):
                if is_tagged := hasattr(document, "tags"):
                    tags.append(_validate_tags(index, document.tags))
                if tags and len(tags) != index + 1:
                    raise TypeError(f"at document {index}, some documents have tags and some have none")
                yield document.words if is_tagged else document

        corpus = Corpus.from_sentences(iterate_words(), tokenizer=tokenizer, workers=workers)
        return cls(corpus, tags or None)

    def get_state(self) -> State:
        """Return the corpus's state, with the tags if there are any."""
        state = super().get_state()
        if self._tags is not None:
            starts, keys = _flatten_tags(self._tags)
            state.arrays |= get_key_arrays("tags", keys) | {"tags.starts": starts}
        return state

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Validate a state from `get_state`, and rebuild the documents."""
        corpus = Corpus.from_state(state)
        if "tags.starts" not in state.arrays:
            return cls(corpus)
        keys = state.get_keys("tags").as_list
        starts = state.get_array("tags.starts", np.int64, corpus.document_count + 1)
        return cls(corpus, [keys[start:end] for start, end in itertools.pairwise(starts.tolist())])

    @property
    def has_tags(self) -> bool:
        """Whether the documents came with explicit tags."""
        return self._tags is not None

    def check_tokens(self, vocabulary: Keys | None) -> None:
        """Raise if each document is one token that holds a whole text. `vocabulary` is a trained model's."""
        if self.total_words == len(self):
            reject_unsplit_texts(self.keys, vocabulary)

    def list_distinct_tags(self) -> Keys:
        """Return each tag once. Integers come first, sorted, so tags that count from 0 equal their rows."""
        if self._tags is None:
            return Keys.from_iterable(range(self.document_count))
        distinct_tags = dict.fromkeys(tag for tags in self._tags for tag in tags)
        return Keys.from_iterable(
            sorted(distinct_tags, key=lambda tag: (1, 0) if isinstance(tag, str) else (0, int(tag)))
        )

    def list_tags_by_sentence(self) -> tuple[Indices, Keys]:
        """Return the offset of each sentence's first tag, and the concatenated tags."""
        document_indices = np.flatnonzero(~self.compute_empty_flags())
        if self._tags is None:
            return np.arange(len(self) + 1), Keys.from_iterable(document_indices)
        return _flatten_tags([self._tags[index] for index in document_indices.tolist()])

    def compute_all_offsets(self) -> Indices:
        """Return `offsets` with an entry for every document, including the empty ones."""
        sentence_counts = np.append(False, ~self.compute_empty_flags()).cumsum()
        return read_verified(self.offsets)[sentence_counts]


def _flatten_tags(tag_lists: list[list[Key]]) -> tuple[Indices, Keys]:
    starts = np.cumsum([0, *map(len, tag_lists)])
    return starts, Keys.from_iterable([tag for tags in tag_lists for tag in tags])


def _validate_tags(document_index: int, tags: Any) -> list[Key]:
    tag_list = (
        list(as_python_values(tags)) if isinstance(tags, Iterable) and not isinstance(tags, str) else []
    )
    if not tag_list or not all(map(is_key, tag_list)):
        raise TypeError(
            f"document {document_index} has tags={tags!r:.60}; give a list of one or more strings or integers"
        )
    return tag_list
