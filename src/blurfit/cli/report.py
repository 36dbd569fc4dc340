"""The self-contained HTML report of a restoration."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from blurfit.cli import display, orthogonal_views
from blurfit.cli.charts import build_charts
from blurfit.cli.display import MAX_DISPLAY_SIDE, apply_colour_map, encode_data_url
from blurfit.cli.summary import get_parameter_label, get_parameter_unit
from blurfit.deconvolution.result import Restoration
from blurfit.operators.inpainting import inpaint_nearest
from blurfit.preprocessing.crops import find_detailed_crop
from blurfit.preprocessing.frame import MIN_FILL_MAGNITUDE
from blurfit.preprocessing.transfer_function import decode_srgb, encode_srgb

DETAIL_SIDE = 256  # pixels
PSF_DECADES = 4  # the range of a 3-D PSF's logarithmic scale

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    optimized=False,  # which costs more to compile than one page saves
)
_ENVIRONMENT.filters |= {"label": get_parameter_label, "unit": get_parameter_unit}
_ENVIRONMENT.globals |= {
    "sequential_colours": display.SEQUENTIAL_COLOURS,
    "diverging_colours": display.DIVERGING_COLOURS,
}


class Section(NamedTuple):
    result: Restoration
    before: np.ndarray  # (height, width, 1 or 3), after a depth axis if the kernel has one
    after: np.ndarray
    white_level: float | None = None
    label: str = ""
    physical: dict[str, Any] | None = None  # from `convert_widths`
    voxel_size: tuple[float, ...] | None = None  # Z, Y and X, in µm


def write_report(
    path: Path, name: str, sections: list[Section], warnings: Sequence[str] = ()
) -> None:
    """Write the page. It gets pixels and estimates only, so no metadata such as a location."""
    page = _ENVIRONMENT.get_template("report.html").render(
        name=name, sections=map(_render_section, sections), warnings=warnings
    )
    path.write_text(page, "utf-8", errors="replace")


def _render_section(section: Section) -> dict[str, Any]:
    """Return the section's fields, with its images as data URLs."""
    is_volume = section.before.ndim == 4
    fields = section._asdict() | (_render_volume if is_volume else _render_plane)(section)
    charts = build_charts(section.result) if section.result.psf["family"] else []
    return fields | {"is_volume": is_volume, "charts": charts}


def _render_plane(section: Section) -> dict[str, Any]:
    result, before, after, white_level, *_ = section
    to_8_bit = display.build_display_mapping(before, white_level)
    crop = _find_detail(before)
    step = max(1, max(before.shape) // (2 * MAX_DISPLAY_SIDE))
    fields: dict[str, Any] = {
        "shape": before.shape,
        "overview": [
            encode_data_url(to_8_bit(plane[::step, ::step]), "jpeg") for plane in (before, after)
        ],
        "detail": [encode_data_url(to_8_bit(plane[crop])) for plane in (before, after)],
    }
    if result.psf["family"]:
        kernel = result.recipe.blur.kernel
        levels = (kernel - (low := float(kernel.min(initial=0)))) / (kernel.max() - low or 1)
        fields["kernel"] = encode_data_url(apply_colour_map(levels, display.SEQUENTIAL_COLOURS))
    if result.psf["family"] and result.status == "restored":
        residual = _compute_residual(result, before, after, crop)
        sizes = np.abs(residual[np.isfinite(residual)])
        limit = (float(np.quantile(sizes, 0.995)) if sizes.size else 0) or 1.0
        rgb = apply_colour_map(0.5 + residual / (2 * limit), display.DIVERGING_COLOURS)
        fields |= {"residual": encode_data_url(rgb), "residual_limit": limit}
    return fields


def _render_volume(section: Section) -> dict[str, Any]:
    volumes = section.before, section.after
    projections = [orthogonal_views.compute_projections(volume) for volume in volumes]
    rows, columns = _find_detail(projections[0].xy)
    crops = [volume[:, rows, columns] for volume in volumes]
    z, y, x = point = orthogonal_views.find_bright_point(crops[1])
    slices = [orthogonal_views.extract_sections(crop, point) for crop in crops]

    def encode_pair(pair: list[orthogonal_views.Views], kind: str) -> list[dict[str, Any]]:
        mappings = orthogonal_views.build_view_mappings(*pair)
        return [
            {"urls": [encode_data_url(mapping(view), kind) for view in views], "mapping": mapping}
            for views, mapping in zip(pair, mappings, strict=True)
        ]

    kernel = section.result.recipe.blur.kernel
    levels = 1 + np.log10((kernel / kernel.max()).clip(1e-30)) / PSF_DECADES
    peak = tuple(map(int, np.unravel_index(kernel.argmax(), kernel.shape)))
    kernel_urls = [
        encode_data_url(apply_colour_map(view, display.SEQUENTIAL_COLOURS))
        for view in orthogonal_views.extract_sections(levels, peak)
    ]
    return {
        "shape": section.before.shape,
        "projections": encode_pair(
            projections, "jpeg" if projections[0].xy.size > 2**18 else "png"
        ),
        "crop_shape": crops[0].shape,
        "slices": encode_pair(slices, "png"),
        "point_in_crop": point,
        "point": (z, rows.start + y, columns.start + x),
        "kernel": kernel_urls,
        "kernel_decades": PSF_DECADES,
    }


def _find_detail(plane: np.ndarray) -> tuple[slice, slice]:
    green = plane[..., plane.shape[-1] // 2]
    return find_detailed_crop(green, np.isfinite(green), DETAIL_SIDE)


def _compute_residual(
    result: Restoration, before: np.ndarray, after: np.ndarray, crop: tuple[slice, slice]
) -> np.ndarray:
    """Return `before` minus the reblurred `after` on `crop`, blurred with its context."""
    blur = result.recipe.blur
    context = tuple(
        slice(max(c.start - r, 0), c.stop + r) for c, r in zip(crop, blur.radii, strict=True)
    )
    white_level = float(np.nan_to_num(before[::8, ::8], posinf=0).max())

    def predict_channel(restored: np.ndarray) -> np.ndarray:
        known = np.abs(restored) < MIN_FILL_MAGNITUDE
        if not known.any():
            return restored
        filled = inpaint_nearest(restored, known)
        if result.recipe.linear_light and white_level > 0:
            return encode_srgb(blur(decode_srgb(filled, white_level)), white_level)
        return blur(filled)

    channels = np.moveaxis(after[context], -1, 0)
    residual = (before[context] - np.dstack([*map(predict_channel, channels)])).mean(axis=-1)
    residual[~(np.abs(residual) < MIN_FILL_MAGNITUDE)] = np.nan
    top, left = (c.start - a.start for c, a in zip(crop, context, strict=True))
    return np.asarray(residual[top : top + DETAIL_SIDE, left : left + DETAIL_SIDE])
