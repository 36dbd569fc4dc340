"""How `blurfit restore` restores a channel: by estimation, or like a stored result."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from blurfit.arrays import Image
from blurfit.config.keys import SettingError
from blurfit.deconvolution.divergence import describe_divergence
from blurfit.deconvolution.recipe import IDENTITY_RECIPE, Recipe
from blurfit.deconvolution.result import Restoration
from blurfit.io import images
from blurfit.io.calibration import Calibration, Quantity
from blurfit.io.image_file import ImageFile
from blurfit.io.storage import read_json
from blurfit.psf import confocal, widefield
from blurfit.restoration import restore


class Channel(NamedTuple):
    """One channel of one image of a file, with any alpha as its last sample."""

    pixels: np.ndarray
    image: ImageFile
    image_index: int
    channel_index: int

    @property
    def is_colour(self) -> bool:
        return "S" in self.image.axes or self.image.alpha is not None

    @property
    def z_axis(self) -> int | None:
        """The axis of `pixels` that is Z, or else the last unlabelled one. Time never is."""
        axes = self.image.axes.replace("C", "").partition("YX")[0]
        usable = [i for i, axis in enumerate(axes) if axis in "ZQI" and self.pixels.shape[i] > 1]
        return max(usable, key=lambda i: (axes[i] == "Z", i), default=None)

    def apply_with_z_last(self, function: Callable[[np.ndarray], Restoration]) -> Restoration:
        """Return the result for `pixels` with Z, of length 1 if absent, just before Y and X."""
        position = self.pixels.ndim - 3 - self.is_colour
        if self.z_axis == position or position < 0:
            return function(self.pixels)
        if self.z_axis is None:
            result = function(np.expand_dims(self.pixels, position + 1))
            return replace(result, image=result.image.squeeze(position + 1))
        result = function(np.moveaxis(self.pixels, self.z_axis, position))
        image = np.moveaxis(result.image, position, self.z_axis)
        if result.recipe.blur.kernel.ndim == 3:
            return replace(result, image=image)
        indices = np.arange(math.prod(leading := self.pixels.shape[: position + 1])).reshape(
            leading
        )
        plane = np.moveaxis(indices, self.z_axis, position).flat[result.plane]
        return replace(result, image=image, plane=int(plane))


Restorer = Callable[[Channel], Restoration]


def restore_by_estimation(options: dict[str, Any], channel: Channel) -> Restoration:
    """Return `restore`'s result, with any PSF file brought to the image's pixel size."""
    calibration = channel.image.calibration
    if voxel_size := options.get("voxel_size"):
        steps = dict(zip("ZYX", (Quantity(step, "µm") for step in voxel_size), strict=True))
        calibration = replace(calibration, spacing=calibration.spacing | steps)
    load_psf = cache(lambda file: images.load_measured_psf(file, calibration))

    def read_measured_psf(file: str) -> Image:
        return load_psf(file).kernel

    method = options.get("method")
    has_psf_file = (method.psf if method else options.get("psf")) is images.read_measured_psf
    if has_psf_file and method:
        options = options | {"method": replace(method, psf=read_measured_psf)}
    elif has_psf_file:
        options = options | {"psf": read_measured_psf}
    if channel.z_axis is not None:
        options = _add_file_optics(options, channel, calibration)
    result = channel.apply_with_z_last(
        partial(restore, colour=channel.is_colour, progress=True, **options)
    )
    if has_psf_file and "file" in result.psf:
        return replace(result, warnings=result.warnings + load_psf(result.psf["file"]).warnings)
    return result


def _add_file_optics(
    options: dict[str, Any], channel: Channel, calibration: Calibration
) -> dict[str, Any]:
    """Return the options with the file's voxel size and optics, where no setting gives them."""
    options = options | {"voxel_size": calibration.voxel_size}
    if "Z" in channel.image.axes and not options.get("dimensions"):
        options["dimensions"] = "auto"
    if "method" in options or options.get("psf") not in (None, widefield, confocal):
        return options
    channels = calibration.channels[channel.channel_index :]
    optics = {
        "psf_numerical_aperture": calibration.numerical_aperture,
        "psf_wavelength": channels and channels[0].emission_wavelength,
        "psf_refractive_index": calibration.refractive_index,
    }
    return options | {"space": {k: v for k, v in optics.items() if v} | options.get("space", {})}


def build_recipe_restorer(like: Path) -> Restorer:
    """Return a restorer that applies the result at `like`, or raise a SettingError."""
    try:
        stored = read_json(like / "result.json" if like.is_dir() else like)
        templates = [
            [_parse_result(channel) for channel in image.get("channels", [image])]
            for image in stored.get("images", [stored])
        ]
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise SettingError(f"--like: {like} is not a usable result of restore: {cause}") from None

    def apply_recipe(channel: Channel) -> Restoration:
        channels = _get_matching(templates, channel.image_index, "images", like)
        template = _get_matching(channels, channel.channel_index, "channels", like)
        options: dict[str, Any] = {"colour": channel.is_colour, "progress": True}
        warnings, status = [f"The blur and the weight are those of {like}."], template.status
        try:
            image = channel.apply_with_z_last(
                lambda pixels: replace(template, image=template.recipe.apply(pixels, **options))
            ).image
        except FloatingPointError as error:
            image, status = IDENTITY_RECIPE.apply(channel.pixels, **options), "diverged"
            warnings.insert(0, describe_divergence(error))
        return replace(template, image=image, warnings=warnings, status=status)

    return apply_recipe


def _parse_result(stored: dict[str, Any]) -> Restoration:
    """Return a stored result with an empty image."""
    recipe, psf = Recipe.from_dict(stored["recipe"]), dict(stored["psf"])
    unchanged = "no_blur_detected" if psf["family"] else "unidentifiable"
    status = stored.get("status", "restored" if recipe.solver else unchanged)  # from format 3
    if status == "diverged":
        raise ValueError("its status is diverged")
    intervals = {name: (float(a), float(b)) for name, (a, b) in stored["intervals"].items()}
    fwhm = stored["fwhm"] and float(stored["fwhm"])
    return Restoration(np.empty(0), recipe, psf, intervals, fwhm, status=status)


def _get_matching[T](stored: list[T], index: int, kind: str, like: Path) -> T:
    """Return the entry at `index`, or the only one."""
    if len(stored) != 1 and index >= len(stored):
        raise ValueError(f"it has more {kind} than the {len(stored)} in {like}")
    return stored[index % len(stored)]
