"""Proposers of candidate PSFs. They only limit the search; `choice` decides."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from scipy import fft, ndimage

from blurfit import psf
from blurfit.arrays import Image
from blurfit.estimation.edge_network import DISC_RADIUS
from blurfit.estimation.families import (
    FAMILIES_WITH_ZEROS,
    FINE_LOG_STEP,
    MAX_SPREAD,
    MIN_SPREAD,
    build_local_ranges,
    build_width_range,
    freeform,
)
from blurfit.estimation.freeform import estimate_coarse_kernel, refine_kernel
from blurfit.estimation.spectral_fits import (
    MAX_RESOLVED_SIGMA,
    MAX_SHARP_SPREAD,
    TOLERANCE,
    Candidate,
    SpectralFitter,
)
from blurfit.search import Range
from blurfit.selection import Family

# In log odds against the Gaussian: fits below the first are dropped, and one above the second
# ends the search.
MIN_MARGIN, DECISIVE_MARGIN = -15, 150
MIN_CEPSTRAL_PEAK = 3  # as a z-score; twice this is more than an isotropic blur leaves
MAX_SCANNED_SCALE = 4
LOCAL_TOLERANCE = 0.04  # of a local range


def propose_parametric(fitter: SpectralFitter, allow_linear: bool) -> list[Candidate]:
    """Return the Gaussian, the edges' PSF, and each other family that may fit better."""
    fits: list[Candidate] = []
    has_ripple = fitter.find_cepstral_peak(fitter.base_scale)[0] > 2 * MIN_CEPSTRAL_PEAK
    for fit_family in (_fit_motion, _fit_disc) if has_ripple else (_fit_disc, _fit_motion):
        fits.append(fit_family(fitter))
        if fits[-1].margin > DECISIVE_MARGIN and fitter.scene == "photograph":
            break
    leader = _find_best_fit(fits)
    if fitter.scene == "points":  # only stars show a PSF's wings and rings
        fits += [fitter.fit_family(family, fitter.base_scale) for family in (psf.moffat, psf.airy)]
        fits.append(_fit_ellipse(fitter))
    else:
        hints = (fit for fit in fits if fit.family is psf.motion and fit.margin > MIN_MARGIN)
        fits += [_fit_ellipse(fitter, hint) for hint in hints]
        if _is_plausible(leader):
            fits += _fit_box(leader) + ([refit_in_linear_intensity(leader)] if allow_linear else [])
        if allow_linear and leader.margin < DECISIVE_MARGIN:
            fits += _fit_linear_disc(fitter)
    return [fitter.gaussian, *filter(_is_plausible, propose_from_edges(fitter, None) + fits)]


def propose_family(fitter: SpectralFitter, family: Family, allow_linear: bool) -> list[Candidate]:
    """Return the fits of a family that the user has named."""
    if family is psf.gaussian:
        return [fitter.gaussian, *propose_from_edges(fitter, family)]
    searches = {psf.disc: _fit_disc, psf.motion: _fit_motion, psf.elliptical: _fit_ellipse}
    search = searches.get(family, lambda fitter: fitter.fit_family(family, fitter.base_scale))
    fits = [search(fitter)]
    if allow_linear and family in FAMILIES_WITH_ZEROS and fitter.scene == "photograph":
        fits.append(refit_in_linear_intensity(fits[0]))
        fits += _fit_linear_disc(fitter) if family is psf.disc else []
    return fits + (propose_from_edges(fitter, family) if family is psf.disc else [])


def propose_within_space(
    fitter: SpectralFitter, family: Family, space: Mapping[str, Any], allow_linear: bool
) -> list[Candidate]:
    """Return the fits of a family whose parameters the user has fixed or limited."""
    has_linear = allow_linear and family in FAMILIES_WITH_ZEROS and fitter.scene == "photograph"
    fitters = [fitter, fitter.linear] if has_linear else [fitter]
    fits = (f.fit_family(family, fitter.base_scale, space, TOLERANCE / 4) for f in fitters)
    return [replace(fit, is_user_limited=True) for fit in fits]


def propose_from_edges(fitter: SpectralFitter, family: Family | None) -> list[Candidate]:
    """Return the narrowest Gaussian or disc that the edge profiles allow, if there are edges."""
    if not (edges := fitter.narrowest_edges):
        return []
    if family is psf.disc or (not family and edges.disc_log_odds > 0):
        family, space = psf.disc, {"psf_radius": DISC_RADIUS * edges.width}
    else:
        family, space = psf.gaussian, {"psf_sigma": edges.width}
    return [replace(fitter.fit_family(family, fitter.base_scale, space), is_from_edges=True)]


def propose_freeform(fitter: SpectralFitter, allow_linear: bool) -> list[Candidate]:
    """Return a free-form kernel, to be undone in the stored values or in linear intensity."""
    y, kept = fitter.frame.grey, fitter.frame.measured
    kernel = coarse = estimate_coarse_kernel(y, kept)
    if psf.spread(coarse) >= MAX_SHARP_SPREAD[fitter.scene]:
        kernel = refine_kernel(y, kept, coarse)
    scale = fitter.find_holding_scale(MAX_SPREAD * psf.spread(kernel))
    fit = fitter.fit_family(partial(freeform, kernel), scale)
    has_linear = allow_linear and fitter.scene == "photograph" and not fit.is_negligible
    fits = [fit, refit_in_linear_intensity(fit)] if has_linear else [fit]
    return [replace(fit, instability=_compute_kernel_distance(coarse, kernel)) for fit in fits]


