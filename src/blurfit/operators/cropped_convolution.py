"""Convolution of a scene that continues past every face of the observed region."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from blurfit.arrays import CACHE_LINE, Image, allocate_aligned_array
from blurfit.operators._numba import REGISTER_WIDTH, volume_spectra
from blurfit.operators._numba.fourier import ELEMENT, build_roots, transform_lines

SHARED_MASS = 0.05  # of the kernel, on each side, may reach past its own face's margin


def compute_extents(kernel: Image, tail_mass: float) -> list[int]:
    """Return each axis's radius, less the tails that hold `tail_mass` of the kernel."""
    extents = []
    for axis, side in enumerate(kernel.shape):
        profile = np.moveaxis(np.abs(kernel), axis, 0).reshape(side, -1).sum(axis=1)
        tails = (np.count_nonzero(p.cumsum() < tail_mass) for p in (profile, profile[::-1]))
        extents.append(side // 2 - int(min(tails)))
    return extents


class CroppedConvolution:
    """The float32 map from a scene to the blur of its `window`, whose shape is that of the data.

    The rest of the scene is a hidden margin. Along Z and X it wraps round. Along Y the wrap changes
    the sign, so there the margin holds the whole kernel. An instance is for one thread.
    """

    def __init__(self, kernel: Image, shape: tuple[int, ...]) -> None:
        (depth, height, width), top = shape, compute_extents(kernel, 1e-3)[1]
        axial_margin, _, lateral_margin = compute_extents(kernel, SHARED_MASS)
        self.scene_shape = (
            _round_up(depth + (2 * axial_margin + 2) * (len(kernel) > 1), 1),
            _round_up(height + 2 * top, 2),
            _round_up(width + 2 * lateral_margin + 2, CACHE_LINE),
        )
        self.window = np.s_[:depth, top : top + height, :width]
        self.planes_shape = depth, *self.scene_shape[1:]
        planes, rows, columns = self.scene_shape
        self._roots = (
            *(build_roots(side, side) for side in (planes, rows // 2, columns)),
            build_roots(rows // 2, 2 * rows),
        )
        padded_rows = -(-rows // 2 // REGISTER_WIDTH) * REGISTER_WIDTH
        self._spectrum = allocate_aligned_array((planes * padded_rows * columns * 2,))
        buffer_size = ELEMENT * max(planes * volume_spectra.AXIAL_BATCH, padded_rows, columns)
        self._buffers = tuple(allocate_aligned_array((buffer_size,)) for _ in range(2))
        self._transfer = self._compute_transfer(kernel)

    def __call__(self, scene: Image) -> Image:
        planes = np.empty(self.planes_shape, np.float32)
        self.convolve_into(np.ascontiguousarray(scene, np.float32), planes, is_adjoint=False)
        return planes[self.window]

    def adjoint(self, residual: ArrayLike) -> Image:
        scene = np.empty(self.scene_shape, np.float32)
        self.convolve_into(self.pad_planes(residual), scene, is_adjoint=True)
        return scene

    def pad_planes(self, data: ArrayLike) -> Image:
        """Return the data in planes as large as the scene's, with zeros outside the window."""
        planes = allocate_aligned_array(self.planes_shape)
        planes[self.window] = data
        return planes

    def convolve_into(self, source: Image, out: Image, *, is_adjoint: bool) -> None:
        """Map the scene to uncropped planes or, for the adjoint, `pad_planes` to the scene."""
        spectrum, tables = self._spectrum, (self._roots, self._buffers)
        volume_spectra.transform_planes(source, spectrum, *tables)
        counts = len(source), len(out)
        volume_spectra.filter_axially(spectrum, counts, self._transfer, is_adjoint, *tables)
        volume_spectra.invert_planes(spectrum, out, *tables)

    def _compute_transfer(self, kernel: Image) -> Image:
        offsets = [np.arange(side) - side // 2 for side in kernel.shape]
        taps = kernel * (-1.0) ** (offsets[1] // self.scene_shape[1])[:, None]
        wrapped = np.zeros(self.scene_shape, np.float32)
        indices = np.ix_(*map(np.mod, offsets, self.scene_shape, strict=True))
        np.add.at(wrapped, indices, (2 * taps / wrapped.size).astype(np.float32))
        volume_spectra.transform_planes(wrapped, self._spectrum, self._roots, self._buffers)
        run = volume_spectra.AXIAL_BATCH * ELEMENT
        batches = self._spectrum.reshape(len(wrapped), -1, run).swapaxes(0, 1)
        transfer = allocate_aligned_array(batches.shape, batches).ravel()
        for start in range(0, transfer.size, len(wrapped) * run):
            transform_lines(
                transfer, start, self._buffers[0], self._roots[0], volume_spectra.AXIAL_BATCH, False
            )
        return transfer


def _round_up(side: int, factor: int) -> int:
    """Return the next multiple of `factor` that has no prime factor above 5."""
    return factor * int(fft.next_fast_len(-(-side // factor), real=True))
