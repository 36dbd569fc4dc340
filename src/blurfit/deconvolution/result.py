"""`Restoration`: the result of `restore`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from blurfit.arrays import Image
from blurfit.deconvolution.recipe import Recipe
from blurfit.psf import WIDTHS, fwhm
from blurfit.selection import Row

if TYPE_CHECKING:
    import pandas as pd

Status = Literal[
    "restored",
    "no_blur_detected",
    "unidentifiable",
    "low_signal_to_noise",
    "too_small",
    "too_few_valid_pixels",
    "constant",
    "raw_mosaic",
    "diverged",
]


@dataclass(frozen=True)
class Restoration:
    """A restored image and the estimates behind it, as `restore` returns them.

    Attributes
    ----------
    image : ndarray
        float32, with the shape and the units of the input. It is float64 if the input has an
        offset so large that float32 cannot resolve its values.
    recipe : Recipe
        The kernel, solver and parameters that were applied.
    psf : dict
        ``"family"`` and the family's parameters, in pixels and degrees. The family is None if the
        blur cannot be identified. This is the estimate; the kernel that was applied is
        ``recipe.blur.kernel``, which is a few per cent narrower unless its spectrum has zeros.
    intervals : dict
        A 90% interval ``(low, high)`` for each estimated PSF parameter.
    fwhm : float or None
        The full width at half maximum of the PSF, in pixels.
    noise_sd : float or None
        The standard deviation of the noise, in the units of the input.
    photon_noise : dict or None
        For a volume: the ``"gain"`` per photon, the darkest level as ``"offset"``, and the noise sd
        at that level as ``"read_noise"``, all in the units of the input.
    at_edge : list of str
        The parameters whose optimum is at the end of their search range.
    masked : dict
        The fractions of pixels that are ``"missing"``, ``"saturated"`` and ``"hot"``.
    warnings : list of str
    plane : int
        The index of the plane that the estimates come from.
    rows : list of dict
        Every trial. `trials` has them as a DataFrame.
    status : str
        ``"restored"``, or the reason that `image` equals the input: ``"no_blur_detected"``,
        ``"unidentifiable"``, ``"low_signal_to_noise"``, ``"too_small"``,
        ``"too_few_valid_pixels"``, ``"constant"``, ``"raw_mosaic"`` or ``"diverged"``.
    reason : str
        The measurement behind `status`.
    plane_groups : list of dict
        If the planes differ in blur or noise, each group's ``"planes"`` and its estimates, as in
        `as_dict`. The other attributes are those of the first group that was restored.

    Examples
    --------
    >>> import numpy as np
    >>> import blurfit
    >>> result = blurfit.restore(np.full((64, 64), 7))
    >>> result.status, result.psf, result.image.dtype.name
    ('constant', {'family': None}, 'float32')
    """

    image: Image
    recipe: Recipe
    psf: dict[str, Any]
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    fwhm: float | None = None
    noise_sd: float | None = None
    at_edge: list[str] = field(default_factory=list)
    masked: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    plane: int = 0
    rows: list[Row] = field(default_factory=list)
    photon_noise: dict[str, float] | None = field(default=None, kw_only=True)
    status: Status = "restored"
    reason: str = ""
    plane_groups: list[dict[str, Any]] = field(default_factory=list)

    @property
    def weight(self) -> float | None:
        """The regularisation parameter λ, for values scaled by the recipe."""
        return (self.recipe.weights or {}).get("lam")

    @property
    def trials(self) -> pd.DataFrame:
        import pandas as pd  # slow to import, and restoring does not need it

        return pd.DataFrame(self.rows or {"score": pd.Series(dtype=float)})

    def as_dict(self) -> dict[str, Any]:
        names = "status reason psf intervals fwhm noise_sd photon_noise weight"
        names += " at_edge masked warnings plane"
        summary = {name: getattr(self, name) for name in names.split()}
        summary["recipe"] = self.recipe.as_dict()
        summary["applied_fwhm"] = fwhm(self.recipe.blur.kernel) if self.recipe.solver else None
        return summary | {"plane_groups": self.plane_groups} if self.plane_groups else summary

    def as_row(self) -> Row:
        row = {f"psf_{name}": value for name, value in self.psf.items() if name != "voxel_size"}
        row |= {
            "status": self.status,
            "solver_lam": self.weight,
            "at_edge": " ".join(self.at_edge),
            "trials": len(self.rows),
        }
        for name in set(WIDTHS) & set(self.intervals):
            row["width_low"], row["width_high"] = self.intervals[name]
        for name in {"numerical_aperture", "spherical_aberration"} & set(self.intervals):
            row[f"psf_{name}_low"], row[f"psf_{name}_high"] = self.intervals[name]
        return row | {"estimated_noise_sd": self.noise_sd}
