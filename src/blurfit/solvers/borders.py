"""Unknown boundary conditions: the scene continues past the frame."""

import numpy as np

from blurfit.arrays import Image, Mask
from blurfit.operators.convolution import Blur
from blurfit.operators.cropped_convolution import compute_extents
from blurfit.solvers.fit import Fit, Solver, run_solver
from blurfit.solvers.traits import get_traits


def compute_margins(blur: Blur) -> list[int]:
    """Return the kernel's radii, less the tails that hold a thousandth of its mass."""
    return compute_extents(blur.kernel, 1e-3)


def add_hidden_margin(y: Image, kept: Mask, blur: Blur) -> tuple[Image, Mask]:
    """Return y and `kept`, padded with a margin of hidden pixels."""
    widths = [(margin, margin) for margin in compute_margins(blur)]
    return np.pad(y, widths, "edge"), np.pad(kept, widths)


def crop_margin(padded: np.ndarray, blur: Blur) -> np.ndarray:
    """Return `padded` without the margin that `add_hidden_margin` adds."""
    sides = zip(compute_margins(blur), padded.shape, strict=True)
    return padded[*(slice(margin, side - margin) for margin, side in sides)]


def solve_with_unknown_borders(
    solver: Solver, y: Image, kept: Mask, blur: Blur, **weights: object
) -> Fit:
    """Return the solver's fit, with nothing assumed about pixels outside the frame."""
    if get_traits(solver).models_photons:
        return run_solver(solver, y, kept, blur, **weights)
    padded, padded_kept = add_hidden_margin(y, kept, blur)
    fit = run_solver(solver, padded, padded_kept, blur, **weights)
    return Fit(crop_margin(fit.image, blur), fit.iterations)
