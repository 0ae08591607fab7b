import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from minent import Node2Vec
from minent.cli import main

TRIANGLE = {("1", "2"): 50, ("1", "3"): 60, ("2", "4"): 70}
ROWS = "1 2 50\n1 3 60\n2 4 70\n"


def estimate_step_probabilities(graph, **options):
    """Return the frequency of each second node of a walk, given its first node."""
    walks = Node2Vec(walk_length=2, num_walks=4000, **options).walks(graph)
    steps = pd.DataFrame([list(map(str, walk)) for walk in walks if len(walk) == 2])
    return steps.groupby(0)[1].value_counts(normalize=True).to_dict()


def assert_has_edges(graph, weights, **options):
    if not options.get("directed"):
        weights = weights | {(target, source): weight for (source, target), weight in weights.items()}
    totals = pd.Series(weights).groupby(level=0).sum()
    expected = {edge: weight / totals[edge[0]] for edge, weight in weights.items()}
    assert estimate_step_probabilities(graph, **options) == pytest.approx(expected, abs=0.03)


@pytest.fixture
def write_edges(tmp_path):
    def write_edges(text):
        (path := tmp_path / "edges.txt").write_bytes(text.encode())
        return path

    return write_edges


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("# north\n1 2 50\n% east\n1 3 60 # paved\n  # south, at last\n2 4 70\n#\n", {}),
        ("Roads of the valley\n\n" + ROWS.replace(" ", "\t"), {}),
        ("1 2 50,0\n1 3 60,0\n2 4 70,0\n", {}),
        ("weight,u,v\n50,1,2\n60,1,3\n70,2,4\n", {"directed": True}),
        ("count,weight,target,source\n1,50,2,1\n9,60,3,1\n1,70,4,2\n", {"directed": True}),
        (
            "km,b,a\n50,2,1\n60,3,1\n70,4,2\n",
            {"source": "a", "target": "b", "weight": "km", "directed": True},
        ),
        ("50,,2,1,x\n60,,3,1,x\n70,,4,2,x\n", {"source": 4, "target": "3", "weight": 1, "directed": True}),
        ('"from" "to" "weight"\n"a" 1 2 50\n"b" 1 3 60\n"c" 2 4 70\n', {}),
        ("# weight source target\n50 1 2\n60 1 3\n70 2 4\n", {"directed": True}),
        (",0,1,2\n0,1,2,50\n1,1,3,60\n2,2,4,70\n", {"directed": True}),
        ("0,1,2\n1,2,50\n1,3,60\n2,4,70\n", {"header": True}),
        ("source,target,weight\n1,2.0,50\n1,3.0,60\n2,4.0,70\n", {}),
        ("source;target;weight\n1;2;50\nsource;target;weight\n1;3;60;;\n;;\n2;4;70\n", {}),
    ],
)
def test_edge_file_variants_give_the_same_graph(write_edges, text, options):
    assert_has_edges(write_edges(text), TRIANGLE, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("4 4\n" + ROWS, "line 1"),
        ("4\n" + ROWS, "line 1"),
        ("3 4\n0 1\n1 2\n2 0\n0 2\n", "line 1.*counts of nodes and edges"),
        ("km,a,b\n50,1,2\n", "'km', 'a', 'b'.*source=, target="),
        ("u,v,km\n1,2,50\n", "'km'.*weight="),
        ("source,target,count,score\n1,2,3,4\n", "may be the weight.*weight="),
        ("source target\na b 5\nc d 6\n", "line 2 has 3 cells"),
        ("gene1 gene2\nTP53 MDM2\nMDM2 ATM\n", "header=True"),
        ("1 2 3 4\n2 3\n3 4\n4\n", "format='adjacency'"),
        ("1 2\n2 3 4 5\n3 4\n", "format='adjacency'"),
        ("a b c\nb c\nc d\n", "format='adjacency'"),
        ("1 2\n2 3\n#south side\n3 4\n", "line 3.*comment"),
        ("0,1,2\n1,2,50\n1,3,60\n", "line 1.*header=True"),
        ("0,1\n1,2\n1,3\n", "line 1.*header=True"),
        ("0,1\n0,1\n0,2\n", "line 1.*header=True"),
        ("start end\nstart hall\nhall end\n", "'start'.*header=True"),
        ("source,target\nx,y\nTarget,Source\nz,x\n", "line 3 repeats the header"),
        ("source,target\nx,y\nSOURCE,TARGET\nz,x\n", "line 3 repeats the header"),
        ("source,target\n1,2\n2,NA\n", "line 3.*missing id"),
    ],
)
def test_ambiguous_edge_file_error_names_the_cause(write_edges, text, message):
    with pytest.raises(ValueError, match=message):
        Node2Vec().walks(write_edges(text))


