"""The EXIF fields that apply to the upright image and its TIFF output."""

import struct
from typing import NamedTuple

from PIL import ExifTags, Image

TEXT_TAGS = ("Make", "Model", "DateTime", "Artist", "Copyright")


class Exif(NamedTuple):
    orientation: int
    tiff_tags: list[tuple]  # tifffile's `extratags`
    warnings: list[str]


def read_exif(block: bytes | None, xmp: bytes | None = None) -> Exif:
    """Return the fields of an EXIF block. A damaged one gives a warning, and no fields."""
    holder = Image.Image()  # Pillow takes the orientation from XMP if EXIF has none
    holder.info = {key: value for key, value in (("exif", block), ("xmp", xmp)) if value}
    try:
        fields = dict(holder.getexif())
    except SyntaxError, ValueError, TypeError, OSError, struct.error:
        return Exif(1, [], ["Its EXIF data are damaged, so the image is taken to be upright."])
    texts = {code: fields.get(code) for code in (ExifTags.Base[name] for name in TEXT_TAGS)}
    tags = [
        (int(code), "s", 0, text.encode("latin-1", "replace") + b"\0", True)
        for code, text in texts.items()
        if isinstance(text, str)
    ]
    orientation = fields.get(ExifTags.Base.Orientation, 1)
    return Exif(int(orientation) if orientation in range(1, 9) else 1, tags, [])