def _compute_kernel_distance(first: Image, second: Image) -> float:
    """Return the sine of the angle between two smoothed kernels, at their best shift."""
    first, second = (ndimage.gaussian_filter(np.pad(k, 2), 1) for k in (first, second))
    shape = np.add(first.shape, second.shape).tolist()
    products = fft.irfft2(fft.rfft2(first, shape) * fft.rfft2(second, shape).conj(), shape)
    cosine = products.max() / np.linalg.norm(first) / np.linalg.norm(second)
    return math.sqrt(max(1 - cosine**2, 0))


def refit_in_linear_intensity(fit: Candidate) -> Candidate:
    """A camera's tone curve fills in the zeros of the spectrum, and inverting it recovers them."""
    space = fit.space
    if fit.margin > DECISIVE_MARGIN:
        searched = {name: fit.selection.best[name] for name in fit.searched_parameters}
        space = {**space, **build_local_ranges(searched, FINE_LOG_STEP / 2)}
        return fit.fitter.linear.fit_family(fit.family, fit.scale, space, FINE_LOG_STEP)
    return fit.fitter.linear.fit_family(fit.family, fit.scale, space)


def _is_plausible(fit: Candidate) -> bool:
    """An ellipse can equal the Gaussian, so it needs a margin in its favour."""
    min_margin = -MIN_MARGIN / 2 if fit.family is psf.elliptical else MIN_MARGIN
    return not fit.is_negligible and (fit.is_from_edges or fit.margin > min_margin)


def _fit_disc(fitter: SpectralFitter) -> Candidate:
    """A large disc passes fine detail too, so the base scale can be too fine for it."""

    def iter_fits() -> Iterator[Candidate]:
        yield fitter.fit_family(psf.disc, fitter.base_scale)
        for scale in fitter.scales:
            if fitter.base_scale < scale <= max(MAX_SCANNED_SCALE, 2 * fitter.base_scale):
                space = build_width_range(psf.disc, 2 * scale, MAX_SPREAD * scale)
                yield fitter.fit_family(psf.disc, scale, space)

    return _find_best_fit(iter_fits())


def _fit_linear_disc(fitter: SpectralFitter) -> list[Candidate]:
    """A tone curve can hide a blur from the spectrum, while the edges still show its size."""
    edges = fitter.narrowest_edges
    if not edges or edges.width < 2 * max(fitter.sigma, 1):
        return []
    scale = fitter.find_holding_scale(4 * DISC_RADIUS * edges.width)
    space = build_width_range(psf.disc, edges.width / DISC_RADIUS, edges.width * DISC_RADIUS)
    return [fitter.linear.fit_family(psf.disc, scale, space)]


def _fit_motion(fitter: SpectralFitter) -> Candidate:
    """A long blur's minimum is too narrow to scan for, so cepstral peaks locate it."""
    base = fitter.base_scale

    def iter_fits() -> Iterator[Candidate]:
        others = (s for s in fitter.scales if s != base and s <= max(MAX_SCANNED_SCALE, base))
        lengths: list[float] = []
        for scale in base, *others:
            strength, length, angle = fitter.find_cepstral_peak(scale)
            if strength > MIN_CEPSTRAL_PEAK and all(abs(length - n) > scale for n in lengths):
                lengths.append(length)
                peak = {"psf_angle": angle, "psf_length": length}
                space = build_local_ranges(peak, 2 * scale / length)
                holding_scale = fitter.find_holding_scale(length)
                yield fitter.fit_family(psf.motion, holding_scale, space, LOCAL_TOLERANCE)
        short = Range(MAX_SPREAD * MIN_SPREAD, 8 * base, 7, log=True)
        yield fitter.fit_family(psf.motion, base, {"psf_length": short}, 2 * LOCAL_TOLERANCE / 3)

    return _find_best_fit(iter_fits())


def _fit_ellipse(fitter: SpectralFitter, motion_fit: Candidate | None = None) -> Candidate:
    """The base scale suits an ellipse's width, and may not hold its length."""
    space: dict[str, Range] = {}
    if motion_fit and motion_fit.margin > -MIN_MARGIN:
        space = build_local_ranges({"psf_angle": motion_fit.selection.best["psf_angle"]}, 1)
    for scale in (s for s in fitter.scales if s >= fitter.base_scale):
        fit = fitter.fit_family(psf.elliptical, scale, space, LOCAL_TOLERANCE / 2)
        if fit.selection.best["psf_sigma"] < (MAX_RESOLVED_SIGMA + 1) * scale:
            break
    return fit


def _fit_box(leader: Candidate) -> list[Candidate]:
    """A box has the zeros of a motion blur of its side, and nearly those of a disc."""
    values, fitter = leader.selection.best, leader.fitter
    side = {"psf_side": values.get("psf_length") or DISC_RADIUS * values["psf_radius"]}
    if fitter.fit_family(psf.box, leader.scale, side).margin < leader.margin + MIN_MARGIN:
        return []
    space = build_local_ranges(side, FINE_LOG_STEP)
    return [fitter.fit_family(psf.box, leader.scale, space, LOCAL_TOLERANCE)]


def _find_best_fit(fits: Iterable[Candidate]) -> Candidate:
    """Return the fit of the largest margin, or the first decisive one inside its range."""
    seen = []
    for fit in fits:
        seen.append(fit)
        if fit.margin > DECISIVE_MARGIN and not fit.selection.at_edge:
            break
    return max(seen, key=attrgetter("margin"))
