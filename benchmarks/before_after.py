"""python -m benchmarks.before_after: draw the README's image with the default `restore`."""

import io

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

import blurfit
from blurfit.preprocessing.transfer_function import decode_srgb, encode_srgb

RADIUS, NOISE_SD, JPEG_QUALITY = 5, 1.0, 95


def quantise_image(values: np.ndarray) -> Image.Image:
    return Image.fromarray(values.clip(0, 255).round().astype(np.uint8))


def main() -> None:
    blur = blurfit.Blur(blurfit.psf.disc(RADIUS))
    linear = np.dstack(
        [blur(plane) for plane in decode_srgb(data.chelsea(), 255).transpose(2, 0, 1)]
    )
    noisy = np.random.default_rng(0).normal(encode_srgb(linear, 255), NOISE_SD)
    quantise_image(noisy).save(encoded := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    observed = np.asarray(Image.open(encoded))
    result = blurfit.restore(observed)
    print(result.psf)
    pair = quantise_image(np.hstack([observed, result.image]))
    for column, label in (0, "Before"), (observed.shape[1], "After"):
        ImageDraw.Draw(pair).text(
            (column + 10, 6), label, font_size=20, stroke_width=2, stroke_fill=0
        )
    pair.save("docs/figures/before_after.jpg", quality=95)


if __name__ == "__main__":
    main()
