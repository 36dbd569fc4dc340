"""The sRGB transfer function (tone curve), which a camera applies after the optical blur.

Its linear segment is omitted, and linear intensity has the units of the encoded values.
"""

import numpy as np

from blurfit.arrays import Image

OFFSET, GAMMA = 0.055, 2.4


def decode_srgb(encoded: Image, white_level: float) -> Image:
    relative = np.maximum(encoded / white_level + OFFSET, 0) / (1 + OFFSET)
    return np.asarray(white_level * relative**GAMMA)


def encode_srgb(intensity: Image, white_level: float) -> Image:
    relative = np.maximum(intensity / white_level, 0)
    return np.asarray(white_level * ((1 + OFFSET) * relative ** (1 / GAMMA) - OFFSET))
