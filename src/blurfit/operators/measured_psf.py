"""Turning an image of a PSF, as instruments and programs produce it, into a kernel."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from blurfit.arrays import Image
from blurfit.operators import bead_stacks

MAD_TO_SD = 1.4826
MIN_SIDE_WITH_BACKGROUND = 9  # the border of a smaller array is part of the PSF
MIN_COMPONENT_FLUX = 0.02  # of the brightest component's; a fainter one is a hot pixel or dust
TRIMMED_FLUX = 1e-6  # the most that trimming removes from each side
MAX_RADII = {2: 2048, 3: 256}  # after resampling, by the number of axes


class PreparedPsf(NamedTuple):
    kernel: Image  # odd sides, unit sum, centroid on the middle pixel
    steps: list[str]  # what was done besides scaling, centring and trimming

    @property
    def warnings(self) -> list[str]:
        return [f"The measured PSF was {'; '.join(self.steps)}."] if self.steps else []


def prepare_psf(measured: ArrayLike, zoom: Sequence[float] = ()) -> PreparedPsf:
    """Return the kernel for `measured`, whose step on each axis is `zoom` times the image's."""
    kernel: Image = np.asarray(measured, dtype=np.float64)
    zoom, steps = zoom or [1] * kernel.ndim, []
    if kernel.ndim not in (2, 3) or not kernel.size or not np.isfinite(kernel).all():
        raise ValueError(f"a measured PSF must be 2-D or 3-D and finite; got shape {kernel.shape}")
    if _has_corner_origin(kernel):
        kernel = np.fft.fftshift(kernel)
        steps.append("shifted from the corners of its array to the centre")
    if kernel.ndim == 3 and (isolated := bead_stacks.isolate_bead(kernel)).shape != kernel.shape:
        kernel = isolated
        steps.append(f"cut to {' x '.join(map(str, kernel.shape))} voxels round its peak")
    remove = bead_stacks.remove_offset if kernel.ndim == 3 else _remove_background
    cleaned = remove(kernel) if min(kernel.shape[-2:]) >= MIN_SIDE_WITH_BACKGROUND else None
    if cleaned:
        kernel, level = cleaned
        steps.append(f"cut out of a background of {level:.4g}, which was subtracted")
    if kernel.sum() <= 1e-9 * np.abs(kernel).sum():
        raise ValueError(f"a measured PSF must sum to more than zero; got {kernel.sum():g}")
    for axis, axis_zoom in enumerate(zoom):
        kernel = _trim_rows(kernel / kernel.sum())
        if kernel.ndim == 3:
            centre = bead_stacks.locate_focus(kernel, prefers_middle=axis == 0 and not cleaned)
        else:
            centre = _locate_centroid(kernel)
        if math.isclose(axis_zoom, 1, rel_tol=5e-3):
            kernel = np.moveaxis(_centre_rows(kernel, centre), 0, -1)
        else:
            kernel = np.moveaxis(_resample_rows(kernel, centre, axis_zoom), 0, -1)
    if not np.allclose(zoom, 1, rtol=5e-3):
        factors = [f"{factor:.4g}" for factor in zoom]
        text = " x ".join(factors if len(set(factors)) > 1 else factors[:1])
        steps.append(f"resampled by {text}, to the pixel size of the image")
    kernel = np.where(np.abs(kernel) > 1e-12, kernel, 0)
    return PreparedPsf(kernel / kernel.sum(), steps)


def lanczos(distances: Image) -> Image:
    """Return the Lanczos-4 interpolation weights of samples at these distances."""
    return np.asarray(np.sinc(distances) * np.sinc(distances / 4) * (np.abs(distances) < 4))


def _has_corner_origin(kernel: Image) -> bool:
    """Return whether the peak wraps round the borders, as in the output of an inverse FFT."""
    peak = np.maximum(kernel - (0.8 * np.median(kernel) + 0.2 * kernel.max()), 0)
    if min(kernel.shape) < 3 or not peak.any():
        return False

    def compute_variance(weights: Image) -> float:
        profiles = (
            np.moveaxis(weights, axis, 0).reshape(side, -1).sum(axis=1)
            for axis, side in enumerate(kernel.shape)
        )
        return sum(float(np.cov(np.arange(len(p)), aweights=p, ddof=0)) for p in profiles)

    # Wrapping a ring that fills its array reduces the variance to 0.45 of the original.
    max_ratio = 0.8 if kernel.flat[0] == kernel.max() else 0.25
    return compute_variance(np.fft.fftshift(peak)) < max_ratio * compute_variance(peak)


