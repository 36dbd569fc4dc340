"""The record that every estimation method returns."""

from dataclasses import dataclass, field
from typing import Any

from blurfit.deconvolution.recipe import IDENTITY_RECIPE, Recipe
from blurfit.deconvolution.result import Status
from blurfit.selection import Row


class UnidentifiableError(ValueError):
    """The image does not determine its PSF."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True)
class Estimate:
    """The fields of `Restoration` that estimation determines."""

    recipe: Recipe = IDENTITY_RECIPE
    psf: dict[str, Any] = field(default_factory=lambda: {"family": None})
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    fwhm: float | None = None
    noise_sd: float | None = None
    at_edge: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    status: Status = "restored"
    reason: str = ""

    @classmethod
    def from_error(cls, error: UnidentifiableError, **fields: Any) -> Estimate:
        warning = f"The blur cannot be identified, and the image is unchanged: {error}."
        return cls(warnings=[warning], status=error.status, reason=str(error), **fields)
