"""Random cases for fitting and evaluating the default method: a scene, a blur and a camera."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal

from blurfit import noise, psf
from blurfit.arrays import Image
from blurfit.preprocessing.transfer_function import decode_srgb, encode_srgb
from blurfit.simulation import scenes
from blurfit.simulation.scenes import sample_log_uniform
from blurfit.simulation.shake import generate_rolling_kernels

PhotographSampler = Callable[[Generator], Image]

SCENE_WEIGHTS = {
    "photograph": 56,
    "texture": 6,
    "pattern": 11,
    "dots": 2,
    "text": 8,
    "screenshot": 5,
    "stars": 9,
    "cells": 3,
}
BLUR_WEIGHTS = {
    "none": 21,
    "gaussian": 18,
    "disc": 16,
    "motion": 14,
    "shake": 18,
    "elliptical": 6,
    "box": 2,
    "moffat": 1,
    "airy": 1,
    "varying": 3,
}
STAR_BLUR_WEIGHTS = {"gaussian": 6, "moffat": 5, "airy": 2, "disc": 3, "elliptical": 2, "motion": 2}
SIDE_RANGES = {(48, 180): 7, (224, 288): 63, (320, 512): 30}
KERNEL_GRID_SIDE = 5
DRAWN_SCENES: dict[str, Callable[[int, Generator], Image]] = {
    "pattern": scenes.draw_pattern,
    "dots": scenes.draw_dots,
    "text": scenes.draw_text,
    "large_text": partial(scenes.draw_text, relative_sizes=(0.1, 0.35)),
    "screenshot": scenes.draw_screenshot,
    "stars": scenes.draw_stars,
    "beads": scenes.draw_beads,
    "cells": scenes.draw_cells,
}


class RandomCase(NamedTuple):
    observed: Image
    truth: Image
    kernel: Image  # at the centre of the frame, if the blur varies
    parameters: dict[str, float]  # empty unless the kernel is exactly its family's
    labels: dict[str, Any]


class Mix(NamedTuple):
    """The distribution of a batch of cases. The defaults are those of the evaluation."""

    scene_weights: Mapping[str, float] = SCENE_WEIGHTS
    blur_weights: Mapping[str, float] = BLUR_WEIGHTS
    side_ranges: Mapping[tuple[int, int], float] = SIDE_RANGES
    noise_factor: float = 1
    softness: float = 0  # the largest σ of a Gaussian blur that belongs to the truth
    large_blur_rate: float = 0.2
    tone_curve_rate: float = 0.25
    aberration_rate: float = 0.2
    roll_rate: float = 0.4  # of the shaken cases


def generate_case(rng: Generator, sample_photograph: PhotographSampler, mix: Mix) -> RandomCase:
    """Return a case whose scene continues past the frame."""
    kind = _choose_key(mix.scene_weights, rng)
    family = _choose_key(STAR_BLUR_WEIGHTS if kind == "stars" else mix.blur_weights, rng)
    side = int(rng.integers(*_choose_key(mix.side_ranges, rng)))
    scene = _sample_scene(kind, side, sample_photograph, rng)
    scene = ndimage.gaussian_filter(scene, mix.softness * rng.uniform(0.5, 1))
    spread = _sample_spread(len(scene), mix.large_blur_rate, rng)
    kernel, parameters = _sample_kernel(family, spread, rng)
    kernel_grid = None
    if family == "shake":
        extent = min(rng.uniform(5, 8) * spread, len(scene) / 4)
        roll = rng.uniform(0, 0.25) * extent**0.8 * (rng.random() < mix.roll_rate)
        count = KERNEL_GRID_SIDE if roll else 1
        kernel_grid = generate_rolling_kernels(extent, roll, int(rng.integers(2**31)), count)
        kernel = kernel_grid[len(kernel_grid) // 2]
    is_camera = kind not in ("stars", "beads", "dots", "screenshot")
    if is_camera and family in ("disc", "motion") and rng.random() < mix.aberration_rate:
        kernel, parameters = _add_aberration(kernel, rng), {}
    has_tone_curve = is_camera and kind != "cells" and rng.random() < mix.tone_curve_rate
    is_saturated = kind == "photograph" and rng.random() < 0.15
    has_caption = kind == "photograph" and len(scene) > 200 and rng.random() < 0.04

    if kind in ("stars", "beads"):
        scene = scene / _convolve_image(scene, kernel).max() + sample_log_uniform(rng, 0.003, 0.1)
        scene += scenes.draw_nebula(len(scene), rng) * rng.uniform(0, 0.3) * (rng.random() < 0.3)
    scene = _add_highlights(scene, rng) if is_saturated else scene
    intensity = decode_srgb(scene, 1) if has_tone_curve else scene
    blurred = _convolve_by_region(intensity, kernel_grid or [kernel])
    if family == "varying":
        blurred = _apply_varying_defocus(intensity, parameters.pop("radius"), rng)
    blurred = encode_srgb(blurred, 1) if has_tone_curve else blurred
    margin = min(len(kernel) // 2, max(len(scene) - 48, 0) // 2, len(scene) // 8)
    blurred, truth = (
        x[margin : len(x) - margin, margin : len(x) - margin] for x in (blurred, scene)
    )
    if has_caption:
        caption = scenes.draw_text(len(truth), rng)[: rng.integers(12, 25)]
        blurred, truth = (np.vstack([x[len(caption) :], caption]) for x in (blurred, truth))
    observed, noise_labels = _add_noise(blurred, kind, mix.noise_factor, rng)
    if is_saturated:
        observed, truth = np.minimum(observed, 1), np.minimum(truth, 1)
    labels = {
        "scene_kind": kind,
        "true_family": family,
        "kernel_width": next(iter(parameters.values()), np.nan),
        **noise_labels,
        "has_tone_curve": has_tone_curve,
        "is_saturated": is_saturated,
        "has_caption": has_caption,
    }
    return RandomCase(
        observed.astype(np.float32), truth.astype(np.float32), kernel, parameters, labels
    )


def _choose_key[K](weights: Mapping[K, float], rng: Generator) -> K:
    values = np.array(list(weights.values()), float)
    return list(weights)[rng.choice(len(values), p=values / values.sum())]


def _sample_scene(kind: str, side: int, sample: PhotographSampler, rng: Generator) -> Image:
    if kind in DRAWN_SCENES:
        return DRAWN_SCENES[kind](side, rng)
    photograph = sample(rng)
    side = min(side, *photograph.shape)
    corners = rng.integers(np.subtract(photograph.shape, side) + 1, size=(2, 2))
    crops = (photograph[top : top + side, left : left + side] for top, left in corners)
    crop = max(crops, key=np.std).astype(float)  # so that few are empty sky
    return scenes.add_texture(crop, rng) if kind == "texture" else crop


def _sample_spread(side: int, large_rate: float, rng: Generator) -> float:
    is_large = rng.random() < large_rate
    return sample_log_uniform(rng, *(3.5, max(side / 26, 8)) if is_large else (1.1, 3.5))


def _sample_kernel(family: str, spread: float, rng: Generator) -> tuple[Image, dict[str, float]]:
    """Return a parametric kernel and its parameters, the width first."""
    angle = rng.uniform(0, 180)
    match family:
        case "none" | "shake":
            return np.ones((1, 1)), {}
        case "gaussian":
            values = {"sigma": spread**0.9}
        case "elliptical":
            values = {"sigma": 1.6 * spread**0.85, "aspect": rng.uniform(0.2, 0.65), "angle": angle}
        case "motion":
            values = {"length": 4.9 * spread, "angle": angle}
        case "box":
            values = {"side": 3.5 * spread}
        case "moffat":
            values = {"alpha": 1.6 * spread**0.8, "beta": rng.uniform(2.5, 5)}
        case "airy":
            values = {"radius": 3 * spread**0.8}
        case _:
            family, values = "disc", {"radius": 2 * spread}
    return getattr(psf, family)(**values), values


def _convolve_image(image: Image, kernel: Image) -> Image:
    padded = np.pad(image, [(size // 2, size // 2) for size in kernel.shape], "symmetric")
    return np.asarray(signal.fftconvolve(padded, kernel, "valid"))


def _convolve_by_region(image: Image, kernels: list[Image]) -> Image:
    """Return the image under a square grid of kernels, interpolated between their positions."""
    count = math.isqrt(len(kernels))
    weights = _build_interpolation_weights(count, len(image))
    windows = (np.outer(rows, columns) for rows in weights for columns in weights)
    return np.asarray(
        sum(w * _convolve_image(image, k) for w, k in zip(windows, kernels, strict=True))
    )


def _build_interpolation_weights(count: int, side: int) -> Image:
    return np.maximum(0, 1 - abs(np.linspace(0, count - 1, side) - np.arange(count)[:, None]))


def _add_aberration(kernel: Image, rng: Generator) -> Image:
    """Return the kernel with a soft rim and uneven brightness, as a real lens or hand gives."""
    kernel = ndimage.gaussian_filter(np.pad(kernel, 3), rng.uniform(0.3, 0.9))
    field = scenes.sample_smooth_field(len(kernel), len(kernel) / 10, rng)
    kernel *= np.exp(rng.uniform(0.05, 0.2) * (field + field[::-1, ::-1]))
    return np.asarray(kernel / kernel.sum())


def _apply_varying_defocus(scene: Image, radius: float, rng: Generator) -> Image:
    """Return the scene under a defocus whose radius rises from the first row to the last."""
    radii = radius * (1 + rng.uniform(0.15, 0.5) * np.linspace(-1, 1, 5))
    weights = _build_interpolation_weights(len(radii), len(scene))
    planes = np.array([_convolve_image(scene, psf.disc(r)) for r in radii])
    return np.asarray((weights[..., None] * planes).sum(axis=0))


def _add_highlights(scene: Image, rng: Generator) -> Image:
    """Return the scene overexposed, with a few lamps far above the white level."""
    lamps = np.zeros(scene.shape)
    lamps[tuple(rng.integers(len(scene), size=(2, rng.integers(6))))] = rng.uniform(1, 3)
    exposure = rng.uniform(1, 1.25) / np.quantile(scene, 0.99)
    return np.asarray(exposure * scene + ndimage.maximum_filter(lamps, int(rng.integers(2, 6))))


def _add_noise(
    blurred: Image, scene_kind: str, factor: float, rng: Generator
) -> tuple[Image, dict[str, Any]]:
    sd = float(np.exp(rng.triangular(*np.log([0.0015, 0.01, 0.035]))))
    kind = str(rng.choice(["white", "white", "poisson", "correlated", "jpeg", "jpeg"]))
    if scene_kind in ("stars", "cells") or (scene_kind == "beads" and kind != "white"):
        kind, sd = "poisson", sample_log_uniform(rng, 2e-4, 0.02)
    sd *= factor
    observed = {
        "white": lambda: noise.gaussian(blurred, rng, sd=sd),
        "poisson": lambda: noise.poisson(blurred, rng, sd=sd),
        "correlated": lambda: noise.correlated(blurred, rng, sd=sd, width=rng.uniform(0.5, 0.8)),
        "jpeg": lambda: noise.jpeg(blurred, rng, sd=sd, quality=int(rng.integers(72, 97))),
    }[kind]()
    return observed, {"noise_kind": kind, "true_noise_sd": sd}
