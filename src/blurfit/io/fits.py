"""Reading and writing FITS files. Science images are replaced, and all other HDUs are copied."""

import io
import math
import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits

from blurfit.arrays import Mask, iter_blocks
from blurfit.io.calibration import Calibration, Quantity
from blurfit.io.image_file import Document, ShapeCheck, check_size, choose_suffix
from blurfit.io.layout import Layout, cast_samples
from blurfit.io.tiff import build_float_writer

SUFFIXES = (".fits", ".fit", ".fts", ".fits.gz", ".fit.gz", ".fits.fz", ".fz")
UNCERTAINTY = re.compile(r"ERR|ERROR|UNC|UNCERT\w*|I?VAR(IANCE|_\w+)?|SIGMA|RMS|STAT|WHT|WEIGHTS?")
AUXILIARY = re.compile(
    r"\w*DQ|\w*MASK|BPM|FLAGS?|QUAL\w*|WCSDVARR|D2IMARR|CON|CTX|AREA|SAMP|TIME|EXP\w*|COV\w*|PSF\w*"
    r"|BKG|BACKGROUND|SEG\w*|THUMB\w*"
)
PIXEL_SCALE_KEYS = ("PIXELSCL", "PIXSCALE", "SECPIX", "PLTSCALE")  # arcseconds
PRINTABLE = bytes(byte if 32 <= byte < 127 else 32 for byte in range(256))


def read_fits(path: Path, check_shapes: ShapeCheck = check_size) -> Document:
    with _open_fits(path) as hdus:
        found = [hdu for hdu in hdus if hdu.is_image and len(hdu.shape) > 1 and all(hdu.shape)]
        check_shapes(*((hdu.shape, _get_axes(hdu)) for hdu in found))
        _check_complete(hdus)
        science = [hdu for hdu in found if hdu.name == "SCI"] or [
            hdu
            for hdu in found
            if not (UNCERTAINTY.fullmatch(hdu.name) or AUXILIARY.fullmatch(hdu.name))
        ]
        if not (science := science or found[:1]):
            raise ValueError("it holds no image")
        layouts = [Layout(_read_pixels(hdu), _get_axes(hdu)) for hdu in science]
        images = [
            layout.to_image(
                white_level=None,
                missing=_read_flags(hdus, hdu, science),
                calibration=_read_calibration(hdu.header, hdus[0].header),
                name=f"{hdu.name},{hdu.ver}" if hdu.name else f"HDU {hdus.index(hdu)}",
            )
            for hdu, layout in zip(science, layouts, strict=True)
        ]
        write = partial(write_fits, path, [hdus.index(hdu) for hdu in science])
        copied = ", ".join(dict.fromkeys(hdu.name for hdu in found if hdu not in science))
    notes = [f"Copied unchanged, so they describe the input: {copied}."] if copied else []
    floats = build_float_writer(layouts) | {".fits": partial(write, native=False)}
    suffix = choose_suffix(path, *SUFFIXES)
    return Document(images, suffix, partial(write, native=True), floats, notes)


def write_fits(
    source: Path, indices: list[int], path: Path, arrays: list[np.ndarray], native: bool
) -> None:
    """Copy `source` with `arrays` in the HDUs at `indices`: scaled as stored, or else in floats."""
    with _open_fits(source, do_not_scale_image_data=True) as hdus:
        has_checksums = any("CHECKSUM" in hdu.header or "DATASUM" in hdu.header for hdu in hdus)
        for index, pixels in zip(indices, arrays, strict=True):
            hdu = hdus[index]
            if native:
                for block in iter_blocks(pixels.shape):
                    hdu.data[block] = _encode_pixels(pixels[block], hdu.data[block], hdu.header)
            else:
                header = hdu.header.copy()
                for key in ("BSCALE", "BZERO", "BLANK"):
                    header.remove(key, ignore_missing=True, remove_all=True)
                hdus[index] = hdu = (fits.ImageHDU if index else fits.PrimaryHDU)(pixels, header)
            for key in ("DATAMIN", "DATAMAX"):
                hdu.header.remove(key, ignore_missing=True, remove_all=True)
            hdu.header.add_history("Written by blurfit restore; see result.json.")
        hdus.writeto(path, output_verify="silentfix+ignore", checksum=has_checksums)


def _open_fits(path: Path, **options: Any) -> fits.HDUList:
    """Open a file with the tabs and other control characters of its headers made into spaces."""
    hdus = fits.open(path, memmap=False, lazy_load_hdus=False, **options)
    file, repairs = hdus[0].fileinfo()["file"], {}
    for info in (hdu.fileinfo() for hdu in hdus):
        file.seek(info["hdrLoc"])
        header = file.read(info["datLoc"] - info["hdrLoc"])
        if header != (repaired := header.translate(PRINTABLE)):
            repairs[info["hdrLoc"]] = repaired
    if not repairs:
        return hdus
    with hdus:
        file.seek(0)
        buffer = io.BytesIO(file.read())
    for start, repaired in repairs.items():
        buffer.seek(start)
        buffer.write(repaired)
    buffer.seek(0)
    return fits.open(buffer, lazy_load_hdus=False, **options)


