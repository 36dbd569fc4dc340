"""The photographs in five Debian packages. Each package's copyright file credits their authors."""

import io
import re
from functools import cache
from pathlib import Path

from PIL import Image as Pillow

PACKAGES = {
    "gcompris-qt-data": [
        f"gcompris-qt/rcc/{n}*.rcc" for n in ("categorization", "erase", "explore")
    ],
    "krank": ["games/krank/levels/unera-backgrounds/*.jpg"],
    "scratch": ["scratch/Media/Backgrounds/*/*.jpg"],
    "tuxpaint-data": ["tuxpaint/templates/*.jpg"],
    "tuxtype-data": ["tuxtype/images/kcas*.jpg"],
}


@cache
def load_photographs(root: Path) -> list[Pillow.Image]:
    """Return the photographs, each repeated in proportion to its size, up to three times."""
    images = []
    for package, patterns in PACKAGES.items():
        paths = sorted(path for pattern in patterns for path in root.glob(f"usr/share/{pattern}"))
        if not paths:
            raise SystemExit(f"{package} is not installed under {root}")
        images += [image for path in paths for image in _decode_images(path)]
    images = [image.reduce(max(1, min(image.size) // 800)) for image in images]
    return [image for image in images for _ in range(min(3, min(image.size) // 180))]


def _decode_images(path: Path) -> list[Pillow.Image]:
    data = path.read_bytes()
    files = [data]
    if path.suffix == ".rcc":  # Qt stores WebP files whole
        headers = re.finditer(b"RIFF(....)WEBP", data, re.DOTALL)
        files = [data[h.start() :][: 8 + int.from_bytes(h[1], "little")] for h in headers]
    return [Pillow.open(io.BytesIO(file)).convert("RGB") for file in files]
