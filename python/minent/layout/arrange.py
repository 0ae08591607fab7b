"""`arrange`: the shelf layout that minimizes the mean walking distance."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np

from minent import _core
from minent.corpus.baskets import as_baskets
from minent.corpus.corpus import Corpus, Data
from minent.corpus.counts import build_count_matrix
from minent.layout.deadline import Deadline
from minent.layout.initialization import build_initial_assignment
from minent.layout.lattice import build_lattice
from minent.layout.problem import AssignmentProblem
from minent.layout.result import Layout
from minent.layout.slots import METRICS, Slots
from minent.utils.arrays import Indices, get_csr_arrays
from minent.utils.containers import is_frame
from minent.utils.keys import Key, Keys
from minent.utils.threads import resolve_thread_count
from minent.utils.validation import check_choice, check_integer, check_real
lazy from minent.formats.coordinates import read_slots

MAX_BASKET_SIZE = 100_000

# With less remaining time than this for each flow, the search starts from popularity order.
_INITIALIZATION_SECONDS_PER_FLOW = 2e-6


def _build_basket_matrix(corpus: Corpus, keys: Keys) -> Any:
    """Return a binary CSR matrix of shape (baskets, keys)."""
    matrix = build_count_matrix(corpus, keys).sign()
    if (max_size := np.diff(matrix.indptr).max()) > MAX_BASKET_SIZE:
        raise ValueError(
            f"a basket has {max_size:,} items, and the limit is {MAX_BASKET_SIZE:,}; put one basket per line"
        )
    return matrix


def _build_slots(
    slots: Any, item_count: int, metric: str, entrance: Any, min_distance: float, pinned: Mapping[Key, Any]
) -> Slots:
    if slots is None:
        if metric == "precomputed":
            raise ValueError("metric='precomputed' requires slots, the distance matrix")
        return build_lattice(item_count, metric, entrance, min_distance, pinned)
    if isinstance(slots, str | os.PathLike) or is_frame(slots):
        slots = read_slots(slots, metric == "precomputed")
    if metric == "precomputed":
        return Slots.from_distances(slots, entrance)
    return Slots.from_coordinates(slots, metric, entrance)


def _find_pinned_slots(slots: Slots, pinned: Mapping[Key, Any]) -> Indices:
    keys_by_slot: dict[int, Key] = {}
    for key, position in pinned.items():
        slot = slots.find_index(f"pinned[{key!r}]", position)
        if slot in keys_by_slot:
            raise ValueError(f"{keys_by_slot[slot]!r} and {key!r} are pinned to the same slot")
        keys_by_slot[slot] = key
    return np.array(list(keys_by_slot), np.int64)


def _solve_problem(
    problem: AssignmentProblem, pinned_assignment: Indices, deadline: Deadline, seed: int, thread_count: int
) -> Indices:
    """Return each item's slot. `pinned_assignment` has the slot of each pinned item, and -1 elsewhere."""
    initialization_seconds = _INITIALIZATION_SECONDS_PER_FLOW * problem.flows.nnz
    popularity_only = deadline.get_remaining_seconds() < initialization_seconds
    assignment = build_initial_assignment(problem, pinned_assignment, popularity_only)
    movable_items = np.flatnonzero(pinned_assignment < 0)
    return _core.assign_sparse(
        get_csr_arrays(problem.flows),
        *problem.slots.get_core_arguments(),
        problem.slots.find_neighbors(),
        (problem.item_terms, problem.slot_terms, assignment, movable_items),
        deadline.get_remaining_seconds(),
        seed,
        thread_count,
    )


