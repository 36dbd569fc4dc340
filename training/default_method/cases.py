"""The cases to fit on. A new kind of failure becomes a scene of the generator, or a batch here."""

import zlib
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image as Pillow

from blurfit.arrays import Image
from blurfit.simulation.random_cases import Mix, RandomCase, generate_case
from training.default_method.hard_cases import GENERATORS
from training.photographs import load_photographs
from training.scenes import FILTERS, sample_scene

SEED = 0  # the evaluation uses 1
MATE = "Blinds Dune Garden GreenMeadow LadyBird RainDrops TwoWings Wood YellowFlower"
OPENCV = (
    "aero1 aloeL baboon board box_in_scene butterfly chicky_512 fruits graf1 home leuvenA messi5 "
    "rubberwhale1 smarties squirrel_cls starry_night"
)
# The edge network has not seen these, so its errors on them are those that users get.
UNSEEN_PACKAGES = {
    "mate-backgrounds": [f"backgrounds/mate/nature/{name}.jpg" for name in MATE.split()],
    "opencv-doc": [f"doc/opencv-doc/examples/data/{name}.??g" for name in OPENCV.split()],
    "libjxl-testdata": [
        "libjxl-testdata/external/wesaturate/500px/*_srgb8.png",
        "libjxl-testdata/jxl/flower/flower.png",
    ],
}


PHOTOGRAPHS, SHAKE, SHARP = {"photograph": 1}, {"shake": 1}, {"none": 1}
GRAPHICS = {"pattern": 5, "text": 3, "texture": 3, "screenshot": 1}
LARGE_SIDES = {(560, 800): 1}
# A camera's own files have little noise and soft detail.
CAPTURE = Mix(PHOTOGRAPHS, noise_factor=0.3, softness=0.9, aberration_rate=0.7, roll_rate=0.9)
DEFOCUSED_TEXT = Mix(
    {"large_text": 3, "text": 1},
    {"disc": 1},
    {(150, 260): 2, (400, 640): 1},
    noise_factor=0.8,
    softness=0.7,
    large_blur_rate=0.55,
    tone_curve_rate=0.7,
    aberration_rate=0.7,
)
# Those named "unseen", "large" or "mosaic" have the photographs that the edge network has not seen.
BATCHES = {
    "general": (1540, Mix()),
    "unseen": (630, Mix(PHOTOGRAPHS)),
    "unseen_shake": (180, Mix(PHOTOGRAPHS, SHAKE, noise_factor=0.6)),
    "unseen_capture_shake": (150, CAPTURE._replace(blur_weights=SHAKE)),
    "unseen_capture": (170, CAPTURE),
    "large_shake": (
        100,
        CAPTURE._replace(blur_weights=SHAKE, side_ranges=LARGE_SIDES, large_blur_rate=0.6),
    ),
    "large": (
        100,
        Mix(PHOTOGRAPHS, side_ranges=LARGE_SIDES, noise_factor=0.6, large_blur_rate=0.4),
    ),
    "mosaic_shake": (
        300,
        CAPTURE._replace(blur_weights=SHAKE, side_ranges=LARGE_SIDES, large_blur_rate=0.9),
    ),
    "mosaic": (100, CAPTURE._replace(side_ranges=LARGE_SIDES, large_blur_rate=0.6)),
    "unseen_sharp": (150, Mix(PHOTOGRAPHS, SHARP)),
    "sharp": (150, Mix(PHOTOGRAPHS, SHARP, noise_factor=0.6)),
    "unseen_rare": (180, Mix(PHOTOGRAPHS, {"elliptical": 3, "box": 3, "moffat": 3, "airy": 3})),
    "unseen_noisy": (
        70,
        Mix(PHOTOGRAPHS, {"gaussian": 2, "disc": 1, "motion": 2, "none": 1}, noise_factor=4),
    ),
    "sharp_graphics": (240, Mix(GRAPHICS | {"dots": 4, "screenshot": 2, "large_text": 1}, SHARP)),
    "blurred_graphics": (150, Mix(GRAPHICS, {"gaussian": 2, "disc": 3, "motion": 2})),
    "defocused_text": (150, DEFOCUSED_TEXT),
    "points": (150, Mix({"stars": 3, "cells": 1}, {"gaussian": 2, "disc": 1})),
    "defocused_cells": (
        60,
        Mix(
            {"cells": 1},
            {"disc": 1, "varying": 2},
            {(400, 560): 1},
            large_blur_rate=0.8,
            aberration_rate=1,
        ),
    ),
    "small_cells": (
        60,
        Mix({"beads": 1, "stars": 1}, {"gaussian": 1}, softness=1.6, large_blur_rate=0),
    ),
    "defocused_points": (50, Mix({"beads": 1}, {"disc": 1}, noise_factor=0.7)),
    "beads": (60, Mix({"beads": 1}, {"disc": 3, "gaussian": 1})),
    "dots": (200, Mix({"dots": 1}, {"none": 3, "gaussian": 3, "disc": 2, "shake": 1, "motion": 1})),
    "blurred_patterns": (100, Mix({"pattern": 1}, {"gaussian": 1, "disc": 1})),
    "unseen_discs": (80, Mix(PHOTOGRAPHS, {"disc": 1}, noise_factor=1.4)),
    "unseen_soft": (60, Mix(PHOTOGRAPHS, {"motion": 3, "disc": 1}, softness=1.3)),
}
HARD_CASE_COUNTS = dict.fromkeys(GENERATORS, 40) | {
    "oversized": 100,
    "galaxy": 80,
    "ellipse": 160,
    "gradient_cells": 80,
    "small_disc": 80,
}


