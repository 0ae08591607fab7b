"""Reads edges from tables and adjacency lists."""

import os
import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyarrow import compute

from minent.corpus.graph import EdgeList
from minent.formats.cells import is_number
from minent.formats.columns import Column
from minent.formats.csv_text import CellCountError
from minent.formats.ragged_rows import encode_rows, open_ragged_text
from minent.formats.sniffing import read_head
from minent.formats.table_read import HEADER_REMEDY, CsvOptions, read_table
from minent.formats.tables import ColumnSelector, Table
from minent.utils.files import PathLike
from minent.utils.keys import Key, Keys

# The first name of each role has precedence over the others.
_NAMES_BY_ROLE = {
    "source": (
        "source", "src", "from", "node1", "id1", "start", "head", "source id", "from id", "from node",
        "FromNodeId", "source node",
    ),
    "target": (
        "target", "dst", "dest", "to", "node2", "id2", "end", "tail", "target id", "to id", "to node",
        "ToNodeId", "target node", "destination",
    ),
    "weight": ("weight", "weights", "w", "value", "count", "strength", "rating", "score"),
}  # fmt: skip
_KNOWN_NAMES = ("u", "v", *(name for names in _NAMES_BY_ROLE.values() for name in names))
_REMEDY = (
    "name the columns with source=, target= and, if there is one, weight= (--source, --target, --weight)"
)
_ADJACENCY_HINT = "if each line is a node and its neighbors, give format='adjacency' (--format adjacency)"


@dataclass(frozen=True)
class EdgeColumns:
    """Which columns of an edge table to read. `weight=False` reads no weights."""

    source: ColumnSelector | None
    target: ColumnSelector | None
    weight: ColumnSelector | None
    directed: bool
    header: bool | None = None

    def read_edges(self, data: Any, encoding: str) -> EdgeList:
        """Read a frame or a file. The nodes of a text file are strings."""
        if isinstance(data, str | os.PathLike):
            _reject_other_graph_formats(data)
        selectors = (self.source, self.target, self.weight)
        table = None
        try:
            table = read_table(
                data,
                CsvOptions(encoding, selectors, _KNOWN_NAMES, self.header, HEADER_REMEDY, has_comments=True),
            )
            return self._convert_table(table)
        except ValueError as error:
            is_headerless_text = table is not None and table.origin.is_untyped and not table.has_header
            if is_headerless_text or isinstance(error, CellCountError):
                raise ValueError(f"{error}; {_ADJACENCY_HINT}") from None
            raise

    def _convert_table(self, table: Table) -> EdgeList:
        roles = self._find_roles(table)
        table.log_roles(roles)
        source, target, *weight = table.load_columns(list(roles.values()))
        table.reject_total_row([source])
        (sources, source_keys), (targets, target_keys) = (
            source.encode_keys(target),
            target.encode_keys(source),
        )
        index_by_node = {node: index for index, node in enumerate(dict.fromkeys(source_keys + target_keys))}
        targets = np.array([index_by_node[node] for node in target_keys], np.int32)[targets]
        edges = EdgeList(Keys.from_iterable(index_by_node), sources, targets)
        if table.origin.is_untyped:
            _reject_unspaced_comment(source, sources, source_keys)
            if not any(table.names) and self.header is None:
                _reject_ambiguous_first_row(source, edges)
            elif table.has_header and self.header is self.source is self.target is None:
                _reject_header_of_nodes(table, edges)
        return edges._replace(weights=weight[0].parse_numbers()) if weight else edges

    def _find_roles(self, table: Table) -> dict[str, int]:
        """Return the column of the source, of the target and, if there is one, of the weight."""
        selectors = {"source": self.source, "target": self.target, "weight": self.weight}
        if self.weight is False:
            del selectors["weight"]
        roles = table.find_selected_columns(selectors)
        if len(set(roles.values())) < len(roles):
            table.raise_role_error("has one column in two roles", _REMEDY)
        are_nodes_given = {"source", "target"} <= set(roles)
        for role in selectors:
            if role not in roles and table.has_header:
                column = table.find_named_column(_NAMES_BY_ROLE[role], _REMEDY, roles.values())
                roles |= {} if column is None else {role: column}

        unused = [column for column in table.list_data_columns() if column not in roles.values()]
        if unassigned_roles := [role for role in ("source", "target") if role not in roles]:
            if not table.has_header and not roles and len(unused) == 3:
                weight_column = unused.pop()
                roles |= {"weight": weight_column} if "weight" in selectors else {}
            # Under other names, the order of two columns matters only if it gives the direction.
            needs_names = self.directed and table.has_header and len(unassigned_roles) == 2
            lacks_names = needs_names and unused != table.match_columns(("u", "v"))
            if len(unused) != len(unassigned_roles) or lacks_names:
                table.raise_role_error("does not identify the columns of the nodes", _REMEDY)
            roles |= dict(zip(unassigned_roles, unused, strict=True))
        elif unused and "weight" not in roles and self.weight is None and not are_nodes_given:
            warnings.warn(
                f"{table.origin.name} has no weight column, and {table.format_labels(unused)} is not read; "
                "give weight= a column, or False (--weight)",
                stacklevel=2,
            )
        return {role: roles[role] for role in selectors if role in roles}


