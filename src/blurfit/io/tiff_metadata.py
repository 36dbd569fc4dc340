"""The tags, descriptions and physical scale that are carried from a TIFF file to its output."""

import json
import math
from typing import Any

from tifffile import TIFF, TiffFile, TiffPageSeries

from blurfit.io.calibration import Quantity

# Tags that describe the old pixels or their encoding, or that the writer sets from its arguments.
REWRITTEN_TAGS = TIFF.TAG_FILTERED | {
    TIFF.TAGS[name]
    for name in """NewSubfileType SubfileType ImageDescription Orientation MinSampleValue
    MaxSampleValue XResolution YResolution T4Options T6Options ResolutionUnit PageNumber Software
    ColorMap SMinSampleValue SMaxSampleValue JPEGTables JPEGProc JPEGQTables JPEGDCTables
    JPEGACTables YCbCrCoefficients YCbCrSubSampling YCbCrPositioning ReferenceBlackWhite
    InterColorProfile IJMetadataByteCounts IJMetadata""".split()  # noqa: SIM905
}
# Tags that hold offsets into the file, or other pixels, and so cannot be copied.
UNCOPYABLE_TAGS = {
    34665: "the EXIF directory",
    34853: "the GPS directory",
    37724: "Photoshop's layers",
    34412: "LSM metadata",
    **dict.fromkeys((33628, 33629, 33630, 33631), "MetaMorph metadata"),
}
IFD_TYPES, RATIONAL_TYPES = (13, 18), (5, 10)
UNIT_SYMBOLS = {
    "picometer": "pm",
    "angstrom": "Å",
    "nanometer": "nm",
    "micrometer": "µm",
    "millimeter": "mm",
    "centimeter": "cm",
    "meter": "m",
    "metre": "m",
    "nanosecond": "ns",
    "microsecond": "µs",
    "millisecond": "ms",
    "second": "s",
    "minute": "min",
    "hour": "h",
}
MAX_MICROSCOPE_PIXEL = 20.0  # µm; resolution tags alone that give more are a print size


def read_metadata(file: TiffFile, series: TiffPageSeries) -> dict[str, Any]:
    """Return the keywords of `TiffWriter.write` that reproduce a series' metadata."""
    page = series.keyframe
    tags = [
        # The writer miscounts rationals that it is given as bytes.
        (tag.code, tag.dtype, tag.count, tag.value, True)
        if tag.dtype in RATIONAL_TYPES
        else tag.astuple()
        for tag in page.tags
        if tag.code not in REWRITTEN_TAGS | UNCOPYABLE_TAGS.keys() and tag.dtype not in IFD_TYPES
    ]
    options: dict[str, Any] = {"extratags": tags, "iccprofile": page.iccprofile}
    resolution = [page.tags.valueof(name) for name in ("XResolution", "YResolution")]
    if all(isinstance(value, tuple) and len(value) == 2 and all(value) for value in resolution):
        options |= {"resolution": tuple(resolution), "resolutionunit": page.resolutionunit}
    if page.software:
        options["software"] = page.software.encode()
    if series.kind == "imagej":
        derived = ("images", "channels", "slices", "frames", "axes")
        options["metadata"] = {
            k: v for k, v in (file.imagej_metadata or {}).items() if k not in derived
        }
    elif series.kind == "shaped":
        stored = json.loads(text) if (text := page.shaped_description or "")[:1] == "{" else {}
        derived = ("shape", "axes", "dtype", "truncated", "pages")
        options["metadata"] = {k: v for k, v in stored.items() if k not in derived}
    if not (file.is_ome or file.is_imagej) and page.description != page.shaped_description:
        options["description"] = page.description.encode() or None
    return options


def read_spacing(series: TiffPageSeries, orientation: int) -> dict[str, Quantity]:
    """Return `Calibration.spacing`, for the upright image."""
    spacing = {}
    for axis in "XYZT":
        scale, unit = abs(series.coord_scales.get(axis, 0)), series.coord_units.get(axis, "pixel")
        step = Quantity(float(f"{scale:.7g}"), UNIT_SYMBOLS.get(unit, unit))
        if unit in ("inch", "centimeter") and series.kind not in ("ome", "imagej"):
            step = Quantity(float(f"{scale * (25400 if unit == 'inch' else 1e4):.6g}"), "µm")
            if step.value > MAX_MICROSCOPE_PIXEL:
                continue
        if unit not in ("pixel", "") and 0 < scale < math.inf:
            spacing[{"X": "Y", "Y": "X"}.get(axis, axis) if orientation > 4 else axis] = step
    return spacing


def read_no_data(text: str) -> float | None:
    """Return GDAL_NODATA's value. tifffile's `nodata` is zero if it cannot cast that."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def list_losses(file: TiffFile, kept: list[TiffPageSeries], kind: str) -> list[str]:
    """Return the names of what a rewritten file lacks."""
    losses = [UNCOPYABLE_TAGS[t.code] for t in kept[0].keyframe.tags if t.code in UNCOPYABLE_TAGS]
    if len(kept) < len(file.series) or any(series.is_pyramidal for series in kept):
        losses.append("thumbnails, masks or reduced resolutions")
    if kind in ("generic", "uniform") and len(file.pages) > 1:
        descriptions = [file.pages.get(index).aspage().description for index in (0, -1)]
        losses += ["the descriptions of later pages"] * (
            descriptions[1] not in ("", descriptions[0])
        )
    if file.is_ome and kind != "ome":
        losses.append("OME metadata that do not describe this file's pages")
    elif kind not in ("ome", "imagej", "shaped", "generic", "uniform"):
        losses.append(f"{kind} metadata other than the calibration")
    if not file.is_imagej and any(series.keyframe.photometric == 3 for series in kept):
        losses.append("the palette (the output is RGB)")
    return list(dict.fromkeys(losses))
