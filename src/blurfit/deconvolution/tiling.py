"""Splitting a frame or a volume into overlapping tiles, and blending their results."""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from blurfit.arrays import Image
from blurfit.operators.convolution import Blur
from blurfit.operators.cropped_convolution import compute_extents
from blurfit.solvers.borders import compute_margins
from blurfit.solvers.reduction import choose_downsampling_factor

TILE_SIDE = 640  # two tiles, with their overlap, fit in a CPU cache
MAX_UNTILED_SIDE = 1024
TILE_VOXELS, MAX_TILE_DEPTH, MIN_TILE_SIDE = 2**22, 96, 256  # a tile then needs under 1 GB


class Tile(NamedTuple):
    """A region of the frame, and its blending weights along each axis.

    Tiles are cross-faded, since ringing from a border at the kernel's spectral zeros extends
    beyond any overlap.
    """

    region: tuple[slice, ...]
    weights: tuple[Image, ...]

    def accumulate_into(self, out: Image, result: Image) -> None:
        """Add the weighted result. Both may have a further axis of channels."""
        weights = reduce(np.multiply.outer, self.weights)
        out[self.region] += (weights[..., None] if out.ndim > weights.ndim else weights) * result


def plan_tiles(shape: tuple[int, ...], blur: Blur) -> list[Tile]:
    period = choose_downsampling_factor(blur).numerator  # so that all lie on one coarse grid
    axes = []
    for side, margin in zip(shape, compute_margins(blur), strict=True):
        overlap, fade = 3 * margin + 16, 2 * margin + 16
        tile_side = max(TILE_SIDE, 6 * overlap) if max(shape) > MAX_UNTILED_SIDE else side
        axes.append(_split_axis(side, tile_side, overlap, fade, period))
    return [Tile(*zip(*spans, strict=True)) for spans in product(*axes)]


def plan_volume_tiles(shape: tuple[int, ...], blur: Blur) -> list[Tile]:
    """Return tiles of about `TILE_VOXELS`. A non-negative fit needs little overlap."""
    depth = math.ceil(shape[0] / math.ceil(shape[0] / MAX_TILE_DEPTH))
    height = max(MIN_TILE_SIDE, math.isqrt(TILE_VOXELS // depth // 2))
    tile_shape = depth, height, max(height, TILE_VOXELS // depth // height)
    axes = []
    margins = compute_extents(blur.kernel, 0.15)
    for side, tile_side, margin in zip(shape, tile_shape, margins, strict=True):
        axes.append(_split_axis(side, max(tile_side, 4 * margin), margin + 8, margin + 8))
    return [Tile(*zip(*spans, strict=True)) for spans in product(*axes)]


def _split_axis(
    side: int, tile_side: int, overlap: int, fade: int, period: int = 1
) -> Iterator[tuple[slice, Image]]:
    count = math.ceil(side / tile_side)
    for start, stop in pairwise(np.linspace(0, side, count + 1).astype(int).tolist()):
        span = slice(max(start - overlap, 0) // period * period, min(stop + overlap, side))
        positions = np.arange(span.start, span.stop, dtype=np.float32)
        rising, falling = (np.clip((positions - cut) / fade + 0.5, 0, 1) for cut in (start, stop))
        yield span, np.maximum(rising, start == 0) - falling * (stop < side)
