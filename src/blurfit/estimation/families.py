"""The PSF families that the default method compares, and their search ranges."""

import math
from collections.abc import Callable
from typing import Any

from blurfit import psf
from blurfit.arrays import Image
from blurfit.search import Range
from blurfit.search.space import Parameters
from blurfit.selection import Family, extract_prefixed_parameters

# Each family's width parameter, and roughly its value for a blur of unit spread.
WIDTH_PARAMETERS: dict[Family, tuple[str, float]] = {
    psf.gaussian: ("psf_sigma", 1),
    psf.elliptical: ("psf_sigma", 1.2),
    psf.disc: ("psf_radius", 2),
    psf.box: ("psf_side", 4),
    psf.airy: ("psf_radius", 3),
    psf.moffat: ("psf_alpha", 2),
    psf.motion: ("psf_length", 5),
}
FAMILIES_WITH_ZEROS = (psf.disc, psf.box, psf.motion)  # in their frequency response
MIN_SPREAD, MAX_SPREAD = 0.3, 5  # in pixels of one scale of the patch spectra
FINE_LOG_STEP, COARSE_LOG_STEP = 0.13, 0.5  # of a scan; spectral zeros make the minimum narrow
ANGLES = Range(0, 180, 6, periodic=True)


def freeform(kernel: Image, /) -> Image:
    """The family of all kernels. Only the default method can estimate one."""
    return kernel


def build_width_range(family: Family, min_spread: float, max_spread: float) -> dict[str, Range]:
    name, ratio = WIDTH_PARAMETERS[family]
    step = FINE_LOG_STEP if family in (*FAMILIES_WITH_ZEROS, psf.airy) else COARSE_LOG_STEP
    points = 1 + round(math.log(max_spread / min_spread) / step)
    return {name: Range(ratio * min_spread, ratio * max_spread, points, log=True)}


def build_default_ranges(family: Family, scale: int, has_points: bool) -> dict[str, Any]:
    """Return the ranges that patch spectra of this `scale` resolve. A plug-in family has none."""
    if family not in WIDTH_PARAMETERS:
        return {}
    min_spread = MIN_SPREAD * (scale if family in FAMILIES_WITH_ZEROS else 1)
    widths = build_width_range(family, min_spread, MAX_SPREAD * scale)
    if family is psf.moffat:  # only stars show strong wings, and a wrong guess at them rings
        return widths | {"psf_beta": Range(1.5 if has_points else 3.5, 8, 2, log=True)}
    if family is psf.elliptical:  # the angle is first: across the blur, sigma finds none
        return {"psf_angle": ANGLES} | widths | {"psf_aspect": Range(0.1, 1, 3)}
    return {"psf_angle": ANGLES} | widths if family is psf.motion else widths


def build_local_ranges(parameters: Parameters, log_radius: float) -> dict[str, Range]:
    """Return ranges within a factor exp(`log_radius`) of each value, or as many radians."""
    factor, angle = math.exp(log_radius), math.degrees(log_radius)
    return {
        name: Range(value - angle, value + angle, 1)
        if name == "psf_angle"
        else Range(value / factor, value * factor, 1, log=True)
        for name, value in parameters.items()
    }


def describe_psf(family: Family, parameters: Parameters) -> dict[str, Any]:
    return {"family": get_family_name(family), **extract_prefixed_parameters("psf", parameters)}


def get_family_name(family: Callable[..., Any]) -> str:
    return str(getattr(family, "func", family).__name__).removeprefix("read_").removesuffix("_psf")
