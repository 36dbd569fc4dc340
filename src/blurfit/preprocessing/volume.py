"""One grey volume or plane, with its masks and its camera's noise."""

from dataclasses import dataclass

import numpy as np

from blurfit.arrays import Image, Mask
from blurfit.operators.photon_noise import PhotonNoise, estimate_photon_noise, find_dark_level
from blurfit.preprocessing.defects import find_saturated_pixels, repair_hot_pixels
from blurfit.preprocessing.fill_values import find_fill
from blurfit.preprocessing.frame import MIN_FILL_MAGNITUDE

Region = tuple[slice, ...]


@dataclass(frozen=True)
class Volume:
    """`voxels` has axes Z, Y and X, where Z may have length 1, in the user's own type and units."""

    voxels: np.ndarray
    missing: Mask
    kept: Mask  # not missing, saturated or hot
    excluded_counts: dict[str, int]
    noise: PhotonNoise
    mean: float  # of the kept voxels
    span: float
    dark_level: float  # the lowest local mean

    def scale_region(self, region: Region, offset: float, scale: float) -> Image:
        """Return (value − offset) / scale, with the mean where a voxel is not kept."""
        values = np.where(self.kept[region], self.voxels[region], self.mean)
        return np.asarray((values - offset) / scale, np.float32)


def preprocess_volume(voxels: np.ndarray) -> Volume:
    voxels = voxels.astype(np.uint8) if voxels.dtype == bool else voxels
    missing = np.zeros(voxels.shape, bool)
    for plane, mask in zip(voxels, missing, strict=True):
        if voxels.dtype.kind == "f":
            mask |= ~(np.abs(plane) < np.float32(MIN_FILL_MAGNITUDE))
        mask |= find_fill([plane])
    kept, counts = ~missing, {"missing": int(np.count_nonzero(missing))}
    if not kept.any():
        return Volume(voxels, missing, kept, counts, PhotonNoise(1, 0), 0, 0, 0)
    step = max(1, int((voxels.size / 500_000) ** 0.5))
    grid = np.s_[:, ::step, ::step] if kept[:, ::step, ::step].any() else np.s_[:]
    sample = voxels[grid][kept[grid]].astype(np.float64)
    saturated = find_saturated_pixels(voxels, missing, sample)
    kept &= ~saturated
    noise, mean = estimate_photon_noise(voxels, kept), float(sample.mean())
    # A hot pixel is bright in every plane, and a point source is not.
    darkest = np.nan_to_num(voxels.min(axis=0).astype(np.float32), posinf=0, neginf=0)
    hot = repair_hot_pixels(darkest, noise.describe_at(mean)["read_noise"]) & ~missing.any(axis=0)
    kept &= ~hot
    counts |= {"saturated": int(np.count_nonzero(saturated)), "hot": len(voxels) * int(hot.sum())}
    span = float(voxels.max(where=kept, initial=voxels.dtype.type(sample.min()))) - sample.min()
    dark_level = find_dark_level(voxels[grid], kept[grid])
    return Volume(voxels, missing, kept, counts, noise, mean, span, dark_level)
