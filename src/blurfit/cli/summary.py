"""What `blurfit restore` says about a file, on the terminal and in `result.json`."""

from typing import Any, NamedTuple

import numpy as np

from blurfit.arrays import iter_blocks
from blurfit.deconvolution.result import Restoration
from blurfit.io.calibration import Calibration, Quantity
from blurfit.io.image_file import Document, ImageFile
from blurfit.psf import WIDTHS

MIN_CLIPPED_FRACTION = 0.001  # that gets a warning
PARAMETER_UNITS = dict.fromkeys(WIDTHS, " px") | {
    "angle": "°",
    "wavelength": " µm",
    "excitation_wavelength": " µm",
    "spherical_aberration": " waves",
}


class RestoredImage(NamedTuple):
    source: ImageFile
    pixels: np.ndarray  # like `source.pixels`
    results: list[Restoration]  # one per channel

    @property
    def main_channel(self) -> int:
        """The first channel that diverged, or else the first that was restored."""
        return min(range(len(self.results)), key=lambda i: _rank_status(self.results[i]))

    def get_channel_name(self, index: int) -> str:
        channels = self.source.calibration.channels
        name = channels[index].name if len(channels) == len(self.results) else None
        return name or (f"channel {index + 1}" if len(self.results) > 1 else "")


def find_main_image(restored: list[RestoredImage]) -> RestoredImage:
    """Return the image that stands for the file: by its status, and then the largest."""
    return min(restored, key=lambda r: (_rank_status(r.results[r.main_channel]), -r.pixels.size))


def format_label(restored: list[RestoredImage], image_index: int, channel_index: int) -> str:
    """Return the name that tells a result from the file's others, if there are any."""
    image = restored[image_index]
    name = (image.source.name or f"image {image_index + 1}") if len(restored) > 1 else ""
    return ", ".join(filter(None, [name, image.get_channel_name(channel_index)]))


def get_parameter_label(name: str) -> str:
    return name.replace("_", " ")


def get_parameter_unit(name: str) -> str:
    """Return the text that follows a PSF parameter's value."""
    return PARAMETER_UNITS.get(name, "")


def get_voxel_size(result: Restoration, calibration: Calibration) -> tuple[float, ...] | None:
    """Return the Z, Y and X steps in µm that a 3-D PSF was built for, or else the file's."""
    if result.psf.get("voxel_size") is not None:
        return tuple(result.psf["voxel_size"])
    return calibration.voxel_size


def convert_widths(result: Restoration, calibration: Calibration) -> dict[str, Any] | None:
    """Return the PSF's widths in the file's unit, if its pixels are square and of known size."""
    if result.psf.get("voxel_size") is not None:  # a setting overrides the file
        steps = (Quantity(step, "µm") for step in result.psf["voxel_size"])
        calibration = Calibration(dict(zip("ZYX", steps, strict=True)))
    if calibration.pixel_size is None or result.fwhm is None:
        return None
    size, unit = calibration.pixel_size
    names = [name for name in WIDTHS if name in result.psf]
    return {
        "unit": unit,
        "fwhm": size * result.fwhm,
        "psf": {name: size * result.psf[name] for name in names},
        "intervals": {
            k: [size * end for end in v] for k, v in result.intervals.items() if k in names
        },
    }


def summarise_file(restored: list[RestoredImage], file_warnings: list[str]) -> dict[str, Any]:
    """Return the content of `result.json`, whose top level is the main image's main channel."""
    summary = _summarise_image(find_main_image(restored))
    summary["warnings"] = summary["warnings"] + file_warnings
    if len(restored) > 1:
        summary["images"] = [{"name": r.source.name} | _summarise_image(r) for r in restored]
    return summary


def describe_results(restored: list[RestoredImage]) -> list[str]:
    """Return the lines for the terminal: one per result, and then their warnings."""
    lines, warnings = [], []
    for i, image in enumerate(restored):
        for j, result in enumerate(image.results):
            label = " of ".join(filter(None, ["blur", format_label(restored, i, j)]))
            lines.append(f"{label}: {_describe_result(result, image.source.calibration)}")
            warnings += result.warnings
    return lines + list(dict.fromkeys(warnings))


def list_file_warnings(document: Document, restored: list[RestoredImage]) -> list[str]:
    """Return what the output files cannot carry. A photograph's clipping is expected."""
    warnings = list(document.warnings)
    for source, pixels, _ in restored:
        if source.pixels.dtype.kind in "iu" and source.white_level is None:
            limits = np.iinfo(source.pixels.dtype)
            blocks = (pixels[block] for block in iter_blocks(pixels.shape))
            clipped = ((b < limits.min - 0.5) | (b > limits.max + 0.5) for b in blocks)
            fraction = sum(map(np.count_nonzero, clipped)) / pixels.size
            if fraction >= MIN_CLIPPED_FRACTION or pixels.max() > limits.max + 0.5:
                warnings.append(
                    f"restored_native{document.suffix} clips {100 * fraction:.2g}% of its values "
                    f"to the range of {source.pixels.dtype.name}; restored.tif does not."
                )
    return list(dict.fromkeys(warnings))


def _rank_status(result: Restoration) -> int:
    return {"diverged": 0, "restored": 1}.get(result.status, 2)


def _summarise_image(image: RestoredImage) -> dict[str, Any]:
    calibration = image.source.calibration
    channels = [r.as_dict() | {"physical": convert_widths(r, calibration)} for r in image.results]
    summary: dict[str, Any] = {"axes": image.source.axes, "calibration": calibration.as_dict()}
    summary |= channels[image.main_channel]
    return summary | {"channels": channels} if len(channels) > 1 else summary


def _describe_result(result: Restoration, calibration: Calibration) -> str:
    if not result.psf["family"]:
        return "not identified"
    is_volume = result.recipe.blur.kernel.ndim == 3
    parts = [str(result.psf["family"]) + " in 3-D" * is_volume]
    for name, value in result.psf.items():
        if isinstance(value, float):
            unit = get_parameter_unit(name) if is_volume else ""
            parts.append(f"{get_parameter_label(name)} {value:.3g}{unit}")
            if name in result.intervals:
                parts[-1] += " (90%: {:.3g} to {:.3g})".format(*result.intervals[name])
    parts += ["in linear intensity"] * result.recipe.linear_light
    if result.fwhm is not None:
        parts.append(f"{'lateral ' * is_volume}FWHM {result.fwhm:.3g} px")
        if physical := convert_widths(result, calibration):
            parts[-1] += " = {fwhm:.3g} {unit}".format_map(physical)
    photon_noise = result.photon_noise or {}
    numbers: dict[str, Any] = {
        get_parameter_label(name): value for name, value in photon_noise.items()
    }
    numbers = (numbers or {"noise sd": result.noise_sd}) | {"weight": result.weight}
    return ", ".join(parts + [f"{k} {v:.3g}" for k, v in numbers.items() if v is not None])
