"""The default criterion: how well a blur explains the spectra of an image's patches.

    power = scene × |H|² + noise

Neither the scene's spectrum nor the noise's is known, but both are smooth: the scene is near a
power law and the noise near flat. Their logarithms are fitted for each candidate, with a penalty
on their deviation. The constants were set by hand, on photographs that no evaluation uses.
"""

from typing import Literal, NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from blurfit.arrays import Image, Mask
from blurfit.criteria.score import Score, Scorer
from blurfit.operators.convolution import Blur
from blurfit.operators.patch_spectra import PatchSpectra
from blurfit.quantities import Count
from blurfit.solvers.fit import Solver

SceneKind = Literal["photograph", "points"]

SCENE_KNOTS, NOISE_KNOTS = 9, 7
STUDENT_DOF = 5.5  # heavy tails, since a regular pattern puts spikes in the spectrum
WARM_START_MARGIN = 500  # in cost: a start this close to the best fit converges to the same minimum


class _Scene(NamedTuple):
    slope: float  # of the sharp scene's power law
    slope_sd: float  # of the slope's variation with frequency
    softness: float  # the variance of the blur that even a sharp image has, in px²
    floor: float  # times the noise
    compression: float  # the minimum floor under coloured noise, as an sd
    background_sd: float = 0  # added in all but the highest-contrast patches


SCENES = {
    "photograph": _Scene(2.55, 0.8, 1 / 12, 0.2, 0.02),
    # Bright stars show the PSF's faint wings; the floor keeps the fit on its core. Between the
    # stars there may be a nebula, which would be mistaken for wings too.
    "points": _Scene(0.0, 0.2, 0.0, 1.0, 0.0, background_sd=1.0),
}


class _State(NamedTuple):
    cost: float
    coefficients: Image  # per class: the scene's, then the noise's
    residual: Image
    weight: Image  # lower for outliers
    signal_share: Image
    noise: Image


def spectral_fit(
    y: Image, kept: Mask, solver: Solver, *, scale: Count = 1, scene: SceneKind = "photograph"
) -> Scorer:
    """Score the negative log posterior of the patch-spectrum model.

    Trials report `noise_level` and `noise_density`; the latter is the sd of white noise that
    matches the fitted noise at the blur's cut-off frequency.

    Parameters
    ----------
    y : ndarray
        The observed image, spanning about 0-1, with its hidden pixels inpainted.
    kept : ndarray of bool
        True at the pixels that are data.
    solver : callable
        Not called.
    scale : int
        Patches are 64 × scale pixels wide; larger blurs need larger patches.
    scene : {"photograph", "points"}
        The prior on the scene's spectrum.

    Returns
    -------
    callable
        ``score(blur) -> Score``; lower is better.

    Examples
    --------
    >>> from blurfit import Blur, psf, solvers
    >>> rng, blur = np.random.default_rng(0), Blur(psf.gaussian(1.5))
    >>> y = blur(np.kron(rng.random((8, 8)), np.ones((8, 8)))) + rng.normal(0, 0.01, (64, 64))
    >>> score = spectral_fit(y, np.ones(y.shape, bool), solvers.wiener)
    >>> score(blur).value < score(Blur(psf.gaussian(4.0))).value
    True
    """
    return PatchModel(PatchSpectra(y, kept, scale), scene).score


