"""Mapping an array, as a file stores it, to an `ImageFile` and back."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from blurfit.arrays import iter_blocks
from blurfit.io.image_file import ImageFile

# "inverted" is grey with white at zero. "bands" are independent channels, or one grey.
ColourModel = Literal["bands", "inverted", "rgb", "cmyk"]


@dataclass(frozen=True)
class Layout:
    """`stored` has `axes` in any order, with any samples of a pixel along S."""

    stored: np.ndarray
    axes: str
    model: ColourModel = "bands"
    alpha_index: int | None = None  # along S
    orientation: int = 1  # as in EXIF
    bits: int | None = None  # per sample, if fewer than the data type's
    no_data: float | None = None

    def __post_init__(self) -> None:
        if self.stored.dtype.kind not in "biuf" or not self.stored.size:
            raise ValueError(
                f"its pixels must be real numbers; got {self.stored.dtype} {self.stored.shape}"
            )

    def to_image(self, **fields: Any) -> ImageFile:
        """Return the upright image, with its samples as grey, RGB or a channel axis."""
        samples = self._get_samples(self.stored)
        values = samples[..., self._value_indices]
        is_no_data = None if self.no_data is None else values == self.no_data
        alpha = None if self.alpha_index is None else samples[..., self.alpha_index]
        if self.model == "inverted":
            values = self._invert_values(values)
        elif self.model == "cmyk":
            reflectance = self._invert_values(values).astype(np.float32)
            values, is_no_data = reflectance[..., :3] * reflectance[..., 3:] / self._white, None
        axes = "".join(axis for axis in self.axes if axis not in "YXS")
        if self._is_colour:
            axes += "YXS"
        elif values.shape[-1] == 1:
            axes += "YX"
        else:
            axes += "QYX" if "C" in axes else "CYX"
        pixels = self._from_samples(values)
        if alpha is not None and not self._is_colour and values.shape[-1] > 1:
            alpha = np.broadcast_to(alpha[..., None, :, :], pixels.shape)
        if is_no_data is not None and is_no_data.any():
            fields["missing"] = self._from_samples(is_no_data)
        if self.stored.dtype.kind in "ub" and (self._is_colour or self._white <= 255):
            fields.setdefault("white_level", self._white)
        return ImageFile(pixels, axes, alpha, **fields)

    def to_stored(self, pixels: np.ndarray) -> np.ndarray:
        """Return `stored` with new `pixels`, rounded and clipped to its data type."""
        output = self.stored.copy()
        samples, values = self._get_samples(output), self._to_samples(pixels)
        for block in iter_blocks(samples.shape):
            self._store_values(samples[block], values[block])
        return output

    def _store_values(self, samples: np.ndarray, values: np.ndarray) -> None:
        """Overwrite `samples`, which hold stored values, with the new `values`."""
        original = samples[..., self._value_indices]
        if self.model == "cmyk":
            values = self._convert_to_cmyk(values, original)
        elif self.model == "inverted":
            values = self._invert_values(values)
        cast = cast_samples(values, samples.dtype, self.bits)
        if self.no_data is not None and samples.dtype.kind in "iu":  # data must not become a gap
            collides = (cast == self.no_data) & (original != self.no_data)
            cast[collides] = (
                cast[collides] + 1 if self.no_data < self._white else cast[collides] - 1
            )
        if not np.can_cast(samples.dtype, values.dtype):  # unchanged samples keep every bit
            with np.errstate(over="ignore"):
                cast = np.where(values == original.astype(values.dtype), original, cast)
        samples[..., self._value_indices] = cast

    def to_float(self, pixels: np.ndarray) -> Layout:
        """Return the upright layout of `pixels` in their own data type, with the stored alpha."""
        fits_tiff = "S" not in self.axes or self.axes.endswith(("S", "SYX"))
        if self.model == "cmyk" or self.orientation != 1 or not fits_tiff:
            samples = self._get_samples(self.stored)
            axes = "".join(axis for axis in self.axes if axis not in "YXS") + "YXS"
            if "S" not in self.axes:
                samples, axes = samples[..., 0], axes[:-1]
            upright = replace(self, stored=samples, axes=axes, orientation=1)
        else:
            upright = self
        if self.model == "cmyk":  # the black ink has no RGB counterpart
            alpha_index = self.alpha_index and 3
            upright = replace(upright, stored=np.delete(samples, 3, -1), alpha_index=alpha_index)
        model: ColourModel = "rgb" if self._is_colour else "bands"
        with np.errstate(over="ignore"):
            output = upright.stored.astype(pixels.dtype)
        result = replace(upright, stored=output, model=model, bits=None)
        result._get_samples(output)[..., result._value_indices] = self._to_samples(pixels)
        return result

    @property
    def _is_colour(self) -> bool:
        return self.model in ("rgb", "cmyk")

    @property
    def _white(self) -> int:
        if self.stored.dtype.kind in "bf":
            return 1
        return 2**self.bits - 1 if self.bits else int(np.iinfo(self.stored.dtype).max)

    @property
    def _value_indices(self) -> slice | list[int]:
        count = self.stored.shape[self.axes.index("S")] if "S" in self.axes else 1
        if self.alpha_index in (None, count - 1):
            return slice(self.alpha_index)  # which gives a view
        return [index for index in range(count) if index != self.alpha_index]

    def _get_samples(self, array: np.ndarray) -> np.ndarray:
        """Return the upright view, with axes that end in YXS, of an array like `stored`."""
        array, axes = (
            (array, self.axes) if "S" in self.axes else (array[..., None], self.axes + "S")
        )
        array = np.moveaxis(array, [axes.index(axis) for axis in "YXS"], [-3, -2, -1])
        if self.orientation in (5, 6, 7, 8):
            array = array.swapaxes(-3, -2)
        if self.orientation in (2, 3, 6, 7):
            array = np.flip(array, -2)
        return np.flip(array, -3) if self.orientation in (3, 4, 7, 8) else array

    def _from_samples(self, values: np.ndarray) -> np.ndarray:
        if self._is_colour:
            return values
        return values[..., 0] if values.shape[-1] == 1 else np.moveaxis(values, -1, -3)

    def _to_samples(self, pixels: np.ndarray) -> np.ndarray:
        """Invert `_from_samples`."""
        if self._is_colour:
            return pixels
        has_bands = pixels.ndim > len(self.axes.replace("S", ""))
        return np.moveaxis(pixels, -3, -1) if has_bands else pixels[..., None]

    def _invert_values(self, values: np.ndarray) -> np.ndarray:
        if values.dtype == bool:
            return ~values
        return (-1 if self.stored.dtype.kind == "i" else self._white) - values

    def _convert_to_cmyk(self, rgb: np.ndarray, inks: np.ndarray) -> np.ndarray:
        """Return the CMYK of `rgb` that gives black the same share of each pixel as `inks` do."""
        rgb = (rgb / self._white).clip(0, 1)
        lightest = 1 - inks[..., :3].min(axis=-1, keepdims=True) / self._white
        unblackened = (rgb.max(axis=-1, keepdims=True) / lightest.clip(1e-6)).clip(1e-6, 1)
        return self._white * (1 - np.concatenate([rgb / unblackened, unblackened], axis=-1))


def cast_samples(values: np.ndarray, dtype: np.dtype, bits: int | None = None) -> np.ndarray:
    """Return `values` as `dtype`, rounded and clipped where a cast would truncate or wrap."""
    if dtype.kind == "b":
        return np.asarray(values > 0.5)
    if values.dtype.kind != "f":
        return values.astype(dtype)
    if dtype.kind == "f":
        limit = float(min(np.finfo(dtype).max, np.finfo(values.dtype).max))
        return np.where(np.isinf(values), values, values.clip(-limit, limit)).astype(dtype)
    low, high = np.iinfo(dtype).min, 2**bits - 1 if bits else np.iinfo(dtype).max
    largest = values.dtype.type(high)  # which may have been rounded up
    largest = np.nextafter(largest, 0) if int(largest) > high else largest
    return np.asarray(np.rint(np.nan_to_num(values).clip(low, largest)), dtype)


def infer_axes(shape: tuple[int, ...]) -> str:
    """Return the axes of an unlabelled array: a last axis far shorter than the others is S."""
    has_samples = len(shape) > 2 and (shape[-1] <= 4 or 4 * shape[-1] <= min(*shape[-3:-1], 128))
    return ("YXS" if has_samples else "YX").rjust(len(shape), "Q")
