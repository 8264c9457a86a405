"""The updates that the peers compute, with compile-time sizes and no boundary handling."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pystencils as ps


@dataclass
class Update:
    """An FP32 time step, between the fields `old` and `new` or in place in `old`."""

    name: str
    edge: int
    components: int
    in_place: bool
    rules: list[Any]  # for one step, or for the even and the odd one

    @property
    def values(self) -> int:
        return self.components * (self.edge + 2) ** 2 * row_length(self.edge)


def row_length(edge: int) -> int:
    """A row's length with a ghost cell at each end, rounded up to whole GPU cache lines."""
    return (edge + 2 + 31) // 32 * 32


def as_grid(memory: Any, edge: int, components: int) -> Any:  # noqa: ANN401
    """A view with a ghost layer, in which x is fastest and the component slowest."""
    side, row = edge + 2, 4 * row_length(edge)
    axes = 3 if components == 1 else 4
    shape, strides = (side, side, side, components), (4, row, row * side, row * side * side)
    return np.lib.stride_tricks.as_strided(memory, shape[:axes], strides[:axes])


def fixed_field(name: str, edge: int, components: int) -> Any:  # noqa: ANN401
    layout = as_grid(np.zeros(1, np.float32), edge, components)  # its values are never read
    return ps.Field.create_from_numpy_array(name, layout, index_dimensions=layout.ndim - 3)


def stencil_updates(edge: int) -> list[Update]:
    u, result = fixed_field("old", edge, 1), fixed_field("new", edge, 1)
    around = u[1, 0, 0] + u[-1, 0, 0] + u[0, 1, 0] + u[0, -1, 0] + u[0, 0, 1] + u[0, 0, -1]
    rule = ps.Assignment(result.center, 0.7 * u.center + 0.05 * around)
    return [Update(f"pystencils {ps.__version__}", edge, 1, False, [rule])]


def flow_updates(edge: int, cumulant: bool) -> list[Update]:
    """D3Q27 with cumulants, or D3Q19 with BGK, which is lbmpy's cheapest collision.

    Version 2.0 cannot split loops.
    """
    # Imported here, so that the stencil benchmark runs without lbmpy.
    import lbmpy
    from lbmpy.advanced_streaming import get_timesteps, is_inplace

    stencil = lbmpy.LBStencil(lbmpy.Stencil.D3Q27 if cumulant else lbmpy.Stencil.D3Q19)
    method = lbmpy.Method.CUMULANT if cumulant else lbmpy.Method.SRT
    old, new = fixed_field("old", edge, stencil.Q), fixed_field("new", edge, stencil.Q)
    updates = []
    for pattern, option in [
        ("pull", "cse_global"),
        ("aa", "cse_global"),
        ("esopull", "cse_global"),
        ("esopull", "cse_pdfs"),
    ]:
        fields = lbmpy.LBMOptimisation(
            symbolic_field=old, symbolic_temporary_field=new, **{option: True}
        )
        rules = [
            lbmpy.create_lb_update_rule(
                lbm_config=lbmpy.LBMConfig(
                    stencil=stencil,
                    method=method,
                    compressible=cumulant,  # lbmpy's cumulants need it
                    relaxation_rate=1.2,
                    streaming_pattern=pattern,
                    timestep=parity,
                ),
                lbm_optimisation=fields,
            )
            for parity in get_timesteps(pattern)
        ]
        name = f"lbmpy {lbmpy.__version__}, {method.name.lower()}, {pattern}, {option}"
        updates.append(Update(name, edge, stencil.Q, is_inplace(pattern), rules))
    return updates
