"""Reading and writing NumPy's .npy files. Pickled objects are refused."""

from functools import partial
from pathlib import Path

import numpy as np

from blurfit.io.image_file import Document, ShapeCheck, check_size
from blurfit.io.layout import Layout, infer_axes
from blurfit.io.tiff import build_float_writer


def read_npy(path: Path, check_shapes: ShapeCheck = check_size) -> Document:
    """The axes are those of `restore`: leading ones are planes, and a short last one is samples."""
    mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    if mapped.ndim < 2:
        raise ValueError(f"it holds an array of shape {mapped.shape}, which is not an image")
    axes = infer_axes(mapped.shape)
    check_shapes((mapped.shape, axes))
    count = mapped.shape[-1] if "S" in axes else 1
    alpha_index = count - 1 if count in (2, 4) else None
    layout = Layout(np.array(mapped), axes, "rgb" if count in (3, 4) else "bands", alpha_index)
    write = partial(write_npy, layout)
    return Document([layout.to_image()], ".npy", write, build_float_writer([layout]))


def write_npy(layout: Layout, path: Path, arrays: list[np.ndarray]) -> None:
    np.save(path, layout.to_stored(arrays[0]), allow_pickle=False)