def _check_complete(hdus: fits.HDUList) -> None:
    """astropy only warns of a file that ends within its last data or within a further header."""
    info = hdus[-1].fileinfo()
    info["file"].seek(info["datLoc"] + info["datSpan"])
    if info["file"].read(8) == b"XTENSION":
        raise ValueError(f"it is truncated or damaged in the header of HDU {len(hdus)}")
    try:
        _ = hdus[-1].data
    except TypeError, ValueError, EOFError:
        raise ValueError(f"it is truncated in the data of HDU {len(hdus) - 1}") from None


def _get_axes(hdu: Any) -> str:
    return "YX".rjust(len(hdu.shape), "Q")


def _read_pixels(hdu: Any) -> np.ndarray:
    """Return the physical values, with NaN for BLANK, which astropy skips for unsigned types."""
    pixels, header = np.asarray(hdu.data), hdu.header
    if pixels.dtype.kind in "iu" and isinstance(header.get("BLANK"), int):
        is_blank = pixels == header["BLANK"] + int(header.get("BZERO", 0))
        if is_blank.any():
            return np.where(is_blank, np.result_type(pixels, np.float32).type(np.nan), pixels)
    return pixels


def _encode_pixels(pixels: np.ndarray, raw: np.ndarray, header: fits.Header) -> np.ndarray:
    """Return the raw values of an unscaled HDU. Missing and unchanged pixels keep theirs."""
    zero, scale = header.get("BZERO", 0), header.get("BSCALE", 1)
    encoded = cast_samples((pixels.astype(np.float64) - zero) / scale, raw.dtype)
    if raw.dtype.kind != "f" and isinstance(blank := header.get("BLANK"), int):
        encoded[encoded == blank] = blank + (1 if blank <= 0 else -1)
    original = (raw.astype(np.float64) * scale + zero).astype(pixels.dtype)
    return np.where(
        (pixels == original) | (np.isnan(pixels) & (raw.dtype.kind != "f")), raw, encoded
    )


def _read_flags(hdus: fits.HDUList, image: Any, science: list[Any]) -> Mask | None:
    """Return the pixels that the image's data-quality array flags as unusable."""
    index = hdus.index(image)
    following = next((i for i in map(hdus.index, science) if i > index), len(hdus))
    matching = [hdu for hdu in hdus if hdu.ver == image.ver]
    is_version_unique = sum(hdu.ver == image.ver for hdu in science) == 1
    for hdu in matching if is_version_unique else list(hdus)[index:following]:
        if hdu.name not in ("DQ", "BPM", "MASK") or not hdu.is_image or hdu.shape != image.shape:
            continue
        flags = np.nan_to_num(hdu.data)
        if hdu.name == "DQ" and hdus[0].header.get("TELESCOP") == "JWST":
            flags = flags & 1  # DO_NOT_USE; its other bits only inform
        elif hdu.name == "MASK" and (flags.max() > 1 or flags.mean() > 0.5):
            continue  # bit planes that also mark sources, or a mask of the good pixels
        return flags != 0 if flags.any() else None
    return None


def _read_calibration(*headers: fits.Header) -> Calibration:
    """Return the pixel scale of the first header that has one, from its WCS or else a keyword."""
    for header in headers:
        numbers = {
            key: float(header[key])
            for key in (*header["CD*"], *header["PC?_?"], *PIXEL_SCALE_KEYS)
            if isinstance(header.get(key), int | float)
        }
        steps = [_compute_wcs_step(numbers, axis) for axis in (1, 2)]
        unit = str(header.get("CUNIT1", "")).strip().lower()
        unit = unit or ("deg" if max(steps) < 0.1 else "")  # else CDELT is a placeholder
        arcseconds = {"deg": 3600, "degree": 3600, "arcmin": 60, "arcsec": 1, "mas": 1e-3}
        if unit in arcseconds:
            steps, unit = [step * arcseconds[unit] for step in steps], "arcsec"
        elif unit not in ("nm", "um", "mm", "m") or not all(steps):
            steps = [0, 0]
        if not all(steps):
            steps, unit = [next(filter(None, map(numbers.get, PIXEL_SCALE_KEYS)), 0)] * 2, "arcsec"
        if all(steps):
            sizes = (Quantity(float(f"{abs(s):.7g}"), unit.replace("um", "µm")) for s in steps)
            return Calibration(dict(zip("XY", sizes, strict=True)))
    return Calibration()


def _compute_wcs_step(numbers: dict[str, float], axis: int) -> float:
    """Return the length of a column of the CD matrix, which CDELT and PC may give instead."""
    if any(f"CD{row}_{axis}" in numbers for row in (1, 2)):
        return math.hypot(*(numbers.get(f"CD{row}_{axis}", 0) for row in (1, 2)))
    has_matrix = any(key.startswith("PC") for key in numbers)
    column = (
        numbers.get(f"CDELT{row}", has_matrix) * numbers.get(f"PC{row}_{axis}", row == axis)
        for row in (1, 2)
    )
    return math.hypot(*column)
