"""Converts any graph that `Node2Vec` accepts to a `Graph`."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minent.corpus.graph import EdgeList, Graph
from minent.utils.containers import as_array, as_python_values, is_frame, is_pandas, is_sparse, sort_if_set
from minent.utils.keys import Keys, is_key
from minent.utils.validation import check_available_memory
lazy from minent.corpus.edge_tables import EdgeColumns, read_adjacency_list

GRAPH_FORMATS = ("edges", "adjacency")
# A lower bound for a node's key, walks and vectors. A sparse matrix can declare any number of nodes.
_BYTES_PER_NODE = 512
_SHAPE_REMEDY = "give two nodes and perhaps a weight a row, or a matrix as scipy.sparse.csr_array(matrix)"


@dataclass(frozen=True)
class GraphReader:
    """`Node2Vec` documents the fields."""

    directed: bool | None = None
    source: str | int | None = None
    target: str | int | None = None
    weight: str | int | None = None
    format: str = "edges"
    header: bool | None = None

    def read_graph(self, data: Any, encoding: str = "utf-8") -> Graph:
        """With `directed=None`, a matrix is directed, edges are not, and a networkx graph decides."""
        if is_sparse(data):
            edges, directed = _convert_matrix(data), self.directed is not False
        elif hasattr(data, "is_directed"):
            triples = data.edges(data=True)
            edges = self._convert_tuples(triples, nodes=data)
            directed = data.is_directed() and self.directed is not False
        else:
            edges, directed = self._read_edges(data, encoding), bool(self.directed)
        return Graph.from_edges(edges._replace(weights=None) if self.weight is False else edges, directed)

    def _read_edges(self, data: Any, encoding: str) -> EdgeList:
        if _is_keyed_series(data):
            return self._convert_items(list(data.items()))
        if self.format == "adjacency" and not isinstance(data, Mapping):
            return self._read_adjacency_lists(data, encoding)
        if not (isinstance(data, str | os.PathLike | Mapping | np.ndarray) or is_frame(data)):
            data = list(as_python_values(data))
        if (table := self._find_table(data)) is not None:
            columns = EdgeColumns(self.source, self.target, self.weight, bool(self.directed), self.header)
            return columns.read_edges(table, encoding)
        if isinstance(data, Mapping):
            return self._convert_items(list(data.items()))
        if isinstance(data, np.ndarray) and data.dtype.kind in "biuf":
            return _convert_array(as_array("the array of edges", data))
        edges = self._convert_tuples(data.tolist() if isinstance(data, np.ndarray) else data)
        if self.weight is not False:
            _reject_multigraph_keys(edges)
        return edges

    def _find_table(self, data: Any) -> Any:
        """Return `data` in a form for `read_table`, if its fields have names or the arguments select some."""
        if is_frame(data):
            if is_pandas(data) and data.index.equals(data.columns):
                _reject_adjacency_matrix(data.to_numpy())
            return data
        if isinstance(data, str | os.PathLike):
            return data
        has_selectors = self.source is not None or self.target is not None or type(self.weight) is int
        if isinstance(data, Mapping):
            has_columns = isinstance(data, dict) and (has_selectors or {"source", "target"} <= data.keys())
            return data if has_columns else None
        if isinstance(data, np.ndarray) and data.dtype.names:
            return {name: data[name] for name in data.dtype.names}
        if not len(data):
            return None
        if isinstance(data[0], Mapping):
            names = dict.fromkeys(name for row in data for name in row)
            return {name: [row.get(name) for row in data] for name in names}
        if not (has_selectors or hasattr(data[0], "_fields")):
            return None
        if len(set(map(len, data))) > 1:
            raise ValueError("the edges differ in length, so their columns cannot be selected")
        labels = getattr(data[0], "_fields", None) or [f"column_{index}" for index in range(len(data[0]))]
        return dict(zip(labels, map(list, zip(*data, strict=True)), strict=True))

    def _read_adjacency_lists(self, data: Any, encoding: str) -> EdgeList:
        if isinstance(data, str | os.PathLike):
            return read_adjacency_list(data, encoding)
        if is_frame(data):
            raise TypeError("format='adjacency' takes a text file, a dict or lists, not a table")
        return self._convert_items([(row[0], row[1:]) for row in map(list, data) if row])

    def _convert_items(self, items: list[tuple[Any, Any]]) -> EdgeList:
        nodes = [key for key, _ in items if not isinstance(key, tuple | frozenset)]
        return self._convert_tuples(_flatten_items(items), nodes)

    def _convert_tuples(self, rows: Iterable[Any], nodes: Iterable[Any] = ()) -> EdgeList:
        """Each row is two nodes, and perhaps a weight or a dict of attributes, after a multigraph's key."""
        attribute = self.weight if isinstance(self.weight, str) else "weight"
        sources, targets, weights = [], [], []
        has_attribute = False
        for index, row in enumerate(rows):
            fields = row if type(row) is tuple else _list_fields(row)
            if not (len(fields) in (2, 3) or (len(fields) == 4 and isinstance(fields[3], Mapping))):
                raise ValueError(
                    f"edge {index} is {row!r:.60}; give two nodes and perhaps a weight, "
                    "or for a node and its neighbors, format='adjacency'"
                )
            weight = fields[-1] if len(fields) > 2 else 1
            if type(weight) not in (int, float) and isinstance(weight, Mapping):  # the second test is slow
                has_attribute |= attribute in weight
                weight = weight.get(attribute, 1)
            sources.append(fields[0])
            targets.append(fields[1])
            weights.append(weight)
        if isinstance(self.weight, str) and self.weight != "weight" and not has_attribute:
            raise ValueError(f"no edge has the attribute weight={self.weight!r}")
        distinct_nodes = dict.fromkeys(itertools.chain(nodes, sources, targets))
        index_by_node = {_convert_node(node): index for index, node in enumerate(distinct_nodes)}
        source_ids, target_ids = (
            np.fromiter(map(index_by_node.__getitem__, part), np.int64) for part in (sources, targets)
        )
        weight_array = None if self.weight is False else _convert_weights(weights)
        return EdgeList(Keys.from_iterable(index_by_node), source_ids, target_ids, weight_array)


