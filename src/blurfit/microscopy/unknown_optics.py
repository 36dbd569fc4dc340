"""Which optical parameters to search, given those that are known.

A stack determines the PSF's lateral scale, its axial scale and its spherical aberration. Each scale
is searched through one unknown parameter, and any other unknown gets a typical value.
"""

import math
from collections.abc import Sequence
from functools import wraps
from typing import Any, NamedTuple

from blurfit.arrays import Image
from blurfit.search.space import Parameters, Range
from blurfit.selection import Family
from blurfit.solvers.signature import get_parameters

MAX_SINE = 0.98  # of the aperture's half-angle
MAX_DEPTH = 63  # planes of the kernel
TYPICAL_WAVELENGTH = 0.52  # µm: green fluorescent protein
IMMERSION_INDICES = (1.0, 1.333, 1.518)  # air, water and oil
OPTICAL_KEYS = ("psf_numerical_aperture", "psf_wavelength", "psf_refractive_index")
SEARCH_SIZE, MIN_SEARCH_DEPTH = 33, 15
SCALE_STEP = 1.15  # the ratio of neighbouring candidates


class Model(NamedTuple):
    """A family, the start of its search, and the range of each parameter to search."""

    family: Family
    start: Parameters
    ranges: dict[str, Range | Sequence[Any]]
    warnings: list[str]
    extent: Parameters  # replaces the start's after the coarse pass


def plan_optical_search(
    family: Family, given: Parameters, voxel_size: Sequence[float] | None, plane_count: int
) -> Model:
    """Return the search of what `given` lacks.

    It starts on the kernel's core, which is cheaper and depends less on the model of the haze.
    The kernel that is applied is about as deep as the stack.
    """
    depth = min(max(plane_count - 2, 0) | 1, MAX_DEPTH)
    extent = {"psf_depth": depth, "psf_size": get_parameters(family)["size"].default}
    extent = {name: given.get(name, side) for name, side in extent.items()}
    aperture, wavelength, index = map(given.get, OPTICAL_KEYS)
    usable = [n for n in IMMERSION_INDICES if (aperture or math.inf) < MAX_SINE * n]
    start_index = index or min(
        usable, default=max(IMMERSION_INDICES[-1], (aperture or 0) / MAX_SINE)
    )
    start = {
        "psf_numerical_aperture": aperture or 0.8 * start_index,
        "psf_wavelength": TYPICAL_WAVELENGTH,
        "psf_refractive_index": start_index,
        "psf_spherical_aberration": 0.0,
        "psf_depth": min(depth, max(depth // 2 | 1, MIN_SEARCH_DEPTH)),
        "psf_size": SEARCH_SIZE,
    }
    start |= given
    ranges: dict[str, Range | Sequence[Any]] = {}
    warnings = []
    if voxel_size is None:
        pixel_size = start["psf_wavelength"] / start["psf_numerical_aperture"] / 4
        start |= {"psf_pixel_size": pixel_size, "psf_z_step": 3 * pixel_size}
        ranges["psf_pixel_size"] = _build_scale_range(pixel_size / 5, 4 * pixel_size)
        ranges["psf_z_step"] = _build_scale_range(pixel_size / 1.5, 20 * pixel_size)
        warnings.append(
            "The voxel size is unknown, so only the PSF's shape was estimated. Give "
            "voxel_size=[Z,Y,X] in µm for its optical parameters."
        )
    else:
        if not aperture:
            ranges["psf_numerical_aperture"] = _build_scale_range(0.1, MAX_SINE * start_index)
        elif not wavelength:
            ranges["psf_wavelength"] = _build_scale_range(0.3, 1.3)
        if not index:
            ranges["psf_refractive_index"] = _build_scale_range(
                max((aperture or 0) / MAX_SINE, 1), 1.8
            )
        if not aperture and not wavelength:
            warnings.append(
                f"The emission wavelength is unknown, so the numerical aperture assumes "
                f"{TYPICAL_WAVELENGTH} µm. Give psf.wavelength for the true one."
            )
    if "psf_spherical_aberration" not in given:
        ranges["psf_spherical_aberration"] = Range(-0.48, 0.48, 13)

    @wraps(family)
    def build_kernel(pixel_size: float = 0, z_step: float = 0, **optics: Any) -> Image:
        if not index:
            lowest = optics["numerical_aperture"] / MAX_SINE
            optics["refractive_index"] = max(optics["refractive_index"], lowest)
        return family(**optics, voxel_size=voxel_size or (z_step, pixel_size, pixel_size))

    return Model(build_kernel, start, ranges, warnings, extent)


def _build_scale_range(low: float, high: float) -> Range:
    return Range(low, high, 1 + math.ceil(math.log(high / low, SCALE_STEP)), log=True)
