"""The time and memory that a file will need, from the shapes in its header."""

import math
from collections import Counter

from blurfit.io.image_file import ArrayShape

# Seconds on one core. A search is per image and channel.
WRITE_SECONDS, SECONDS_PER_PIXEL, SECONDS_PER_VOXEL = 1, 1.5e-6, 5e-6
SHORT_SEARCH_SECONDS, LONG_SEARCH_SECONDS = 2, 120
BASE_MEGABYTES, VOLUME_TILE_MEGABYTES = 900, 1500
BYTES_PER_VALUE = 18  # the input, the result and the writers' copies
BYTES_PER_PLANE_PIXEL = 50  # the masks and temporaries of the plane that is being restored


def estimate_seconds(shapes: list[ArrayShape], has_search: bool, has_criterion: bool) -> float:
    """A stack counts as a volume. A named criterion's search counts as long, like a volume's."""
    seconds: float = WRITE_SECONDS
    for sizes in _merge_pages(shapes):
        is_volume = _is_volume(sizes)
        search = LONG_SEARCH_SECONDS if is_volume or has_criterion else SHORT_SEARCH_SECONDS
        seconds += has_search * search * sizes.get("C", 1)
        seconds += math.prod(sizes.values()) * (
            SECONDS_PER_VOXEL if is_volume else SECONDS_PER_PIXEL
        )
    return seconds


def estimate_megabytes(shapes: list[ArrayShape]) -> int:
    arrays = _merge_pages(shapes)
    byte_count = BYTES_PER_VALUE * sum(math.prod(sizes.values()) for sizes in arrays)
    byte_count += BYTES_PER_PLANE_PIXEL * max((s["Y"] * s["X"] for s in arrays), default=0)
    return (
        BASE_MEGABYTES + VOLUME_TILE_MEGABYTES * any(map(_is_volume, arrays)) + byte_count // 2**20
    )


def _merge_pages(shapes: list[ArrayShape]) -> list[dict[str, int]]:
    """Return each array's size by axis. Equal shapes merge, as the pages of a stack do."""
    arrays = []
    for (shape, axes), count in Counter((tuple(shape), axes) for shape, axes in shapes).items():
        sizes = {"I": count}
        for axis, size in zip(axes, shape, strict=True):
            sizes[axis] = sizes.get(axis, 1) * size
        arrays.append(sizes)
    return arrays


def _is_volume(sizes: dict[str, int]) -> bool:
    return any(size > 1 for axis, size in sizes.items() if axis not in "TCYXS")
