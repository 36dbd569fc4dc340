"""Reading and writing TIFF files, including ImageJ, OME-TIFF and GeoTIFF."""

import logging
import re
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile, TiffPageSeries

from blurfit.io import ome, tiff_metadata
from blurfit.io.calibration import Calibration
from blurfit.io.image_file import (
    Document,
    ShapeCheck,
    Writer,
    check_size,
    choose_suffix,
    describe_losses,
)
from blurfit.io.layout import ColourModel, Layout, infer_axes

SUFFIXES = (".tif", ".tiff", ".btf", ".tf8", ".tf2")
LOSSLESS_CODECS = ("NONE", "LZW", "PACKBITS", "ADOBE_DEFLATE", "DEFLATE", "ZSTD", "LZMA")
MAX_CLASSIC_BYTES = 2**32 - 2**25


@dataclass(frozen=True)
class Series:
    """One array of a file. The dictionaries are keywords of `TiffWriter.write`."""

    layout: Layout
    metadata: dict[str, Any]
    sample_options: dict[str, Any] | None = None  # how the file splits the array into pages
    encoding: dict[str, Any] | None = None  # what applies only to the stored data type
    calibration: Calibration | None = None


@dataclass(frozen=True)
class Container:
    """What a file holds besides its series. `kind` is tifffile's name for its metadata scheme."""

    kind: str = "shaped"
    ome_xml: str = ""
    byteorder: Any = None
    is_bigtiff: bool = False


def read_tiff(path: Path, check_shapes: ShapeCheck = check_size) -> Document:
    with _raise_logged_errors(), TiffFile(path) as file:
        found = [s for s in file.series if not (s.keyframe.is_reduced or s.keyframe.is_mask)]
        if not found:
            raise ValueError("it holds no full-resolution image")
        check_shapes(*((s.shape, _get_axes(s)) for s in found))
        _check_complete(file, found)
        kind, xml = found[0].kind, file.ome_metadata or ""
        optics = ome.read_optics(xml) if kind == "ome" else []
        if len(optics) != len(found):
            kind, optics = "other" if kind == "ome" else kind, [{}] * len(found)
        series = [_read_series(file, *pair) for pair in zip(found, optics, strict=True)]
        losses = tiff_metadata.list_losses(file, found, kind)
        container = Container(kind, xml, file.byteorder, file.is_bigtiff)
        names = [s.name for s in found]
    layouts = [s.layout for s in series]
    formats = {(a.stored.shape, a.stored.dtype, a.axes, a.model, a.orientation) for a in layouts}
    if kind != "ome" and len(series) > 1 and len(formats) == 1:  # a stack, written page by page
        stored = np.stack([layout.stored for layout in layouts])
        layout = replace(layouts[0], stored=stored, axes="I" + layouts[0].axes)
        series = [replace(series[0], layout=layout)]
    images = [
        s.layout.to_image(
            calibration=s.calibration,
            name=name,
            icc_profile=None if s.layout.model == "cmyk" else s.metadata.get("iccprofile"),
        )
        for s, name in zip(series, names, strict=False)
    ]
    write = partial(write_tiff, series, container)
    native, floats = partial(write, native=True), partial(write, native=False)
    suffix = choose_suffix(path, *SUFFIXES)
    return Document(images, suffix, native, {".tif": floats}, describe_losses(*losses))


def build_float_writer(layouts: list[Layout], **metadata: Any) -> dict[str, Writer]:
    """Return the `float_writers` entry for another format's arrays and TIFF `metadata`."""
    series = [Series(layout, metadata) for layout in layouts]
    return {".tif": partial(write_tiff, series, Container(), native=False)}


