"""Blurred, noisy crops, cut into patches at a wrong width."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from blurfit import Blur, noise, psf
from blurfit.arrays import Image
from blurfit.estimation.edge_network import DISC_FRACTION, DISC_RADIUS, WIDTHS, extract_edge_patches

CROP, PATCHES = 360, 192


class Example(NamedTuple):
    """One example or, with an array in each field, many."""

    patches: Any
    width: Any  # the trial width
    correction: Any  # to its logarithm, in tenths
    is_disc: Any


def sample_example(scene: Image, rng: Generator) -> Example:
    top, left = (rng.integers(max(1, side - CROP)) for side in scene.shape)
    crop = scene[top : top + CROP, left : left + CROP]
    crop = crop ** float(rng.lognormal(0, 0.2)) * rng.uniform(0.6, 1)
    # Sampled independently, so that the trial width is uninformative about its own error.
    trial = float(np.exp(rng.uniform(*np.log(WIDTHS))))
    correction = rng.uniform(-3, 2.5)  # the spectrum's worst estimates are too wide
    width, is_disc = trial * float(np.exp(correction / 10)), rng.random() < DISC_FRACTION
    blur = Blur(psf.disc(DISC_RADIUS * width) if is_disc else psf.gaussian(width))
    margin = blur.radii[0]
    y = _add_noise(blur(crop)[margin:-margin, margin:-margin], rng)
    patches = extract_edge_patches(y, np.ones(y.shape, bool), trial, PATCHES)
    if patches is None:
        return sample_example(scene, rng)
    return Example(rng.permutation(patches).astype(np.float16), trial, correction, is_disc)


def _add_noise(clean: Image, rng: Generator) -> Image:
    sd = float(np.exp(rng.triangular(*np.log([0.001, 0.012, 0.04]))))
    return [
        lambda: noise.gaussian(clean, rng, sd=sd),
        lambda: noise.poisson(clean, rng, sd=sd),
        lambda: noise.correlated(clean, rng, sd=sd, width=rng.uniform(0.4, 0.9)),
        lambda: noise.jpeg(clean, rng, sd=sd, quality=int(rng.integers(70, 98))),
    ][rng.integers(4)]()
