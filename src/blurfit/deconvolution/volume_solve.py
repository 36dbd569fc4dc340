"""Restoring volumes of any size in overlapping tiles, in bounded memory."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from blurfit.arrays import Image
from blurfit.deconvolution.tiling import plan_volume_tiles
from blurfit.operators.convolution import Blur
from blurfit.preprocessing.volume import Region, Volume
from blurfit.solvers.borders import solve_with_unknown_borders
from blurfit.solvers.fit import Solver

MAX_CONCURRENT_TILES = 4  # which bounds the memory


def restore_volume_tiles(
    volume: Volume,
    out: Image,
    blur: Blur,
    solver: Solver,
    weights: Mapping[str, Any],
    units: tuple[float, float],
    threads: int | None,
    on_tile: Callable[[], object],
) -> None:
    """Fill `out`. The solver sees (value − offset) / scale, for `units` = (offset, scale)."""
    tiles, (offset, scale) = plan_volume_tiles(out.shape, blur), units
    threads = threads or os.process_cpu_count() or 1
    worker_count = min(threads, len(tiles), MAX_CONCURRENT_TILES)

    def restore_tile(region: Region) -> Image:
        y, kept = volume.scale_region(region, offset, scale), volume.kept[region]
        if not kept.any():
            return np.where(volume.missing[region], 0, volume.voxels[region])
        return solve_with_unknown_borders(solver, y, kept, blur, **weights).image * scale + offset

    out[...] = 0
    with ThreadPoolExecutor(worker_count) as pool:
        results = pool.map(restore_tile, (t.region for t in tiles), buffersize=worker_count)
        for tile, result in zip(tiles, results, strict=True):
            tile.accumulate_into(out, result)  # in a fixed order, so threads do not change it
            on_tile()
    np.copyto(out, volume.voxels, "unsafe", where=volume.missing)
