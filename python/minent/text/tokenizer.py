"""`Tokenizer`: how text becomes tokens. Corpora and models keep one, to split later text in the same way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from minent import _core
from minent.formats.state import State
from minent.text.character_classes import get_character_classes
from minent.text.lexicon import DEFAULT_MEMORY, Lexicon
from minent.text.segmenter import WordSegmenter
from minent.utils.keys import Keys
from minent.utils.text_files import decode_text, encode_text
from minent.utils.validation import check_flag

type TokenizerArgument = (
    Literal["whitespace", "words", "characters", "segmenter"] | Callable[[str], Iterable[str]] | Tokenizer
)

TOKENIZER_NAMES = ("whitespace", "words", "characters", "segmenter")


@dataclass(frozen=True)
class Tokenizer:
    """An immutable way of splitting text.

    Attributes:
        method: One of `TOKENIZER_NAMES`, or a user's function.
        lowercase: Whether the text is put in lower case first.
        lexicon: The words of a "segmenter", or None if it has yet to learn them.
        on_unsuitable_text: What happens if the text seems to need another tokenizer.
    """

    method: str | Callable[[str], Iterable[str]] = "whitespace"
    lowercase: bool = False
    lexicon: Lexicon | None = field(default=None, repr=False)
    on_unsuitable_text: Literal["ignore", "warn", "raise"] = field(default="ignore", repr=False)

    @classmethod
    def from_arguments(cls, tokenizer: TokenizerArgument | None, lowercase: bool = False) -> Tokenizer | None:
        """Validate `tokenizer=` and `lowercase=`. Return None if both have their defaults."""
        lowercase = bool(check_flag("lowercase", lowercase))
        if tokenizer is None:
            return cls(lowercase=True, on_unsuitable_text="warn") if lowercase else None
        if isinstance(tokenizer, Tokenizer):
            return replace(tokenizer, lowercase=True) if lowercase else tokenizer
        if isinstance(tokenizer, WordSegmenter):
            lexicon = tokenizer.get_lexicon()
            if lowercase:
                known_words = Keys.from_iterable({str(word).lower() for word in lexicon.known_words.as_list})
                lexicon = replace(lexicon, known_words=known_words)
            return cls("segmenter", lowercase, lexicon)
        is_function = callable(tokenizer) and tokenizer is not WordSegmenter  # type: ignore[comparison-overlap]
        if not is_function and not (isinstance(tokenizer, str) and tokenizer in TOKENIZER_NAMES):
            raise ValueError(
                f"tokenizer={tokenizer!r:.60} must be {', '.join(map(repr, TOKENIZER_NAMES))}, "
                "a WordSegmenter from fit or load, or a function"
            )
        return cls(tokenizer, lowercase, on_unsuitable_text="warn" if tokenizer == "words" else "ignore")

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.method, str)

    @property
    def is_native(self) -> bool:
        """Whether `separate_tokens` applies."""
        return self.is_built_in and self.method != "characters"

    @property
    def needs_lexicon(self) -> bool:
        return self.method == "segmenter" and self.lexicon is None

    def learn_lexicon(self, texts: Iterable[str], thread_count: int) -> Tokenizer:
        lexicon = Lexicon.from_texts(texts, Keys.from_iterable([]), DEFAULT_MEMORY, thread_count)
        return replace(self, lexicon=lexicon)

    def separate_tokens(self, text: str, thread_count: int) -> bytes:
        """Return UTF-8 that has the lines of `text`, and whitespace between the tokens."""
        data = encode_text(text.lower() if self.lowercase else text)
        if self.method == "words":
            return _core.extract_words(data, get_character_classes(), thread_count)
        return data if self.lexicon is None else self.lexicon.separate_words(data, thread_count)

    def split_text(self, text: str) -> list[Any]:
        """Return the tokens of `text`, without those that are empty or only whitespace."""
        if self.is_native:
            return decode_text(self.separate_tokens(text, 1)).split()
        text = text.lower() if self.lowercase else text
        tokens = list(text) if isinstance(self.method, str) else self.method(text)
        if isinstance(tokens, str) or not isinstance(tokens, Iterable):
            raise TypeError(f"the tokenizer returned {tokens!r:.60}; it must return a list of tokens")
        return [token for token in tokens if not isinstance(token, str) or token.strip()]


def get_tokenizer_state(tokenizer: Tokenizer | None) -> State:
    """Return the part of a corpus's or a model's state that holds its built-in tokenizer, if it has one."""
    if tokenizer is None:
        return State("Tokenizer", {}, {})
    arrays = tokenizer.lexicon.get_state().arrays if tokenizer.lexicon else {}
    return State("Tokenizer", arrays, {"tokenizer": [tokenizer.method, tokenizer.lowercase]})


def restore_tokenizer(state: State) -> Tokenizer | None:
    if "tokenizer" not in state.fields:
        return None
    method, lowercase = state.fields["tokenizer"]
    state.check_invariant(method in TOKENIZER_NAMES, f"its tokenizer {method!r:.40} is unknown")
    return Tokenizer(method, lowercase, Lexicon.from_state(state) if method == "segmenter" else None)


def tokenize_sentence(name: str, sentence: Any, tokenizer: Tokenizer | None) -> Any:
    """Return the tokens of an argument that is a list of them or, if the model has a tokenizer, a string."""
    if not isinstance(sentence, str):
        return sentence
    if tokenizer is None:
        raise TypeError(
            f"{name} is the string {sentence!r:.40}, not a list of tokens; split it first, or train the "
            "model on a Corpus with tokenizer='words'"
        )
    return tokenizer.split_text(sentence)
