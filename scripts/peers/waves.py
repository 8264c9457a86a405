"""The acoustic and the elastic step of `millrace bench`, as Devito operators on the CPU."""

import time
from collections.abc import Callable

import numpy
from devito import (
    Eq,
    Function,
    Grid,
    Operator,
    TensorTimeFunction,
    TimeFunction,
    VectorTimeFunction,
    configuration,
    diag,
    div,
    grad,
)

configuration["log-level"] = "ERROR"
configuration["language"] = "openmp"


def speckle(*functions: Function) -> None:
    for function in functions:
        function.data[:] = numpy.random.default_rng(1).random(function.shape, numpy.float32)


def acoustic(grid: Grid) -> list[Eq]:
    pressure = TimeFunction(name="p", grid=grid, time_order=2, space_order=8)
    speed_squared = Function(name="c2", grid=grid, space_order=8)
    speckle(pressure, speed_squared)
    change = 0.05 * speed_squared * pressure.laplace
    return [Eq(pressure.forward, 2 * pressure - pressure.backward + change)]


def elastic(grid: Grid) -> list[Eq]:
    velocity = VectorTimeFunction(name="v", grid=grid, space_order=4)
    stress = TensorTimeFunction(name="s", grid=grid, space_order=4)
    buoyancy, lame, mu = (Function(name=n, grid=grid, space_order=4) for n in ("b", "lam", "mu"))
    speckle(*velocity.values(), *stress.values(), buoyancy, lame, mu)
    slopes = grad(velocity.forward)
    rate = lame * diag(div(velocity.forward)) + mu * (slopes + slopes.transpose(inner=False))
    return [
        Eq(velocity.forward, velocity + 0.1 * buoyancy * div(stress)),
        Eq(stress.forward, stress + 0.1 * rate),
    ]


def contenders(benchmark: str, edge: int) -> dict[str, Callable[[], float]]:
    """Each contender returns its MLUPS. They differ in the size of their cache blocks."""
    grid = Grid(shape=(edge,) * 3, extent=(edge - 1,) * 3)
    operator = Operator({"acoustic": acoustic, "elastic": elastic}[benchmark](grid))
    steps = max(4, round((3e8 if benchmark == "acoustic" else 4e7) / edge**3))

    def timed(block: int) -> Callable[[], float]:
        sizes = {p.name: block for p in operator.parameters if p.name.endswith("_blk0_size")}

        def run() -> float:
            start = time.perf_counter()
            operator.apply(time_m=0, time_M=steps - 1, **sizes)
            return float(steps * edge**3 / (time.perf_counter() - start) / 1e6)

        run()  # compiles it
        return run

    return {f"Devito, blocks of {block}": timed(block) for block in (8, 16, 32)}
