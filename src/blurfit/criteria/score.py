"""What every criterion takes and returns."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from blurfit.arrays import Image, Mask
from blurfit.solvers.fit import Fit


class Score(NamedTuple):
    """A candidate's score, with the by-products of computing it.

    Attributes
    ----------
    value : float
        The score; lower is better.
    details : mapping
        Further columns of the trial.
    fit : Fit, optional
        The solver's result.
    prediction : ndarray, optional
        The fit, blurred again.
    scored : ndarray of bool, optional
        The pixels that `value` averages over, if not all.
    """

    value: float
    details: Mapping[str, float] = {}
    fit: Fit | None = None
    prediction: Image | None = None
    scored: Mask | None = None


Scorer = Callable[..., float | Score | list[Score]]  # (blur, **weights); a list has one per mask
Criterion = Callable[..., Scorer]  # (y, kept, solver, **options), called once per image
