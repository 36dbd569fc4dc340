"""Loading a study's images on a 0-1 scale."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np

from blurfit.arrays import Image
from blurfit.io import images
from blurfit.io.image_file import ImageFile
from blurfit.simulation.degradation import LUMINANCE, is_colour_shape
from blurfit.simulation.specimens import SPECIMEN_SUFFIX, load_specimen


def list_bundled_images() -> dict[str, Path]:
    """Return the paths of the images in the scikit-image wheel, by name."""
    paths = Path(str(files("skimage") / "data")).iterdir()
    return {path.stem: path for path in paths if path.suffix in (".png", ".jpg")}


def load_grey_image(path: str | Path, size: int | None = None) -> Image:
    """Return one grey plane on a 0-1 scale, cropped to its central `size` square."""
    return load_images(path, None, size, False)[0]


def load_images(
    path: str | Path, truth_path: str | None, size: int | None, is_colour: bool
) -> tuple[Image, Image | None]:
    """Return an image and any truth on one scale, cropped to their central `size` square.

    A file with no white level is divided by the truth's peak, unless it already spans about 0-1.
    """
    sources = [_read_source(file) for file in (path, truth_path) if file]
    shapes = [source.pixels.shape[: len(source.axes.removesuffix("S"))] for source in sources]
    if shapes[0] != shapes[-1]:
        raise ValueError(f"{path} has shape {shapes[0]}, but its truth has {shapes[-1]}")
    is_colour = is_colour and all("S" in source.axes for source in sources)
    planes = [
        s.pixels @ LUMINANCE if "S" in s.axes and not is_colour else s.pixels.astype(float)
        for s in sources
    ]
    peaks = [float(np.abs(plane[np.isfinite(plane)]).max(initial=0)) for plane in planes]
    levels = [source.white_level for source in sources]
    common = max(filter(None, levels), default=peaks[-1] if not 0.25 < peaks[-1] < 2 else 1) or 1
    square = find_central_square(shapes[0], size)
    scaled = [
        plane[square] / (level or (1 if any(levels) and peak < 2 else common))
        for plane, level, peak in zip(planes, levels, peaks, strict=True)
    ]
    return scaled[0], scaled[1] if truth_path else None


def find_central_square(shape: tuple[int, ...], size: int | None) -> tuple[slice, ...]:
    """Return the index of the central square of an image, or of every plane of a volume."""
    *planes, height, width = shape[:2] if is_colour_shape(shape) else shape
    starts = (max(0, (side - (size or side)) // 2) for side in (height, width))
    return *(slice(None) for _ in planes), *(slice(i, size and i + size) for i in starts)


def _read_source(path: str | Path) -> ImageFile:
    if Path(path).suffix == SPECIMEN_SUFFIX:
        return ImageFile(load_specimen(Path(path)), "ZYX")
    source = images.read_image(path)
    if source.axes not in ("YX", "YXS", "ZYX", "QYX", "IYX"):
        raise ValueError(
            f"{path}: a study takes one plane or one z-stack per file; got axes {source.axes}"
        )
    if source.missing is not None:
        return replace(source, pixels=np.where(source.missing, np.nan, source.pixels))
    return source
