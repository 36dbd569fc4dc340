"""Fitting PSFs to one frame's patch spectra, at whichever scale holds the blur."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from blurfit import psf
from blurfit.arrays import Image
from blurfit.criteria.patch_model import PatchModel, SceneKind
from blurfit.estimation.edge_network import EdgeEstimate, estimate_from_edges
from blurfit.estimation.families import WIDTH_PARAMETERS, build_default_ranges, get_family_name
from blurfit.estimation.star_fields import is_star_field, measure_skewness
from blurfit.operators.patch_spectra import SIDE, PatchSpectra
from blurfit.preprocessing.crops import find_detailed_crop
from blurfit.preprocessing.frame import Frame
from blurfit.search import scan_and_refine
from blurfit.selection import Family, Minimum, Row, minimise_score

SCALE_COUNT = 4  # patches are 64, 128, 256 and 512 px wide
MAX_RESOLVED_SIGMA, MIN_SIGNAL_CELLS = 3.9, 60  # of a scale that resolves the blur
TOLERANCE = 0.01  # of a range; the chosen candidate is refined further
EDGE_CROP_SIDE = 400  # in widths
# Sharp images measure up to this spread, in pixels, and deconvolution degrades them.
MAX_SHARP_SPREAD = {"photograph": 0.9, "points": 0.5}


class SpectralDiagnostics(NamedTuple):
    """The patch model's description of a fit, for values that span 0-1."""

    misfit: float  # mean absolute residual, in log power
    noise_level: float  # sd
    noise_density: float  # sd of white noise with the same power at the PSF's cut-off
    noise_excess: float  # noise power in high-contrast patches over that in low-contrast ones
    noise_tilt: float  # noise power at middle frequencies over that at the highest
    noise_colour: float  # 0 for white noise, near 1 for smoothed or compressed noise
    contrast: float  # signal-to-noise power ratio at low frequencies
    scene_slope: float  # exponent of the scene's power law
    signal_cells: float  # effective number of spectral cells that the signal dominates


@dataclass(frozen=True, eq=False)
class Candidate:
    """A proposed PSF, and the search of `fitter`'s spectra at one `scale` that scored it."""

    family: Family
    selection: Minimum
    space: Mapping[str, Any]
    fitter: SpectralFitter
    scale: int
    is_from_edges: bool = False
    instability: float = 0  # how far refinement moved a free-form kernel, from 0 to 1
    is_user_limited: bool = False  # whether `space` is the user's

    @cached_property
    def diagnostics(self) -> SpectralDiagnostics:
        best_row = min(self.selection.rows, key=lambda row: row["score"])
        return SpectralDiagnostics(*(best_row[name] for name in SpectralDiagnostics._fields))

    @property
    def margin(self) -> float:
        """The log odds against the best Gaussian on the same spectra."""
        return self.fitter.fit_gaussian(self.scale).selection.score - self.selection.score

    @property
    def kernel(self) -> Image:
        return self.selection.blur.kernel

    @cached_property
    def spread(self) -> float:
        return psf.spread(self.kernel)

    @property
    def is_freeform(self) -> bool:
        return get_family_name(self.family) == "freeform"

    @property
    def is_negligible(self) -> bool:
        return self.spread < MAX_SHARP_SPREAD[self.fitter.scene]

    @property
    def width_name(self) -> str | None:
        return WIDTH_PARAMETERS[self.family][0] if self.family in WIDTH_PARAMETERS else None

    @property
    def searched_parameters(self) -> list[str]:
        """The parameters that were estimated, and not given."""
        best, rows = self.selection.best, self.selection.rows
        return [n for n in best if self.is_from_edges or any(row[n] != best[n] for row in rows)]


