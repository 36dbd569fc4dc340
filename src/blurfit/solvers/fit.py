"""What every solver takes and returns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from blurfit.arrays import Image, Mask
from blurfit.operators.convolution import Blur


class Fit(NamedTuple):
    """A solver's result.

    Attributes
    ----------
    image : ndarray
        The restored image, with the shape of y.
    iterations : int
        The number of iterations run; 0 for a direct method.
    """

    image: Image
    iterations: int = 0

    def predict_data(self, blur: Blur) -> Image:
        """Return the fit's estimate of the noise-free observation."""
        return blur(self.image)


class FitWithMargin(Fit):
    """The fit of a solver whose scene extends past `image`, which alone cannot predict the data."""

    prediction: Image

    def predict_data(self, blur: Blur) -> Image:
        return self.prediction


# (y, kept, blur, **weights). Where `kept` is false, y holds a finite initial value, not data.
Solver = Callable[..., Image | Fit]


def run_solver(solver: Solver, y: Image, kept: Mask, blur: Blur, **weights: object) -> Fit:
    """Return the solver's validated fit. It receives copies, which it may overwrite."""
    if y.ndim != blur.kernel.ndim:
        raise ValueError(f"a kernel of shape {blur.kernel.shape} cannot blur shape {y.shape}")
    result = solver(y.copy(), kept.copy(), blur, **weights)
    fit = result if isinstance(result, Fit) else Fit(np.asarray(result))
    if fit.image.shape != y.shape:
        raise ValueError(f"the solver returned shape {fit.image.shape}; expected {y.shape}")
    if not np.isfinite(fit.image).all():
        raise FloatingPointError("the solver returned NaN or infinity")
    return fit
