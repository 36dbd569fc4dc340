"""The arguments of `restore`: their checks, and whether they describe planes or volumes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np

from blurfit.arrays import Image
from blurfit.estimation.families import WIDTH_PARAMETERS, freeform
from blurfit.microscopy.unknown_optics import OPTICAL_KEYS
from blurfit.operators.measured_psf import prepare_psf
from blurfit.preprocessing.stack import Stack
from blurfit.psf import confocal, widefield
from blurfit.selection import Family, Method, choose_start, extract_prefixed_parameters
from blurfit.solvers.fit import Solver
from blurfit.solvers.signature import get_parameters
from blurfit.solvers.traits import get_traits

Dimensions = Literal[2, 3, "auto"]
NAMED_FAMILIES: list[Family] = [*WIDTH_PARAMETERS, freeform, widefield, confocal]
MIN_AUTOMATIC_PLANES = 8


@dataclass(frozen=True)
class Request:
    """The arguments of `restore`, with `psf` resolved to a family."""

    family: Family | None
    solver: Solver | None
    space: Mapping[str, Any]
    method: Method | None
    restorer: Solver | None
    voxel_size: Sequence[float] | None
    dimensions: Dimensions | None
    threads: int | None
    progress: bool

    @property
    def models_photons(self) -> bool:
        return get_traits(self.method.solver if self.method else self.solver).models_photons

    @property
    def planar_space(self) -> dict[str, Any]:
        """`space`, without the optics that only a 3-D family could have used."""
        return {k: v for k, v in self.space.items() if self.family or k not in OPTICAL_KEYS}

    @property
    def searched_family(self) -> tuple[Family | None, Mapping[str, Any]]:
        """The family and the space of `method`, or else those that were given."""
        return (self.method.psf, self.method.space) if self.method else (self.family, self.space)

    def choose_dimensions(self, stack: Stack) -> Dimensions:
        """Return 2 or 3, or "auto" if the data decide. Raise a ValueError for a contradiction."""
        if self.dimensions not in (2, 3, "auto", None):
            raise ValueError(f"dimensions must be 2, 3 or auto; got {self.dimensions!r}")
        family, space = self.searched_family
        implied = family and _count_kernel_axes(family, space)
        if implied and self.dimensions in (2, 3) and implied != self.dimensions:
            raise ValueError(f"the PSF is {implied}-D; got dimensions={self.dimensions}")
        if implied == 3 or self.dimensions == 3:
            if stack.depth == 1:
                raise ValueError(f"a 3-D PSF requires a z-stack; got shape {stack.original.shape}")
            return 3
        is_z_stack = self.dimensions == "auto" or (self.dimensions is None and self.voxel_size)
        is_open = not implied and (self.solver is None or self.models_photons)
        is_open &= all(key in OPTICAL_KEYS for key in space) or self.models_photons
        is_deep_grey = stack.depth >= MIN_AUTOMATIC_PLANES and stack.planes.shape[-1] == 1
        return "auto" if is_z_stack and is_open and is_deep_grey else 2


def check_arguments(
    psf: object, solver: object, space: object, method: object, restorer: object, threads: object
) -> None:
    """Refuse arguments that would have no effect."""
    given = [k for k, v in (("psf", psf), ("solver", solver), ("space", space)) if v is not None]
    if method is not None and given:
        raise ValueError(f"method has its own psf, solver and space; got {', '.join(given)} too")
    if restorer is not None and method is None:
        raise ValueError("restorer requires method; got method=None. Did you mean solver?")
    if threads is not None and not (isinstance(threads, Integral) and int(threads) > 0):
        raise ValueError(f"threads must be a positive integer or None; got {threads!r}")


def resolve_family(psf: str | Family | Image | None) -> tuple[Family | None, list[str]]:
    """Return the function that a family name or a measured kernel stands for, and warnings."""
    if isinstance(psf, str):
        families: dict[str, Family] = {family.__name__: family for family in NAMED_FAMILIES}
        if psf not in families:
            raise ValueError(f"psf must be one of {', '.join(families)}; got {psf!r}")
        return families[psf], []
    if psf is None or callable(psf):
        return psf, []
    prepared = prepare_psf(psf)

    def read_measured_psf() -> Image:  # results report this family as "measured"
        return prepared.kernel

    return read_measured_psf, prepared.warnings


def _count_kernel_axes(family: Family, space: Mapping[str, Any]) -> int:
    """Return 3 if the family takes a voxel size or gives a 3-D kernel, and otherwise 2."""
    if "voxel_size" in get_parameters(family):
        return 3
    parameters = extract_prefixed_parameters("psf", choose_start(space))
    # A missing argument, for example, is reported or supplied by the 2-D search.
    with suppress(Exception):
        return 3 if np.ndim(family(**parameters)) == 3 else 2
    return 2
