"""Mapping values to 8-bit images, for the preview and the report."""

import base64
import io
from typing import NamedTuple

import numpy as np
from PIL import Image as Pillow

from blurfit.preprocessing.frame import MIN_FILL_MAGNITUDE

MAX_DISPLAY_SIDE = 1100  # pixels

# Colour maps, as evenly spaced colours that are interpolated linearly.
SEQUENTIAL_COLOURS = ("#000004", "#3b0f70", "#8c2981", "#de4968", "#fe9f6d", "#fcfdbf")
DIVERGING_COLOURS = ("#053061", "#4393c3", "#f7f7f7", "#d6604d", "#67001f")


class DisplayMapping(NamedTuple):
    """Maps `low` to 0 and `high` to 255: linearly, or by arcsinh if `gain` is not zero."""

    low: float
    high: float
    gain: float = 0.0

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        span = self.high - self.low
        levels = np.subtract(pixels, self.low, dtype=np.result_type(pixels, np.float32))
        np.fmin(np.fmax(levels, 0, out=levels), span, out=levels)  # NaN becomes black
        levels *= 1 / max(span, 1e-30)
        if self.gain:
            levels = np.arcsinh(self.gain * levels) / np.float32(np.arcsinh(self.gain))
        levels *= 255
        return np.rint(levels, out=levels).astype(np.uint8)


def build_display_mapping(image: np.ndarray, white_level: float | None = None) -> DisplayMapping:
    """Return a mapping that is linear up to `white_level`, if there is one.

    Otherwise it stretches the percentile range, by arcsinh if most of the image is far below its
    highlights.
    """
    step = max(1, int((image.size / 1e6) ** 0.5))
    values = image[::step, ::step].astype(np.float64)
    values = values[np.abs(values) < MIN_FILL_MAGNITUDE]
    if not values.size or (white_level and values.max() >= white_level / 8):
        return DisplayMapping(0.0, white_level or 1.0)
    low, middle, high = np.percentile(values, [0.1, 50, 99.98]).tolist()
    high = high + 0.1 * (high - low) if high > low else max(float(values.max()), low + 1e-30)
    return DisplayMapping(low, high, 30.0 * (middle - low < (high - low) / 30))


def apply_colour_map(values: np.ndarray, colours: tuple[str, ...]) -> np.ndarray:
    """Return 8-bit RGB for `values` from 0 to 1. NaN is grey."""
    anchors = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    positions = np.linspace(0, 1, len(colours))
    rgb = np.stack([np.interp(values, positions, channel) for channel in anchors.T], axis=-1)
    return np.nan_to_num(rgb, nan=128).round().astype(np.uint8)


def encode_data_url(levels: np.ndarray, kind: str = "png") -> str:
    """Return 8-bit `levels`, with shape (height, width, 1 or 3), as a "png" or "jpeg" data URL."""
    image = Pillow.fromarray(levels[..., 0] if levels.shape[-1] == 1 else levels)
    scale = min(1, MAX_DISPLAY_SIDE / max(image.size))
    size = max(1, round(scale * image.width)), max(1, round(scale * image.height))
    encoded = io.BytesIO()
    Pillow.preinit()  # or else `save` imports every format's plug-in
    image.resize(size, reducing_gap=2).save(encoded, kind, quality=93, compress_level=3)
    return f"data:image/{kind};base64,{base64.b64encode(encoded.getvalue()).decode()}"
