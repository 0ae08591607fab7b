"""The weights that predict words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minent import _core
from minent.formats.state import State
from minent.training.config import TrainingConfig
from minent.utils.arrays import Floats, Indices, copy_padded_matrix


@dataclass(frozen=True, eq=False)
class OutputLayer:
    """An array that the model does not use has no rows. Training changes values, and never shapes.

    Attributes:
        word_storage: A row for each word, for negative sampling.
        node_storage: A row for each inner node of the Huffman tree.
        tree: For each word and then each inner node, 2 * parent + branch; -1 for the root.
        biases: A value for each word, in the euclidean geometry.
        is_padded: Whether the arrays are writable and in the trainer's layout. Loaded ones are not.
    """

    vector_size: int
    word_storage: Floats
    node_storage: Floats
    tree: Indices
    biases: Floats
    is_padded: bool = False

    @classmethod
    def create_empty(cls, vector_size: int) -> OutputLayer:
        no_rows = np.zeros((0, vector_size), np.float32)
        return cls(vector_size, no_rows, no_rows, np.zeros(0, np.int64), np.zeros(0, np.float32))

    @property
    def word_vectors(self) -> Floats:
        return self.word_storage[:, : self.vector_size]

    @property
    def node_vectors(self) -> Floats:
        return self.node_storage[:, : self.vector_size]

    @property
    def leaf_count(self) -> int:
        return (len(self.tree) + 1) // 2

    @property
    def word_count(self) -> int:
        return max(len(self.word_storage), self.leaf_count, len(self.biases))

    def needs_resize(self, word_count: int, config: TrainingConfig) -> bool:
        return (
            not self.is_padded
            or (config.has_output_vectors and len(self.word_storage) < word_count)
            or (bool(config.hs) and self.leaf_count < word_count)
            or (config.is_euclidean and len(self.biases) < word_count)
        )

    def resize(self, counts: Indices, config: TrainingConfig) -> OutputLayer:
        """Return a padded copy that has rows of zeros for the words that had none."""
        word_count, tree = len(counts), self.tree
        if config.hs and self.leaf_count < word_count:
            tree = _core.extend_huffman_tree(tree, counts) if len(tree) else _core.build_huffman_tree(counts)
        new_word_count = word_count - len(self.word_storage) if config.has_output_vectors else 0
        words = copy_padded_matrix(self.word_vectors, new_word_count)
        nodes = copy_padded_matrix(self.node_vectors, len(tree) // 2 - len(self.node_storage))
        biases = np.pad(self.biases, (0, word_count - len(self.biases) if config.is_euclidean else 0))
        return OutputLayer(self.vector_size, words, nodes, tree, biases, is_padded=True)

    def copy(self) -> OutputLayer:
        words, nodes = self.word_vectors.copy(), self.node_vectors.copy()
        return OutputLayer(self.vector_size, words, nodes, self.tree, self.biases.copy())

    def compute_path_log_probabilities(self, hidden: Floats) -> Floats:
        """Return ln p(word | row of `hidden`) under the tree: the sum of ln sigmoid over each word's path."""
        scores = np.pad(hidden @ self.node_vectors.T, ((0, 0), (0, 1)), constant_values=np.inf)
        signs = np.where(self.tree % 2, -1, 1).astype(np.float32)
        sums: Floats = -np.logaddexp(0, signs * scores[:, self.tree // 2])
        root = self.tree.argmin()
        ancestors = np.where(self.tree < 0, root, self.leaf_count + self.tree // 2)
        while (ancestors != root).any():  # pointer jumping: each round doubles the steps that a sum covers
            sums, ancestors = sums + sums[:, ancestors], ancestors[ancestors]
        return sums[:, : self.leaf_count]

    def get_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {
            "words": self.word_vectors,
            "nodes": self.node_vectors,
            "tree": self.tree,
            "biases": self.biases,
        }
        return {f"output.{name}": array for name, array in arrays.items()}  # type: ignore[misc]

    @classmethod
    def from_state(cls, state: State) -> OutputLayer:
        words = state.get_array("output.words", np.float32, None, None)
        nodes = state.get_array("output.nodes", np.float32, None, words.shape[1])
        tree = state.get_array("output.tree", np.int64, None)
        state.check_invariant(
            len(tree) == len(nodes) == 0 or _is_valid_tree(tree, len(nodes)), "its Huffman tree is broken"
        )
        has_biases = "output.biases" in state.arrays
        biases = state.get_array("output.biases", np.float32, None) if has_biases else np.zeros(0, np.float32)
        return cls(words.shape[1], words, nodes, tree, biases)


def _is_valid_tree(links: Indices, node_count: int) -> bool:
    """Whether every branch is used once and every node reaches the root, so that the core's walks end."""
    if len(links) != 2 * node_count + 1 or not np.array_equal(np.sort(links), np.arange(-1, 2 * node_count)):
        return False
    ancestors = np.append(links[node_count + 1 :] // 2, -1)  # -1, the root's parent, is its own parent
    for _ in range(node_count.bit_length()):
        ancestors = ancestors[ancestors]
    return bool((ancestors == -1).all())
