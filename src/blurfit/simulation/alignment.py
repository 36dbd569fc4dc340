"""Aligning a restoration with its truth. A blind result is defined only up to a shift."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import fft

from blurfit.arrays import Image
from blurfit.simulation.degradation import is_colour_shape


class Protocol(NamedTuple):
    """How a benchmark compares two images."""

    name: str
    border: int  # pixels dropped from each side
    overhang: int  # how far a shift may exceed the border, with the edge pixels repeated
    steps_per_pixel: int  # of the bilinear shift
    fits_gain: bool


PROTOCOLS = {
    "levin": Protocol("levin", 15, 0, 4, False),
    "koehler": Protocol("koehler", 50, 50, 1, True),
}
MIN_KOEHLER_SIDE = 400


def choose_protocol(name: str, shape: tuple[int, ...], has_kernel: bool) -> Protocol | None:
    """Return the named protocol. `auto` is Köhler's for a large image with no true kernel."""
    if len(shape) == 3 and not is_colour_shape(shape):  # a volume
        return None
    if name == "auto":
        name = "levin" if has_kernel or min(shape[:2]) < MIN_KOEHLER_SIDE else "koehler"
    return PROTOCOLS.get(name)


def align_images(image: Image, truth: Image, protocol: Protocol | None) -> tuple[Image, Image]:
    """Return both without their borders, with `image` at the shift of least squared error."""
    if not protocol:
        return image, truth
    border = min(protocol.border, min(truth.shape[:2]) // 4)
    height, width = (side - 2 * border for side in truth.shape[:2])
    truth, image = truth[border:, border:][:height, :width].astype(float), image.astype(float)
    image = np.pad(image, 2 * [(protocol.overhang,) * 2] + [(0, 0)] * (image.ndim - 2), "edge")
    products = correlate_valid(image, truth)
    energies = correlate_valid(image * image, np.ones_like(truth))
    costs = -(products**2) / (energies + 1e-30) if protocol.fits_gain else energies - 2 * products
    best = np.unravel_index(costs.argmin(), costs.shape)

    def shift_image(origin: tuple[float, ...]) -> Image:
        shifted = image
        for axis, (start, length) in enumerate(zip(origin, (height, width), strict=True)):
            whole, fraction = divmod(start, 1)
            lines = shifted.swapaxes(0, axis)[int(whole) :]
            blend = fraction * (lines[1 : length + 1] - lines[:length]) if fraction else 0
            shifted = (lines[:length] + blend).swapaxes(0, axis)
        gain = (
            np.vdot(shifted, truth) / (np.vdot(shifted, shifted) or 1) if protocol.fits_gain else 1
        )
        return np.asarray(gain * shifted)

    steps = protocol.steps_per_pixel
    offsets = np.arange(1 - steps, steps) / steps
    origins = itertools.product(*(np.unique((n + offsets).clip(0, len(costs) - 1)) for n in best))
    return min(map(shift_image, origins), key=lambda x: np.square(x - truth).sum()), truth


def correlate_valid(image: Image, template: Image) -> Image:
    """Return the inner product of `template` with each window of `image`, over all channels."""
    shape = [fft.next_fast_len(side, real=True) for side in image.shape[:2]]
    first, second = (fft.rfft2(np.atleast_3d(x), shape, axes=(0, 1)) for x in (image, template))
    rows, columns = np.subtract(image.shape[:2], template.shape[:2]) + 1
    return np.asarray(fft.irfft2((first * second.conj()).sum(axis=2), shape)[:rows, :columns])
