"""Scenes to blur. Each is sharp somewhere, but many have a shallow depth of field."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image as Pillow

from blurfit.arrays import Image
from training.drawings import SIDE, draw_dead_leaves, draw_page, draw_pattern, sample_smooth_field

FILTERS = [Pillow.Resampling[name] for name in ("BOX", "LANCZOS", "BICUBIC", "HAMMING")]


def sample_scene(images: list[Pillow.Image], rng: Generator) -> Image:
    """Return a scene, downsampled to be sharp, then softened or sharpened as by a camera."""
    photograph = partial(_sample_photograph, images, rng)
    kinds: list[tuple[Callable[[], Image], float]] = [
        (photograph, 0.5),
        (lambda: _add_depth_of_field(photograph(), rng), 0.15),
        (lambda: _blend_subject(photograph(), photograph(), rng), 0.1),
        (lambda: _add_occluders(photograph(), rng), 0.17),
        (lambda: _downsample_scene(draw_page(rng), rng.uniform(1.5, 2.5), rng), 0.04),
        (lambda: _downsample_scene(draw_pattern(rng), rng.uniform(1.8, 2.5), rng), 0.04),
    ]
    samplers, probabilities = zip(*kinds, strict=True)
    scene = samplers[rng.choice(len(samplers), p=probabilities)]()
    amount, extent = [
        (0.0, 1.0),
        (rng.uniform(0, 0.8), rng.uniform(0.6, 1.8)),
        (-rng.uniform(0, 1), rng.uniform(0.4, 1)),
    ][rng.choice(3, p=[0.4, 0.3, 0.3])]
    return np.asarray(scene + amount * (scene - _blur_scene(scene, extent))).clip(0, 1)


def _sample_photograph(images: list[Pillow.Image], rng: Generator) -> Image:
    """Return a photograph with random channel weights, rotation and tone curve."""
    image = images[rng.integers(len(images))]
    mixture = (*rng.dirichlet([1, 2, 0.5]), 0)
    grey: np.ndarray = np.asarray(image.convert("L", mixture), np.float32) / 255
    if rng.random() < 0.6:
        rotation = cv2.getRotationMatrix2D(
            (image.width / 2, image.height / 2), 360 * rng.random(), 1
        )
        grey = cv2.warpAffine(grey, rotation, image.size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    if rng.random() < 0.5:
        curve = np.cumsum([0, *rng.lognormal(0, 0.5, 5)])
        grey = np.interp(grey, np.linspace(0, 1, 6), curve / curve[-1]).astype(np.float32)
    return _downsample_scene(grey, max(1.4, min(grey.shape) / (224 * 2.3 ** rng.random())), rng)


def _add_depth_of_field(scene: Image, rng: Generator) -> Image:
    depth = np.abs(sample_smooth_field(scene.shape, int(rng.integers(2, 5)), rng))
    depth = np.maximum(depth - float(np.quantile(depth[::8, ::8], rng.uniform(0.1, 0.6))), 0)
    depth *= rng.uniform(1, 4) / (depth.max() + 1e-6)
    planes = [scene, *(_blur_scene(scene, sigma) for sigma in (0.9, 1.8, 3.2, 5.5))]
    return np.asarray(sum(p * np.maximum(0, 1 - np.abs(depth - n)) for n, p in enumerate(planes)))


def _blend_subject(subject: Image, background: Image, rng: Generator) -> Image:
    height, width = np.minimum(subject.shape, background.shape).tolist()
    coarse, fine = (sample_smooth_field((2 * height, 2 * width), cells, rng) for cells in (4, 20))
    inside = coarse + rng.uniform(0, 0.3) * fine > rng.uniform(-0.5, 0.8)
    coverage = _downsample_scene(inside.astype(np.float32), 2, rng)
    background = _blur_scene(background[-height:, -width:], 0.3 * 20 ** rng.random())
    return np.asarray(background + coverage * (subject[:height, :width] - background))


def _add_occluders(background: Image, rng: Generator) -> Image:
    scene = _blur_scene(
        np.asarray(cv2.resize(background, (SIDE, SIDE)), np.float32), rng.uniform(1, 8)
    )
    if rng.random() < 0.6:
        (values, coverage), sigma = (
            draw_dead_leaves(rng.uniform(0.3, 2), rng),
            0.5 * 12 ** rng.random(),
        )
        scene = scene * (1 - _blur_scene(coverage, sigma)) + _blur_scene(values * coverage, sigma)
    values, coverage = draw_dead_leaves(0.1 * 25 ** rng.random(), rng)
    return _downsample_scene(
        (scene + coverage * (values - scene)).clip(0, 1), rng.uniform(1.7, 2.3), rng
    )


def _downsample_scene(scene: Image, factor: float, rng: Generator) -> Image:
    height, width = (round(side / factor) for side in scene.shape)
    resampling = FILTERS[rng.integers(len(FILTERS))]
    return np.asarray(Pillow.fromarray(scene).resize((width, height), resampling))


def _blur_scene(scene: Image, sigma: float) -> Image:
    return np.asarray(cv2.GaussianBlur(scene, (0, 0), sigma))
