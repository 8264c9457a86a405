"""Runs an update through pystencils' own compiler."""

import statistics
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pystencils as ps

from peers.updates import Update, as_grid


@cache
def aligned_array(_name: str, edge: int, components: int, values: int) -> Any:  # noqa: ANN401
    """Small random values, with the first interior cell of each row on a cache line."""
    memory = np.random.default_rng(1).random(values + 16, dtype=np.float32)
    memory *= 1e-4
    start = (-memory.ctypes.data // 4 - 1) % 16
    return as_grid(memory[start:], edge, components)


def mlups(update: Update, kernels: list[Any]) -> float:
    old, new = (aligned_array(n, update.edge, update.components, update.values) for n in "ab")
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(3):
            kernels[0](old=old, new=new)
            kernels[-1](old=old if update.in_place else new, new=old)
        seconds.append(time.perf_counter() - start)
    return float(6 * update.edge**3 / statistics.median(seconds) / 1e6)


def contenders(update: Update) -> dict[str, Callable[[], float]]:
    found: dict[str, Callable[[], float]] = {}
    for setting in ["plain", "vectorised"] + ([] if update.in_place else ["streaming stores"]):
        config = ps.CreateKernelConfig(
            target=ps.Target.CurrentCPU, default_dtype="float32", ghost_layers=1
        )
        config.cpu.openmp.enable = True
        if setting != "plain":
            config.cpu.vectorize.enable = True
            config.cpu.vectorize.assume_inner_stride_one = True
            config.cpu.vectorize.assume_aligned = setting == "streaming stores"
            config.cpu.vectorize.use_nontemporal_stores = setting == "streaming stores"
        kernels = [ps.create_kernel(rule, config).compile() for rule in update.rules]
        found[f"{update.name}, {setting}"] = partial(mlups, update, kernels)
    return found
