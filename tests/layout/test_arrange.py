import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist

from minent import arrange
from minent.cli import main

RANDOM = np.random.default_rng(0)
BASKETS = [RANDOM.choice(list("abcde"), size).tolist() for size in RANDOM.integers(1, 5, 30)]
SLOTS = RANDOM.random((6, 3)) * 9
SCIPY_NAMES = {"euclidean": "euclidean", "manhattan": "cityblock"}


def compute_expected_cost(baskets, positions, distance):
    """Return S from its definition. `distance(None, b)` is the distance from the entrance to b."""
    total = 0
    for basket in baskets:
        item_positions = [positions[item] for item in set(basket)]
        pairs = list(itertools.permutations(item_positions, 2))
        if pairs:
            total += np.mean([distance(None, a) + distance(a, b) for a, b in pairs])
        else:
            total += distance(None, item_positions[0])
    return total / len(baskets)


def make_distance_function(entrance, metric):
    return lambda a, b: cdist([entrance if a is None else a], [b], SCIPY_NAMES[metric])[0, 0]


@pytest.mark.parametrize("metric", SCIPY_NAMES)
@pytest.mark.parametrize("pinned", [{}, {"c": SLOTS[4]}])
def test_cost_matches_brute_force_optimum(metric, pinned):
    layout = arrange(BASKETS, SLOTS, entrance=(1, 2, 0), metric=metric, pinned=pinned)
    distances = cdist([*SLOTS, (1, 2, 0)], SLOTS, SCIPY_NAMES[metric])
    assignments = [dict(zip("abcde", slots, strict=True)) for slots in itertools.permutations(range(6), 5)]
    min_cost = min(
        compute_expected_cost(BASKETS, assignment, lambda a, b: distances[6 if a is None else a, b])
        for assignment in assignments
        if not pinned or assignment["c"] == 4
    )
    assert (
        layout.cost
        == pytest.approx(
            compute_expected_cost(BASKETS, layout.positions, make_distance_function((1, 2, 0), metric))
        )
        == pytest.approx(min_cost)
    )


def test_asymmetric_distance_matrix_with_entrance_row():
    matrix = RANDOM.random((7, 7))
    layout = arrange(BASKETS, matrix, metric="precomputed", entrance=2, pinned={"a": 5})
    assert (layout.positions["a"], 2 in layout.positions.values()) == (5, False)
    assert layout.cost == pytest.approx(
        compute_expected_cost(BASKETS, layout.positions, lambda a, b: matrix[2 if a is None else a, b])
    )
    assert layout.evaluate(BASKETS).cost == pytest.approx(layout.cost)


@pytest.mark.parametrize("metric", SCIPY_NAMES)
@pytest.mark.parametrize("entrance", [(3, 1), (3, 1, 2)])
@pytest.mark.parametrize("has_slots", [False, True])
def test_all_items_are_assigned_and_respect_min_distance(metric, entrance, has_slots):
    pinned_position = tuple(np.add(entrance, 0.3).tolist())
    slots = [pinned_position, *RANDOM.random((900, len(entrance))) * 40] if has_slots else None
    layout = arrange(
        BASKETS,
        slots,
        entrance=entrance,
        metric=metric,
        min_distance=2,
        pinned={"checkout": pinned_position},
        catalogue=["checkout", *range(60)],
        time_limit=0.1,
    )
    assert set(layout.positions) == {*"abcde", "checkout", *range(60)}
    assert layout.positions["checkout"] == pinned_position
    assert pdist(list(layout.positions.values()), SCIPY_NAMES[metric]).min() >= 2 - 1e-9


@pytest.mark.unsanitized
def test_cost_is_below_popularity_order_on_clustered_baskets():
    baskets = [
        (20 * RANDOM.integers(100) + RANDOM.choice(20, 4, replace=False)).tolist() for _ in range(9000)
    ]
    layout, baseline = arrange(baskets[:8000], time_limit=1), arrange(baskets[:8000], time_limit=0)
    assert (
        layout.evaluate(baskets[8000:]).cost < 0.6 * layout.evaluate(baskets[8000:], baseline.positions).cost
    )


def test_evaluate_computes_metrics_for_given_positions():
    layout = arrange(BASKETS, time_limit=0.1)
    square = dict(zip("abcde", [(0, 1), (1, 0), (1, 1), (0, 2), (9, 9)], strict=True))
    metrics = layout.evaluate([["a", "b", "c", "b", "new"], ["d"], ["new"]], square)
    assert metrics == pytest.approx(
        (
            compute_expected_cost(
                [["a", "b", "c"], ["d"]], square, make_distance_function((0, 0), "euclidean")
            ),
            4,
            2,
            1,
        )
    )
    with pytest.raises(ValueError, match="lacks 1 .* 'a'"):
        layout.evaluate([["a"]], {})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slots": SLOTS[:4]}, "5 items, but only 4 slots"),
        ({"slots": SLOTS, "min_distance": 50}, "only 1 slots that keep"),
        ({"slots": SLOTS, "entrance": (0, 0)}, "3 finite numbers"),
        ({"slots": SLOTS, "pinned": {"a": (0, 0, 0)}}, "no slot"),
        ({"pinned": {"a": (1, 1), "b": (1, 1)}}, "same slot"),
        ({"pinned": {"a": (1, 1), "b": (1, 1.5)}}, "closer than"),
        ({"slots": np.ones((6, 6))}, "precomputed"),
        ({"pinned": {"tae": (1, 1)}}, "in no basket"),
        ({"min_distance": 0}, "min_distance=0"),
    ],
)
def test_invalid_arguments_raise_value_error(options, message):
    with pytest.raises(ValueError, match=message):
        arrange(BASKETS, **options)


def test_arrange_command_output_round_trips(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"a": "007", "b": "=1+1"}
    events = [(order, names.get(item, item)) for order, basket in enumerate(BASKETS) for item in basket]
    pd.DataFrame(events, columns=["order", "sku"]).to_csv("in.csv")
    pd.DataFrame(SLOTS, columns=list("XYZ")).to_csv("slots.csv", sep=";", decimal=",")
    command = "arrange in.csv --group order --item sku --slots slots.csv --entrance 1 -2 0"
    assert main([*command.split(), "-o", "old.csv", "-o", "old.png"]) == 0
    assert set(pd.read_csv("old.csv", dtype=str)["item"]) == {"007", "'=1+1", *"cde"}
    capsys.readouterr()
    assert main([*command.split(), "--present", "old.csv", "--pinned", "old.csv"]) == 0
    _, plan, present = (row.split()[2:] for row in capsys.readouterr().out.splitlines())
    assert plan == present
    assert float(plan[0]) == pytest.approx(arrange(BASKETS, SLOTS, entrance=(1, -2, 0)).cost, rel=1e-4)


def test_event_table_path_raises_value_error(tmp_path):
    (tmp_path / "orders.csv").write_text("order,item\n1,red mug\n1,tea\n")
    with pytest.raises(ValueError, match="from_frame"):
        arrange(tmp_path / "orders.csv")