def test_nodes_keep_their_spelling(write_edges):
    walks = Node2Vec().walks(write_edges('#ml NA\nNA \'@ann\n007 null\n" #ml\nx "\n'))
    assert set(walks.keys) == {"#ml", "NA", "'@ann", "007", "null", '"', "x"}


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("0,1\n0,2\n", "0 1 2"),
        ("0,1\n1,2\n2,3\n", "0 1 2 3"),
        ("0 1 2\n5 6 1\n", "0 1 5 6"),
        ("0,0 0,1\n0,1 1,1\n", "0,0 0,1 1,1"),
    ],
)
def test_first_edge_is_kept(write_edges, text, nodes):
    assert set(Node2Vec().walks(write_edges(text)).keys) == set(nodes.split())


def test_direction_needs_known_column_names():
    frame = pd.DataFrame({"cited": [1, 1], "citing": [2, 3]})
    assert_has_edges(frame, {("1", "2"): 1, ("1", "3"): 1})
    with pytest.raises(ValueError, match="'cited', 'citing'.*source="):
        Node2Vec(directed=True).walks(frame)


def test_weight_false_ignores_the_third_column(write_edges):
    assert_has_edges(write_edges("1 2 900000000\n1 3 1\n"), {("1", "2"): 1, ("1", "3"): 1}, weight=False)


def test_adjacency_lists_are_read(tmp_path):
    graph = nx.Graph([(1, 2), (1, 3), (1, 4), (2, 3)])
    graph.add_node(9)
    nx.write_adjlist(graph, path := tmp_path / "graph.adjlist")
    expected = {(str(source), str(target)): 1 for source, target in graph.edges}
    for data in (path, [[1, 2, 3, 4], [2, 3], [9]], nx.to_dict_of_lists(graph), nx.to_dict_of_dicts(graph)):
        assert_has_edges(data, expected, format="adjacency")
        assert len(Node2Vec(format="adjacency").walks(data).keys) == 5


def test_containers_keep_their_weights(tmp_path):
    graph = nx.Graph()
    graph.add_weighted_edges_from([(1, 2, 5), (1, 3, 60), (2, 4, 70)])
    frame = nx.to_pandas_edgelist(graph)
    frame.to_parquet(tmp_path / "edges.parquet")
    weights = {(source, target): weight for source, target, weight in graph.edges(data="weight")}
    for data in (
        graph.edges,
        graph.edges(data=True),
        nx.MultiGraph(graph).edges,
        nx.MultiGraph(graph).edges(keys=True, data=True),
        weights,
        pd.Series(weights),
        frame.astype(float),
        frame.set_index(["source", "target"]),
        pl.from_pandas(frame).lazy(),
        frame.to_dict("records"),
        frame.to_dict("list"),
        frame.to_records(),
        list(frame.itertuples()),
        pa.table(frame),
        tmp_path / "edges.parquet",
    ):
        assert_has_edges(data, TRIANGLE | {("1", "2"): 5})


