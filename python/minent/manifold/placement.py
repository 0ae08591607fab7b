"""The placement of new points in a fixed embedding."""

from minent import _core
from minent.manifold.affinities import compute_conditionals
from minent.manifold.config import MAX_TREE_COMPONENTS, SNEConfig
from minent.manifold.neighbor_graph import NeighborGraph
from minent.utils.arrays import Floats

# A new point cannot move its neighbors, so it uses fewer of them than a training point does.
_MAX_PERPLEXITY = 5.0
# A query duplicates a training point if its nearest distance is at most this fraction of its farthest.
_DUPLICATE_DISTANCE_RATIO = 1e-6


class PointPlacer:
    """Embeds each new point independently of the others, without modifying `embedding`."""

    def __init__(self, embedding: Floats, config: SNEConfig) -> None:
        self._embedding = embedding
        self._config = config
        self._perplexity = min(_MAX_PERPLEXITY, *config.perplexities)
        self.neighbor_count = min(len(embedding), int(3 * self._perplexity + 1))

    def place_points(self, graph: NeighborGraph) -> Floats:
        """Return coordinates for each row of `graph`. A duplicate of a training point gets that point's."""
        config = self._config
        coordinates = self._embedding[graph.indices[:, 0]]
        is_new = graph.distances[:, 0] > _DUPLICATE_DISTANCE_RATIO * graph.distances[:, -1]
        if is_new.any():
            new_graph = NeighborGraph(graph.indices[is_new], graph.distances[is_new])
            indices, probabilities, _ = compute_conditionals(
                new_graph, [self._perplexity], config.thread_count
            )
            uses_tree = config.uses_tree and self._embedding.shape[1] <= MAX_TREE_COMPONENTS
            angle = config.angle if uses_tree else 0
            coordinates[is_new] = _core.place_points(
                self._embedding, indices, probabilities, config.kernel_dof, angle, config.thread_count
            )
        return coordinates
