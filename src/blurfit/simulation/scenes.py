"""Random sharp scenes whose own spectra imitate a blur's. Each is a square on a 0-1 scale."""

import string

import numpy as np
from numpy.random import Generator
from PIL import Image as Pillow
from PIL import ImageDraw
from scipy import ndimage

from blurfit.arrays import Image


def sample_log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def sample_smooth_field(side: int, correlation: float, rng: Generator) -> Image:
    """Return a Gaussian random field of unit variance, smooth over `correlation` pixels."""
    spectrum = ndimage.fourier_gaussian(np.fft.fft2(rng.normal(size=(side, side))), correlation)
    field = np.fft.ifft2(spectrum).real
    return np.asarray((field - field.mean()) / field.std())


def draw_text(
    side: int, rng: Generator, relative_sizes: tuple[float, float] | None = None
) -> Image:
    """Return a page of print, from the smallest legible size to a headline's, or of these sizes."""
    size = sample_log_uniform(
        rng, *np.multiply(relative_sizes, side) if relative_sizes else (7, 60)
    )
    oversampling = int(rng.integers(1, 3))
    lines = (_sample_words(int(2.5 * side / size), rng) for _ in range(int(side / size) + 1))
    ink, paper = _sample_levels(rng, dark_probability=0.15)
    canvas = Pillow.new("L", (oversampling * side,) * 2, paper)
    size *= oversampling
    ImageDraw.Draw(canvas).text(
        (0, 0), "\n".join(lines), ink, font_size=size, spacing=size * rng.uniform(0.1, 0.8)
    )
    canvas = canvas.rotate(rng.normal(0, 2) * (oversampling > 1), Pillow.Resampling.BICUBIC)
    page = np.asarray(canvas.resize((side, side), Pillow.Resampling.LANCZOS)) / 255
    return np.asarray(page * (1 - rng.uniform(0, 0.4) * np.linspace(0, 1, side) ** 2))


def draw_screenshot(side: int, rng: Generator) -> Image:
    """Return rows of labels, input fields and buttons, in a light or a dark theme."""
    ink, paper = _sample_levels(rng, dark_probability=0.5)
    canvas, size = Pillow.new("L", (side, side), paper), int(rng.integers(9, 17))
    draw, left = ImageDraw.Draw(canvas), int(rng.integers(4, 30))
    column, shade = int(side * rng.uniform(0.4, 0.7)), int(paper + rng.random() * (ink - paper) / 2)
    for top in range(4, side, int(size * rng.uniform(1.4, 3))):
        draw.text((left, top), _sample_words(int(rng.integers(5, 22)), rng), ink, font_size=size)
        if rng.random() < 0.7:
            fill = shade if rng.random() < 0.2 else None
            draw.rectangle((column, top, side - left, top + size + 3), fill, shade)
    return np.asarray(canvas) / 255


def draw_pattern(side: int, rng: Generator) -> Image:
    """Return a chessboard, a matrix code, a barcode, bricks, a grid, stripes or identical dots."""
    oversampling = int(rng.choice([1, 1, 3]))
    period, duty = int(sample_log_uniform(rng, 7, 45)), rng.uniform(0.1, 0.5)
    axis = np.arange(oversampling * side) / (oversampling * period)
    rotation = np.exp(1j * rng.uniform(0, np.pi) * (rng.random() < 0.3))
    points = np.add.outer(1j * axis, axis) * rotation + 1e-6 * (1 + 1j)
    (column, across), (row, down) = np.divmod(points.real, 1), np.divmod(points.imag, 1)
    code = rng.random((2, 128, 128))[:, row.astype(int) % 128, column.astype(int) % 128]
    is_bar = rng.random(128) < 0.5
    offsets = (1 - 1.4 * duty) * (code - 0.5) * rng.integers(2)
    is_dot = np.hypot(across - 0.5 - offsets[0], down - 0.5 - offsets[1]) < 0.7 * duty
    foreground = [
        (row + column) % 2 > 0,
        code[0] < 0.5,
        is_bar[column.astype(int) % 128],
        (down < duty / 2) | ((points.real + row % 2 * 1.25) % 2.5 < duty / 2),
        np.minimum(across, down) < duty / 2,
        across < duty,
        is_dot,
        is_dot & (rng.random((128, 128)) < 0.4)[row.astype(int) % 128, column.astype(int) % 128],
    ][rng.integers(8)]
    pattern = np.where(foreground, *_sample_levels(rng, dark_probability=0.5)) / 255
    return np.asarray(pattern.reshape(side, oversampling, side, oversampling).mean(axis=(1, 3)))


