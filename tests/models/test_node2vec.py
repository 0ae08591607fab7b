import itertools
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import assert_interruptible
from scipy import sparse, stats
from scipy.io import mmwrite

from minent import KeyedVectors, Node2Vec
from minent.cli import main

EDGES = [(0, 1, 1.0), (1, 2, 2.0), (2, 0, 0.5), (2, 3, 3.0)]


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 0.25), (0.01, 4), (4, 0.5), (1e6, 1e6)])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_walks_match_transition_probabilities(p, q, weighted, directed):
    rng = np.random.default_rng(1)
    adjacency = (rng.random((7, 7)) < 0.5) * (rng.random((7, 7)) + 0.1 if weighted else 1.0)
    adjacency = adjacency if directed else np.triu(adjacency) + np.triu(adjacency, 1).T
    walks = list(Node2Vec(p=p, q=q, walk_length=20, num_walks=400).walks(sparse.csr_array(adjacency)))
    transition_counts = Counter(
        triple for walk in walks for triple in zip([-1, *walk], walk, walk[1:], strict=False)
    )
    chi_square = degrees_of_freedom = 0
    for previous, current in {triple[:2] for triple in transition_counts}:
        bias = (
            1
            if previous < 0
            else np.where(np.arange(7) == previous, 1 / p, np.where(adjacency[previous] > 0, 1, 1 / q))
        )
        observed = np.array([transition_counts[previous, current, successor] for successor in range(7)])
        expected = observed.sum() * adjacency[current] * bias / (adjacency[current] * bias).sum()
        assert observed[expected < 0.01].sum() <= 1
        assert not observed[adjacency[current] == 0].any()
        is_testable = expected > 5
        chi_square += ((observed - expected)[is_testable] ** 2 / expected[is_testable]).sum()
        degrees_of_freedom += max(is_testable.sum() - 1, 0)
    assert stats.chi2.sf(chi_square, degrees_of_freedom) > 1e-4


def test_walks_stop_at_sinks_and_isolated_nodes():
    graph = nx.DiGraph([("a", "b"), ("b", "c")])
    graph.add_node("isolated")
    model = Node2Vec(graph, num_walks=1)
    assert list(model.walks(graph)) == [["a", "b", "c"], ["b", "c"], ["c"], ["isolated"]]
    assert [key for key in model.wv if not model.wv[key].any()] == ["isolated"]


def test_graph_formats_give_identical_walks(tmp_path):
    graph = nx.Graph()
    graph.add_weighted_edges_from(EDGES)
    frame = pd.DataFrame(EDGES, columns=["Source", "Target", "Weight"])
    frame.assign(note="x").to_csv(tmp_path / "a.csv", sep=";", decimal=",")
    frame.set_axis(["u", "v", "weight"], axis=1).to_csv(tmp_path / "b.csv", index=False)
    (tmp_path / "c.txt").write_text(
        "# a comment\n" + "".join(f"{source} {target}  {weight}\n" for source, target, weight in EDGES)
    )
    symmetric_edges = EDGES + [(target, source, weight) for source, target, weight in EDGES]
    graph_inputs = [
        EDGES,
        symmetric_edges,
        np.array(EDGES),
        frame.iloc[:, ::-1],
        graph,
        nx.to_scipy_sparse_array(graph),
        *sorted(tmp_path.iterdir()),
    ]
    walks = [
        [list(map(int, walk)) for walk in Node2Vec(p=2).walks(graph_input)] for graph_input in graph_inputs
    ]
    assert all(other == walks[0] for other in walks)
    assert list(Node2Vec(p=2, workers=1).walks(EDGES)) == walks[0]


def test_cli_vectors_separate_communities(tmp_path):
    nx.write_edgelist(nx.planted_partition_graph(4, 25, 0.4, 0.01, seed=0), tmp_path / "edges", data=False)
    assert (
        main(
            [
                "train",
                "--model",
                "node2vec",
                "-train",
                str(tmp_path / "edges"),
                "--q",
                "2",
                "-o",
                str(tmp_path / "v"),
            ]
        )
        == 0
    )
    wv = KeyedVectors.load_word2vec_format(tmp_path / "v")
    assert (
        np.mean([int(source) // 25 == int(target) // 25 for source, target, _ in wv.neighbor_rows(topn=5)])
        > 0.97
    )


def test_walks_scale_to_high_degree_node():
    star_edges = np.column_stack([np.zeros(100_000, int), np.arange(1, 100_001)])
    assert Node2Vec(p=0.5, q=2, num_walks=1, walk_length=6).walks(star_edges).total_words == 600_006


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ([(0, 1, -1)], "from 0 to 1 weighs -1"),
        ([(0, 1, np.nan)], "weighs nan"),
        (np.array([[0.5, 1]]), "not a whole number"),
        (np.ones((5, 5)), "csr_array"),
        (sparse.csr_array((2, 3)), "square"),
        (nx.empty_graph(3), "no edges"),
        (nx.grid_2d_graph(2, 2), "relabel"),
    ],
)
def test_invalid_graph_raises_type_or_value_error(graph, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Node2Vec(graph)


def test_walk_generation_is_interruptible():
    edges = list(itertools.combinations(range(300), 2))
    with assert_interruptible():
        Node2Vec(q=1e-6, num_walks=200).walks(edges)


def test_ambiguous_header_raises_value_error(tmp_path):
    (path := tmp_path / "edges.csv").write_text("user,item\na,b\nb,c\n")
    with pytest.raises(ValueError, match="a header or an edge"):
        Node2Vec(path)
    path.write_text("root 1\n1 2\n2 3\n")
    assert "root" in Node2Vec(path).wv


def test_unsupported_file_format_error_names_remedy(tmp_path):
    mmwrite(tmp_path / "graph.mtx", nx.to_scipy_sparse_array(nx.karate_club_graph()))
    with pytest.raises(ValueError, match="mmread"):
        Node2Vec(tmp_path / "graph.mtx")
    for graph in (nx.karate_club_graph(), nx.path_graph(4)):
        nx.write_edgelist(graph, tmp_path / "edges")
        with pytest.raises(ValueError, match="write_weighted_edgelist"):
            Node2Vec(tmp_path / "edges")


def test_pandas_edge_list_skips_index(tmp_path):
    (path := tmp_path / "edges.csv").write_text(",0,1\n0,10,20\n1,20,30\n")
    assert sorted(Node2Vec().walks(path).keys) == ["10", "20", "30"]
