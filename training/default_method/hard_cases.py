"""Narrow kinds of case that an earlier fit got wrong. None uses a photograph of the evaluation."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from blurfit import Blur, noise, psf
from blurfit.arrays import Image
from blurfit.simulation.datasets import list_bundled_images, load_grey_image
from blurfit.simulation.galaxies import simulate_galaxy_field
from blurfit.simulation.random_cases import RandomCase
from blurfit.simulation.scenes import sample_log_uniform

SIDE = 384


def generate_sharp_handwriting(photograph: Image, rng: Generator) -> RandomCase:
    scene = _load_bundled_image(str(rng.choice(["text", "text", "page", "brick"])), rng)
    return _observe_scene(scene[:, rng.integers(40) :], "none", {}, rng.uniform(0.002, 0.01), rng)


def generate_noisy_long_motion(photograph: Image, rng: Generator) -> RandomCase:
    scene = _load_bundled_image("moon", rng) if rng.random() < 0.5 else photograph
    parameters = {"length": rng.uniform(40, 70), "angle": rng.uniform(0, 180)}
    return _observe_scene(scene[:512, :512], "motion", parameters, rng.uniform(0.02, 0.035), rng)


def generate_short_motion_on_soft_scene(photograph: Image, rng: Generator) -> RandomCase:
    scene = Blur(psf.gaussian(rng.uniform(1, 1.3)))(photograph[:SIDE, :SIDE])
    parameters = {"length": rng.uniform(4.8, 6), "angle": rng.uniform(0, 180)}
    return _observe_scene(scene, "motion", parameters, rng.uniform(0.006, 0.012), rng)


def generate_gaussian_on_soft_scene(photograph: Image, rng: Generator) -> RandomCase:
    scene = Blur(psf.moffat(rng.uniform(1.2, 1.8), 1.5))(photograph[:SIDE, :SIDE])
    return _observe_scene(scene, "gaussian", {"sigma": rng.uniform(1.8, 3)}, 0.01, rng)


def generate_small_disc_in_jpeg(photograph: Image, rng: Generator) -> RandomCase:
    scene = Blur(psf.gaussian(rng.uniform(0.4, 0.8)))(photograph[:SIDE, :SIDE])
    case = _observe_scene(scene, "disc", {"radius": rng.uniform(2, 2.6)}, 0, rng)
    return case._replace(observed=noise.jpeg(case.observed, rng, sd=0.015, quality=80))


def generate_blurred_chart(photograph: Image, rng: Generator) -> RandomCase:
    row, column = np.indices((320, SIDE))
    square, bar = rng.integers(16, 36), rng.integers(7, 14)
    is_light = [(row // square + column // square) % 2, rng.random(SIDE)[column // bar] > 0.5]
    scene = 0.2 + rng.uniform(0.4, 0.7) * is_light[rng.integers(2)]
    sigma, sd = rng.uniform(1.5, 2.6), rng.uniform(0.006, 0.014)
    if rng.random() < 0.7:
        return _observe_scene(scene, "gaussian", {"sigma": sigma}, sd, rng)
    return _observe_scene(scene, "disc", {"radius": 2 * sigma}, sd, rng)


def generate_poor_seeing(photograph: Image, rng: Generator) -> RandomCase:
    sky, sigma = np.zeros((512, 512)), rng.uniform(6, 11)
    sky[tuple(rng.integers(512, size=(2, 60)))] = rng.pareto(1.5, 60) + 0.3
    sky = sky / Blur(psf.gaussian(sigma))(sky).max() + 0.01
    case = _observe_scene(sky, "gaussian", {"sigma": sigma}, 0, rng)
    observed = noise.poisson(case.observed, rng, sd=rng.uniform(5e-4, 2e-3))
    return case._replace(observed=observed, labels=case.labels | {"scene_kind": "stars"})


def generate_galaxy(photograph: Image, rng: Generator) -> RandomCase:
    field = simulate_galaxy_field(rng, star_density=sample_log_uniform(rng, 1e-4, 1e-3))
    labels = {"scene_kind": "stars", "true_family": "seeing", "has_tone_curve": False}
    return RandomCase(field.observed, field.extended + field.stars, field.kernel, {}, labels)


def generate_cells_on_a_gradient(photograph: Image, rng: Generator) -> RandomCase:
    is_centre = rng.random((280, 280)) < sample_log_uniform(rng, 4e-4, 3e-3)
    fluxes = is_centre * rng.uniform(0.2, 1, is_centre.shape) * sample_log_uniform(rng, 1e4, 1e5)
    background = sample_log_uniform(rng, 100, 1000) * np.geomspace(1, rng.uniform(1, 4), 280)
    scene = Blur(psf.disc(rng.uniform(1, 2.6)))(fluxes) + background
    case = _observe_scene(scene, "gaussian", {"sigma": rng.uniform(1.3, 2.4)}, 0, rng)
    return case._replace(observed=rng.poisson(case.observed).astype(float))


def generate_blurred_print(photograph: Image, rng: Generator) -> RandomCase:
    scene = _load_bundled_image(str(rng.choice(["text", "page"])), rng)
    width, sd = rng.uniform(1.3, 3), sample_log_uniform(rng, 0.004, 0.03)
    if rng.random() < 0.5:
        return _observe_scene(scene, "gaussian", {"sigma": width}, sd, rng)
    return _observe_scene(scene, "disc", {"radius": 2 * width}, sd, rng)


def generate_narrow_strip(photograph: Image, rng: Generator) -> RandomCase:
    strip = photograph[len(photograph) // 2 - 40 :][: rng.integers(70, 90)]
    return _observe_scene(strip, "gaussian", {"sigma": rng.uniform(1.5, 2.4)}, 0.01, rng)


def generate_ellipse(photograph: Image, rng: Generator) -> RandomCase:
    parameters = {"sigma": rng.uniform(2, 4.2), "aspect": rng.uniform(0.28, 0.62)}
    parameters["angle"] = rng.uniform(0, 180)
    scene = photograph[:SIDE, :SIDE]
    return _observe_scene(scene, "elliptical", parameters, rng.uniform(0.004, 0.015), rng)


def generate_oversized_disc(photograph: Image, rng: Generator) -> RandomCase:
    side = int(rng.integers(110, 230))
    radius = min(side * rng.uniform(0.13, 0.26), (min(photograph.shape) - side) / 2 - 1)
    case = _observe_scene(photograph, "disc", {"radius": radius}, rng.uniform(0.003, 0.015), rng)
    return case._replace(observed=case.observed[:side, :side], truth=case.truth[:side, :side])


GENERATORS: dict[str, Callable[[Image, Generator], RandomCase]] = {
    "handwriting": generate_sharp_handwriting,
    "long_motion": generate_noisy_long_motion,
    "soft_motion": generate_short_motion_on_soft_scene,
    "soft_gaussian": generate_gaussian_on_soft_scene,
    "small_disc": generate_small_disc_in_jpeg,
    "chart": generate_blurred_chart,
    "seeing": generate_poor_seeing,
    "galaxy": generate_galaxy,
    "gradient_cells": generate_cells_on_a_gradient,
    "print": generate_blurred_print,
    "ellipse": generate_ellipse,
    "oversized": generate_oversized_disc,
    "strip": generate_narrow_strip,
}


def _load_bundled_image(name: str, rng: Generator) -> Image:
    return np.rot90(load_grey_image(list_bundled_images()[name]), rng.integers(4))


def _observe_scene(
    scene: Image, family: str, parameters: dict[str, float], noise_sd: float, rng: Generator
) -> RandomCase:
    blur = Blur(getattr(psf, family)(**parameters) if parameters else [[1]])
    inside = tuple(slice(r, side - r) for r, side in zip(blur.radii, scene.shape, strict=True))
    observed = rng.normal(blur(scene)[inside], noise_sd)
    labels = {"scene_kind": "hard", "true_family": family, "has_tone_curve": False}
    return RandomCase(observed, scene[inside], blur.kernel, parameters, labels)
