"""The fitted state of TSNE and SNE."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

from minent.formats.state import State
from minent.manifold.affinities import Affinities
from minent.manifold.optimizer import OptimizerState
from minent.manifold.serialization import decode_points, encode_points
from minent.manifold.validation import InputSchema
from minent.utils.arrays import Floats


@dataclass(frozen=True, eq=False)
class SNEResult:
    """A snapshot of everything that `fit` and `optimize` compute.

    Attributes:
        affinities: The joint probabilities P.
        optimizer_state: The embedding, and the variables to resume from.
        schema: The columns of the training data.
        points: The training data, or None if it was absent, precomputed distances or not saved.
        learning_rate: The learning rate of the first step.
        kl_divergence: The final cost, or NaN if the run is in progress or was interrupted.
    """

    affinities: Affinities
    optimizer_state: OptimizerState
    schema: InputSchema
    points: Any
    learning_rate: float
    kl_divergence: float = math.nan

    @property
    def embedding(self) -> Floats:
        return self.optimizer_state.embedding

    def replace_embedding(self, embedding: Floats) -> Self:
        return replace(self, optimizer_state=replace(self.optimizer_state, embedding=embedding))

    def get_state(self, *, include_data: bool) -> State:
        optimizer_state = self.optimizer_state.get_state()
        affinity_state = self.affinities.get_state()
        arrays = optimizer_state.arrays | affinity_state.arrays
        if include_data and self.points is not None:
            arrays |= encode_points(self.points)
        attributes = {"kl_divergence_": self.kl_divergence, "learning_rate_": self.learning_rate}
        attributes |= optimizer_state.fields | self.schema.get_fields()
        return State("SNEResult", arrays, {"fitted": attributes} | affinity_state.fields)

    @classmethod
    def from_state(cls, state: State) -> Self:
        attributes = state.fields["fitted"]
        optimizer_state = OptimizerState.from_state(replace(state, fields=attributes))
        point_count = len(optimizer_state.embedding)
        schema = InputSchema.from_fields(attributes)
        return cls(
            Affinities.from_state(state, point_count),
            optimizer_state,
            schema,
            decode_points(state, (point_count, schema.feature_count or 0)),
            attributes["learning_rate_"],
            attributes["kl_divergence_"],
        )
