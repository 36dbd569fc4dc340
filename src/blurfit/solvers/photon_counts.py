"""Non-negative solvers for Poisson noise, in two or three dimensions, with unknown borders."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from blurfit.arrays import Image, Mask, allocate_aligned_array
from blurfit.operators._numba import photon_steps
from blurfit.operators.convolution import Blur
from blurfit.operators.cropped_convolution import CroppedConvolution
from blurfit.operators.photon_noise import find_dark_level
from blurfit.quantities import Count, NonNegative
from blurfit.solvers.fit import Fit, FitWithMargin
from blurfit.solvers.lbfgs import minimise_lbfgs
from blurfit.solvers.traits import SolverTraits, declare_traits

MIN_SENSITIVITY = 0.02  # limits the step of voxels that the data hardly depend on
# A background that sinks too far leaves x ≥ 0 nothing to constrain. So it moves slower than x, and
# settles where the mean residual is this many noise sds below zero.
BACKGROUND_RATE, BACKGROUND_BIAS = 0.6, 0.025
AXIAL_ELONGATION = 2.7  # of a typical microscope's PSF, in physical units
AXIAL_SOFTENING = 0.5  # an isotropic penalty would lose more of the weak axial resolution


class _Problem:
    """The data as a volume. The expected count is `convolution(scene) + background`."""

    def __init__(self, y: Image, kept: Mask, blur: Blur, background: float) -> None:
        self._shape, volume_shape = y.shape, (1, *y.shape)[-3:]
        self.convolution = CroppedConvolution(blur.to_volume().kernel, volume_shape)
        counts = np.where(kept, np.maximum(y, 0), 0).astype(np.float32)
        self.counts, self.kept = counts.reshape(volume_shape), kept.reshape(volume_shape)
        self.sensitivity = self.convolution.adjoint(self.kept).clip(0)
        self.kept_count: int = max(int(np.count_nonzero(kept)), 1)
        mean = float(self.counts.sum(dtype=float)) / self.kept_count or 1e-20
        self.level: float = max(mean - background, 1e-6 * mean)  # of a uniform scene
        self.floor = 1e-4 * self.level  # so that no expected count is zero

    def predict_counts(self, scene: Image, background: float) -> Image:
        return np.abs(self.convolution(scene)) + np.float32(background + self.floor)

    def build_fit(self, scene: Image, background: float, iterations: int) -> Fit:
        restored = scene[self.convolution.window] + np.float32(background)
        fit = FitWithMargin(restored.reshape(self._shape), iterations)
        fit.prediction = self.predict_counts(scene, background).reshape(self._shape)
        return fit


@declare_traits(SolverTraits(models_photons=True))
def poisson(
    y: Image,
    kept: Mask,
    blur: Blur,
    *,
    lam: NonNegative,
    background: NonNegative | None = None,
    axial_weight: NonNegative | None = None,
    iterations: Count = 70,
) -> Fit:
    """Minimise the Poisson deviance plus Good's roughness, λ Σ |∇√x|², by L-BFGS in √x.

    Parameters
    ----------
    y : ndarray
        An image or a volume, proportional to photon counts.
    kept : ndarray of bool
        True at the voxels that are data.
    blur : Blur
        With as many axes as y. The scene is taken to continue past every face.
    lam : float
        The regularisation parameter λ.
    background : float, optional
        A uniform level under the blurred x, in the units of y. By default it is fitted.
    axial_weight : float, optional
        The weight of squared differences along Z. By default, half of (pixel size / Z step)²,
        which follows from the kernel's elongation.
    iterations : int
        The number of evaluations of the gradient.

    Returns
    -------
    Fit
        x plus the background.

    References
    ----------
    .. [1] P. J. Verveer and T. M. Jovin, "Image restoration based on Good's roughness penalty with
       application to fluorescence microscopy", JOSA A 15, 1998.

    Examples
    --------
    >>> from blurfit import psf
    >>> blur, clean = Blur(psf.gaussian(2.0)), np.pad(np.full((8, 8), 500.0), 20)
    >>> y = np.random.default_rng(0).poisson(blur(clean).clip(0)).astype(float)
    >>> fit = poisson(y, np.ones(y.shape, bool), blur, lam=0.03)
    >>> bool(np.std(fit.image - clean) < 0.9 * np.std(y - clean))
    True
    """
    start = _estimate_background(y, kept) if background is None else background
    problem = _Problem(y, kept, blur, start)
    if axial_weight is None:
        axial_weight = AXIAL_SOFTENING * estimate_axial_weight(blur.kernel)
    lams = np.float32(lam), np.float32(lam * axial_weight)
    # The variables are √x and then √background, each scaled to about the same curvature.
    scaling = (problem.sensitivity.ravel() + MIN_SENSITIVITY) ** -0.5
    background_scaling = (
        BACKGROUND_RATE * (problem.kept_count * (1 + start / problem.level)) ** -0.5
    )
    bias = BACKGROUND_BIAS * problem.kept_count / (start + problem.level) ** 0.5
    # In a flat array with wrapped ends, the six neighbours are slices.
    shape, size = problem.convolution.scene_shape, scaling.size
    strides, plane_size = (1, shape[-1], shape[-1] * shape[-2]), shape[-1] * shape[-2]
    padded = np.empty(size + 2 * plane_size, np.float32)
    root, *neighbours = (
        padded[plane_size + shift :][:size] for shift in (0, *strides, *np.negative(strides))
    )
    convolution, scene = problem.convolution, allocate_aligned_array(shape)
    counts, weights = convolution.pad_planes(problem.counts), convolution.pad_planes(problem.kept)
    residual = convolution.pad_planes(0)

    def unpack_variables(variables: Image) -> float:
        """Fill `root` and `scene`, and return √background."""
        photon_steps.expand_variables(variables, scaling, root, scene.ravel())
        padded[:plane_size], padded[-plane_size:] = root[-plane_size:], root[:plane_size]
        return float(start**0.5 + background_scaling * float(variables[-1]))

    def compute_gradient(variables: Image, out: Image) -> None:
        background_root = unpack_variables(variables)
        level = np.float32(background_root**2 + problem.floor)
        convolution.convolve_into(scene, residual, is_adjoint=False)
        total = photon_steps.replace_with_residual(residual, level, counts, weights)
        if background is None:
            out[-1] = 2 * background_scaling * background_root * (total - bias)
        convolution.convolve_into(residual, scene, is_adjoint=True)
        photon_steps.combine_gradients(root, tuple(neighbours), scene.ravel(), *lams, scaling, out)

    variables = np.zeros(size + 1, np.float32)
    variables[:-1] = problem.level**0.5 / scaling
    background_root = unpack_variables(
        minimise_lbfgs(compute_gradient, variables, 0.25, iterations)
    )
    return problem.build_fit(scene, background_root**2, iterations)


@declare_traits(SolverTraits(models_photons=True))
def richardson_lucy(
    y: Image,
    kept: Mask,
    blur: Blur,
    *,
    iterations: Count,
    background: NonNegative = 0,
) -> Fit:
    """Run masked Richardson-Lucy with Nesterov's momentum. Stopping early regularises it.

    Parameters
    ----------
    y, kept, blur, background
        As for `poisson`.
    iterations : int
        The number of iterations.

    Returns
    -------
    Fit
        x plus the background.

    Examples
    --------
    >>> from blurfit import psf
    >>> blur, clean = Blur(psf.gaussian(2.0)), np.pad(np.full((8, 8), 500.0), 20)
    >>> fit = richardson_lucy(blur(clean), np.ones(clean.shape, bool), blur, iterations=20)
    >>> round(float(fit.image.sum() / clean.sum()), 2)
    1.0
    """
    problem = _Problem(y, kept, blur, background)
    scene = next(islice(_iterate_richardson_lucy(problem, background), iterations - 1, None))
    return problem.build_fit(scene, background, iterations)


def estimate_axial_weight(kernel: Image) -> float:
    """Return (pixel size / Z step)², from the variances of Gaussians that match the peak."""
    if kernel.ndim == 2 or len(kernel) == 1 or kernel.shape[2] == 1:
        return 0.0
    z, y, x = np.unravel_index(kernel.argmax(), kernel.shape)
    axial, lateral = (
        np.log(
            np.clip((profile.take([i - 1, i + 1], mode="clip") / profile[i]).mean(), 1e-9, 0.999)
        )
        for profile, i in ((kernel[:, y, x], z), (kernel[z, y], x))
    )
    return min(float(lateral / axial) / AXIAL_ELONGATION**2, 1)


def _estimate_background(y: Image, kept: Mask) -> float:
    """Return a little less than the lowest local mean, which is an upper bound."""
    dark = max(find_dark_level(y, kept), 0)
    mean = float(y.sum(where=kept, dtype=float)) / max(int(kept.sum()), 1)
    return max(dark - 0.1 * (mean - dark), dark / 4)


def _iterate_richardson_lucy(problem: _Problem, background: float) -> Iterator[Image]:
    # Voxels that the data hardly depend on keep their value, whatever the rounding errors.
    damping = 1e-3 * MIN_SENSITIVITY
    normalisation = 1 / (problem.sensitivity + damping)
    scene = extrapolated = np.full_like(normalisation, problem.level)
    for index in count():
        expected = problem.predict_counts(extrapolated, background)
        ratio = problem.convolution.adjoint(problem.counts / expected)
        previous, scene = scene, extrapolated * (ratio.clip(0) + damping) * normalisation
        extrapolated = np.maximum(scene + index / (index + 3) * (scene - previous), 1e-3 * scene)
        extrapolated += 1e-9 * problem.level  # denormal numbers are slow
        yield scene