def read_adjacency_list(path: PathLike, encoding: str) -> EdgeList:
    """Read a node and its neighbors from each line."""
    ids, offsets, nodes = encode_rows([open_ragged_text(path, encoding, has_comments=True)])
    offsets = np.unique(offsets)
    if len(ids) and all(str(nodes[index]).endswith(":") for index in ids[offsets[:-1][:20]]):
        raise ValueError(f"{path} has a colon after the first node of each line; remove those colons")
    sources = np.repeat(ids[offsets[:-1]], np.diff(offsets) - 1)
    return EdgeList(Keys.from_iterable(nodes), sources, np.delete(ids, offsets[:-1]))


def _reject_other_graph_formats(path: PathLike) -> None:
    head = read_head(path)
    if head.lower().startswith(b"%%matrixmarket"):
        raise ValueError(f"{path} is a Matrix Market file; give Node2Vec scipy.io.mmread(path)")
    if re.match(rb"[^\r\n]* \{('.*)?\}[\r\n]", head):
        raise ValueError(
            f"{path} has networkx's dicts of attributes; write it with write_weighted_edgelist, "
            "or write_edgelist(data=False), or give Node2Vec the graph itself"
        )


def _reject_unspaced_comment(source: Column, codes: Any, keys: list[Key]) -> None:
    """A node may be called #ml, but among numeric nodes that starts a comment."""
    if source.is_numeric and compute.any(compute.match_substring_regex(source.values, r"\A[#%]")).as_py():
        code = next(code for code, key in enumerate(keys) if str(key).startswith(("#", "%")))
        source.raise_cell_error(int(np.argmax(codes == code)), "may start a comment; put a space after its #")


def _reject_header_of_nodes(table: Table, edges: EdgeList) -> None:
    """Raise if the header may be an edge, as "start end" is where a node is called start."""
    names = [name for name in table.names if name]
    nodes = [name for name in names if len(name) > 1 and edges.keys.find(name) >= 0]
    if nodes and len(names) == 2:
        raise ValueError(
            f"{table.origin.name} has the node {nodes[0]!r:.40}, so its first row may be a header or an "
            f"edge; {HEADER_REMEDY}"
        )


def _reject_ambiguous_first_row(source: Column, edges: EdgeList) -> None:
    """Raise if the first row of a table without a header may be a header, or the node and edge counts."""
    first_nodes = [edges.sources[0], edges.targets[0]]
    first_cells = list(map(str, edges.keys.get_keys(first_nodes)))
    is_used = [(edges.sources[1:] == node).any() or (edges.targets[1:] == node).any() for node in first_nodes]
    other_row_count, other_node_count = len(edges.sources) - 1, len(edges.keys) - is_used.count(False)
    if first_cells == [str(other_node_count), str(other_row_count)] and not is_used[1]:
        source.raise_cell_error(
            0, "may start the counts of nodes and edges; delete that line, or give header=False"
        )
    stems = {cell[:-1] for cell in first_cells}  # as in "gene1 gene2"
    is_numbered_pair = [cell[-1] for cell in first_cells] == ["1", "2"] and len(stems) == 1
    has_own_stem = is_numbered_pair and not any(
        str(key).startswith(tuple(stems)) for key in edges.keys.as_list if key not in first_cells
    )
    is_text = (source.origin.delimiter != " " or has_own_stem) and not any(map(is_number, first_cells))
    if is_text and other_row_count and not any(is_used):
        source.raise_cell_error(0, f"may start a header or an edge; {HEADER_REMEDY}")
