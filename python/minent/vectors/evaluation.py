"""Scores vectors on analogies and on word similarity, by gensim's rules."""

from typing import Any, TypedDict

import numpy as np
lazy from scipy import stats

from minent.formats.word_lists import Question
from minent.utils.arrays import Indices
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_choice, check_integer
from minent.vectors.metrics import find_top_k_indices
from minent.vectors.queries import compute_cosmul_scores
from minent.vectors.table import VectorTable

# gensim tries 5 answers, besides the question's 3 rows, to find one that is not a case variant of those.
_CANDIDATE_COUNT = 5 + 3


class Section(TypedDict):
    section: str
    correct: list[Question]
    incorrect: list[Question]


class EvaluationVocabulary:
    """The `restrict_vocab` most frequent keys, as the first rows of `table`."""

    def __init__(self, table: VectorTable, restrict_vocab: int | None, case_insensitive: bool) -> None:
        limit = len(table) if restrict_vocab is None else check_integer("restrict_vocab", restrict_vocab, 1)
        frequent_rows = table.attributes.find_most_frequent(limit)
        self.table = table if frequent_rows is None else table.take_rows(frequent_rows)
        self.size = min(limit, len(table))
        self._case_insensitive = case_insensitive
        self._words = self.fold_case(list(map(str, self.table.keys.get_keys(np.arange(self.size)))))
        self._first_row_by_word = dict(zip(reversed(self._words), reversed(range(self.size)), strict=True))

    def fold_case(self, words: list[str] | Question) -> tuple[str, ...]:
        """Use lower case, since upper case would merge the Turkish dotless i with i, and ß with ss."""
        if not self._case_insensitive:
            return tuple(words)
        return tuple(
            [word.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "i").lower() for word in words]
        )

    def format_question(self, question: Question) -> Any:
        """Return the question as gensim reports it."""
        return tuple(map(str.upper, question)) if self._case_insensitive else question

    def find_rows(self, groups: list[tuple[str, ...]], group_size: int) -> Indices:
        """Return the first row of each folded word, or -1."""
        rows = [self._first_row_by_word.get(word, -1) for group in groups for word in group]
        return np.array(rows, np.int64).reshape(-1, group_size)

    def merge_case_variants(self, rows: Indices) -> Indices:
        """Replace each row with the first row of the same folded word."""
        return np.array([self._first_row_by_word[word] for word in self._words])[rows]


def _rank_by_addition(vocabulary: EvaluationVocabulary, questions: Indices, count: int) -> Indices:
    table = vocabulary.table
    distinct_rows, inverse = np.unique(questions, return_inverse=True)
    a, b, c = table.metric.prepare_rows(table.matrix[distinct_rows])[inverse.reshape(-1, 3).T]
    index = table.indexed.get_batch_index(table.metric)
    return index.find_neighbors(b + c - a, count, 0, vocabulary.size, resolve_thread_count())[0].astype(
        np.int64
    )


def _rank_by_multiplication(vocabulary: EvaluationVocabulary, questions: Indices, count: int) -> Indices:
    rows = slice(vocabulary.size)
    all_scores = (
        compute_cosmul_scores(vocabulary.table, [b, c, a], 2, rows) for a, b, c in questions.tolist()
    )
    return np.array([find_top_k_indices(scores, count) for scores in all_scores])


_RANKING_FUNCTIONS = {"most_similar": _rank_by_addition, "most_similar_cosmul": _rank_by_multiplication}


def _solve_analogies(
    vocabulary: EvaluationVocabulary, questions: Indices, similarity_function: str
) -> Indices:
    """Return the row that answers each question (a, b, c), or -1."""
    rank_candidates = _RANKING_FUNCTIONS[similarity_function]
    candidates = rank_candidates(vocabulary, questions, min(_CANDIDATE_COUNT, vocabulary.size))
    candidates = vocabulary.merge_case_variants(candidates)
    is_new_word = (candidates[:, :, None] != questions[:, None, :]).all(axis=2)
    first_new_words = candidates[np.arange(len(candidates)), is_new_word.argmax(axis=1)]
    return np.where(is_new_word.any(axis=1), first_new_words, -1)


def score_analogies(
    vocabulary: EvaluationVocabulary,
    sections: list[tuple[str, list[Question]]],
    dummy4unknown: bool,
    similarity_function: str,
) -> tuple[float, list[Section]]:
    check_choice("similarity_function", similarity_function, tuple(_RANKING_FUNCTIONS))
    results = [Section(section=name, correct=[], incorrect=[]) for name, _ in sections]
    questions = [question for _, group in sections for question in group]
    result_by_question = [result for result, (_, group) in zip(results, sections, strict=True) for _ in group]

    rows = vocabulary.find_rows(list(map(vocabulary.fold_case, questions)), 4)
    is_known = rows.min(axis=1) >= 0
    is_correct = np.zeros(len(rows), bool)
    if is_known.any():
        answers = _solve_analogies(vocabulary, rows[is_known, :3], similarity_function)
        is_correct[is_known] = answers == rows[is_known, 3]

    total = Section(section="Total accuracy", correct=[], incorrect=[])
    scored_indices = np.flatnonzero(is_known | bool(dummy4unknown)).tolist()
    for index in scored_indices:
        question = vocabulary.format_question(questions[index])
        for section in (result_by_question[index], total):
            section["correct" if is_correct[index] else "incorrect"].append(question)
    return len(total["correct"]) / (len(scored_indices) or 1), [*results, total]


def score_pairs(
    vocabulary: EvaluationVocabulary, pairs: list[tuple[str, str, float]], dummy4unknown: bool
) -> tuple[Any, Any, float]:
    rows = vocabulary.find_rows([vocabulary.fold_case([first, second]) for first, second, _ in pairs], 2)
    is_known = (rows >= 0).all(axis=1)
    if is_known.sum() < 2:
        raise ValueError(f"only {is_known.sum()} of the {len(pairs)} pairs have both words among the keys")
    table, similarities = vocabulary.table, np.zeros(len(pairs))
    similarities[is_known] = table.metric.compare_paired_rows(*table.matrix[rows[is_known].T])
    is_scored = is_known | bool(dummy4unknown)
    expected, actual = np.array([score for _, _, score in pairs])[is_scored], similarities[is_scored]
    return (
        stats.pearsonr(expected, actual),
        stats.spearmanr(expected, actual),
        float(100 * (1 - is_known.mean())),
    )
