"""Inpainting of hidden pixels. Each is `(y, kept) -> image`, and reads kept pixels only."""

import numpy as np
from scipy import ndimage, sparse

from blurfit.arrays import Image, Mask
from blurfit.operators.convolution import LAPLACIAN, Blur

BILAPLACIAN = Blur(ndimage.convolve(np.pad(LAPLACIAN.kernel, 1), LAPLACIAN.kernel, mode="constant"))


def inpaint_zeros(y: Image, kept: Mask) -> Image:
    return np.where(kept, y, 0).astype(np.float32)


def inpaint_nearest(y: Image, kept: Mask) -> Image:
    if kept.all():
        return y.astype(np.float32)
    source = ndimage.distance_transform_edt(~kept, return_distances=False, return_indices=True)
    return np.asarray(y[tuple(source)], np.float32)


def inpaint_biharmonic(y: Image, kept: Mask, *, max_iterations: int = 1000) -> Image:
    """Return the smoothest surface through the kept pixels, clipped to their range.

    This is scikit-image's `inpaint_biharmonic`, whose direct solver takes many seconds when most
    pixels are hidden.
    """
    start = inpaint_nearest(y, kept)
    if kept.all():
        return start
    hidden = (~kept).astype(np.float32)
    bilaplacian = Blur(BILAPLACIAN.kernel[None]) if y.ndim == 3 else BILAPLACIAN  # within planes

    def apply_bilaplacian(x: Image) -> Image:
        return (hidden * bilaplacian(x.reshape(y.shape))).ravel()

    operator = sparse.linalg.LinearOperator((y.size, y.size), apply_bilaplacian, dtype=np.float32)
    correction, _ = sparse.linalg.cg(
        operator, -apply_bilaplacian(start), rtol=1e-5, maxiter=max_iterations
    )
    return np.asarray(np.clip(start + correction.reshape(y.shape), start.min(), start.max()))


INPAINTERS = {"biharmonic": inpaint_biharmonic, "nearest": inpaint_nearest, "zeros": inpaint_zeros}
