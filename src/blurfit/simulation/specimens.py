"""Random fluorescent specimens, as volumes of non-negative densities."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from blurfit.arrays import Image

Side = Annotated[int, msgspec.Meta(ge=8, le=600)]
Step = Annotated[float, msgspec.Meta(gt=0, le=1)]
Specimen = Literal["filaments", "beads", "nuclei"]
SPECIMEN_SUFFIX = ".specimen"


class SpecimenFile(msgspec.Struct, forbid_unknown_fields=True):
    """A YAML file that stands for a generated volume in a study."""

    kind: Specimen
    seed: Annotated[int, msgspec.Meta(ge=0)]
    shape: tuple[Side, Side, Side] = (62, 160, 160)
    voxel_size: tuple[Step, Step, Step] = (0.25, 0.09, 0.09)
    background: Annotated[float, msgspec.Meta(ge=0)] = 0  # over the mean density


def load_specimen(path: Path) -> Image:
    """Return the volume that a file describes, with a maximum of 1."""
    try:
        file = msgspec.yaml.decode(path.read_bytes(), type=SpecimenFile)
    except msgspec.DecodeError as error:
        raise ValueError(f"{path}: {error}") from None
    rng = np.random.default_rng(file.seed)
    density = generate_specimen(file.kind, file.shape, file.voxel_size, rng)
    density += file.background * density.mean()
    return np.asarray(density / density.max())


def generate_specimen(
    kind: Specimen, shape: tuple[int, ...], voxel_size: tuple[float, ...], rng: Generator
) -> Image:
    """Return a specimen that is statistically uniform up to every face. Lengths are in µm."""
    extent, step = np.multiply(shape, voxel_size), np.array(voxel_size)
    if kind == "nuclei":
        return _draw_nuclei(shape, step, rng)
    if kind == "beads":
        points = extent * rng.random((1 + int(rng.uniform(0.05, 0.4) * extent.prod()), 3))
        masses = rng.uniform(0.3, 1, len(points))
    else:
        count, length = 1 + int(rng.uniform(0.01, 0.05) * extent.prod()), 400
        turning = rng.normal(0, 0.03, (count, length, 3)).cumsum(axis=1)
        headings = (rng.standard_normal((count, 1, 3)) + turning) * [0.4, 1, 1]
        steps = 0.03 * headings / np.linalg.norm(headings, axis=2, keepdims=True)
        points = (extent * rng.random((count, 1, 3)) + steps.cumsum(axis=1)).reshape(-1, 3) % extent
        masses = rng.uniform(0.3, 1, count).repeat(length)
    density = np.zeros(shape, np.float32)
    lower, fractions = np.divmod(points / step, 1)
    for corner in np.ndindex(2, 2, 2):  # trilinear splatting
        weights = np.where(corner, fractions, 1 - fractions).prod(axis=1)
        np.add.at(density, tuple(((lower.astype(int) + corner) % shape).T), masses * weights)
    return np.asarray(ndimage.gaussian_filter(density, rng.uniform(0.03, 0.13) / step))


def _draw_nuclei(shape: tuple[int, ...], step: Image, rng: Generator) -> Image:
    """Return ellipsoids with a soft edge and chromatin's granular texture."""
    extent, density = shape * step, np.zeros(shape, np.float32)
    axes = np.ix_(
        *(size * np.arange(side, dtype=np.float32) for side, size in zip(shape, step, strict=True))
    )
    for _ in range(2 + int(extent.prod() / 200)):
        centre, radii = extent * rng.random(3), rng.uniform(1.8, 3.5, 3) * [0.7, 1, 1]
        region = tuple(
            slice(max(int(low), 0), int(high) + 1)
            for low, high in zip(
                (centre - 1.2 * radii) / step, (centre + 1.2 * radii) / step, strict=True
            )
        )
        offsets = (
            axis.take(range(n)[r], i)
            for i, (axis, r, n) in enumerate(zip(axes, region, shape, strict=True))
        )
        distance = np.sqrt(
            sum(((x - c) / r) ** 2 for x, c, r in zip(offsets, centre, radii, strict=True))
        )
        nucleus = rng.uniform(0.5, 1) * np.clip((1 - distance) * 15 + 0.5, 0, 1)
        density[region] = np.maximum(density[region], nucleus)
    grains = ndimage.gaussian_filter(
        rng.standard_normal(shape, np.float32), rng.uniform(0.12, 0.3) / step
    )
    return np.asarray(density * np.exp(rng.uniform(0.2, 0.5) * grains / grains.std()), np.float32)
