import itertools
import math

import numpy as np
import pandas as pd
import pytest
from helpers import make_topic_sentences

from minent import Item2Vec, KeyedVectors
from minent.cli import main

BASKETS = make_topic_sentences(1500, 4)


@pytest.mark.parametrize("options", [{}, {"hs": 1, "negative": 0}, {"geometry": "euclidean"}])
def test_recommend_returns_exact_probabilities(options):
    """Ranking by cosine, or by scores without the noise correction, would put the rarest item first."""
    rng = np.random.default_rng(0)
    probabilities = {"bread": 0.55, "milk": 0.3, "honey": 0.15}
    baskets = [
        ["jam", str(other)] for other in rng.choice(list(probabilities), 3000, p=list(probabilities.values()))
    ]
    model = Item2Vec(baskets + BASKETS * 3, vector_size=16, workers=1, **options)
    assert model.recommend("jam", 3) == [
        (key, pytest.approx(p, abs=0.08)) for key, p in probabilities.items()
    ]


def test_recommend_excludes_query_items():
    model = Item2Vec(BASKETS)
    recommendations = model.recommend(["t0w0", "unknown", "t0w1"], 100)
    assert len(recommendations) == 48
    assert sum(probability for _, probability in recommendations) == pytest.approx(1, abs=1e-4)
    assert {key for key, _ in recommendations[:8]} == {f"t0w{i}" for i in range(2, 10)}
    assert model.recommend(list(model.wv)) == []
    with pytest.raises(KeyError):
        model.recommend(["unknown"])


def test_order_column_enables_next_item_prediction(tmp_path):
    rows = [(user, (user + step) % 30, step) for user in range(600) for step in range(4)]
    events = pd.DataFrame(rows, columns=["user", "sku", "step"]).sample(frac=1, random_state=0)
    Item2Vec(events, group="user", item="sku", order="step").save(tmp_path / "model")
    model = Item2Vec.load(tmp_path / "model")
    assert [model.recommend([sku], 1)[0][0] for sku in range(29)] == list(range(1, 30))
    scores = model.update(events).evaluate(events, topn=1, train=events)
    assert (
        scores["model"].hit_rate == scores["co-occurrence"].hit_rate == 1 > 10 * scores["popularity"].hit_rate
    )


def test_context_spans_basket_with_linear_pair_count():
    basket = list(range(1000))
    model = Item2Vec([basket] * 20, epochs=1, window=3)
    assert round(model.get_latest_training_loss() / model.history[0]["loss"]) == 20 * (6 * 1000 - 12)
    baskets = [[f"first{i % 5}", *map(str, range(10)), f"last{i % 5}"] for i in range(2000)]
    ranking = [key for key, _ in Item2Vec(baskets).recommend("first2", 20)]
    assert next(key for key in ranking if key.startswith("last")) == "last2"


def test_evaluate_matches_reference_implementation():
    model, test_baskets = (
        Item2Vec(BASKETS, epochs=2),
        [*make_topic_sentences(60, 3, seed=1), ["t0w0", "new"], ["t0w0"]],
    )
    item_sets = [set(basket) for basket in test_baskets if len(set(basket)) > 1]
    pair_counts = {
        pair: sum(set(pair) <= set(basket) for basket in BASKETS)
        for pair in itertools.permutations(model.wv, 2)
    }

    def rank_by_cooccurrence(item):
        candidates = [key for key in model.wv if key != item]
        return sorted(
            candidates, key=lambda key: (-pair_counts[item, key], -model.wv.get_vecattr(key, "count"))
        )[:5]

    rankers = {
        "model": lambda item: [key for key, _ in model.recommend(item, 5)],
        "co-occurrence": rank_by_cooccurrence,
    }
    for name, ranker in rankers.items():
        hit_rate = ndcg = 0
        for basket in item_sets:
            for query, target in itertools.permutations(basket, 2):
                if query in model.wv and target in (ranking := ranker(query)):
                    weight = 1 / (len(basket) * (len(basket) - 1) * len(item_sets))
                    hit_rate, ndcg = hit_rate + weight, ndcg + weight / math.log2(2 + ranking.index(target))
        assert model.evaluate(test_baskets, topn=5, train=BASKETS)[name] == pytest.approx(
            (hit_rate, ndcg), abs=0.01
        )


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_cli_exports_neighbors_from_event_table(tmp_path, monkeypatch, extension):
    monkeypatch.chdir(tmp_path)
    names = {"t0w0": "007", "t0w1": "=1+1", "t0w2": "sea salt"}
    events = pd.DataFrame(
        [(n, names.get(item, item)) for n, basket in enumerate(BASKETS) for item in basket],
        columns=["n", "sku"],
    )
    getattr(events, f"to_{extension}")(f"in.{extension}")
    assert (
        main(f"train --model item2vec -train in.{extension} --group n --item sku --save-model m".split()) == 0
    )
    assert main(f"neighbors m -o out.{extension} --topn 20 --min-similarity 0.8".split()) == 0
    table = (
        pd.read_csv("out.csv", dtype={"key": str, "neighbor": str})
        if extension == "csv"
        else pd.read_parquet("out.parquet")
    )
    escape_prefix = "'" * (extension == "csv")
    expected = [
        (escape_prefix * (key[0] == "=") + key, escape_prefix * (neighbor[0] == "=") + neighbor, similarity)
        for key, neighbor, similarity in KeyedVectors.load("m").neighbor_rows(topn=20, min_similarity=0.8)
    ]
    assert list(zip(table.key, table.neighbor, strict=True)) == [row[:2] for row in expected]
    assert list(table.similarity) == pytest.approx([row[2] for row in expected], abs=1e-6)
    assert list(table["rank"][table.key == "007"]) == list(range(1, 10))


def test_neighbors_output_is_independent_of_block_size(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Item2Vec(BASKETS).wv.save("m")
    main(["neighbors", "m", "-o", "whole.csv"])
    monkeypatch.setattr("minent.utils.arrays._BLOCK_ITEMS", 70)
    main(["neighbors", "m", "-o", "parts.csv"])
    assert (tmp_path / "parts.csv").read_text() == (tmp_path / "whole.csv").read_text()


def test_update_matches_integer_and_string_ids(tmp_path):
    events = pd.DataFrame({"n": np.arange(400) // 4, "sku": np.arange(400) % 20})
    events.to_csv(path := tmp_path / "events.txt", sep="\t")
    for initial_data, update_data in ((events, path), (path, events)):
        model = Item2Vec(initial_data, group="n", item="sku").update(update_data)
        assert len(model.wv) == 20
        assert model.evaluate(update_data)["model"].hit_rate == pytest.approx(1)
