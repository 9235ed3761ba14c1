"""A model whose features and networks run in the kernels. Importing this loads the compiler."""

from functools import cached_property

import numpy as np
from msgspec import structs

from glassnet.arrays import Floats
from glassnet.encoding.program import FeatureProgram
from glassnet.kernels import prediction
from glassnet.kernels.block import padded
from glassnet.kernels.features import Instructions, assemble, feature_lines
from glassnet.model.blend import Blend
from glassnet.model.state import ModelState
from glassnet.model.uncertainty import Uncertainty
from glassnet.network.activations import activate, through_activation


def compiled_state(state: ModelState) -> ModelState:
    """The same model. Its arrays keep their shapes, but have their rows adjacent in memory."""
    blend = _Blend(**structs.asdict(state.blend))
    blend = structs.replace(blend, features=_Program(blend.features.stages))
    uncertainty = state.uncertainty
    if isinstance(uncertainty, Uncertainty):
        uncertainty = structs.replace(uncertainty, features=_Program(uncertainty.features.stages))
    blend.answers(blend.features.values(np.empty((0, len(state.schema.inputs)))))  # may compile
    return structs.replace(state, blend=blend, uncertainty=uncertainty)


class _Program(FeatureProgram, frozen=True):
    def values(self, slots: Floats, out: Floats | None = None) -> Floats:
        features = feature_lines(self._instructions, slots)[: self.count, : len(slots)].T
        return features if out is None else np.positive(features, out=out)

    @cached_property
    def _instructions(self) -> Instructions:
        return assemble(self)


class _Blend(Blend, frozen=True):
    def network_outputs(self, features: Floats) -> Floats:
        columns = features.T.copy() if len(features) == 1 else _in_whole_vectors(features)
        sums = prediction.output_sums(self._table, columns)
        return self._activated(sums)[:, :, : len(features)].mT

    def feature_slopes(self, features: Floats) -> Floats:
        columns = _in_whole_vectors(features)
        sums = prediction.output_sums(self._table, columns)
        by_outputs = self._slopes_along_outputs(self._activated(sums.copy()))
        slopes = np.empty((self.outputs, *columns.shape))
        for chosen in range(self.outputs):
            by_sums = np.zeros_like(sums)
            by_sums[:, chosen] = by_outputs[:, chosen]
            for output, members in self._members_by_output.items():
                by_sums[members] = through_activation(output, sums[members], by_sums[members])
            slopes[chosen] = prediction.feature_slopes(self._table, columns, by_sums)
        return slopes.transpose(2, 0, 1)[: len(features)]

    def _activated(self, sums: Floats) -> Floats:
        """In place."""
        for output, members in self._members_by_output.items():
            sums[members] = activate(output, sums[members])
        return sums

    @cached_property
    def _table(self) -> prediction.NetworkTable:
        networks = [member.network for member in self.members]
        return prediction.make_network_table(
            [network.parameters for network in networks],
            [network.activation for network in networks],
            [network.sizes for network in networks],
            [member.inputs for member in self.members],
        )

    @cached_property
    def _members_by_output(self) -> dict[str, list[int]]:
        """The positions of the members with each output activation but the identity."""
        found: dict[str, list[int]] = {}
        for position, member in enumerate(self.members):
            if member.network.output != "identity":
                found.setdefault(member.network.output, []).append(position)
        return found


def _in_whole_vectors(features: Floats) -> Floats:
    """Return (features, rows), with zeros to fill the last vector."""
    rows, room = len(features), padded(len(features), np.float64)
    if rows == room:
        return np.ascontiguousarray(features.T)
    columns = np.zeros((features.shape[1], room))
    columns[:, :rows] = features.T
    return columns