def write_tiff(
    series: list[Series], container: Container, path: Path, arrays: list[np.ndarray], native: bool
) -> None:
    """Write `arrays` with each series' metadata: as stored, or else upright and in floats."""
    build_page = _build_native_page if native else _build_float_page
    pages = [build_page(*pair) for pair in zip(series, arrays, strict=True)]
    kind, (first, axes, options) = container.kind, pages[0]
    fits_imagej = (
        len(pages) == 1
        and first.dtype == np.float32
        and axes == "".join(axis for axis in "TZCYX" if axis in axes)
    )
    if kind == "ome":
        xml = ome.rewrite_xml(container.ome_xml, [page[:2] for page in pages])
        options["description"] = xml
    elif kind == "imagej" and not (native or fits_imagej):  # which has no float colour
        kind, options["metadata"] = "other", {}
    elif not native and kind in ("shaped", "generic", "uniform"):
        pages.sort(key=lambda page: -page[0].size)  # readers show the first, so not a thumbnail
        is_bare = not (options.get("metadata") or options.get("description"))
        kind = "imagej" if fits_imagej and is_bare and len(axes) > 2 else "shaped"
    is_foreign = kind not in ("ome", "imagej", "shaped", "generic", "uniform")
    fits_ome = all(re.fullmatch("[TZC]*(S?YX|YXS)", page[1]) for page in pages)
    is_big = container.is_bigtiff or sum(page[0].nbytes for page in pages) > MAX_CLASSIC_BYTES
    with tifffile.TiffWriter(
        path,
        bigtiff=is_big and kind != "imagej",
        byteorder=container.byteorder,
        imagej=kind == "imagej",
        ome=is_foreign and fits_ome,
    ) as writer:
        for (array, axes, options), one in zip(pages, series, strict=True):
            metadata = options.pop("metadata", {}) | {"axes": axes}
            if is_foreign:  # OME-XML is the open format that can hold its calibration
                options.pop("description", None)
                calibration = one.calibration or Calibration()
                metadata |= ome.build_metadata(calibration) if fits_ome else calibration.as_dict()
            has_metadata = kind not in ("ome", "generic", "uniform")
            writer.write(array, metadata=metadata if has_metadata else None, **options)


def _build_native_page(series: Series, pixels: np.ndarray) -> tuple[np.ndarray, str, dict]:
    layout = series.layout
    options = series.metadata | (series.sample_options or {}) | (series.encoding or {})
    if layout.orientation != 1:
        options["extratags"] = [*options["extratags"], (274, "H", 1, layout.orientation, False)]
    return layout.to_stored(pixels), layout.axes, options


def _build_float_page(series: Series, pixels: np.ndarray) -> tuple[np.ndarray, str, dict]:
    layout, options = series.layout.to_float(pixels), dict(series.metadata)
    is_colour = layout.model == "rgb"
    options |= {"photometric": "rgb" if is_colour else "minisblack"}
    if "S" in layout.axes and (count := layout.stored.shape[layout.axes.index("S")]) > 1:
        extra = range(3 if is_colour else 1, count)
        is_premultiplied = 1 in ((series.sample_options or {}).get("extrasamples") or ())
        alpha = "assocalpha" if is_premultiplied else "unassalpha"
        options["extrasamples"] = [alpha if i == layout.alpha_index else 0 for i in extra]
        options["planarconfig"] = "contig" if layout.axes.endswith("S") else "separate"
    if series.layout.model == "cmyk":
        options.pop("iccprofile", None)
    if series.layout.orientation > 4 and options.get("resolution"):
        options["resolution"] = options["resolution"][::-1]
    return layout.stored, layout.axes, options


@contextmanager
def _raise_logged_errors() -> Iterator[None]:
    """tifffile logs an error, and carries on, when the data that it returns are incomplete."""
    errors, thread = [], threading.get_ident()

    def record_error(record: logging.LogRecord) -> bool:
        if is_own_error := record.levelno >= logging.ERROR and record.thread == thread:
            errors.append(record.getMessage().rpartition("> ")[2])
        return not is_own_error

    tifffile.logger().addFilter(record_error)
    try:
        yield
    finally:
        tifffile.logger().removeFilter(record_error)
    if errors:
        raise ValueError(f"it is truncated or damaged: {errors[0]}")