def _is_keyed_series(data: Any) -> bool:
    """Return whether `data` is a Series whose index has the nodes, as after `groupby`."""
    return is_pandas(data) and data.ndim == 1 and (any(data.index.names) or data.index.dtype.kind not in "iu")


def _flatten_items(items: list[tuple[Any, Any]]) -> Iterator[tuple[Any, ...]]:
    """Yield the edges of {(u, v): weight}, of networkx's `edges`, of {u: [v]} or of {u: {v: weight}}."""
    for key, value in items:
        if isinstance(key, tuple | frozenset):
            yield *list(sort_if_set(key))[:2], value
        elif isinstance(value, Mapping):
            yield from ((key, neighbor, weight) for neighbor, weight in value.items())
        elif isinstance(value, Iterable) and not isinstance(value, str):
            yield from ((key, neighbor) for neighbor in sort_if_set(value))
        else:
            raise TypeError(f"the node {key!r:.40} maps to {value!r:.40}; give a list of its neighbors")


def _list_fields(row: Any) -> list[Any]:
    return [row] if isinstance(row, str) or not isinstance(row, Iterable) else list(sort_if_set(row))


def _convert_node(node: Any) -> Any:
    if is_key(node):
        return node
    if isinstance(node, float) and node.is_integer() and abs(node) < 2**53:  # a row of a float array
        return int(node)
    raise TypeError(f"the node {node!r:.40} is not a string or an integer; relabel the nodes, as with str")


def _convert_weights(weights: list[Any]) -> NDArray[np.float64]:
    try:
        return np.fromiter(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"the third field of an edge must be its weight ({error}); "
            "give weight=False to ignore it, or format='adjacency' if it is a neighbor"
        ) from None


def _reject_multigraph_keys(edges: EdgeList) -> None:
    """`list(graph.edges)` of a multigraph has (u, v, key), and every pair has a key of 0."""
    assert edges.weights is not None
    if zero_count := np.count_nonzero(edges.weights == 0):
        pairs = np.unique(edges.sources * len(edges.keys) + edges.targets)
        if zero_count == len(pairs):
            raise ValueError(
                "every pair of nodes has an edge whose third field is 0, like a multigraph's keys; "
                "give Node2Vec the graph itself, or weight=False"
            )


def _convert_matrix(matrix: Any) -> EdgeList:
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"an adjacency matrix must be square, not {matrix.shape}")
    node_count = matrix.shape[0]
    remedy = "each row is a node, so give the edges instead: np.column_stack(matrix.nonzero())"
    check_available_memory(_BYTES_PER_NODE * node_count, f"a graph of {node_count:,} nodes", remedy)
    entries = matrix.tocoo()
    weights = entries.data.astype(np.float64)
    return EdgeList(Keys.from_iterable(range(node_count)), entries.row, entries.col, weights)


def _reject_adjacency_matrix(array: NDArray[Any]) -> None:
    if (
        array.shape in ((2, 2), (3, 3))
        and array.dtype.kind in "biuf"
        and array.max() <= 1
        and not array.trace()
    ):
        raise ValueError(f"the edges look like an adjacency matrix; {_SHAPE_REMEDY}")


def _convert_array(edges: NDArray[Any]) -> EdgeList:
    _reject_adjacency_matrix(edges)
    if edges.ndim != 2 or edges.shape[1] not in (2, 3) or not len(edges):
        raise ValueError(f"the edges have shape {edges.shape}; {_SHAPE_REMEDY}")
    endpoints = edges[:, :2]
    if endpoints.dtype.kind == "f":
        is_exact = np.abs(endpoints) < 2.0 ** np.finfo(endpoints.dtype).nmant
        if not (is_integral := (is_exact & (endpoints == np.round(endpoints))).all(axis=1)).all():
            raise ValueError(f"edge {is_integral.argmin()} has a node that is missing, or not a whole number")
        endpoints = endpoints.astype(np.int64)
    nodes, ids = np.unique(endpoints.T.ravel(), return_inverse=True)
    weights = edges[:, 2].astype(np.float64) if edges.shape[1] == 3 else None
    return EdgeList(Keys.from_iterable(nodes), ids[: len(edges)], ids[len(edges) :], weights)
