"""Convolution with half-sample symmetric borders, and its exact adjoint."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from blurfit.arrays import Image, Mask
from blurfit.operators._numba import direct
from blurfit.operators._numba.bands import BAND_ROWS, LANES
from blurfit.operators.data_gradient import build_data_gradient
from blurfit.operators.mirroring import fold_padding


class Blur:
    """The convolution operator K, with half-sample symmetric borders.

    ``blur(x)`` equals ``scipy.signal.convolve2d(x, kernel, "same", "symm")``, in the precision
    of x. A 3-D kernel acts on volumes, with axes Z, Y and X.

    Parameters
    ----------
    kernel : array_like
        The point spread function (PSF), with its centre at ``(size - 1) // 2`` on each axis.

    Attributes
    ----------
    kernel : ndarray
        The kernel, zero-padded to odd sides. It is read-only.
    radii : tuple of int
        Its half-size along each axis.

    Examples
    --------
    >>> blur = Blur([[0.25, 0.5, 0.25]])
    >>> blur(np.array([[0.0, 0.0, 4.0, 0.0]])).round(6) + 0
    array([[0., 1., 2., 1.]])
    """

    def __init__(self, kernel: ArrayLike) -> None:
        taps = np.array(kernel, dtype=np.float64)
        if taps.ndim not in (2, 3) or not np.isfinite(taps).all() or not taps.any():
            raise ValueError(
                f"kernel must be 2-D or 3-D, finite and not zero; got shape {taps.shape}"
            )
        if not all(size % 2 for size in taps.shape):
            taps = np.pad(taps, [(1 - size % 2, 0) for size in taps.shape])
        taps.flags.writeable = False
        self._kernel = taps
        self.radii = tuple(size // 2 for size in taps.shape)
        self._transfers: dict[tuple[object, ...], np.ndarray] = {}
        self._terms: dict[tuple[bool, int], list[tuple[tuple[int, ...], direct.Terms]]] = {}

    @property
    def kernel(self) -> Image:
        return self._kernel

    def to_volume(self) -> Blur:
        """Return the blur with a 3-D kernel, which a 2-D one is within each plane."""
        return self if len(self.radii) == 3 else Blur(self.kernel[None])

    def __call__(self, x: Image) -> Image:
        if x.ndim != len(self.radii):
            raise ValueError(f"a kernel of shape {self.kernel.shape} cannot blur shape {x.shape}")
        padded = np.pad(_as_float(x), [(radius, radius) for radius in self.radii], "symmetric")
        return self._correlate_valid(padded, flip=True)

    def adjoint(self, residual: Image) -> Image:
        """Return Kᵀ applied to `residual`: a full correlation, with the padding folded back in."""
        padded = np.pad(_as_float(residual), [(2 * radius, 2 * radius) for radius in self.radii])
        correlated = self._correlate_valid(padded, flip=False)
        return fold_padding(correlated, self.radii)

    def build_data_gradient(
        self, y: Image, kept: Mask, stride: int = 0
    ) -> Callable[[Image], Image]:
        """Return the float32 map x ↦ Kᵀ M (K x − y), which reuses its output array.

        With a `stride`, x has that many columns, of which those beyond y's are ignored.
        """
        return build_data_gradient(self.kernel, self._factors, y, kept, stride or y.shape[1])

    def estimate_squared_norm(self, shape: tuple[int, ...]) -> float:
        """Return an upper bound on ‖K‖², by Schur's test. Mirrored borders can lift it above 1."""
        total = float(np.abs(self.kernel).sum())
        if self.is_symmetric:
            return total**2
        corners = np.ones(np.minimum(shape, [4 * radius + 1 for radius in self.radii]))
        return total * float(Blur(np.abs(self.kernel)).adjoint(corners).max())

    def compute_frequency_response(self, rows: Image, columns: Image) -> np.ndarray:
        """Return the frequency response on a grid of angular frequencies."""
        packed = (np.asarray(axis, np.float64).tobytes() for axis in (rows, columns))
        vertical, horizontal = map(_compute_phases, packed, self.radii, strict=True)
        return vertical @ self.kernel @ horizontal.T

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether the kernel is its own mirror image in each axis, so that K = Kᵀ."""
        return all(
            _is_close(self.kernel, np.flip(self.kernel, axis)) for axis in range(len(self.radii))
        )

    @cached_property
    def is_costly(self) -> bool:
        """Whether applying the kernel takes about as long as an FFT, or longer."""
        return (
            not self._factors
            and direct.count_terms(direct.build_terms(self.kernel, 0)) > direct.MAX_TERMS / 5
        )

    @cached_property
    def _factors(self) -> tuple[Image, Image] | None:
        """The kernel's column and row, if it is separable and symmetric."""
        row, column = np.unravel_index(np.abs(self.kernel).argmax(), self.kernel.shape)
        vertical, horizontal = self.kernel[:, column], self.kernel[row] / self.kernel[row, column]
        if self.is_symmetric and _is_close(self.kernel, np.outer(vertical, horizontal)):
            return _trim_tails(vertical), _trim_tails(horizontal)
        return None

    def _correlate_valid(self, padded: Image, *, flip: bool) -> Image:
        kernel = np.flip(self.kernel) if flip else self.kernel
        *_, height, width = valid_shape = np.subtract(padded.shape, kernel.shape) + 1
        if (
            padded.ndim == 2
            and padded.dtype == np.float32
            and height >= BAND_ROWS
            and width >= LANES
        ):
            passes = self._get_passes(flip, padded.shape[1])
            if sum(direct.count_terms(terms) for _, terms in passes) <= direct.MAX_TERMS:
                for size, terms in passes:
                    out = np.empty(np.subtract(padded.shape, size) + 1, np.float32)
                    direct.correlate_valid(padded, terms, out)
                    padded = out
                return padded
        shape = tuple(fft.next_fast_len(size, real=True) for size in padded.shape)
        if (key := (shape, flip, padded.dtype)) not in self._transfers:
            self._transfers[key] = fft.rfftn(kernel.astype(padded.dtype), shape).conj()
        spectrum = fft.rfftn(padded, shape)
        spectrum *= self._transfers[key]
        return np.asarray(fft.irfftn(spectrum, shape, overwrite_x=True)[*map(slice, valid_shape)])

    def _get_passes(self, flip: bool, stride: int) -> list[tuple[tuple[int, ...], direct.Terms]]:
        """Return the shape and terms of the kernel, or of its column and then its row."""
        if (flip, stride) not in self._terms:
            kernels = [self.kernel[::-1, ::-1] if flip else self.kernel]
            if self._factors and min(self.kernel.shape) > 1:
                vertical, horizontal = map(_pad_taps, self._factors, self.kernel.shape, strict=True)
                kernels = [vertical[:, None], horizontal[None]]
            self._terms[flip, stride] = [(k.shape, direct.build_terms(k, stride)) for k in kernels]
        return self._terms[flip, stride]


@lru_cache(2)  # a search repeats the same two frequency grids
def _compute_phases(frequencies: bytes, radius: int) -> np.ndarray:
    """Return exp(−iωn) for n from −radius to radius, as powers, which are cheaper than exp."""
    powers = np.vander(np.exp(-1j * np.frombuffer(frequencies)), radius + 1, increasing=True)
    return np.hstack([powers[:, :0:-1].conj(), powers])


def _as_float(x: Image) -> Image:
    return np.ascontiguousarray(x, np.float32 if x.dtype == np.float32 else np.float64)


def _is_close(a: Image, b: Image) -> bool:
    return bool(np.abs(a - b).max() <= 1e-7 * np.abs(a).max())


def _trim_tails(taps: Image) -> Image:
    """Return `taps` without the outer ones that float32 rounding would lose from their sum."""
    first = int(np.argmax(np.abs(taps) > 2.0**-24 * np.abs(taps).sum()))
    return taps[first : taps.size - first]


def _pad_taps(taps: Image, size: int) -> Image:
    return np.pad(taps, (size - taps.size) // 2)


LAPLACIAN = Blur([[0, 1, 0], [1, -4, 1], [0, 1, 0]])  # −DᵀD, for forward differences D
