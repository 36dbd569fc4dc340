"""The files that `blurfit restore` writes for one input file."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from blurfit.cli.display import build_display_mapping
from blurfit.cli.orthogonal_views import build_view_mappings, compute_projections, fill_missing
from blurfit.cli.report import Section, write_report
from blurfit.cli.summary import (
    RestoredImage,
    convert_widths,
    find_main_image,
    format_label,
    get_voxel_size,
    summarise_file,
)
from blurfit.io.image_file import Document
from blurfit.io.parquet import write_rows
from blurfit.io.png import encode_profile_chunk, write_png
from blurfit.io.storage import get_library_versions, write_json
from blurfit.selection import Row


def write_results(
    directory: Path,
    source: Path,
    document: Document,
    restored: list[RestoredImage],
    file_warnings: list[str],
) -> None:
    name = os.fsencode(source.name).decode(errors="replace")  # it may not be UTF-8
    arrays = [image.pixels for image in restored]
    writers = {f"restored{suffix}": write for suffix, write in document.float_writers.items()}
    writers[f"restored_native{document.suffix}"] = document.write_native

    def write_images() -> None:
        for file_name, write in writers.items():
            write(directory / file_name, arrays)
        _write_preview(directory / "restored.png", find_main_image(restored))
        _write_kernels(directory / "psf.tif", restored)

    with ThreadPoolExecutor(1) as pool:  # encoders release the GIL, so they overlap the drawing
        writing = pool.submit(write_images)
        summary = {"input": name, **summarise_file(restored, file_warnings)}
        write_json(directory / "result.json", summary | {"versions": get_library_versions()})
        write_rows(directory / "trials.parquet", _concatenate_trials(restored), "score")
        sections = [
            Section(
                result,
                *_get_displayed_pair(image, j),
                image.source.white_level,
                format_label(restored, i, j),
                convert_widths(result, image.source.calibration),
                get_voxel_size(result, image.source.calibration),
            )
            for i, image in enumerate(restored)
            for j, result in enumerate(image.results)
        ]
        write_report(directory / "report.html", name, sections, file_warnings)
        writing.result()


def _concatenate_trials(restored: list[RestoredImage]) -> list[Row]:
    """Return every trial, with `image` and `channel` columns if there are several of them."""
    rows = []
    for i, image in enumerate(restored):
        for j, result in enumerate(image.results):
            indices = {"image": i} if len(restored) > 1 else {}
            indices |= {"channel": j} if len(image.results) > 1 else {}
            rows += [row | indices for row in result.rows]
    return rows


def _select_displayed(image: RestoredImage, array: np.ndarray, channel: int) -> np.ndarray:
    """Return a view of the plane, as YXS, or the volume, as ZYXS, that an estimate comes from.

    `array` is like `image.pixels`. A volume's depth is the Z axis, or else the last leading axis.
    """
    axes, result = image.source.axes, image.results[channel]
    if "C" in axes:
        array, axes = np.moveaxis(array, axes.index("C"), 0)[channel], axes.replace("C", "", 1)
    array = array if "S" in axes else array[..., None]
    axis_count = result.recipe.blur.kernel.ndim + 1
    if axis_count == 4 and "Z" in axes:
        array = np.moveaxis(array, axes.index("Z"), -4)
    return array[np.unravel_index(result.plane, array.shape[:-axis_count])]


def _get_displayed_pair(image: RestoredImage, channel: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the input and the result. Missing values are NaN in planes, and masked in volumes."""
    source = image.source
    before, after = (_select_displayed(image, a, channel) for a in (source.pixels, image.pixels))
    if source.missing is None:
        return before, after
    missing = _select_displayed(image, source.missing, channel)
    before, after = np.ma.array(before, mask=missing), np.ma.array(after, mask=missing)
    return (before, after) if before.ndim == 4 else (fill_missing(before), fill_missing(after))


def _write_preview(path: Path, image: RestoredImage) -> None:
    """Write the displayed plane, or the displayed volume's maximum projection along Z."""
    source, channel = image.source, image.main_channel
    before, after = _get_displayed_pair(image, channel)
    if after.ndim == 4:
        projections = compute_projections(after)
        levels = build_view_mappings(compute_projections(before), projections)[1](projections.xy)
    else:
        levels = build_display_mapping(before, source.white_level)(after)
    if source.alpha is not None and after.ndim == 3:
        alpha = source.alpha[..., None] if "S" in source.axes else source.alpha
        alpha = _select_displayed(image, alpha, channel)
        opaque = source.white_level or max(float(alpha.max()), 1e-30)
        levels = np.dstack([levels, np.nan_to_num(alpha / opaque * 255).clip(0, 255).round()])
    write_png(path, levels.astype(np.uint8), encode_profile_chunk(source.icc_profile), level=1)


def _write_kernels(path: Path, restored: list[RestoredImage]) -> None:
    """Write the kernels, padded to one size, along C. An unchanged image's is one pixel."""
    results = [(result, image.source) for image in restored for result in image.results]
    kernels = [
        np.array(r.recipe.blur.kernel if r.recipe.solver else 1, ndmin=3) for r, _ in results
    ]
    shape = np.array([kernel.shape for kernel in kernels]).max(axis=0)
    padded = [np.pad(kernel, ((shape - kernel.shape) // 2)[:, None]) for kernel in kernels]
    stack, options = np.stack(padded, axis=1, dtype=np.float32), dict[str, Any]()
    metadata: dict[str, Any] = {"axes": "ZCYX"}  # readers drop the axes of length one
    volumes = [(r, source) for r, source in results if r.recipe.blur.kernel.ndim == 3]
    voxel_sizes = {get_voxel_size(result, source.calibration) for result, source in volumes}
    if len(voxel_sizes) == 1 and (voxel_size := voxel_sizes.pop()):
        metadata |= {"spacing": voxel_size[0], "unit": "um"}
        options["resolution"] = 1 / voxel_size[2], 1 / voxel_size[1]
    tifffile.imwrite(path, stack, imagej=True, metadata=metadata, **options)
