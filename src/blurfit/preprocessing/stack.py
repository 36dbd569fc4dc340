"""Interpreting an array's axes as planes and channels."""

import numpy as np
from numpy.typing import ArrayLike

from blurfit.arrays import Mask
from blurfit.preprocessing.frame import Frame, preprocess_frame

MAX_LEVEL_TO_RANGE = 4096  # beyond it, float32 has under 2,048 steps per interquartile range


class Stack:
    """An array as planes of (height, width, 1 or 3). Alpha is excluded.

    Unless `colour` says, a last axis of 3 or 4 is RGB or RGBA, and one of 2 is grey and alpha.
    `planes` have `pedestal` subtracted, which is zero unless float32 cannot resolve the values.
    """

    def __init__(self, image: ArrayLike, colour: bool | None) -> None:
        self.original = np.asarray(image)
        shape = self.original.shape
        if self.original.dtype.kind not in "biuf" or len(shape) < 2 or 0 in shape:
            raise ValueError(
                f"image must be real with 2 or more axes; got {self.original.dtype} {shape}"
            )
        self._has_channels = len(shape) > 2 and shape[-1] <= 4 if colour is None else colour
        if self._has_channels and (len(shape) < 3 or shape[-1] > 4):
            raise ValueError(f"colour=True requires a last axis of 1 to 4; got shape {shape}")
        wide_dtype = np.result_type(self.original.dtype, np.float32)
        if np.ma.is_masked(image):
            self.original = np.where(np.ma.getmask(image), wide_dtype.type(np.nan), self.original)
        if wide_dtype != np.float32 and self.original.dtype.kind == "f":
            self.original = _replace_overflow(self.original)
        self.planes = self.get_planes(self.original)
        self.depth = (1, *shape)[-3 - self._has_channels]  # the last leading axis's length
        self.pedestal = _find_pedestal(self.planes)
        self.result_dtype = wide_dtype if self.pedestal else np.dtype(np.float32)
        if self.pedestal:
            self.planes = np.subtract(self.planes, self.pedestal, dtype=wide_dtype)

    def get_planes(self, array: np.ndarray) -> np.ndarray:
        planes = self._get_samples(array)
        return planes[..., : 3 if planes.shape[-1] >= 3 else 1]

    @staticmethod
    def split_volumes(planes: np.ndarray, depth: int) -> list[np.ndarray]:
        """Return a view of each channel of each run of `depth` planes."""
        starts, channels = range(0, len(planes), depth), range(planes.shape[-1])
        return [planes[start : start + depth, ..., c] for start in starts for c in channels]

    def preprocess_plane(self, index: int) -> Frame:
        return preprocess_frame(self.planes[index], self._get_valid_mask(index))

    def _get_valid_mask(self, index: int) -> Mask | None:
        """Return a mask that is false at transparent pixels, if they all have one colour."""
        plane = self._get_samples(self.original)[index]
        if plane.shape[-1] not in (2, 4):
            return None
        visible = plane[..., -1] != 0
        transparent = plane[~visible]
        return (
            visible
            if visible.any() and len(transparent) > 1 and (transparent == transparent[0]).all()
            else None
        )

    def find_most_detailed_plane(self) -> int:
        """Return the index of the plane with most detail above its noise: the best focused."""

        def measure_detail(plane: np.ndarray) -> float:
            grey = np.nan_to_num(plane.mean(axis=-1, dtype=np.float32), posinf=0, neginf=0)
            fine, coarse = (float(np.abs(grey[lag:] - grey[:-lag]).mean()) for lag in (1, 3))
            return coarse - fine

        if len(self.planes) == 1 or min(self.planes.shape[1:3]) < 4:
            return 0
        return int(np.argmax([measure_detail(plane) for plane in self.planes]))

    def _get_samples(self, array: np.ndarray) -> np.ndarray:
        array = array if self._has_channels else array[..., None]
        return array.reshape(-1, *array.shape[-3:])


def _replace_overflow(image: np.ndarray) -> np.ndarray:
    """Return the image with infinity for fill values beyond the range of float32."""
    limit = np.finfo(np.float32).max
    if not max(np.fmax.reduce(image, None), -np.fmin.reduce(image, None)) > limit:
        return image
    overflows = np.isfinite(image) & (np.abs(image) > limit)
    if len(values := np.unique(image[overflows])) > 2:
        raise ValueError(
            f"values must be within ±{limit:.3g}, so rescale them; got {values[-1]:.3g}"
        )
    return np.where(overflows, np.copysign(np.inf, image), image)


def _find_pedestal(planes: np.ndarray) -> float:
    """Return the black level if it is far larger than the range of the values, or else zero."""
    sample = planes.flat[:: planes.size // 10_000 | 1]
    levels = np.unique(sample[np.isfinite(sample)]).astype(np.float64)
    if len(levels) < 8:
        return 0.0
    black, lower, upper = np.quantile(levels, [0.01, 0.25, 0.75], method="higher").tolist()
    return black if abs(lower) > MAX_LEVEL_TO_RANGE * (upper - lower) else 0.0
