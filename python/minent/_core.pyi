"""
minent's C++ core. The Python layer must validate all arguments.
"""

from __future__ import annotations
import collections.abc
import numpy
import numpy.typing
import typing

__all__: list[str] = [
    "ByteIndex",
    "Encoder",
    "LossStatistics",
    "NeighborIndex",
    "Objective",
    "PhraseJoiner",
    "Segmenter",
    "Trainer",
    "assign_dense",
    "assign_sparse",
    "build_huffman_tree",
    "calibrate_affinities",
    "compute_node_counts",
    "count_cells",
    "count_phrases",
    "discover_words",
    "encode_keys",
    "extend_huffman_tree",
    "extract_words",
    "find_keys",
    "find_repeated_keys",
    "find_strongest_flows",
    "fingerprint_keys",
    "fit_cells",
    "generate_random_walks",
    "get_instruction_set",
    "group_events",
    "hash_keys",
    "list_instruction_sets",
    "multiply_sparse",
    "pack_keys",
    "place_points",
    "read_rows",
    "refine_topics",
    "release_free_memory",
    "remove_padding",
    "search_self_join",
    "sort_keys",
    "sum_expected_logs",
    "sum_pair_distances",
    "sum_tour_lengths",
    "symmetrize_affinities",
    "take_keys",
    "unpack_keys",
    "write_rows",
    "write_text",
]

