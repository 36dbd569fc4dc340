"""Reading and writing PNG files. libpng codes the pixels, since Pillow cuts colour to 8 bits."""

import struct
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np

from blurfit.io.exif import read_exif
from blurfit.io.image_file import Document, ShapeCheck, check_size, describe_losses
from blurfit.io.layout import Layout
from blurfit.io.tiff import build_float_writer

SIGNATURE_BYTES, HEADER_BYTES = 8, 33
MAX_PROFILE_BYTES = 2**26
# Besides these, the standard lets an editor copy any chunk whose last letter is lower case.
COPIED_CHUNKS = (b"iCCP", b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI", b"tIME", b"sCAL")


def read_png(path: Path, check_shapes: ShapeCheck = check_size) -> Document:
    encoded = path.read_bytes()
    chunks = list(_iter_chunks(encoded))
    first = {name: bytes(chunk[8:-4]) for name, chunk in reversed(chunks) if name != b"IDAT"}
    width, height = struct.unpack_from(">II", first[b"IHDR"])
    check_shapes(((height, width), "YX"))
    if b"acTL" in first and int.from_bytes(first[b"acTL"][:4]) > 1:
        raise ValueError("it is an animation; save its frames as a TIFF stack")
    stored, exif = np.atleast_3d(imagecodecs.png_decode(encoded)), read_exif(first.get(b"eXIf"))
    count = stored.shape[-1]
    alpha_index = None if count % 2 else count - 1
    layout = Layout(stored, "YXS", "rgb" if count > 2 else "bands", alpha_index, exif.orientation)
    if count == 1:
        layout = Layout(stored[..., 0], "YX", orientation=exif.orientation)
    profile = _decompress_profile(first[b"iCCP"]) if b"iCCP" in first else None
    metadata: dict[str, Any] = {"iccprofile": profile, "extratags": exif.tiff_tags}
    *density, is_metric = struct.unpack(">IIB", first.get(b"pHYs", bytes(9)))
    if is_metric and all(density):
        metadata |= {"resolution": tuple((n, 100) for n in density), "resolutionunit": "CENTIMETER"}
    copied = b"".join(c for name, c in chunks if name in COPIED_CHUNKS or name[3:].islower())
    return Document(
        [layout.to_image(white_level=np.iinfo(stored.dtype).max, icc_profile=profile)],
        ".png",
        partial(_write_native, layout, copied),
        build_float_writer([layout], **metadata),
        exif.warnings + describe_losses(*["the palette (the output is RGB)"] * (b"PLTE" in first)),
    )


def write_png(path: Path, samples: np.ndarray, chunks: bytes = b"", level: int = 3) -> None:
    """Write 8- or 16-bit samples, with encoded ancillary `chunks` after the header."""
    encoded = imagecodecs.png_encode(np.ascontiguousarray(samples), level=level, filter=16)  # Sub
    path.write_bytes(b"".join([encoded[:HEADER_BYTES], chunks, encoded[HEADER_BYTES:]]))


def encode_profile_chunk(profile: bytes | None) -> bytes:
    if not profile:
        return b""
    body = b"iCCP" + b"ICC profile\0\0" + zlib.compress(profile)
    return (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)


def _write_native(layout: Layout, chunks: bytes, path: Path, arrays: list[np.ndarray]) -> None:
    write_png(path, layout.to_stored(arrays[0]), chunks)


def _iter_chunks(encoded: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Yield each chunk's name and all its bytes, including its length and checksum."""
    start, name = SIGNATURE_BYTES, b""
    while name != b"IEND":
        stop = start + 12 + int.from_bytes(encoded[start : start + 4])
        if stop > len(encoded):
            raise ValueError(f"it is truncated: the chunk at byte {start:,} is incomplete")
        name = encoded[start + 4 : start + 8]
        yield name, memoryview(encoded)[start:stop]
        start = stop


def _decompress_profile(body: bytes) -> bytes | None:
    try:
        return zlib.decompressobj().decompress(body.partition(b"\0")[2][1:], MAX_PROFILE_BYTES)
    except zlib.error:
        return None
