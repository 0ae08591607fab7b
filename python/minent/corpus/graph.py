"""`Graph`: an adjacency matrix with a key for each node."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_array, diags_array

from minent.utils.arrays import Doubles, Indices
from minent.utils.keys import Keys

_MAX_WEIGHT = 1e290  # so that sums stay finite


class EdgeList(NamedTuple):
    """Edge e goes from `keys[sources[e]]` to `keys[targets[e]]`. Without `weights`, each weighs 1."""

    keys: Keys
    sources: NDArray[Any]
    targets: NDArray[Any]
    weights: Doubles | None = None


@dataclass
class Graph:
    """Node v's edges are [starts[v], starts[v + 1]), sorted by target. Equal weights are omitted."""

    keys: Keys
    starts: Indices
    targets: NDArray[np.uint32]
    weights: Doubles

    @classmethod
    def from_edges(cls, edges: EdgeList, directed: bool) -> Graph:
        """Sum repeated edges. In an undirected graph, (a, b) and (b, a) are the same edge."""
        keys, sources, targets, weights = edges
        values = np.ones(len(sources)) if weights is None else weights
        if len(invalid_edges := np.flatnonzero(~((values >= 0) & (values < _MAX_WEIGHT)))):
            endpoints = keys.get_keys([sources[invalid_edges[0]], targets[invalid_edges[0]]])
            raise ValueError(
                f"the edge from {endpoints[0]!r} to {endpoints[1]!r} weighs {values[invalid_edges[0]]}; "
                "a weight must be finite and not negative"
            )
        if not values.any():
            raise ValueError("the graph has no edges")
        matrix = csr_array((values, (sources, targets)), (len(keys),) * 2)
        matrix = matrix if directed else _symmetrize_matrix(matrix)
        matrix.eliminate_zeros()
        matrix.sort_indices()
        is_unweighted = matrix.data.min() == matrix.data.max()
        return cls(
            keys,
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.uint32),
            matrix.data[: 0 if is_unweighted else None],
        )


def _symmetrize_matrix(matrix: Any) -> Any:
    """Return A + A', with each loop counted as often as the other edges were listed."""
    transposed = matrix.T.tocsr()
    lists_both_ways = np.array_equal(matrix.indptr, transposed.indptr) and np.array_equal(
        matrix.indices, transposed.indices
    )
    total = matrix + transposed
    return total / 2 if lists_both_ways else (total - diags_array(matrix.diagonal())).tocsr()
