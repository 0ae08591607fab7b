"""`Node2Vec`: skip-gram on random walks."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from minent import _core
from minent.corpus.corpus import Corpus
from minent.corpus.edges import GRAPH_FORMATS, GraphReader
from minent.corpus.token_counts import Pruning
from minent.models.word2vec import Word2Vec
from minent.training.communicator import Communicator
from minent.training.config import TrainingConfig
from minent.training.data_loader import InputFiles
from minent.training.sharding import take_shard
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import (
    check_available_memory,
    check_choice,
    check_flag,
    check_integer,
    check_real,
)


@dataclass
class WalkLoader:
    """Turns a graph into random walks. A `Corpus` is taken to hold walks already."""

    p: float
    q: float
    walk_length: int
    num_walks: int
    reader: GraphReader
    seed: int
    workers: int | None
    single_token_error: str | None = "every walk of {} is a single node, because the graph has no edge"

    def load_corpus(self, data: Any, pruning: Pruning, communicator: Communicator) -> Corpus:
        graph, encoding = (data.paths, data.encoding) if isinstance(data, InputFiles) else (data, "utf-8")
        walks = graph if isinstance(graph, Corpus) else self.generate_walks(graph, encoding)
        return take_shard(walks, communicator)

    def generate_walks(self, graph: Any, encoding: str = "utf-8") -> Corpus:
        edges = self.reader.read_graph(graph, encoding)
        step_count = len(edges.keys) * self.num_walks * self.walk_length
        check_available_memory(4 * step_count, f"{step_count:,} steps", "lower num_walks or walk_length")
        ids, offsets, _, counts = _core.generate_random_walks(
            edges.starts, edges.targets, edges.weights, self.p, self.q, self.walk_length, self.num_walks,
            self.seed % 2**64, resolve_thread_count(self.workers),
        )  # fmt: skip
        return Corpus(ids, offsets, edges.keys, counts)


class Node2Vec(Word2Vec):
    """Vectors of a graph's nodes (Grover and Leskovec, 2016). Trains at once if it is given a graph.

    Args:
        graph: A SciPy sparse adjacency matrix, a networkx graph, edges (two nodes and optionally a weight in
            each row), a table of them, or a dict of neighbors. `fit`, `update` and `resume` take the same.
        p: A step back has 1 / p times the weight of a step to a neighbor of the previous node.
        q: A step further away has 1 / q times that weight. p = q = 1 is DeepWalk.
        walk_length: The number of nodes in a walk, unless it reaches a node without outgoing edges.
        num_walks: The number of walks from each node.
        directed: By default a matrix or a networkx graph decides, and a list of edges is undirected.
        source: A table's column of first nodes: a name, or a number from 1. By default, the names decide.
        target: Its column of second nodes.
        weight: Its column of weights, or the attribute of a networkx graph. False ignores any weights.
        format: "edges", or "adjacency" if each line or row is a node and its neighbors.
        header: Whether a text file of edges has a header. By default it is detected.
        vector_size: The length of each vector: by default 128, or that of `init`.
        window: The maximum number of steps between a node and its context.
        epochs: Passes over the walks.
        min_count: Keys that occur less often are left out.
        sample: Keys that make up a greater fraction of the data are subsampled. 0 keeps all.
        alpha: The initial learning rate.
        ns_exponent: Noise nodes are drawn in proportion to their count to this power.
        sg: 1 for skip-gram, 0 for CBOW.
        **options: Those of `Word2Vec`.

    Raises:
        ValueError: If a setting is invalid, or the graph's columns are ambiguous.

    Examples:
        >>> model = Node2Vec([("a", "b"), ("b", "c"), ("c", "a")], vector_size=8)
        >>> sorted(model.wv)
        ['a', 'b', 'c']
    """

    _KIND = "Node2Vec"
    _EXTRA_SETTING_NAMES = (
        "p",
        "q",
        "walk_length",
        "num_walks",
        "directed",
        "source",
        "target",
        "weight",
        "format",
        "header",
    )

    def __init__(
        self,
        graph: Any = None,
        *,
        p: float = 1,
        q: float = 1,
        walk_length: int = 80,
        num_walks: int = 10,
        directed: bool | None = None,
        source: str | int | None = None,
        target: str | int | None = None,
        weight: str | int | Literal[False] | None = None,
        format: str = "edges",
        header: bool | None = None,
        vector_size: int | None = None,
        window: int = 10,
        epochs: int = 2,
        min_count: int = 1,
        sample: float = 0,
        alpha: float = 0.025,
        ns_exponent: float = 1,
        sg: int = 1,
        **options: Any,
    ) -> None:
        self.p, self.q, self.directed = p, q, directed
        self.source, self.target, self.weight = source, target, weight
        self.format, self.header = format, header
        self.walk_length, self.num_walks = walk_length, num_walks
        super().__init__(
            graph,
            vector_size=128 if vector_size is None and options.get("init") is None else vector_size,
            window=window,
            epochs=epochs,
            min_count=min_count,
            sample=sample,
            alpha=alpha,
            ns_exponent=ns_exponent,
            sg=sg,
            **options,
        )

    def __repr__(self) -> str:
        return f"<Node2Vec: {len(self.wv):,} nodes, {self.vector_size} dimensions>"

    def walks(self, graph: Any) -> Corpus:
        """Return the walks that training uses for a graph. They depend on `seed`, and not on `workers`.

        Args:
            graph: Any graph that the constructor takes.
        """
        return self._create_loader(self._create_config()).generate_walks(graph)

    def _create_config(self) -> TrainingConfig:
        self.p, self.q = check_real("p", self.p, 1e-9, 1e9), check_real("q", self.q, 1e-9, 1e9)
        self.walk_length = check_integer("walk_length", self.walk_length, 2)
        self.num_walks = check_integer("num_walks", self.num_walks, 1)
        self.directed = None if self.directed is None else bool(check_flag("directed", self.directed))
        check_choice("format", self.format, GRAPH_FORMATS)
        return super()._create_config()

    def _create_loader(self, config: TrainingConfig) -> WalkLoader:
        reader = GraphReader(self.directed, self.source, self.target, self.weight, self.format, self.header)
        return WalkLoader(
            self.p, self.q, self.walk_length, self.num_walks, reader, config.seed, config.workers
        )

    def _register_corpus(self, corpus: Corpus, old_word_count: int) -> None:
        """Nothing trains an isolated node, so a new one starts at zero, which is similar to no other node."""
        walk_ids, offsets = corpus.read_text()
        single_node_walks = walk_ids[offsets[:-1][np.diff(offsets) == 1]]
        paired_counts = corpus.counts - np.bincount(single_node_walks, minlength=len(corpus.counts))
        keys = self.wv.key_table
        ids = corpus.key_table.find_indices(keys)
        is_isolated = self.communicator.sum_array(np.append(paired_counts, 0)[ids]) == 0
        is_isolated[:old_word_count] = False
        if isolated_keys := keys.get_keys(
            np.flatnonzero(is_isolated & ~self._warm_start.compute_initialized_mask(keys))
        ):
            self.wv[isolated_keys] = np.zeros((len(isolated_keys), self.vector_size))
