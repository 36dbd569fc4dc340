"""Power spectra of an image's low-, medium- and high-contrast patches.

Noise is about the same in all of them while the scene is not, which separates the two when the
noise is not white.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, sparse

from blurfit.arrays import Image, Indices, Mask

SIDE = 64  # frequencies per axis; a patch is SIDE * scale pixels wide
MAX_PATCHES = 1500
CLASS_EDGES = (0.33, 0.87)  # quantiles of the patches' contrast
DIRECTIONS = np.arange(16) * np.pi / 16


@cache
def _build_cells() -> tuple[sparse.csr_array, np.ndarray, Indices]:
    """Return the matrix that averages a half-plane of frequencies into cells, each cell's centre
    as a complex frequency, and its size. High frequencies are merged in fours.
    """
    row, column = np.meshgrid(fft.fftfreq(SIDE, 1 / SIDE), np.arange(SIDE // 2), indexing="ij")
    radius = np.hypot(row, column)
    used = np.flatnonzero((radius >= 2) & (radius < SIDE // 2) & ((column > 0) | (row > 0)))
    row, column = row.flat[used], column.flat[used]
    step = np.where(np.maximum(np.abs(row + 0.5), column) < 12, 1, 2)
    _, cell, merged = np.unique(
        np.array([row, column]) // step * step, axis=1, return_inverse=True, return_counts=True
    )
    average = sparse.csr_array((1 / merged[cell], (cell, used)), (merged.size, radius.size))
    centres = (np.bincount(cell, column) - 1j * np.bincount(cell, row)) / merged
    return average, centres * 2 * np.pi / SIDE, merged


@cache
def _build_cepstral_basis() -> tuple[Image, Image, Image]:
    """Return lengths and angles of motion blurs, and each one's cosine in the log spectrum."""
    ends = np.add.outer(1j * np.arange(0, 30, 2 / 3), np.arange(-30, 30, 2 / 3)).ravel()
    ends = ends[(np.abs(ends) >= 5) & (np.abs(ends) <= 30)]
    phases = np.outer(ends.conj().astype(np.complex64), _build_cells()[1].astype(np.complex64)).real
    return np.abs(ends), np.angle(ends, deg=True), np.cos(phases)


class PatchSpectra:
    """`power[class, cell]`, with the number of independent samples behind each in `samples`.

    A larger `scale` takes larger patches and only their lowest frequencies, for larger blurs.
    `frequency` is in radians per `scale` pixels, and `grid` in radians per pixel.
    """

    def __init__(self, y: Image, kept: Mask, scale: int) -> None:
        self._average, centres, merged = _build_cells()
        self.frequency, self.direction = np.abs(centres), np.angle(centres)
        self.grid = 2 * np.pi * fft.fftfreq(2 * SIDE) / scale
        tapers = [_build_taper(min(side, SIDE * scale)) for side in y.shape]
        shifts = (2 * np.arange(SIDE)[:, None] - np.arange(2 * SIDE) + SIDE) % (2 * SIDE) - SIDE
        fine = 2 * SIDE * scale
        leakage = (np.abs(fft.fft(taper, fine))[shifts] ** 2 / fine for taper in tapers)
        self._leakage = [matrix.astype(np.float32) for matrix in leakage]

        power, missing, independence = self._compute_periodograms(y, kept, np.outer(*tapers), scale)
        # A flat patch is padding or clipping, and would be mistaken for a noise-free one.
        contrast = power @ (merged * self.frequency**0.8)
        is_textured = contrast > 1e-7 * np.quantile(contrast, 0.95)
        if is_textured.any():
            power, missing = power[is_textured], missing[is_textured]
        power = power[missing <= max(float(np.quantile(missing, 0.3)), 1e-4)]

        # An edge has contrast in one direction only, so patches are ranked per direction.
        weights = np.exp(3 * np.cos(2 * np.subtract.outer(self.direction, DIRECTIONS)))
        order = np.argsort(power @ ((merged * self.frequency**0.8)[:, None] * weights), axis=0)
        ranked = np.take_along_axis(power, order[:, weights.argmax(axis=1)], axis=0)
        has_classes = len(power) * independence > 12
        classes = np.split(ranked, [int(edge * len(power)) for edge in CLASS_EDGES if has_classes])
        self.power = np.array([members.mean(axis=0) for members in classes])
        self.samples = np.outer([max(1, len(c) * independence) for c in classes], np.sqrt(merged))

    def predict_power(self, spectrum: Image) -> Image:
        """Return the expected cell powers for a `spectrum` on `grid`, with the taper's leakage."""
        row_leakage, column_leakage = self._leakage
        windowed = row_leakage @ (spectrum.astype(np.float32) @ column_leakage[: SIDE // 2].T)
        return np.asarray(self._average @ windowed.ravel())

    def find_cepstral_peak(self, values: Image) -> tuple[float, float, float]:
        """Return the strength of the deepest periodic dips in `values`, and the length and angle
        of the motion blur that would cause them. The length is in units of `scale` pixels.
        """
        lengths, angles, basis = _build_cepstral_basis()
        strengths = -(basis @ values.astype(np.float32))
        best = int(strengths.argmax())
        return float(strengths[best]), float(lengths[best]), float(angles[best])

    def _compute_periodograms(
        self, y: Image, kept: Mask, window: Image, scale: int
    ) -> tuple[Image, Image, float]:
        """Return each patch's cell powers and missing fraction, and the overlap's sample weight."""
        stride = max(SIDE * scale // 2, int((y.size / MAX_PATCHES) ** 0.5))
        max_offsets = np.subtract(y.shape, window.shape)
        tops, lefts = (np.linspace(0, r, -(-r // stride) + 1).astype(int) for r in max_offsets)
        patches, masks = (sliding_window_view(plane, window.shape) for plane in (y, kept))
        window, mean_weights = window.astype(np.float32), (window / window.sum()).astype(np.float32)
        power, missing = [], []
        for top in tops:
            row = patches[top, lefts].astype(np.float32)
            row -= np.tensordot(row, mean_weights, 2)[:, None, None]
            row_spectra = fft.rfft(row * window, SIDE * scale)[..., : SIDE // 2]
            low = fft.fft(row_spectra, SIDE * scale, axis=1)[:, np.r_[: SIDE // 2, -SIDE // 2 : 0]]
            power.append((np.abs(low) ** 2).reshape(len(row), -1) @ self._average.T)
            missing.append(np.tensordot(~masks[top, lefts], mean_weights, 2))
        steps = [corners[1] if corners.size > 1 else np.inf for corners in (tops, lefts)]
        independence = np.minimum(1, 1.9 * np.divide(steps, window.shape)).prod()
        return np.vstack(power), np.concatenate(missing), float(independence)


def _build_taper(size: int) -> Image:
    hann = np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2
    return np.asarray(hann / np.linalg.norm(hann))
