"""Reading and writing JPEG, WebP, BMP and GIF files."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Pillow

from blurfit.io.exif import read_exif
from blurfit.io.image_file import Document, ShapeCheck, check_size, choose_suffix, describe_losses
from blurfit.io.layout import ColourModel, Layout
from blurfit.io.tiff import build_float_writer

SUFFIXES = {"JPEG": (".jpg", ".jpeg"), "WEBP": (".webp",), "BMP": (".bmp",), "GIF": (".gif",)}
MODELS: dict[str, ColourModel] = {"L": "bands", "RGB": "rgb", "RGBA": "rgb", "CMYK": "cmyk"}


def read_photo(path: Path, check_shapes: ShapeCheck = check_size) -> Document:
    """Read a file, within the pixel limit that the host program has set for Pillow."""
    with Pillow.open(path, formats=list(SUFFIXES)) as photo:
        file_format = "JPEG" if photo.format == "MPO" else str(photo.format)
        check_shapes(((photo.height, photo.width), "YX"))
        if file_format != "JPEG" and getattr(photo, "is_animated", False):
            raise ValueError("it is an animation; save its frames as a TIFF stack")
        mode = {"1": "L", "L": "L", "CMYK": "CMYK"}.get(photo.mode, "RGB")
        mode = "RGBA" if photo.has_transparency_data else mode
        stored = np.asarray(photo if photo.mode == mode else photo.convert(mode))
        info, options = photo.info, _build_save_options(photo, file_format)
    exif = read_exif(info.get("exif"), info.get("xmp"))
    axes, alpha_index = "YXS"[: stored.ndim], 3 if mode == "RGBA" else None
    layout = Layout(stored, axes, MODELS[mode], alpha_index, exif.orientation)
    profile = None if mode == "CMYK" else info.get("icc_profile")
    metadata = {"iccprofile": profile, "extratags": exif.tiff_tags}
    if all(0 < value < 2**31 for value in info.get("dpi", [0])):
        metadata |= {"resolution": tuple(map(float, info["dpi"])), "resolutionunit": "INCH"}
    return Document(
        [layout.to_image(icc_profile=profile)],
        choose_suffix(path, *SUFFIXES[file_format]),
        partial(write_photo, layout, mode, options),
        build_float_writer([layout], **metadata),
        exif.warnings + describe_losses(*["embedded previews and gain maps"] * ("mp" in info)),
    )


def write_photo(
    layout: Layout, mode: str, options: dict[str, Any], path: Path, arrays: list[np.ndarray]
) -> None:
    stored = layout.to_stored(arrays[0])
    Pillow.frombytes(mode, stored.shape[1::-1], stored.tobytes()).save(path, **options)


def _build_save_options(photo: Any, file_format: str) -> dict[str, Any]:
    """Return the keywords of `Image.save` that keep the metadata and lose the least detail."""
    info, options = photo.info, {"format": file_format}
    if file_format != "JPEG":
        kept = {k: info[k] for k in ("exif", "xmp", "icc_profile", "dpi", "comment") if k in info}
        return options | kept | {"lossless": True, "exact": True, "method": 1}
    # Segments are copied whole, except JFIF and Adobe's, which describe the encoding, and the
    # index of appended images. Re-encoding EXIF would break the offsets in maker notes.
    segments = b"".join(
        bytes([0xFF, 0xFE if name == "COM" else 0xE0 + int(name[3:])])
        + (len(body) + 2).to_bytes(2)
        + body
        for name, body in photo.applist
        if name not in ("APP0", "APP14") and not body.startswith(b"MPF\0")
    )
    dpi = {"dpi": info["dpi"]} if info.get("jfif_unit") else {}
    return options | dpi | {"extra": segments, "quality": 97, "subsampling": 0}
