"""Splits chunks of raw text into tokens, and adds them to a corpus."""

import re
import warnings
from collections.abc import Iterable, Iterator

from minent.corpus.builder import CorpusBuilder
from minent.text.diagnostics import SAMPLE_CHARACTERS, SEGMENTER_REMEDY, is_prose, is_unsegmented
from minent.text.sources import Chunk, join_documents
from minent.text.tokenizer import Tokenizer
from minent.utils.text_files import spool_texts
from minent.utils.validation import PACKAGE_DIRECTORY


def tokenize_chunks(
    builder: CorpusBuilder,
    chunks: Iterable[Chunk],
    tokenizer: Tokenizer | None,
    thread_count: int,
    sentence_end: str | None = None,
) -> Tokenizer | None:
    """Without a tokenizer, whitespace splits the text.

    Returns:
        The tokenizer, with any lexicon that it learned; or None if all documents were lists of tokens.
    """
    if tokenizer is not None and tokenizer.needs_lexicon:
        with spool_texts(map(join_documents, chunks)) as iterate_texts:
            tokenizer = tokenizer.learn_lexicon(iterate_texts(), thread_count)
            return tokenize_chunks(builder, iterate_texts(), tokenizer, thread_count, sentence_end)
    splitter = tokenizer or Tokenizer(on_unsuitable_text="warn")
    sample, has_strings, has_token_lists = "", False, False
    for chunk in chunks:
        is_string = [True] if isinstance(chunk, str) else [isinstance(text, str) for text in chunk]
        has_strings |= any(is_string)
        has_token_lists |= not all(is_string)
        if splitter.is_native and all(is_string):
            text = "\n".join(_split_at_token(sentence_end, join_documents(chunk)))
            sample += text[: SAMPLE_CHARACTERS - len(sample)]
            builder.encoder.add_text(splitter.separate_tokens(text, thread_count), thread_count)
            builder.spill_if_needed()
        else:
            sentences = _split_documents(chunk, splitter, sentence_end)
            builder.encoder.add_sentences(sentences, thread_count, builder.spill_if_needed)
    if splitter.on_unsuitable_text != "ignore":
        _check_sample(sample, splitter)
    return None if has_token_lists and not has_strings else tokenizer


def _split_documents(documents: Chunk, tokenizer: Tokenizer, sentence_end: str | None) -> Iterator[object]:
    for document in documents:
        if isinstance(document, str):
            yield from map(tokenizer.split_text, _split_at_token(sentence_end, document))
        else:
            yield document


def _split_at_token(token: str | None, text: str) -> list[str]:
    if not token or token[0] not in text:  # a search for one character is much faster
        return [text]
    pattern = re.escape(token)
    return re.split(rf"{pattern}(?<!\S{pattern})(?!\S)", text)


def _check_sample(sample: str, tokenizer: Tokenizer) -> None:
    if is_unsegmented(sample):
        message = f"the text has no spaces between its words, so clauses become tokens; {SEGMENTER_REMEDY}"
    elif tokenizer.method == "whitespace" and is_prose(sample):
        message = (
            'the text is split at whitespace, so "king", "King" and "king," are different words; give '
            'Corpus.from_file tokenizer="words" and lowercase=True (--tokenizer words --lowercase), or to '
            'keep them, tokenizer="whitespace"'
        )
    else:
        return
    if tokenizer.on_unsuitable_text == "raise":
        raise ValueError(message)
    warnings.warn(message, skip_file_prefixes=(PACKAGE_DIRECTORY,))
