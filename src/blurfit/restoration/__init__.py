"""`restore`: estimate the PSF and the regularisation parameter of an image, and deconvolve it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from blurfit.arrays import Image
from blurfit.deconvolution.result import Restoration
from blurfit.preprocessing.stack import Stack
from blurfit.quantities import validate_voxel_size
from blurfit.restoration.planes import restore_planes
from blurfit.restoration.request import Dimensions, Request, check_arguments, resolve_family
from blurfit.restoration.volumes import restore_volumes
from blurfit.selection import Family, Method
from blurfit.solvers.fit import Solver
from blurfit.solvers.traits import get_bound_parameters


def restore(
    image: ArrayLike,
    *,
    psf: str | Family | Image | None = None,
    solver: Solver | None = None,
    space: Mapping[str, Any] | None = None,
    method: Method | None = None,
    restorer: Solver | None = None,
    voxel_size: Sequence[float] | None = None,
    dimensions: Dimensions | None = None,
    colour: bool | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Restoration:
    """Estimate the blur of an image and deconvolve it.

    With no options, the PSF family, its parameters, the noise level and the regularisation
    parameter are all estimated from the image.

    Parameters
    ----------
    image : array_like
        Real values in any units. Leading axes are planes. NaN, infinite and masked values are
        missing: they are excluded from the fit, and are non-finite in the result too.
    psf : str, callable or ndarray, optional
        The name of a family in `blurfit.psf`, ``"freeform"`` for camera shake, a function that
        returns a kernel, or a measured kernel, which `psf.normalised` prepares. By default the
        family is selected.
    solver : callable, optional
        ``solver(y, kept, blur, **weights)``. By default `solvers.photograph`, or `solvers.stars`
        for point sources.
    space : mapping, optional
        Fixed values, candidates or ranges for ``psf_NAME`` and ``solver_NAME``, as in `select`.
    method : Method, optional
        A criterion, solver and search that replace the default method, such as Tierney's
        hold-out [1]_ or generalised cross-validation [2]_.
    restorer : callable, optional
        With `method`, the solver of the final deconvolution. By default ``method.solver``.
    voxel_size : sequence of float, optional
        The steps along Z, Y and X in µm. It declares the last leading axis to be Z.
    dimensions : {2, 3, "auto"}, optional
        2 restores plane by plane, and 3 takes the last leading axis as Z. ``"auto"`` chooses by
        hold-out, and is the default if `voxel_size` is given. A 3-D `psf` implies 3. The optics
        are estimated, except for ``psf_numerical_aperture``, ``psf_wavelength`` and
        ``psf_refractive_index`` in `space`.
    colour : bool, optional
        Whether the last axis is grey, grey and alpha, RGB or RGBA. By default it is if the array
        has three or more axes and that axis has a length of at most 4.
    threads : int, optional
        The number of worker threads. By default, one per available CPU.
    progress : bool, optional
        Whether to show progress bars if standard error is a terminal.

    Returns
    -------
    Restoration
        The restored image, the estimates, and a `Recipe` that applies them to other images.
        Check its `status`: a deconvolution that diverges returns the input.

    Raises
    ------
    ValueError
        If `method` is combined with `psf`, `solver` or `space`, if `restorer` is given without
        `method`, or if a given PSF's spread exceeds a quarter of the image's shorter side.

    References
    ----------
    .. [1] S. Tierney, "Single Image Blind Parameter Recovery".
    .. [2] F. Xue, L. Xue and J. Liu, "A Family of Risk Estimators as Criteria for PSF Estimation:
       From SURE to GCV".

    Examples
    --------
    >>> import numpy as np
    >>> from skimage import data
    >>> import blurfit
    >>> blur = blurfit.Blur(blurfit.psf.disc(4.0))
    >>> clean = data.camera()[100:356, 150:406] / 255
    >>> observed = np.random.default_rng(0).normal(blur(clean), 0.01)
    >>> result = blurfit.restore(observed)
    >>> result.psf["family"], round(result.psf["radius"])
    ('disc', 4)
    >>> bool(np.std(result.image - clean) < 0.7 * np.std(observed - clean))
    True
    """
    check_arguments(psf, solver, space, method, restorer, threads)
    family, psf_warnings = resolve_family(psf)
    if "lam" in (bound := get_bound_parameters(solver)):  # or else the search would override it
        space = {"solver_lam": bound["lam"], **(space or {})}
    stack = Stack(image, colour)
    voxel_size = None if voxel_size is None else validate_voxel_size(voxel_size)
    request = Request(
        family, solver, space or {}, method, restorer, voxel_size, dimensions, threads, progress
    )
    dimensions, result = request.choose_dimensions(stack), None
    if dimensions != 2:
        result = restore_volumes(stack, request, dimensions)
    if result is None and request.models_photons:
        result = restore_volumes(stack, request, 2)
    result = result or restore_planes(stack, request)
    return replace(result, warnings=result.warnings + psf_warnings)
