"""Images with a known blur and known noise."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from blurfit.arrays import Image
from blurfit.operators.convolution import Blur

LUMINANCE = np.array([0.2125, 0.7154, 0.0721])  # as scikit-image's rgb2gray


class Scene(NamedTuple):
    observed: Image
    clean: Image | None = None
    blurred: Image | None = None

    def to_grey(self) -> Scene:
        """Return the scene's luminance, which is what a named criterion searches on."""
        if not is_colour_shape(self.observed.shape):
            return self
        weights = LUMINANCE.astype(self.observed.dtype)
        return Scene(*(image @ weights for image in self if image is not None))


def is_colour_shape(shape: tuple[int, ...]) -> bool:
    """Return whether a study's array is RGB. Any other with three axes is a volume."""
    return shape[2:] == (3,)


def degrade_image(
    clean: Image, blur: Blur, noise: Callable[..., Image], seed: int, crop: bool
) -> Scene:
    """Blur, then add noise. With `crop`, drop the margin that mirrored borders would affect."""
    blurred = map_channels(blur, clean)
    if crop:
        inside = tuple(slice(r, side - r) for r, side in zip(blur.radii, clean.shape, strict=False))
        clean, blurred = clean[inside], blurred[inside]
    if min(clean.shape[: 3 - is_colour_shape(clean.shape)]) < 8 or not np.isfinite(clean).all():
        raise ValueError(f"the image must be finite and larger than its blur; got {clean.shape}")
    rng = np.random.default_rng(seed)
    observed = map_channels(lambda plane: np.asarray(noise(plane.copy(), rng)), blurred)
    if observed.shape != clean.shape:
        raise ValueError(
            f"the noise function returned shape {observed.shape}; expected {clean.shape}"
        )
    return Scene(observed, clean, blurred)


def create_mask_generator(
    seed: int, shape: tuple[int, ...], masks_before: int
) -> np.random.Generator:
    """Return the noise's generator, advanced past earlier masks. The first mask is Tierney's."""
    rng = np.random.default_rng(seed)
    rng.standard_normal(shape)
    bits = rng.bit_generator
    assert isinstance(bits, np.random.PCG64)
    bits.advance(masks_before * math.prod(shape[:2] if is_colour_shape(shape) else shape))
    return rng


def map_channels(function: Callable[[Image], Image], image: Image) -> Image:
    """Return `function` applied to a grey image or volume, or to each channel of a colour one."""
    if not is_colour_shape(image.shape):
        return function(image)
    return np.dstack([function(np.ascontiguousarray(c)) for c in np.moveaxis(image, -1, 0)])
