"""Reading and writing MATLAB's .mat files, of versions 5 to 7."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, savemat, whosmat

from blurfit.io.image_file import Document, ShapeCheck, check_size, describe_losses
from blurfit.io.layout import Layout
from blurfit.io.tiff import build_float_writer

INTEGER_CLASSES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = {"double": "f8", "single": "f4", "logical": "?"} | {k: k for k in INTEGER_CLASSES}
COPIED_CLASSES = (*DTYPES, "char", "cell", "struct", "sparse")


def read_mat(path: Path, check_shapes: ShapeCheck = check_size) -> Document:
    """Each real matrix is an image. A third axis of 3 is RGB, and any other holds planes."""
    try:
        listed = whosmat(path)
    except NotImplementedError:
        raise ValueError("it is a version 7.3 MAT-file; save it with -v7") from None
    numeric = {name: (shape, DTYPES[kind]) for name, shape, kind in listed if kind in DTYPES}
    check_shapes(*((shape, _get_axes(shape)) for shape, _ in numeric.values()))
    copied = [name for name, _, kind in listed if kind in COPIED_CLASSES]
    variables = {k: v for k, v in loadmat(path, variable_names=copied).items() if k in copied}
    layouts = {}
    for name, (shape, dtype) in numeric.items():
        if not np.iscomplexobj(variables[name]):
            variables[name] = variables[name].astype(dtype)  # MATLAB stores small doubles as bytes
            if min(shape[:2]) > 1 and all(shape) and dtype != "?":
                axes = _get_axes(shape)
                layouts[name] = Layout(variables[name], axes, "rgb" if "S" in axes else "bands")
    if not layouts:
        raise ValueError(f"it holds no real matrix, only {', '.join(copied) or 'objects'}")
    return Document(
        [layout.to_image(name=name) for name, layout in layouts.items()],
        ".mat",
        partial(write_mat, variables, layouts),
        build_float_writer(list(layouts.values())),
        describe_losses(*(f"the object {name}" for name, *_ in listed if name not in copied)),
    )


def write_mat(
    variables: dict[str, Any], layouts: dict[str, Layout], path: Path, arrays: list[np.ndarray]
) -> None:
    pairs = zip(layouts.items(), arrays, strict=True)
    replaced = {name: layout.to_stored(pixels) for (name, layout), pixels in pairs}
    savemat(path, variables | replaced, long_field_names=True)


def _get_axes(shape: tuple[int, ...]) -> str:
    return ("YXS" if shape[2:3] == (3,) else "YX").ljust(len(shape), "Q")