def draw_dots(side: int, rng: Generator) -> Image:
    """Return identical opaque discs. Unlike defocused points, they do not add where they meet."""
    oversampling, radius = int(rng.choice([1, 3])), sample_log_uniform(rng, 2, 10)
    ink, paper = _sample_levels(rng, dark_probability=0.6)
    canvas = Pillow.new("L", (oversampling * side,) * 2, paper)
    count = 3 + int(sample_log_uniform(rng, 0.01, 0.3) * side**2 / (np.pi * radius**2))
    for centre in rng.integers(oversampling * side, size=(count, 2)).tolist():
        ImageDraw.Draw(canvas).circle(centre, round(oversampling * radius), ink)
    return np.asarray(canvas.reduce(oversampling)) / 255


def draw_stars(side: int, rng: Generator) -> Image:
    """Return stars with Pareto fluxes, or beads of equal flux, on a sky that may hold a nebula."""
    count = 8 + int(sample_log_uniform(rng, 2e-4, 3e-3) * side**2)
    fluxes = rng.pareto(rng.uniform(1.1, 1.6), count).clip(0, 100) + 0.3
    sky = np.zeros((side, side))
    sky[tuple(rng.integers(side, size=(2, count)))] = fluxes if rng.random() < 0.8 else 1
    return np.asarray(sky / sky.max())


def draw_beads(side: int, rng: Generator) -> Image:
    """Return points of equal flux, dense enough that their blurs overlap."""
    return np.asarray(rng.random((side, side)) < sample_log_uniform(rng, 6e-4, 4e-3), float)


def draw_nebula(side: int, rng: Generator) -> Image:
    cloud = sum(sample_smooth_field(side, correlation, rng) for correlation in (4, 16, 64))
    return np.asarray(np.exp((cloud - np.max(cloud)) / np.std(cloud)))


def draw_cells(side: int, rng: Generator) -> Image:
    """Return bright, textured blobs on a dark background, as in fluorescence microscopy."""
    is_cell = sample_smooth_field(side, sample_log_uniform(rng, 4, 20), rng) > rng.uniform(0.5, 1.3)
    texture = np.exp(rng.uniform(-0.3, 0.3) * sample_smooth_field(side, rng.uniform(1, 4), rng))
    scene = is_cell * texture + sample_log_uniform(rng, 0.001, 0.2) * draw_nebula(side, rng)
    return np.asarray(0.9 * scene / scene.max())


def add_texture(photograph: Image, rng: Generator) -> Image:
    """Return the photograph with striped cloth or a pattern over it, or enlarged into squares."""
    side, kind = len(photograph), rng.integers(3)
    if kind == 0:
        frequency = rng.uniform(0.8, 2.4) * np.exp(1j * rng.uniform(0, np.pi))
        phase = np.add.outer(frequency.imag * np.arange(side), frequency.real * np.arange(side))
        folds = rng.uniform(2, 16) * sample_smooth_field(side, 25, rng)
        return np.asarray(0.1 + 0.8 * photograph + rng.uniform(0.03, 0.12) * np.sin(phase + folds))
    if kind == 1:
        weight = rng.uniform(0.2, 0.6)
        return (1 - weight) * photograph + weight * draw_pattern(side, rng)
    factor = int(rng.integers(3, 9))
    return np.kron(photograph[::factor, ::factor], np.ones((factor, factor)))[:side, :side]


def _sample_words(length: int, rng: Generator) -> str:
    return "".join(rng.choice(list(3 * string.ascii_lowercase + "ABEMST012" + 15 * " "), length))


def _sample_levels(rng: Generator, dark_probability: float) -> tuple[int, int]:
    """Return the 8-bit levels of the foreground and the background."""
    dark, light = int(rng.integers(10, 80)), int(rng.integers(170, 245))
    return (light, dark) if rng.random() < dark_probability else (dark, light)