def _check_complete(file: TiffFile, found: list[TiffPageSeries]) -> None:
    """Check what `_raise_logged_errors` misses if the host program has disabled logging."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    if any(file.filehandle.read(struct.calcsize(file.tiff.offsetformat))):
        raise ValueError(f"it is truncated or damaged after page {len(file.pages)}")
    expected = (file.imagej_metadata or {}).get("images", 0) if found[0].kind != "ome" else 0
    if expected > (count := sum(s.size // s.keyframe.size for s in found)):
        raise ValueError(f"it is truncated: it has {count} of the {expected} planes in its header")
    for series in found:
        if series.kind == "ome" and (count := sum(page is None for page in series)):
            raise ValueError(
                f"{count} of its {len(series)} planes are missing; it is truncated, or other files "
                "of its OME-TIFF set are not in the same directory"
            )


def _get_axes(series: TiffPageSeries) -> str:
    axes = series.axes.upper()
    if series.kind == "shaped" and axes == "QYX" and series.shape[-1] > 1:
        return infer_axes(series.shape).replace("S", "C")  # tifffile stores a Y x X x 5 array so
    if axes.count("Y") == axes.count("X") == 1:
        return axes
    if len(axes) < 2:
        raise ValueError(f"it holds an array of shape {series.shape}, which is not an image")
    return infer_axes(series.shape)


def _read_series(file: TiffFile, series: TiffPageSeries, optics: dict[str, Any]) -> Series:
    page, stored, axes = series.keyframe, series.asarray(), _get_axes(series)
    photometric, extra = page.photometric, page.extrasamples
    bits = page.bitspersample if isinstance(page.bitspersample, int) else 8
    is_packed = stored.dtype.kind == "u" and bits < 8 * stored.itemsize
    codec = page.compression if COMPRESSION(page.compression).name in LOSSLESS_CODECS else "zlib"
    encoding: dict[str, Any] = {"bitspersample": bits} if is_packed else {"compression": codec}
    if photometric == PHOTOMETRIC.YCBCR and page.compression in (6, 7):  # JPEG decodes to RGB
        photometric = PHOTOMETRIC.RGB
    options: dict[str, Any] = {"photometric": photometric}
    if page.samplesperpixel > 1:
        options |= {"planarconfig": page.planarconfig, "extrasamples": extra or None}
    count = stored.shape[axes.index("S")] if "S" in axes else 1
    alpha = next((count - len(extra) + i for i, kind in enumerate(extra) if kind), None)
    is_unlabelled = series.kind == "shaped" and '"axes"' not in (page.shaped_description or "")
    if "S" not in axes or (is_unlabelled and not axes.endswith("S")):
        alpha = None  # tifffile marks the last of four planes as alpha
    colours = count - (alpha is not None)
    model: ColourModel = "bands"
    if file.is_imagej and photometric in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.MINISWHITE):
        encoding["colormap"] = page.colormap  # ImageJ's lookup tables affect only the display
    elif photometric == PHOTOMETRIC.PALETTE:
        stored, axes = _expand_palette(stored, page.colormap), axes + "S"
        model, is_packed, options, encoding = "rgb", False, {"photometric": "rgb"}, {}
    elif photometric == PHOTOMETRIC.MINISWHITE:
        model = "inverted"
    elif (photometric, colours) in ((PHOTOMETRIC.RGB, 3), (PHOTOMETRIC.SEPARATED, 4)):
        model = "rgb" if colours == 3 else "cmyk"
    elif photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.SEPARATED):
        name = getattr(photometric, "name", photometric)
        raise ValueError(f"its colour space, {name}, is not supported; save it as RGB")
    # ImageJ and OME's readers ignore the orientation, and their calibration refers to the array.
    orientation = 1 if series.kind in ("imagej", "ome") else page.tags.valueof("Orientation", 1)
    no_data = tiff_metadata.read_no_data(page.tags.valueof("GDAL_NODATA", ""))
    layout = Layout(stored, axes, model, alpha, orientation, bits if is_packed else None, no_data)
    calibration = Calibration(tiff_metadata.read_spacing(series, orientation), **optics)
    return Series(layout, tiff_metadata.read_metadata(file, series), options, encoding, calibration)


def _expand_palette(indices: np.ndarray, colormap: Any) -> np.ndarray:
    """Return RGB in 8 bits if the palette is an 8-bit one, however it was scaled, or else in 16."""
    palette = np.asarray(colormap).T
    if palette.max() < 256:
        palette = palette.astype(np.uint8)
    elif not (palette % 257).any() or not (palette % 256).any():
        palette = (palette >> 8).astype(np.uint8)
    return np.asarray(palette[indices.view(np.uint8) if indices.dtype == bool else indices])