class SpectralFitter:
    """Keeps every trial in `rows`. `base_scale` is the finest scale that resolves the blur."""

    def __init__(self, frame: Frame, on_trial: Callable[[], object]) -> None:
        self.frame, self.on_trial = frame, on_trial
        self.rows: list[Row] = []
        self._models: dict[int, PatchModel] = {}
        self._gaussians: dict[int, Candidate] = {}
        scales = (2**level for level in range(SCALE_COUNT))
        self.scales = [s for s in scales if s == 1 or SIDE * s <= 1.5 * min(frame.grey.shape)]
        self.scene: SceneKind = "photograph"
        self.base_scale = self._find_resolving_scale()
        self.skewness = measure_skewness(frame, self.sigma)
        if is_star_field(self.skewness, self.sigma, self.gaussian.diagnostics.scene_slope):
            self.scene, self._models, self._gaussians = "points", {}, {}
            self.base_scale = self._find_resolving_scale()

    @property
    def gaussian(self) -> Candidate:
        return self.fit_gaussian(self.base_scale)

    @property
    def sigma(self) -> float:
        return float(self.gaussian.selection.best["psf_sigma"])

    @cached_property
    def linear(self) -> SpectralFitter:
        """The fitter of the same frame in linear intensity. It shares `rows`."""
        other = copy(self)
        other.frame, other._models, other._gaussians = self.frame.to_linear_intensity(), {}, {}
        return other

    @cached_property
    def nearest_edges(self) -> EdgeEstimate | None:
        """The edge network's correction of the spectral width."""
        return self._estimate_from_edges(self.sigma)

    @cached_property
    def narrowest_edges(self) -> EdgeEstimate | None:
        """The edge network's own width, which a pattern's spectrum cannot mislead."""
        return self._estimate_from_edges(None)

    def get_model(self, scale: int) -> PatchModel:
        if scale not in self._models:
            y = (self.frame.grey - self.frame.low) / self.frame.span
            spectra = PatchSpectra(y, self.frame.measured, scale)
            self._models[scale] = PatchModel(spectra, self.scene)
        return self._models[scale]

    def fit_gaussian(self, scale: int) -> Candidate:
        if scale not in self._gaussians:
            self._gaussians[scale] = self.fit_family(psf.gaussian, scale)
        return self._gaussians[scale]

    def fit_family(
        self,
        family: Family,
        scale: int,
        space: Mapping[str, Any] | None = None,
        tolerance: float = TOLERANCE,
    ) -> Candidate:
        """Return the best fit within `space`, which replaces the family's default ranges."""
        space = build_default_ranges(family, scale, self.scene == "points") | dict(space or {})
        selection = minimise_score(
            self.get_model(scale).build_search_scorer(),
            space,
            psf=family,
            search=partial(scan_and_refine, tol=tolerance, one_at_a_time=True),
            on_trial=self.on_trial,
        )
        stage = "linear light" if self.frame.white_level else "blur"
        labels = {"psf_family": get_family_name(family), "scale": scale, "scene": self.scene}
        self.rows += [{"stage": stage} | labels | row for row in selection.rows]
        return Candidate(family, selection, space, self, scale)

    def find_cepstral_peak(self, scale: int) -> tuple[float, float, float]:
        """Return the strength, length and angle of the motion blur that the Gaussian leaves."""
        model = self.get_model(scale)
        residuals = model.compute_residual_scores(self.fit_gaussian(scale).selection.blur)
        strength, length, angle = model.spectra.find_cepstral_peak(residuals)
        return strength, length * scale, angle

    def find_holding_scale(self, length: float) -> int:
        """Return the scale nearest the base whose patches are three times `length` wide."""
        holding = (s for s in self.scales if s >= self.base_scale and 3 * length <= SIDE * s)
        return next(holding, self.scales[-1])

    def estimate_noise_sd(self) -> float:
        if self.scene == "points":  # stars are in every patch, but in few pixels
            differences = (self.frame.grey[3:] - self.frame.grey[:-3])[self.frame.kept[3:]]
            return float(np.median(np.abs(differences)) / 0.954)
        return float(self.frame.span * self.fit_gaussian(1).diagnostics.noise_level)

    def _find_resolving_scale(self) -> int:
        def is_resolved(fit: Candidate) -> bool:
            is_narrow = fit.selection.best["psf_sigma"] < MAX_RESOLVED_SIGMA * fit.scale
            return is_narrow and fit.diagnostics.signal_cells > MIN_SIGNAL_CELLS

        return next((s for s in self.scales if is_resolved(self.fit_gaussian(s))), self.scales[-1])

    def _estimate_from_edges(self, guess: float | None) -> EdgeEstimate | None:
        if self.scene == "points":  # the network was trained on photographs only
            return None
        grey, measured = self.frame.grey, self.frame.measured
        crop = find_detailed_crop(grey, measured, int(EDGE_CROP_SIDE * max(guess or 1, 1)))
        return estimate_from_edges(grey[crop], measured[crop], guess)