class PatchModel:
    def __init__(self, spectra: PatchSpectra, kind: SceneKind) -> None:
        self.spectra, self.scene, frequency = spectra, SCENES[kind], spectra.frequency
        squared = np.add.outer(spectra.grid**2, spectra.grid**2)
        power_law = np.where(squared, squared, np.inf) ** (-self.scene.slope / 2)
        self._sharp = np.exp(-self.scene.softness * squared) * power_law
        low_contrast = spectra.power[0]
        self.unit = max(float(np.median(low_contrast[(frequency > 1.4) & (frequency < 2)])), 1e-30)
        self.contrast = float(spectra.power[-1, frequency < 0.5].mean() / self.unit)
        # 0 for white noise, and near 1 for noise that has been smoothed or compressed.
        self.colour = max(0.0, 1 - float(np.median(low_contrast[frequency > 2.5])) / self.unit)
        # Adding a constant, as white noise would, hides what compression does to weak detail.
        compression = self.colour * self.scene.compression**2 / self.unit
        self.floor = max(self.scene.floor * (1 + 9 * self.colour), compression)
        power = spectra.power / self.unit + self.floor
        self.observed = (np.log(power) + 0.5 / spectra.samples.clip(2)).astype(np.float32)
        # Well above the noise, the scene's own roughness limits what a cell can say.
        high = power / (power + 10 * np.median(power[:, frequency > 1.2], axis=1, keepdims=True))
        variance = 1.5 * (1 / spectra.samples + (0.5 * high) ** 2 + 0.09**2)
        self.weight = (1 / variance).astype(np.float32)
        self._build_prior()

    def _build_prior(self) -> None:
        frequency, direction = self.spectra.frequency, self.spectra.direction[:, None]
        radial, knots = _build_spline_basis(np.log(frequency), SCENE_KNOTS)
        self.knot_step = knots[1] - knots[0]
        harmonics = np.arange(1, 5)
        angular = np.c_[np.cos(2 * harmonics * direction), np.sin(2 * harmonics * direction)]
        self.scene_basis = np.ascontiguousarray(np.c_[radial, angular].T, np.float32)
        radial_cov = _compute_curve_covariance(knots, 1.7)
        directions = np.diag(0.25 / np.tile(harmonics, 2))
        scene = linalg.block_diag(self.scene.slope_sd**2 * radial_cov, directions)

        radial, knots = _build_spline_basis(frequency, NOISE_KNOTS)
        blocking = np.cos(np.array([2, 4, 8]) * direction) * frequency.clip(0, 1.5)[:, None]
        self.noise_basis = np.ascontiguousarray(np.c_[radial, blocking].T, np.float32)
        smoothing = 0.3**2 * np.outer(knots**2, knots**2)
        roughness = (0.01 + 0.14 * self.colour) ** 2 * _compute_curve_covariance(knots**1.6, 1)
        noise = linalg.block_diag(smoothing + roughness, 0.14**2 * np.eye(3))

        def build_level_covariance(basis: Image, count: int) -> Image:
            constant = np.arange(len(basis)) < count
            return np.outer(constant, constant).astype(float)

        scene_level = build_level_covariance(self.scene_basis, SCENE_KNOTS)
        noise_level = build_level_covariance(self.noise_basis, NOISE_KNOTS)
        shared = linalg.block_diag(scene, noise + 100 * noise_level)
        own = linalg.block_diag(0.23 * scene + 100 * scene_level, 0.14 * noise + 0.1 * noise_level)
        classes = len(self.observed)
        covariance = np.kron(np.ones((classes, classes)), shared) + np.kron(np.eye(classes), own)
        background = self.scene.background_sd**2 * radial_cov
        background = linalg.block_diag(background, 0 * directions, 0 * noise)
        covariance += np.kron(np.diag(np.arange(classes) < classes - 1), background)
        self.precision = np.linalg.inv(covariance + 1e-4 * np.eye(len(covariance)))

        low_contrast = np.linalg.solve(
            radial.T @ radial + np.eye(NOISE_KNOTS), radial.T @ self.observed[0]
        )
        self.initial_noise = np.minimum(low_contrast, np.interp(1.4, knots, low_contrast))

    def score(self, blur: Blur) -> Score:
        fit = self._fit_model(blur)
        return Score(fit.cost / 2, self._summarise_fit(fit))

    def build_search_scorer(self) -> Scorer:
        """Return a warm-started `score` for one search. It is exact only near the best candidate
        so far, and gives details only for a new best.
        """
        best: _State | None = None

        def score_candidate(blur: Blur) -> Score:
            nonlocal best
            fit = self._fit_model(blur, best)
            if best and best.cost <= fit.cost:
                return Score(fit.cost / 2)
            best = fit
            return Score(fit.cost / 2, self._summarise_fit(fit))

        return score_candidate

    def compute_residual_scores(self, blur: Blur) -> Image:
        """Return each cell's signal residual, weighted so that sums of them are z-scores."""
        fit = self._fit_model(blur)
        total = np.sqrt(np.sum(fit.weight * fit.signal_share**2))
        return np.asarray((fit.weight * fit.signal_share * fit.residual).sum(axis=0) / total)

    def _fit_model(self, blur: Blur, best: _State | None = None) -> _State:
        """Return the Gauss-Newton fit, warm-started from `best` and stopped early if far worse."""
        response = blur.compute_frequency_response(self.spectra.grid, self.spectra.grid)
        power_response = response.real**2 + response.imag**2 + 1e-7
        blurred_scene = self.spectra.predict_power(self._sharp * power_response)
        shape = np.log(blurred_scene).astype(np.float32)
        shape -= shape.max()
        state = best and self._build_state(shape, best.coefficients)
        if not (best and state and state.cost < best.cost + WARM_START_MARGIN):
            state = self._build_state(shape, self._initialise_coefficients(shape))
        for _ in range(20):
            step = self._compute_step(state)
            trials = (self._build_state(shape, state.coefficients + step / 3**n) for n in range(4))
            last, state = state, next((new for new in trials if new.cost < state.cost), state)
            deficit = max(state.cost - best.cost, 0) if best else 0
            if last.cost - state.cost < 0.02 + 1e-4 * last.cost + 0.15 * deficit:
                break
        return state

    def _initialise_coefficients(self, shape: Image) -> Image:
        split = len(self.scene_basis)
        start = np.zeros((len(self.observed), split + len(self.noise_basis)))
        lowest = (self.observed - shape)[:, self.spectra.frequency < 0.4]
        start[:, :SCENE_KNOTS] = np.median(lowest, axis=1, keepdims=True)
        start[:, split : split + NOISE_KNOTS] = self.initial_noise
        return start

    def _build_state(self, shape: Image, coefficients: Image) -> _State:
        single, split = coefficients.astype(np.float32), len(self.scene_basis)
        signal = np.exp((shape + single[:, :split] @ self.scene_basis).clip(-30, 60))
        noise = np.exp((single[:, split:] @ self.noise_basis).clip(-30, 60))
        total = signal + noise
        residual = self.observed - np.log(total)
        t_term = 1 + self.weight / STUDENT_DOF * residual * residual
        prior = coefficients.ravel() @ self.precision @ coefficients.ravel()
        cost = STUDENT_DOF * float(np.log(t_term).sum()) + float(prior)
        return _State(cost, coefficients, residual, self.weight / t_term, signal / total, noise)

    def _compute_step(self, state: _State) -> Image:
        root, size = np.sqrt(state.weight)[:, None], state.coefficients.shape[1]
        share = root * state.signal_share[:, None]
        jacobian = np.hstack([share * self.scene_basis, (root - share) * self.noise_basis])
        curvature = self.precision.copy()
        for index, block in enumerate(jacobian @ jacobian.mT):
            curvature[index * size :, index * size :][:size, :size] += block
        descent = (jacobian @ (root * state.residual[:, None]).mT).ravel()
        descent = descent - self.precision @ state.coefficients.ravel()
        return np.asarray(lapack.dposv(curvature, descent)[1].reshape(state.coefficients.shape))

    def _summarise_fit(self, fit: _State) -> dict[str, float]:
        noise = self.unit * np.maximum(fit.noise - self.floor, 0.01)
        transition = fit.signal_share * (1 - fit.signal_share) * self.spectra.samples + 1e-12
        # The cells fill a disc; the corners of the spectrum are taken to be like its rim.
        rim, middle = self.spectra.frequency > 2.7, np.abs(self.spectra.frequency - 1.7) < 0.3
        typical = noise[len(noise) // 2]
        inside = np.average(typical, weights=self.spectra.samples[0] ** 2)
        rise = fit.coefficients[-1, 3] - fit.coefficients[-1, 0]
        misfit = np.abs(fit.residual) / np.sqrt(1 + 3 / self.spectra.samples)  # standardised
        return {
            "misfit": float(np.average(misfit, weights=fit.signal_share + 1e-12)),
            "noise_level": float(np.sqrt(0.785 * inside + 0.215 * typical[rim].mean())),
            "noise_density": float(np.exp(np.average(np.log(noise), weights=transition) / 2)),
            "noise_excess": float(np.median(fit.noise[-1] / fit.noise[0])),
            "noise_tilt": float(fit.noise[-1, middle].mean() / fit.noise[-1, rim].mean()),
            "contrast": self.contrast,
            "noise_colour": self.colour,
            "scene_slope": float(self.scene.slope - rise / (3 * self.knot_step)),
            "signal_cells": float(fit.signal_share[-1].sum()),
        }


def _build_spline_basis(x: Image, count: int) -> tuple[Image, Image]:
    """Return a basis of the piecewise linear functions of x, and its knots."""
    knots = np.linspace(x.min(), x.max(), count)
    return np.maximum(0, 1 - np.abs(x[:, None] - knots) / (knots[1] - knots[0])), knots


def _compute_curve_covariance(knots: Image, scale: float) -> Image:
    """Return the covariance of a curve whose slope is a unit Ornstein-Uhlenbeck process."""
    cumsum = np.tril(np.ones((knots.size, knots.size - 1)), -1) * np.diff(knots)
    centres = (knots[1:] + knots[:-1]) / 2
    return np.asarray(cumsum @ np.exp(-np.abs(centres[:, None] - centres) / scale) @ cumsum.T)
