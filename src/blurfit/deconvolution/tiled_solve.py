"""Restoring a frame of any size in overlapping tiles, on every core."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import numpy as np
from scipy import ndimage

from blurfit.arrays import Image, Mask
from blurfit.deconvolution.artifact_masks import find_highlights, find_overlays
from blurfit.deconvolution.tiling import plan_tiles
from blurfit.operators.convolution import Blur
from blurfit.operators.inpainting import inpaint_nearest
from blurfit.preprocessing.frame import Frame
from blurfit.preprocessing.transfer_function import decode_srgb, encode_srgb
from blurfit.psf import fwhm
from blurfit.solvers.borders import add_hidden_margin, crop_margin, solve_with_unknown_borders
from blurfit.solvers.fit import Solver, run_solver
from blurfit.solvers.traits import get_traits


def restore_tiles(
    frame: Frame,
    out: Image,
    blur: Blur,
    solver: Solver,
    weights: list[dict[str, Any]],
    units: tuple[float, float],
    pool: Executor,
    on_tile: Callable[[], object],
) -> None:
    """Fill `out`. `weights` has the solver's parameters for each principal component.

    The solver sees (value − offset) / scale, for `units` = (offset, scale).
    """
    offset, scale = units
    inverse_basis = np.linalg.inv(frame.basis).T.astype(np.float32)

    # Under a blur this narrow a single bright pixel can be real, so it is not repaired.
    may_be_stars = fwhm(blur.kernel) < 2.5

    hot = _find_defective_pixels(frame, blur)

    def restore_tile(region: tuple[slice, ...]) -> Image:
        pixels = frame.pixels[region].astype(np.float32)
        valid = ~(frame.missing[region] | hot[region])
        excluded, input_weight = find_highlights(frame, region, blur)
        kept, result = valid & ~excluded, pixels
        if kept.any():
            values = np.where(valid[..., None], pixels, 0)
            values = decode_srgb(values, frame.white_level) if frame.white_level else values
            mixed = (values @ frame.basis.T - offset) / scale
            initial = np.moveaxis(inpaint_nearest(mixed, valid), -1, 0)
            planes, sharp = _solve_planes(solver, initial, kept, blur, weights)
            if sharp.any():
                fading = 3 * ndimage.uniform_filter(sharp.astype(np.float32), 5) + sharp
                input_weight = np.maximum(input_weight, fading.clip(0, 1))
                valid |= sharp  # an isolated pixel in a caption is content
            result = (np.stack(planes, axis=-1) * scale + offset) @ inverse_basis
            result = encode_srgb(result, frame.white_level) if frame.white_level else result
            if input_weight.any():
                result += (input_weight * valid)[..., None] * np.nan_to_num(pixels - result)
        if may_be_stars:
            result = np.where(hot[region][..., None], pixels, result)
        return np.where(frame.missing[region][..., None], 0, result)

    tiles = plan_tiles(frame.grey.shape, blur)
    out[...] = 0
    for tile, result in zip(tiles, pool.map(restore_tile, (t.region for t in tiles)), strict=True):
        tile.accumulate_into(out, result)  # in a fixed order, so threads do not change the rounding
        on_tile()
    out[frame.missing] = frame.pixels[frame.missing]


def _find_defective_pixels(frame: Frame, blur: Blur) -> Mask:
    """Return the hot pixels, without whole lines along a motion blur, which may be real."""
    hot = frame.hot
    for axis in (0, 1):
        if blur.kernel.sum(axis=axis).max() > 0.5:
            hot = hot & ~(hot | frame.missing).all(axis=axis, keepdims=True)
    return hot


def _solve_planes(
    solver: Solver, planes: Image, kept: Mask, blur: Blur, weights: list[dict[str, Any]]
) -> tuple[list[Image], Mask]:
    """Return the restored planes, and the overlays of the first, which all fits exclude."""
    padded, padded_kept = add_hidden_margin(planes[0], kept, blur)
    fit = run_solver(solver, padded, padded_kept, blur, **weights[0]).image
    sharp = np.zeros_like(kept)
    if get_traits(solver).has_gradient_prior:
        sharp = crop_margin(find_overlays(padded, padded_kept, blur, fit, weights[0]["lam"]), blur)
    solved = [] if sharp.any() else [crop_margin(fit, blur)]
    rest = zip(planes[len(solved) :], weights[len(solved) :], strict=True)
    return solved + [
        solve_with_unknown_borders(solver, y, kept & ~sharp, blur, **w).image for y, w in rest
    ], sharp