def _remove_background(kernel: Image) -> tuple[Image, float] | None:
    """Return the PSF without its offset and the noise round it, and that offset.

    None if the border is already zero, or holds the truncated wings of a noise-free PSF.
    """
    is_border = np.ones(kernel.shape, bool)
    rows, columns = (max(1, side // 10) for side in kernel.shape)
    is_border[rows:-rows, columns:-columns] = False
    # Noise, unlike wings or diffraction rings, is both rough and asymmetric.
    roughness = ndimage.convolve(kernel, np.outer([1, -2, 1], [1, -2, 1]) / 6, mode="mirror")
    asymmetry = (kernel - kernel[::-1, ::-1]) / math.sqrt(2)
    noise_sd = MAD_TO_SD * min(np.median(np.abs(x[is_border])) for x in (roughness, asymmetry))
    low, lower_quartile, upper_quartile = np.quantile(kernel[is_border], [0.05, 0.25, 0.75])
    tolerance = max(4 * noise_sd, 0.02 * abs(low))
    has_speckle = ndimage.label(is_border & (kernel != 0))[1] > 8  # noise, mostly clipped to zero
    if not (tolerance or has_speckle) or lower_quartile - low > tolerance:
        return None
    if upper_quartile - lower_quartile > 0.6 * tolerance:  # a tight crop: only its corners are flat
        return kernel - low, float(low)
    # Smoothing makes noise that was clipped at zero nearly Gaussian again.
    smooth = ndimage.gaussian_filter(kernel, 1)
    level = float(np.median(smooth[is_border]))
    excess = smooth - level
    sd = max(MAD_TO_SD * np.median(np.abs(excess[is_border])), 1e-9 * np.abs(kernel).max())
    if excess.max() < 6 * sd:  # uniform, as a box filter is
        return None
    labels, count = ndimage.label(excess > 2.5 * sd)
    flux = ndimage.sum_labels(excess, labels, np.arange(1, count + 1))
    support = np.isin(labels, 1 + np.flatnonzero(flux >= MIN_COMPONENT_FLUX * flux.max()))
    return np.where(ndimage.binary_dilation(support), kernel - level, 0), level


def _trim_rows(kernel: Image) -> Image:
    flux = np.abs(kernel).reshape(len(kernel), -1).sum(axis=1)
    return kernel[(flux.cumsum() > TRIMMED_FLUX) & (flux[::-1].cumsum()[::-1] > TRIMMED_FLUX)]


def _locate_centroid(kernel: Image) -> float:
    centroid = float(np.arange(len(kernel)) @ kernel.sum(axis=1))
    if not -1e-6 <= centroid <= len(kernel) - 1 + 1e-6:
        raise ValueError(f"the measured PSF's centroid, {centroid:.1f}, lies outside the array")
    return centroid


def _centre_rows(kernel: Image, centre: float) -> Image:
    extent = max(centre, len(kernel) - 1 - centre)
    radius = math.ceil(extent - 1e-6) + 3 * (abs(centre - round(centre)) > 1e-6)
    positions = centre + np.arange(-radius, radius + 1)
    return np.tensordot(lanczos(np.subtract.outer(positions, np.arange(len(kernel)))), kernel, 1)


def _resample_rows(kernel: Image, centre: float, zoom: float) -> Image:
    """Return the flux in each new row, from a spline through the cumulative flux."""
    from scipy.interpolate import CubicSpline  # slow to import

    radius = math.ceil((max(centre, len(kernel) - 1 - centre) + 0.5) * zoom - 0.5)
    if not 0 < radius <= MAX_RADII[kernel.ndim]:
        raise ValueError(f"the PSF file's pixel size is {zoom:.3g} times the image's; check both")
    edges = centre + 0.5 + np.arange(-radius - 0.5, radius + 1) / zoom
    cumulative = np.insert(kernel.cumsum(axis=0), 0, 0, axis=0)
    spline = CubicSpline(np.arange(len(cumulative)), cumulative)
    return np.asarray(np.diff(spline(edges.clip(0, len(kernel))), axis=0))