def test_weight_names_a_networkx_attribute():
    graph = nx.Graph([(1, 2, {"km": 1, "weight": 9}), (1, 3, {"km": 3})])
    assert_has_edges(graph, {("1", "2"): 1, ("1", "3"): 3}, weight="km")
    with pytest.raises(ValueError, match="weight='miles'"):
        Node2Vec(weight="miles").walks(graph)


def test_multigraph_keys_are_not_weights():
    graph = nx.MultiGraph([("a", "b"), ("a", "b"), ("a", "c")])
    assert_has_edges(graph.edges, {("a", "b"): 2, ("a", "c"): 1})
    with pytest.raises(ValueError, match="multigraph's keys"):
        Node2Vec().walks(list(graph.edges))


def test_undirected_rows_add_up_in_both_directions():
    assert_has_edges([("a", "b")] * 5 + [("b", "a")] * 5 + [("a", "c")] * 10, {("a", "b"): 1, ("a", "c"): 1})
    edges = [("a", "b", 1), ("a", "c", 3)]
    expected = {("a", "a"): 2, ("a", "b"): 1, ("a", "c"): 3}
    assert_has_edges([("a", "a", 2), *edges], expected)
    assert_has_edges([("a", "a", 2), *edges, *((v, u, weight) for u, v, weight in edges)], expected)


def test_huge_sparse_shape_raises_memory_error():
    with pytest.raises(MemoryError, match="10,000,000,000 nodes"):
        Node2Vec(sparse.coo_array(([1.0], ([0], [1])), (10**10, 10**10)))


def test_small_dense_adjacency_matrix_raises_value_error():
    with pytest.raises(ValueError, match="csr_array"):
        Node2Vec(np.ones((3, 3)) - np.eye(3))


def test_saved_model_keeps_its_columns(tmp_path):
    frame = pd.DataFrame({"km": [5, 6], "a": ["x", "y"], "b": ["y", "z"]})
    Node2Vec(frame, source="a", target="b", weight="km", vector_size=4).save(tmp_path / "model")
    model = Node2Vec.load(tmp_path / "model")
    model.update(frame.replace("z", "new"))
    assert set(model.wv) == {"x", "y", "z", "new"}


def test_train_command_prints_the_columns(write_edges, tmp_path, capsys):
    arguments = ["train", "--model", "node2vec", "-train", str(write_edges("km,a,b\n5,x,y\n6,y,z\n"))]
    arguments += ["--source", "a", "--target", "3", "--weight", "False", "-o", str(tmp_path / "nodes")]
    assert main(arguments) == 0
    assert "source: 'a'; target: 'b'; unused: 'km'" in capsys.readouterr().err
    assert main([*arguments, "--debug", "0"]) == 0
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    "text", ["0,1\nx,y\ny,z\n", ",a,b\n0,x,y\n1,y,z\n", '"","V1","V2"\n"1","x","y"\n"2","y","z"\n']
)
def test_default_header_of_an_export_is_not_an_edge(write_edges, text):
    assert set(Node2Vec().walks(write_edges(text)).keys) == {"x", "y", "z"}


def test_decimal_ids_are_not_converted_in_one_column(write_edges):
    assert set(Node2Vec().walks(write_edges("1.0,1.1\n2.0,1.0\n")).keys) == {"1.0", "1.1", "2.0"}


def test_column_numbers_apply_to_lists_and_arrays():
    rows = [(weight, int(source), int(target)) for (source, target), weight in TRIANGLE.items()]
    for data in (rows, iter(rows), np.array(rows)):
        assert_has_edges(data, TRIANGLE, source=2, target=3, weight=1)


def test_series_index_has_the_nodes():
    frame = pd.DataFrame({"a": list("xxx"), "b": list("yyz"), "w": [1, 2, 3]})
    assert_has_edges(frame.set_index(["a", "b"])["w"], {("x", "y"): 1, ("x", "z"): 1})
    assert_has_edges(frame.groupby("a")["b"].apply(list), {("x", "y"): 2, ("x", "z"): 1})