def arrange(
    baskets: Data,
    slots: Any = None,
    *,
    entrance: Any = None,
    metric: Literal["euclidean", "manhattan", "precomputed"] = "euclidean",
    min_distance: float | None = None,
    pinned: Mapping[Any, Any] | None = None,
    catalogue: Iterable[Key] = (),
    time_limit: float = 10.0,
    seed: int = 1,
    workers: int | None = None,
) -> Layout:
    """Assign each item to a slot, minimizing the mean walking distance.

    A walk goes from the entrance to one item of a basket, and then to another item of that basket.
    For a basket of one item, it ends at that item.

    Args:
        baskets: Any baskets that `Item2Vec` accepts. For an event table, use `Corpus.from_frame`.
        slots: Two or three coordinates for each slot, as an array or a table; with `metric="precomputed"`,
            the matrix of distances between slots. The default is a lattice around the entrance.
        entrance: The entrance's coordinates, by default the origin. With a matrix, its distance to each slot,
            or its row index, in which case that row holds no item.
        metric: "euclidean", "manhattan" or "precomputed".
        min_distance: The minimum distance between two items. For the lattice, it defaults to 1.
        pinned: A mapping from items that must not move to their coordinates, or their row of the matrix.
        catalogue: Items that get a slot even if they are in no basket.
        time_limit: The maximum duration in seconds, measured from when `baskets` has been read. 0 orders the
            items by popularity.
        seed: The seed of the random swaps. A search that reaches `time_limit` is not exactly reproducible.
        workers: The number of threads. The default is every usable core.

    Returns:
        The best `Layout` found.

    Raises:
        ValueError: If there are more items than slots, or a pinned item is unknown.

    Examples:
        >>> baskets = [["tea"], ["tea"], ["tea", "milk"]]
        >>> arrange(baskets, [[1, 0], [2, 0]], time_limit=0.1).positions
        {'tea': (1.0, 0.0), 'milk': (2.0, 0.0)}
    """
    check_choice("metric", metric, METRICS)
    thread_count = resolve_thread_count(workers)
    seed = check_integer("seed", seed, 0, 2**64 - 1)
    pinned = {} if pinned is None else dict(pinned)
    is_lattice = slots is None
    if min_distance is None:
        min_distance = 1.0 if is_lattice else 0.0
    min_distance = check_real("min_distance", min_distance, 1e-12 if is_lattice else 0, 1e12)

    corpus = as_baskets(baskets, workers)
    deadline = Deadline(time_limit)
    if not corpus.total_words:
        raise ValueError("baskets is empty; pass at least one basket with an item")
    keys = Keys.from_iterable(dict.fromkeys([*corpus.keys, *Keys.from_iterable(catalogue).as_list]))
    if unknown := [key for key in pinned if key not in keys.index_by_key]:
        raise ValueError(
            f"the pinned item {unknown[0]!r} is in no basket; check its spelling, or add it to catalogue"
        )
    basket_matrix = _build_basket_matrix(corpus, keys)

    all_slots = _build_slots(slots, len(keys), metric, entrance, min_distance, pinned)
    pinned_slots = _find_pinned_slots(all_slots, pinned)
    entrance_is_slot = metric == "precomputed" and np.ndim(entrance) == 0
    excluded_slots = np.array([entrance] if entrance_is_slot else [], np.int64)
    if np.isin(excluded_slots, pinned_slots).any():
        raise ValueError(f"an item is pinned to row {entrance}, which is the entrance")
    is_spaced = is_lattice and not pinned
    usable_slots = all_slots.select_spaced_slots(
        0 if is_spaced else min_distance, pinned_slots, excluded_slots
    )
    if len(usable_slots) < len(keys):
        constraint = f" that keep min_distance={min_distance:g}" if min_distance else ""
        raise ValueError(f"there are {len(keys):,} items, but only {len(usable_slots):,} slots{constraint}")

    problem = AssignmentProblem.from_baskets(basket_matrix, all_slots.take_subset(usable_slots), thread_count)
    pinned_assignment = np.full(len(keys), -1)
    pinned_assignment[keys.find_indices(Keys.from_iterable(pinned))] = np.searchsorted(
        usable_slots, pinned_slots
    )
    assignment = _solve_problem(problem, pinned_assignment, deadline, seed, thread_count)
    return Layout(keys, usable_slots[assignment], all_slots, basket_matrix, thread_count)