class Encoder:
    def __init__(self) -> None: ...
    def add_integers(
        self,
        tokens: typing.Annotated[numpy.typing.ArrayLike, numpy.uint64],
        ends: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        pad: typing.SupportsInt | typing.SupportsIndex | None,
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def add_sentences(
        self,
        sentences: collections.abc.Iterable,
        thread_count: typing.SupportsInt | typing.SupportsIndex,
        after_block: collections.abc.Callable,
    ) -> None: ...
    def add_text(self, text: bytes, thread_count: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    def count_table_bytes(self) -> int: ...
    def count_text_bytes(self) -> int: ...
    def mark_emptied_sentences(
        self, is_emptied: typing.Annotated[numpy.typing.ArrayLike, numpy.uint8]
    ) -> None: ...
    def take_empty_document_mask(self) -> numpy.typing.NDArray[numpy.uint8]: ...
    def take_table(
        self,
    ) -> tuple[
        tuple[numpy.typing.NDArray[numpy.uint8], numpy.typing.NDArray[numpy.int64]],
        numpy.typing.NDArray[numpy.int64],
    ]: ...
    def take_text(self) -> tuple[numpy.typing.NDArray[numpy.uint32], numpy.typing.NDArray[numpy.int64]]: ...

class Segmenter:
    def __init__(
        self,
        classes: numpy.typing.NDArray[numpy.uint8],
        words: tuple[
            typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
            typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        ],
        counts: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        known_words: tuple[
            typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
            typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        ],
    ) -> None: ...
    def separate_words(
        self, text: bytes, thread_count: typing.SupportsInt | typing.SupportsIndex
    ) -> bytes: ...

class LossStatistics:
    @property
    def center_count(self) -> int: ...
    @property
    def loss(self) -> float: ...
    @property
    def loss_term_count(self) -> int: ...
    @property
    def prediction_count(self) -> int: ...
    @property
    def worker_count(self) -> int: ...

class Trainer:
    def __init__(
        self,
        rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        counts: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        keep_probabilities: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        noise_weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        tree: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        frozen_inputs: typing.Annotated[numpy.typing.ArrayLike, numpy.bool_],
        frozen_outputs: typing.Annotated[numpy.typing.ArrayLike, numpy.bool_],
        rate_classes: typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        input_rate_factors: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        output_rate_factors: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        dimension: typing.SupportsInt | typing.SupportsIndex,
        skipgram: bool,
        cbow_mean: bool,
        window: typing.SupportsInt | typing.SupportsIndex,
        shrink_windows: bool,
        negative: typing.SupportsInt | typing.SupportsIndex,
        exclude_target: bool,
        context: str,
        euclidean: bool,
        min_error: typing.SupportsFloat | typing.SupportsIndex,
        token_count: typing.SupportsInt | typing.SupportsIndex,
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def infer_documents(
        self,
        ids: numpy.typing.NDArray[numpy.uint32],
        offsets: numpy.typing.NDArray[numpy.int64],
        weights: typing.Annotated[list[numpy.typing.NDArray[numpy.float32]], "FixedSize(4)"],
        start_learning_rate: typing.SupportsFloat | typing.SupportsIndex,
        end_learning_rate: typing.SupportsFloat | typing.SupportsIndex,
        seed: typing.SupportsInt | typing.SupportsIndex,
        epoch_count: typing.SupportsInt | typing.SupportsIndex,
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def train_epoch(
        self,
        ids: numpy.typing.NDArray[numpy.uint32],
        offsets: numpy.typing.NDArray[numpy.int64],
        tag_starts: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        tag_rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        weights: typing.Annotated[list[numpy.typing.NDArray[numpy.float32]], "FixedSize(4)"],
        start_learning_rate: typing.SupportsFloat | typing.SupportsIndex,
        end_learning_rate: typing.SupportsFloat | typing.SupportsIndex,
        seed: typing.SupportsInt | typing.SupportsIndex,
        report_progress: collections.abc.Callable[[float, float], None],
        shard_index: typing.SupportsInt | typing.SupportsIndex = 0,
        shard_count: typing.SupportsInt | typing.SupportsIndex = 1,
        virtual_cores: bool = False,
    ) -> LossStatistics:
        """
        `weights` holds the input, output, tree-node and document matrices.
        """

class NeighborIndex:
    @typing.overload
    def __init__(
        self,
        points: numpy.typing.NDArray[numpy.float32],
        rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int64] | None,
        cosine: bool,
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    @typing.overload
    def __init__(
        self,
        points: numpy.typing.NDArray[numpy.float64],
        rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int64] | None,
        cosine: bool,
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    @typing.overload
    def find_neighbors(
        self,
        queries: numpy.typing.NDArray[numpy.float32],
        k: typing.SupportsInt | typing.SupportsIndex,
        begin: typing.SupportsInt | typing.SupportsIndex,
        end: typing.SupportsInt | typing.SupportsIndex,
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> tuple[numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.float64]]:
        """
        `queries` must have the same dtype and dimension as the indexed points.
        """
    @typing.overload
    def find_neighbors(
        self,
        queries: numpy.typing.NDArray[numpy.float64],
        k: typing.SupportsInt | typing.SupportsIndex,
        begin: typing.SupportsInt | typing.SupportsIndex,
        end: typing.SupportsInt | typing.SupportsIndex,
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> tuple[numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.float64]]:
        """
        `queries` must have the same dtype and dimension as the indexed points.
        """

class ByteIndex:
    def __init__(
        self,
        points: numpy.typing.NDArray[numpy.float32],
        cosine: bool,
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def find_neighbors(
        self,
        query: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        k: typing.SupportsInt | typing.SupportsIndex,
        begin: typing.SupportsInt | typing.SupportsIndex,
        end: typing.SupportsInt | typing.SupportsIndex,
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> tuple[numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.float64]]: ...

class PhraseJoiner:
    def __init__(
        self,
        counts: tuple[
            tuple[
                typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
                typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
            ],
            typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
            typing.Annotated[numpy.typing.ArrayLike, numpy.uint32],
        ],
        connectors: tuple[
            typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
            typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        ],
        delimiter: str,
        scoring: str | collections.abc.Callable[[int, int, int], typing.SupportsFloat | typing.SupportsIndex],
        min_count: typing.SupportsFloat | typing.SupportsIndex,
        distinct_count: typing.SupportsFloat | typing.SupportsIndex,
        token_count: typing.SupportsFloat | typing.SupportsIndex,
        threshold: typing.SupportsFloat | typing.SupportsIndex,
    ) -> None: ...
    def analyze_sentence(self, sentence: collections.abc.Iterable) -> list: ...
    def join_corpus(
        self,
        ids: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32],
        offsets: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        keys: tuple[
            typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
            typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        ],
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> tuple[
        numpy.typing.NDArray[numpy.uint32],
        numpy.typing.NDArray[numpy.int64],
        tuple[numpy.typing.NDArray[numpy.uint8], numpy.typing.NDArray[numpy.int64]],
        numpy.typing.NDArray[numpy.int64],
    ]: ...
    def join_sentence(self, sentence: collections.abc.Iterable) -> list: ...
    def score_phrases(
        self,
        counts: tuple[
            tuple[
                typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
                typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
            ],
            typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
            typing.Annotated[numpy.typing.ArrayLike, numpy.uint32],
        ],
    ) -> numpy.typing.NDArray[numpy.float64]: ...

class Objective:
    """
    angle=None selects the exact method, and dof=0 selects SNE.
    """
    def __init__(
        self,
        starts: numpy.typing.NDArray[numpy.int64],
        columns: numpy.typing.NDArray[numpy.int32],
        values: numpy.typing.NDArray[numpy.float32],
        dimension_count: typing.SupportsInt | typing.SupportsIndex,
        dof: typing.SupportsFloat | typing.SupportsIndex,
        angle: typing.SupportsFloat | typing.SupportsIndex | None,
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> None: ...
    def compute_cross_entropy(
        self,
        embedding: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> float: ...
    def compute_gradient(
        self,
        embedding: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> numpy.typing.NDArray[numpy.float32]: ...
    def run_gradient_descent(
        self,
        embedding: numpy.typing.NDArray[numpy.float32],
        velocity: numpy.typing.NDArray[numpy.float32],
        gains: numpy.typing.NDArray[numpy.float32],
        step_count: typing.SupportsInt | typing.SupportsIndex,
        exaggeration: typing.SupportsFloat | typing.SupportsIndex,
        learning_rate: typing.SupportsFloat | typing.SupportsIndex,
        momentum: typing.SupportsFloat | typing.SupportsIndex,
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> float: ...

def assign_dense(
    flows: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    distances: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    config: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
    time_limit: typing.SupportsFloat | typing.SupportsIndex,
    seed: typing.SupportsInt | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.typing.NDArray[numpy.int64]:
    """
    `config` is (item_terms, slot_terms, initial_slots, movable_items).
    """

def assign_sparse(
    flows: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    ],
    slots: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    metric: str,
    neighbor_slots: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    config: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
    time_limit: typing.SupportsFloat | typing.SupportsIndex,
    seed: typing.SupportsInt | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.typing.NDArray[numpy.int64]: ...
def build_huffman_tree(
    counts: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
) -> numpy.typing.NDArray[numpy.int64]: ...
def calibrate_affinities(
    distances: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    perplexities: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[numpy.typing.NDArray[numpy.float32], numpy.typing.NDArray[numpy.float64]]:
    """
    Returns p(j|i) and the sigmas.
    """

def compute_node_counts(
    tree: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    counts: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
) -> numpy.typing.NDArray[numpy.int64]: ...
def count_cells(
    ids: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32],
    offsets: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    counts: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    window: typing.SupportsInt | typing.SupportsIndex,
    begin: typing.SupportsInt | typing.SupportsIndex,
    end: typing.SupportsInt | typing.SupportsIndex,
    sums: numpy.typing.NDArray[numpy.float64],
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.ndarray: ...
def count_phrases(
    previous_counts: tuple[
        tuple[
            typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
            typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        ],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint32],
    ],
    ids: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32],
    offsets: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    keys: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
    counts: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    connectors: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
    delimiter: str,
) -> tuple[
    tuple[numpy.typing.NDArray[numpy.uint8], numpy.typing.NDArray[numpy.int64]],
    numpy.typing.NDArray[numpy.int64],
    numpy.typing.NDArray[numpy.uint32],
]: ...
def discover_words(
    text: bytes,
    classes: typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[
    tuple[numpy.typing.NDArray[numpy.uint8], numpy.typing.NDArray[numpy.int64]],
    numpy.typing.NDArray[numpy.int64],
]: ...
def encode_keys(
    blocks: collections.abc.Sequence[
        tuple[
            typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
            typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        ]
    ],
) -> tuple[
    numpy.typing.NDArray[numpy.int32],
    tuple[numpy.typing.NDArray[numpy.uint8], numpy.typing.NDArray[numpy.int64]],
]: ...
def extend_huffman_tree(
    tree: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    counts: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
) -> numpy.typing.NDArray[numpy.int64]: ...
def extract_words(
    text: bytes,
    classes: typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> bytes: ...
def find_keys(
    queries: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
    candidates: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
) -> numpy.typing.NDArray[numpy.int64]:
    """
    Returns the first index of each query in `candidates`, or -1 if it is absent.
    """

def find_repeated_keys(
    packed: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
) -> numpy.typing.NDArray[numpy.int64]: ...
def find_strongest_flows(
    baskets: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    ],
    item_baskets: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    ],
    neighbor_count: typing.SupportsInt | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.float32]]: ...
def fingerprint_keys(
    packed: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
) -> numpy.typing.NDArray[numpy.uint64]: ...
def fit_cells(
    cells: numpy.ndarray,
    rows: numpy.typing.NDArray[numpy.float32],
    dimension: typing.SupportsInt | typing.SupportsIndex,
    log_total: typing.SupportsFloat | typing.SupportsIndex,
    learning_rate: typing.SupportsFloat | typing.SupportsIndex,
    seed: typing.SupportsInt | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> float: ...
def generate_random_walks(
    starts: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    targets: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32],
    weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    p: typing.SupportsFloat | typing.SupportsIndex,
    q: typing.SupportsFloat | typing.SupportsIndex,
    length: typing.SupportsInt | typing.SupportsIndex,
    walks_per_node: typing.SupportsInt | typing.SupportsIndex,
    seed: typing.SupportsInt | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[
    numpy.typing.NDArray[numpy.uint32],
    numpy.typing.NDArray[numpy.int64],
    tuple[numpy.typing.NDArray[numpy.uint8], numpy.typing.NDArray[numpy.int64]],
    numpy.typing.NDArray[numpy.int64],
]:
    """
    Returns token ids, walk offsets, an empty key list, and node counts.
    """

def get_instruction_set() -> str: ...
def group_events(
    groups: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    items: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    times: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    group_count: typing.SupportsInt | typing.SupportsIndex,
    item_keys: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[
    numpy.typing.NDArray[numpy.uint32],
    numpy.typing.NDArray[numpy.int64],
    tuple[numpy.typing.NDArray[numpy.uint8], numpy.typing.NDArray[numpy.int64]],
    numpy.typing.NDArray[numpy.int64],
]: ...
def hash_keys(
    packed: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
) -> numpy.typing.NDArray[numpy.uint32]: ...
def list_instruction_sets() -> list[str]: ...
def multiply_sparse(
    sparse: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    ],
    dense: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    out: numpy.typing.NDArray[numpy.float32],
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> None: ...
def pack_keys(
    keys: collections.abc.Iterable,
) -> tuple[numpy.typing.NDArray[numpy.uint8], numpy.typing.NDArray[numpy.int64]]: ...
def place_points(
    embedding: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    neighbors: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    p: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    dof: typing.SupportsFloat | typing.SupportsIndex,
    angle: typing.SupportsFloat | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.typing.NDArray[numpy.float32]: ...
def read_rows(
    data: bytes,
    vectors: numpy.typing.NDArray[numpy.float32],
    binary: bool,
    first_row: typing.SupportsInt | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[int, int, bytes]:
    """
    Returns the row count, the number of bytes consumed, and the newline-terminated labels.
    """

def refine_topics(
    counts: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    ],
    table: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    weights: numpy.typing.NDArray[numpy.float32],
    totals: numpy.typing.NDArray[numpy.float32],
    topic_count: typing.SupportsInt | typing.SupportsIndex,
    prior: typing.SupportsFloat | typing.SupportsIndex,
    variational: bool,
    max_steps: typing.SupportsInt | typing.SupportsIndex,
    tolerance: typing.SupportsFloat | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> None: ...
def release_free_memory() -> None:
    """
    Returns freed heap pages to the system.
    """

def remove_padding(
    padded: numpy.typing.NDArray[numpy.float32], columns: typing.SupportsInt | typing.SupportsIndex
) -> None:
    """
    Makes the rows contiguous in place, while holding the GIL.
    """

@typing.overload
def search_self_join(
    points: numpy.typing.NDArray[numpy.float32],
    k: typing.SupportsInt | typing.SupportsIndex,
    cosine: bool,
    approximate: bool,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.float64]]: ...
@typing.overload
def search_self_join(
    points: numpy.typing.NDArray[numpy.float64],
    k: typing.SupportsInt | typing.SupportsIndex,
    cosine: bool,
    approximate: bool,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.float64]]: ...
def sort_keys(
    packed: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
) -> numpy.typing.NDArray[numpy.int64]:
    """
    Returns the indices that sort the keys by their bytes.
    """

def sum_expected_logs(
    p: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    p_totals: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    q: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    q_totals: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    relative: bool,
) -> numpy.typing.NDArray[numpy.float64]:
    """
    Along the last axis, sum p ln q, or sum p ln(q / p), with each row divided by its total.
    """

def sum_pair_distances(
    baskets: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    ],
    slots: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    metric: str,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> float: ...
def sum_tour_lengths(
    baskets: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    ],
    slots: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    metric: str,
    entrance_distances: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> float: ...
def symmetrize_affinities(
    neighbors: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    p: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[
    numpy.typing.NDArray[numpy.int64], numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.float32]
]:
    """
    Returns CSR row offsets, column indices and values.
    """

def take_keys(
    packed: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
    indices: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
) -> tuple[numpy.typing.NDArray[numpy.uint8], numpy.typing.NDArray[numpy.int64]]: ...
def unpack_keys(
    packed: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
    indices: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
) -> list: ...
def write_rows(
    write: collections.abc.Callable,
    labels: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
    vectors: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    binary: bool,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> None: ...
def write_text(
    write: collections.abc.Callable,
    ids: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32],
    offsets: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    keys: tuple[
        typing.Annotated[numpy.typing.ArrayLike, numpy.uint8],
        typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    ],
    begin: typing.SupportsInt | typing.SupportsIndex,
    end: typing.SupportsInt | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> None: ...
