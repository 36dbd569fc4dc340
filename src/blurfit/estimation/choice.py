"""The one place that decides: which candidate is best, and whether to apply it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from blurfit.arrays import Image
from blurfit.estimation.measurements import Features
from blurfit.estimation.model import Model, predict_outputs

COMPARED_FEATURES = ("holdout_risk", "residual", "sparsity", "misfit")
COMPETING_FAMILIES = ("disc", "motion", "elliptical", "freeform")


class Prediction(NamedTuple):
    """The choice network's outputs for one image. The first three have a value per candidate."""

    preference: Image  # the probability that it restores the image best
    failure: Image  # that it loses PSNR or misses the spread twofold, or that the image is sharp
    gain: Image  # the PSNR that it gains if it does not fail, in dB
    shake: float  # the probability that the image has camera shake
    sharp: float  # that it has no blur
    has_points: bool

    @property
    def best_index(self) -> int:
        return int(self.preference.argmax())

    @property
    def risk(self) -> float:
        """The best candidate's odds of failure, over one plus the dB that it may gain.

        A limit on this ratio maximises the benefit for a given rate of harm. The estimate of
        the PSF is worth 1 dB itself: a star field gains little PSNR.
        """
        failure, gain = self.failure[self.best_index], self.gain[self.best_index]
        return float(failure / ((1 - failure) * (1 + gain))) if failure < 1 else np.inf

    def needs_freeform(self, model: Model) -> bool:
        """Return whether shake is possible, or no parametric candidate is clearly right.

        The free-form method's prior is on edges, so it cannot help with point sources.
        """
        is_open = self.shake > model["min_shake"] or self.risk > model["max_certain_risk"]
        return bool(is_open and not self.has_points)

    @classmethod
    def from_outputs(cls, outputs: Image, rows: Sequence[Features]) -> Prediction:
        """A negligible blur is never applied, so it is preferred only if there is no other."""
        preference, failure, log_gain, shake, sharp = outputs.T
        is_negligible = np.array([bool(row["is_negligible"]) for row in rows])
        return cls(
            softmax(np.where(is_negligible & ~is_negligible.all(), -np.inf, preference)),
            np.where(is_negligible, 1, expit(failure)),
            np.expm1(log_gain),
            float(expit(shake.mean())),
            float(expit(sharp.mean())),
            bool(rows[0]["has_points"]),
        )


def score_candidates(model: Model, rows: Sequence[Features], is_named: bool) -> Prediction:
    """`is_named` says that the user has named the family, so that no other was proposed."""
    outputs = predict_outputs(model, "choice", compare_candidates(rows, is_named))
    return Prediction.from_outputs(outputs, rows)


def compare_candidates(rows: Sequence[Features], is_named: bool) -> list[Features]:
    """Return the rows, each with its distance from the extremes among all the candidates."""
    shared = {"is_named": float(is_named)}
    for family in COMPETING_FAMILIES:
        margins = [row["margin"] for row in rows if row[f"is_{family}"]]
        shared |= {f"has_{family}": float(bool(margins)), f"{family}_margin": max([0, *margins])}
    extremes = {
        (f"{name}_from_{select.__name__}", name): select(row[name] for row in rows)
        for name in COMPARED_FEATURES
        for select in (min, max)
    }
    return [
        row
        | shared
        | {key: row[name] - value for (key, name), value in extremes.items()}
        | {"lead": _compute_lead(row, rows)}
        for row in rows
    ]


def _compute_lead(row: Features, rows: Sequence[Features]) -> float:
    """Return the spectral log odds against the best other candidate, compressed as `margin` is."""
    others = [math.sinh(other["margin"]) for other in rows if other is not row]
    return math.asinh(math.sinh(row["margin"]) - max(others, default=0))
