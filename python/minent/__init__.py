"""Fast word2vec, t-SNE and their relatives."""

# Each name is imported on first use, so that a program loads only what it needs.
lazy from minent import info, plot
lazy from minent.corpus.corpus import Corpus
lazy from minent.corpus.demo_corpus import read_demo_corpus
lazy from minent.corpus.documents import TaggedDocument
lazy from minent.corpus.line_sentence import LineSentence, PathLineSentences
lazy from minent.count_models.lsa import LSA
lazy from minent.count_models.pmi import PMIVectors
lazy from minent.count_models.topics import LDA, PLSA
lazy from minent.estimators.text_vectorizer import TextVectorizer
lazy from minent.layout.arrange import arrange
lazy from minent.layout.assignment import quadratic_assignment
lazy from minent.layout.result import Layout
lazy from minent.manifold.estimators import SNE, TSNE
lazy from minent.models.doc2vec import Doc2Vec
lazy from minent.models.item2vec import Item2Vec
lazy from minent.models.node2vec import Node2Vec
lazy from minent.models.word2vec import Word2Vec
lazy from minent.neighbors.search import nearest_neighbors
lazy from minent.phrases.model import ENGLISH_CONNECTOR_WORDS, FrozenPhrases, Phrases
lazy from minent.text.segmenter import WordSegmenter
lazy from minent.training.callbacks import CallbackAny2Vec
lazy from minent.vectors.keyed_vectors import KeyedVectors

__version__ = "0.5.0"

__all__ = [
    "ENGLISH_CONNECTOR_WORDS", "LDA", "LSA", "PLSA", "SNE", "TSNE", "CallbackAny2Vec", "Corpus", "Doc2Vec",
    "FrozenPhrases", "Item2Vec", "KeyedVectors", "Layout", "LineSentence", "Node2Vec", "PMIVectors",
    "PathLineSentences", "Phrases", "TaggedDocument", "TextVectorizer", "Word2Vec", "WordSegmenter",
    "arrange", "info", "nearest_neighbors", "plot", "quadratic_assignment", "read_demo_corpus",
]  # fmt: skip