def list_case_names() -> list[str]:
    counts = {name: count for name, (count, _) in BATCHES.items()} | HARD_CASE_COUNTS
    return [f"{name}-{index}" for name, count in counts.items() for index in range(count)]


def is_typical(name: str) -> bool:
    """Return whether the case's batch has the generator's own mix of blurs and noise."""
    return name.rsplit("-", 1)[0] in ("general", "unseen")


def get_index(name: str) -> int:
    return int(name.rsplit("-", 1)[1])


def generate_training_case(name: str, root: Path) -> RandomCase:
    batch, index = name.rsplit("-", 1)
    rng = np.random.default_rng([SEED, zlib.crc32(batch.encode()), int(index)])
    if batch in GENERATORS:
        return GENERATORS[batch](_sample_unseen_photograph(root, 400, rng), rng)
    sample = partial(_sample_photograph, root)
    if batch.startswith(("unseen", "large")):
        sample = partial(_sample_unseen_photograph, root, 700 if batch.startswith("large") else 400)
    if batch.startswith("mosaic"):
        sample = partial(_sample_mosaic, root)
    return generate_case(rng, sample, BATCHES[batch][1])


def _sample_photograph(root: Path, rng: Generator) -> Image:
    """Return one of the edge network's scenes, or a photograph near its own resolution."""
    images = load_photographs(root)
    image, factor = images[rng.integers(len(images))], rng.uniform(1.2, 1.8)
    if rng.random() < 0.35 or min(image.size) < 224 * factor:
        return sample_scene(images, rng)
    size = round(image.width / factor), round(image.height / factor)
    return np.asarray(image.convert("L").resize(size, FILTERS[rng.integers(len(FILTERS))])) / 255


def _sample_unseen_photograph(root: Path, side: int, rng: Generator) -> Image:
    images = _load_unseen_photographs(root, side)
    return np.rot90(images[rng.integers(len(images))], rng.integers(4)) / 255


def _sample_mosaic(root: Path, rng: Generator) -> Image:
    """Return four photographs side by side, since few large ones are detailed throughout."""
    tiles = [_sample_unseen_photograph(root, 400, rng)[:400, :400] for _ in range(4)]
    tiles = [np.pad(tile, [(0, 400 - side) for side in tile.shape], "symmetric") for tile in tiles]
    return np.block([tiles[:2], tiles[2:]])


@cache
def _load_unseen_photographs(root: Path, side: int) -> list[np.ndarray]:
    """Return those with at least 60% of `side`, each reduced to under twice that side."""
    images = []
    for package, patterns in UNSEEN_PACKAGES.items():
        paths = sorted(path for pattern in patterns for path in root.glob(f"usr/share/{pattern}"))
        if not paths:
            raise SystemExit(f"{package} is not installed under {root}")
        images += [Pillow.open(path).convert("L") for path in paths]
    images = [image for image in images if min(image.size) > 0.6 * side]
    return [np.asarray(image.reduce(max(1, min(image.size) // side))) for image in images]
