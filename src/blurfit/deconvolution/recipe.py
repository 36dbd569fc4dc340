"""`Recipe`: deconvolution with a known PSF and regularisation parameter."""

import os
from base64 import b64encode
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from blurfit.arrays import Image
from blurfit.deconvolution.divergence import check_divergence
from blurfit.deconvolution.threads import limit_blas_threads
from blurfit.deconvolution.tiled_solve import restore_tiles
from blurfit.deconvolution.tiling import plan_tiles, plan_volume_tiles
from blurfit.deconvolution.volume_solve import restore_volume_tiles
from blurfit.io.storage import read_json
from blurfit.operators.convolution import Blur
from blurfit.preprocessing.frame import Frame
from blurfit.preprocessing.stack import Stack
from blurfit.preprocessing.volume import Volume, preprocess_volume
from blurfit.solvers.fit import Solver
from blurfit.solvers.traits import get_bound_parameters, get_traits

CHROMA_LAM_FACTOR = 4  # chroma is smoother than luminance, and its noise is more visible


@dataclass(frozen=True)
class Recipe:
    """A PSF, a solver and its parameters, to apply to any image without another search.

    Parameters
    ----------
    blur : Blur
        The convolution to invert.
    solver : callable, optional
        ``solver(y, kept, blur, **weights)``. Without one, images are returned unchanged.
    weights : mapping, optional
        The solver's keyword arguments, such as the regularisation parameter ``lam``.
    offset, scale : float, optional
        The solver receives ``(value - offset) / scale``.
    grain : float, optional
        The high-frequency noise sd of the image that `scale` was chosen for. If given, the offset
        is each plane's black level and the scale is proportional to its noise, so that the recipe
        carries over to other units and exposures. For a 3-D kernel or a solver of photon counts,
        they are each volume's zero level and gain.
    linear_light : bool, optional
        Whether to invert the sRGB transfer function before deconvolving, and reapply it after.
    reference : tuple of float, optional
        The minimum, range and noise sd of the image that `offset` and `scale` were chosen for. If
        given, each plane is mapped into that range, which a solver with bounds requires.

    Examples
    --------
    >>> import numpy as np
    >>> from blurfit import Blur, Recipe, psf, solvers
    >>> blur = Blur(psf.gaussian(2.0))
    >>> clean = np.pad(np.ones((24, 24)), 20)
    >>> observed = np.random.default_rng(0).normal(blur(clean), 0.002)
    >>> restored = Recipe(blur, solvers.photograph, {"lam": 1e-4}).apply(observed)
    >>> bool(np.std(restored - clean) < 0.7 * np.std(observed - clean))
    True
    """

    blur: Blur
    solver: Solver | None = None
    weights: Mapping[str, Any] | None = None
    offset: float = 0.0
    scale: float = 1.0
    grain: float | None = None
    linear_light: bool = False
    reference: tuple[float, float, float] | None = None

    def apply(
        self,
        image: ArrayLike,
        *,
        colour: bool | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Image:
        """Deconvolve an image.

        Parameters
        ----------
        image, colour, threads, progress
            As for `restore`.

        Returns
        -------
        ndarray
            With the shape and the units of `image`, and the type of `Restoration.image`.

        Raises
        ------
        FloatingPointError
            If the deconvolution diverges.
        """
        stack = Stack(image, colour)
        if self.blur.kernel.ndim == 3 or get_traits(self.solver).models_photons:
            return self.apply_to_volumes(stack, {}, threads, progress)
        return apply_recipes([self] * len(stack.planes), stack, {}, threads, progress)

    def apply_to_volumes(
        self, stack: Stack, volumes: Mapping[int, Volume], threads: int | None, progress: bool
    ) -> Image:
        """Return the restored array. `volumes` has those that are already preprocessed."""
        depth, blur = stack.depth if self.blur.kernel.ndim == 3 else 1, self.blur.to_volume()
        if depth == 1 < len(blur.kernel):
            raise ValueError(f"a 3-D PSF requires a z-stack; got shape {stack.original.shape}")
        result = stack.original.astype(stack.result_dtype, order="C")
        sources, outputs = (
            stack.split_volumes(p, depth) for p in (stack.planes, stack.get_planes(result))
        )
        weights = get_bound_parameters(self.solver) | dict(self.weights or {})
        total = len(outputs) * len(plan_volume_tiles(outputs[0].shape, blur))
        bar = create_progress_bar(progress, desc="Restoring", total=total, unit="tile", delay=1)
        with bar, limit_blas_threads():
            for index, out in enumerate(outputs):
                volume = volumes.get(index) or preprocess_volume(sources[index])
                if self.solver and volume.span:
                    units = volume.noise[::-1] if self.grain else (self.offset, self.scale)
                    restore_volume_tiles(
                        volume, out, blur, self.solver, weights, units, threads, bar.update
                    )
                    out += stack.pedestal
        return result

    def _prepare_frame(
        self, frame: Frame
    ) -> tuple[Frame, tuple[float, float], list[dict[str, Any]]]:
        frame = frame.to_linear_intensity() if self.linear_light else frame
        units, count = (self.offset, self.scale), len(frame.basis)
        if self.grain:
            units = frame.low, self.scale * frame.pixel_noise / self.grain
        elif self.reference:
            (low, *sizes), (reference_low, *reference_sizes) = measure_levels(frame), self.reference
            # The range keeps the plane within bounds, and the noise keeps a faint one regularised.
            gain = max(size / other for size, other in zip(sizes, reference_sizes, strict=True))
            units = low + gain * (self.offset - reference_low), gain * self.scale
        weights = get_bound_parameters(self.solver) | dict(self.weights or {})
        if get_traits(self.solver).has_gradient_prior:
            chroma = weights | {"lam": CHROMA_LAM_FACTOR * weights["lam"]}
            return frame, units, [weights, chroma, chroma][:count]
        # Other solvers may bound their values, which suits intensity but not chroma.
        return replace(frame, basis=np.eye(count, dtype=np.float32)), units, [weights] * count

    def as_dict(self) -> dict[str, Any]:
        function: Any = getattr(self.solver, "func", self.solver)
        return {
            "solver": function and function.__name__,
            "weights": get_bound_parameters(self.solver) | dict(self.weights or {}),
            "offset": self.offset,
            "scale": self.scale,
            "grain": self.grain,
            "linear_light": self.linear_light,
            "reference": self.reference,
            "kernel": _encode_kernel(self.blur.kernel),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Recipe:
        """Return the recipe that `as_dict` of any format gave, or raise a ValueError."""
        from blurfit.deconvolution.stored_recipe import parse_recipe  # pydantic is slow to import

        return cls(**parse_recipe(stored))

    @classmethod
    def load(cls, path: str | Path) -> Recipe:
        """Return the recipe stored in a `result.json`."""
        return cls.from_dict(read_json(Path(path)).get("recipe", {}))


IDENTITY_RECIPE = Recipe(Blur([[1]]))


def _encode_kernel(kernel: Image) -> object:
    """Return nested lists, or for a 3-D kernel its shape and its little-endian float32 bytes."""
    if kernel.ndim == 2:
        return kernel.tolist()
    return {"shape": kernel.shape, "base64": b64encode(kernel.astype("<f4").tobytes()).decode()}


def apply_recipes(
    recipes: Sequence[Recipe],
    stack: Stack,
    frames: Mapping[int, Frame],
    threads: int | None,
    progress: bool,
) -> Image:
    """Return the array with each plane's recipe applied. `frames` are already preprocessed."""
    result, shape = stack.original.astype(stack.result_dtype, order="C"), stack.planes.shape[1:3]
    total = sum(len(plan_tiles(shape, recipe.blur)) for recipe in recipes if recipe.solver)
    with (
        ThreadPoolExecutor(threads or os.process_cpu_count()) as pool,
        limit_blas_threads(),
        create_progress_bar(progress, desc="Restoring", total=total, unit="tile", delay=1) as bar,
    ):
        for index, (out, recipe) in enumerate(zip(stack.get_planes(result), recipes, strict=True)):
            if recipe.solver is None:
                continue
            frame = frames.get(index) or stack.preprocess_plane(index)
            if frame.span > 0:
                adapted, units, weights = recipe._prepare_frame(frame)
                restore_tiles(
                    adapted, out, recipe.blur, recipe.solver, weights, units, pool, bar.update
                )
                check_divergence(frame, out, recipe.blur)
                out += stack.pedestal
    return result


def measure_levels(frame: Frame) -> tuple[float, float, float]:
    """Return the minimum, range and noise sd of a frame, for `Recipe.reference`."""
    values = frame.pixels[~(frame.missing | frame.hot)]
    return float(values.min()), float(values.max()) - float(values.min()), frame.pixel_noise


def create_progress_bar(enabled: bool, **options: Any) -> tqdm:
    """Return a transient bar, which is displayed only on a terminal."""
    return tqdm(leave=False, disable=None if enabled else True, **options)
