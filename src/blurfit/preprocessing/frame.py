"""One grey or colour plane, with its masks and the luminance that estimation uses."""

from dataclasses import dataclass, replace

import numpy as np

from blurfit.arrays import Image, Mask
from blurfit.operators.inpainting import inpaint_nearest
from blurfit.preprocessing.defects import find_saturated_pixels, repair_hot_pixels
from blurfit.preprocessing.fill_values import find_fill
from blurfit.preprocessing.transfer_function import decode_srgb

MIN_FILL_MAGNITUDE = 1e36  # netCDF and GDAL fill with values near the largest float


@dataclass(frozen=True)
class Frame:
    """`pixels` is (height, width, channels) in the user's own type and units."""

    pixels: np.ndarray
    basis: Image  # rows: the principal axes of the channels, by decreasing variance
    grey: Image  # the first principal component, with missing and hot pixels inpainted
    missing: Mask
    saturated: Mask
    hot: Mask
    low: float  # the range of `grey`, without outliers
    span: float
    pixel_noise: float  # the noise sd at the highest frequencies, in the image's units
    white_level: float | None = None  # if set, all but `pixels` is in linear intensity

    @property
    def measured(self) -> Mask:
        """The pixels that PSF estimation may use, which include repaired hot pixels."""
        return ~(self.missing | self.saturated)

    @property
    def kept(self) -> Mask:
        return ~(self.missing | self.saturated | self.hot)

    def to_linear_intensity(self) -> Frame:
        """Return the frame with sRGB's curve inverted. Its highlights set the white level."""
        white_level = max(self.low, 0) + self.span
        grey = decode_srgb(self.grey, white_level)
        low, high = decode_srgb(np.array([self.low, white_level]), white_level).tolist()
        pixel_noise = self.pixel_noise * (high - low) / self.span
        return replace(
            self,
            grey=grey,
            low=low,
            span=high - low,
            pixel_noise=pixel_noise,
            white_level=white_level,
        )


def preprocess_frame(pixels: np.ndarray, valid: Mask | None = None) -> Frame:
    pixels = pixels.astype(np.uint8) if pixels.dtype == bool else pixels
    channels = [pixels[..., c] for c in range(pixels.shape[-1])]
    missing = np.zeros(pixels.shape[:2], bool) if valid is None else ~valid
    saturated = np.zeros_like(missing)
    if pixels.dtype.kind == "f":
        for channel in channels:
            missing |= ~(np.abs(channel) < np.float32(MIN_FILL_MAGNITUDE))
    missing |= find_fill(channels)
    basis = np.eye(len(channels), dtype=np.float32)
    if missing.all():
        blank = np.zeros(missing.shape, np.float32)
        return Frame(
            pixels, basis, blank, missing, saturated, saturated, low=0, span=0, pixel_noise=0
        )
    step = max(1, int((missing.size / 500_000) ** 0.5))
    step = step if not missing[::step, ::step].all() else 1
    sample = pixels[::step, ::step][~missing[::step, ::step]].astype(np.float64)
    if len(channels) > 1 and len(sample) > 1:
        basis = _compute_principal_axes(sample)
    for channel, values in zip(channels, sample.T, strict=True):
        saturated |= find_saturated_pixels(channel, missing, values)
    with np.errstate(invalid="ignore", over="ignore"):
        grey = np.zeros(missing.shape, np.float32)
        for weight, channel in zip(basis[0], channels, strict=True):
            grey += weight * channel.astype(np.float32)
    grey = inpaint_nearest(grey, ~missing) if missing.any() else grey
    noise = _estimate_pixel_noise(grey, ~(missing | saturated), step)
    hot = repair_hot_pixels(grey, noise)
    for edge in (np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]):
        missing[edge] |= hot[edge].all()  # it may be a drawn border, which must not be filled in
    hot &= ~missing
    values = grey[::step, ::step][~missing[::step, ::step]]
    low, high = np.percentile(values, [0.5, 99.5]).tolist()
    # A few stars or beads on an empty field lie beyond the percentiles.
    span = max(high - low, float(np.ptp(grey)) / 20)
    return Frame(
        pixels, basis, grey, missing, saturated & ~hot, hot, low, span, max(noise, span / 2000)
    )


def _compute_principal_axes(sample: Image) -> Image:
    """Return the axes as rows, scaled so that the first component of a grey pixel is its value."""
    axes = np.linalg.eigh(np.cov(sample.T)).eigenvectors.T[::-1]
    return np.asarray(axes * (np.sign(axes[0].sum()) or 1) / len(axes) ** 0.5, np.float32)


def _estimate_pixel_noise(grey: Image, kept: Mask, step: int) -> float:
    if min(grey.shape) < 2:
        return 0.0
    top, bottom, left, right = (slice(None, -1, step), slice(1, None, step)) * 2
    diagonal = (grey[top, left] - grey[top, right] - grey[bottom, left] + grey[bottom, right]) / 2
    magnitudes = np.abs(diagonal[kept[top, left] & kept[bottom, right]])
    # A trimmed mean, since the median of integers is often zero.
    return (
        float(1.52 * np.sort(magnitudes)[: int(0.9 * magnitudes.size) + 1].mean())
        if magnitudes.size
        else 0.0
    )
