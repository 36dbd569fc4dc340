"""The records that every reader returns, and the size limits that every reader checks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from blurfit.arrays import Mask
from blurfit.io.calibration import Calibration

MAX_PLANE_PIXELS = 250_000_000
MAX_FILE_VALUES = 1_000_000_000  # in all images, planes and channels

Writer = Callable[[Path, list[np.ndarray]], None]  # takes an array like each image's `pixels`
ArrayShape = tuple[Sequence[int], str]  # with its axes
ShapeCheck = Callable[[*tuple[ArrayShape, ...]], None]  # a reader calls it before it decodes pixels


@dataclass(frozen=True)
class ImageFile:
    """One upright image. `axes` ends in YX, or YXS for RGB; leading letters are tifffile's."""

    pixels: np.ndarray
    axes: str
    alpha: np.ndarray | None = None  # with the shape of `pixels`, less any S axis
    white_level: float | None = None  # the value displayed as white, if the format has one
    missing: Mask | None = None  # samples that the file flags, or fills with its no-data value
    calibration: Calibration = field(default_factory=Calibration)
    name: str = ""  # within a file that holds several
    icc_profile: bytes | None = None

    @property
    def masked_pixels(self) -> np.ndarray:
        """`pixels`, as a masked array if any are `missing`."""
        return self.pixels if self.missing is None else np.ma.array(self.pixels, mask=self.missing)

    def join_alpha(self, pixels: np.ndarray) -> np.ndarray:
        """Return an array like `self.pixels`, with alpha, if any, as one more sample."""
        if self.alpha is None:
            return pixels
        concatenate = np.ma.concatenate if np.ma.isMaskedArray(pixels) else np.concatenate
        samples = pixels if "S" in self.axes else pixels[..., None]
        return concatenate([samples, self.alpha[..., None]], axis=-1)


class Document(NamedTuple):
    """A file's images, and the functions that write other pixels with all its metadata."""

    images: list[ImageFile]
    suffix: str  # of the format that the file really has
    write_native: Writer  # in the same format and data type
    float_writers: dict[str, Writer]  # by suffix; there is always one for ".tif"
    warnings: Sequence[str] = ()  # what the writers cannot carry over


def check_size(*arrays: ArrayShape) -> None:
    """Refuse a file whose arrays, each given as its shape and axes, exceed the limits."""
    total = sum(math.prod(shape) for shape, _ in arrays)
    for shape, axes in arrays:
        plane_pixels = shape[axes.index("Y")] * shape[axes.index("X")]
        if plane_pixels > MAX_PLANE_PIXELS or total > MAX_FILE_VALUES:
            raise ValueError(
                f"shape {' x '.join(map(str, shape))} exceeds the limit of {MAX_PLANE_PIXELS:,} "
                f"pixels per plane and {MAX_FILE_VALUES:,} values per file"
            )


def choose_suffix(path: Path, *suffixes: str) -> str:
    """Return the one of a format's `suffixes` that `path` has, or else the first."""
    return next((suffix for suffix in suffixes if path.name.lower().endswith(suffix)), suffixes[0])


def describe_losses(*items: str) -> list[str]:
    return [f"Not carried over to the output: {', '.join(items)}."] if items else []
