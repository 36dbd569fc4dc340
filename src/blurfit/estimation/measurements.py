"""What the fitted model knows about a candidate. Nothing depends on the image's units."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from blurfit import psf
from blurfit.estimation.edge_network import DISC_RADIUS
from blurfit.estimation.families import FAMILIES_WITH_ZEROS, FINE_LOG_STEP, get_family_name
from blurfit.estimation.freeform.support import MIN_FRACTION
from blurfit.estimation.spectral_fits import Candidate, SpectralFitter
from blurfit.estimation.trial_restoration import measure_trial_restorations

Features = dict[str, float]


class Measured(NamedTuple):
    candidate: Candidate
    features: Features


def measure_candidates(fitter: SpectralFitter, candidates: Sequence[Candidate]) -> list[Measured]:
    shared, trials = _measure_image(fitter), measure_trial_restorations(fitter, candidates)
    return [
        Measured(
            c, shared | measure_fit(c) | measure_fragments(c) | _measure_widths(fitter, c) | trial
        )
        for c, trial in zip(candidates, trials, strict=True)
    ]


def measure_fit(candidate: Candidate) -> Features:
    """Return the kernel's shape, and the patch model's description of its fit."""
    fitter, diagnostics, name = (
        candidate.fitter,
        candidate.diagnostics,
        get_family_name(candidate.family),
    )
    positions = np.indices(candidate.kernel.shape).reshape(2, -1)
    covariance = np.cov(positions, aweights=np.abs(candidate.kernel).ravel(), bias=True)
    names = ("gaussian", "disc", "motion", "elliptical", "box", "moffat", "airy", "freeform")
    return {f"is_{other}": float(name == other) for other in names} | {
        "is_from_edges": float(candidate.is_from_edges),
        "is_negligible": float(candidate.is_negligible),
        "is_linear": float(bool(fitter.frame.white_level)),
        "has_points": float(fitter.scene == "points"),
        "instability": math.sqrt(candidate.instability),
        "spread": math.log1p(candidate.spread),
        "minor_spread": math.log1p(abs(np.linalg.eigvalsh(covariance)[0])) / 2,
        "relative_spread": math.log((1 + candidate.spread) / min(fitter.frame.grey.shape)),
        "scale": math.log(candidate.scale),
        "margin": math.asinh(candidate.margin / 2),
        "misfit": diagnostics.misfit,
        "scene_slope": diagnostics.scene_slope,
        "noise_colour": diagnostics.noise_colour,
        "noise_level": math.log(diagnostics.noise_level),
        "noise_density": math.log(diagnostics.noise_density / diagnostics.noise_level),
        "noise_excess": math.log(diagnostics.noise_excess),
        "noise_tilt": math.log(diagnostics.noise_tilt),
        "contrast": math.log1p(diagnostics.contrast),
        "signal_cells": math.log1p(diagnostics.signal_cells),
    }


def measure_fragments(candidate: Candidate) -> Features:
    """A trajectory is one asymmetric path. A kernel that fits the scene is a peak with echoes."""
    kernel, neighbours = candidate.kernel, ndimage.generate_binary_structure(2, 2)
    labels, count = ndimage.label(kernel > MIN_FRACTION * kernel.max(), neighbours)
    masses = np.bincount(labels.ravel(), kernel.ravel())[1:]
    return {
        "fragment_count": math.log(count),
        "connected_mass": float(masses.max()),
        "peak_mass": math.log(kernel.max() * (1 + candidate.spread)),
        "asymmetry": float(np.abs(kernel - kernel[::-1, ::-1]).sum()),
    }


def measure_curvature(candidate: Candidate, log_step: float) -> float:
    """Return the mean rise of the spectral score at widths a factor exp(±`log_step`) away."""
    if not (name := candidate.width_name):
        return 0
    best, fit_family = candidate.selection.best, candidate.fitter.fit_family
    spaces = (best | {name: best[name] * math.exp(step)} for step in (-log_step, log_step))
    scores = [fit_family(candidate.family, candidate.scale, s).selection.score for s in spaces]
    return math.asinh(sum(scores) / 2 - candidate.selection.score)


def _measure_widths(fitter: SpectralFitter, candidate: Candidate) -> Features:
    """Return the log ratios of three isotropic widths to the candidate's, and how sure it is."""
    width = max(candidate.spread, 1 / DISC_RADIUS) * (2 / DISC_RADIUS) ** (
        candidate.family is psf.disc
    )
    nearest, narrowest = fitter.nearest_edges, fitter.narrowest_edges
    has_zeros = candidate.family in FAMILIES_WITH_ZEROS and not candidate.is_from_edges
    finest_noise = fitter.fit_gaussian(1).diagnostics.noise_level
    return {
        "spectral_gap": math.log(fitter.sigma / width),
        "nearest_edge_gap": math.log(nearest.width / width) if nearest else 0,
        "narrowest_edge_gap": math.log(narrowest.width / width) if narrowest else 0,
        "zero_depth": measure_curvature(candidate, FINE_LOG_STEP) if has_zeros else 0,
        "noise_inflation": math.log(candidate.diagnostics.noise_level / finest_noise),
    }


def _measure_image(fitter: SpectralFitter) -> Features:
    finest, frame = fitter.fit_gaussian(1), fitter.frame
    features = {
        "side": math.log(frame.grey.size) / 2,
        "saturation": math.sqrt(np.count_nonzero(frame.saturated) / frame.grey.size),
        "skewness": math.asinh(fitter.skewness),
        "sigma": math.log(fitter.sigma),
        "finest_sigma": math.log(finest.selection.best["psf_sigma"]),
        "finest_misfit": finest.diagnostics.misfit,
        "finest_slope": finest.diagnostics.scene_slope,
        "finest_noise_excess": math.log(finest.diagnostics.noise_excess),
        "cepstral_peak": math.asinh(fitter.find_cepstral_peak(fitter.base_scale)[0]),
    }
    for name, edges in ("nearest", fitter.nearest_edges), ("narrowest", fitter.narrowest_edges):
        features |= {
            f"has_{name}_edge": float(bool(edges)),
            f"{name}_edge_width": math.log(edges.width) if edges else 0,
            f"{name}_edge_error": edges.log_error if edges else 0,
            f"{name}_disc_odds": math.asinh(edges.disc_log_odds) if edges else 0,
        }
    return features
