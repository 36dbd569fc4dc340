"""Annotations for settings. The configuration checks them before any job starts."""

import math
from collections.abc import Sequence
from typing import Annotated

from annotated_types import Ge, Gt, Len, Lt, Predicate

MIN_WAVELENGTH, MAX_WAVELENGTH = 0.1, 20  # µm; a value beyond them is in another unit


def odd(value: int) -> bool:
    return value % 2 == 1


Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Fraction = Annotated[float, Gt(0), Lt(1)]
Count = Annotated[int, Gt(0)]
Whole = Annotated[int, Ge(0)]
OddSize = Annotated[int, Gt(0), Predicate(odd)]
Wavelength = Annotated[float, Gt(MIN_WAVELENGTH), Lt(MAX_WAVELENGTH)]
VoxelSize = Annotated[list[Positive], Len(3, 3)]  # Z, Y and X, in µm
RefractiveIndex = Annotated[float, Ge(1), Lt(3)]


def validate_wavelength(wavelength: float) -> None:
    if not MIN_WAVELENGTH < wavelength < MAX_WAVELENGTH:
        raise ValueError(f"wavelength must be in µm, such as 0.52; got {wavelength}")


def validate_voxel_size(voxel_size: Sequence[float]) -> tuple[float, ...]:
    """Return the three sizes as floats, or raise a ValueError."""
    try:
        sizes = tuple(map(float, voxel_size))
    except TypeError, ValueError:
        sizes = ()
    if len(sizes) != 3 or not all(0 < size < math.inf for size in sizes):
        raise ValueError(f"voxel_size must be [Z,Y,X], positive and in µm; got {voxel_size!r}")
    return sizes
