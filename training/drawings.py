"""Synthetic scenes with what the photographs lack: text, thin lines and regular patterns."""

import string
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from numpy.random import Generator
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from blurfit.arrays import Image

SIDE = 640
FONTS = sorted(Path(matplotlib.get_data_path()).glob("fonts/ttf/DejaVu*[!y].ttf"))


def sample_smooth_field(shape: tuple[int, ...], cells: int, rng: Generator) -> Image:
    values = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(values, shape[::-1], interpolation=cv2.INTER_CUBIC))


def draw_page(rng: Generator) -> Image:
    size, letters = int(14 * 6 ** rng.random()), list(string.ascii_letters + 8 * " " + "0123")
    lines = ("".join(rng.choice(letters, 2 * SIDE // size)) for _ in range(SIDE // size))
    canvas = Pillow.new("L", (SIDE, SIDE), int(rng.uniform(170, 245)))
    ImageDraw.Draw(canvas).text(
        (20, 20),
        "\n".join(lines),
        fill=int(rng.uniform(10, 90)),
        font=ImageFont.truetype(FONTS[rng.integers(len(FONTS))], size),
        spacing=size * rng.uniform(0.2, 1),
    )
    return np.asarray(canvas, np.float32) / 255


def draw_pattern(rng: Generator) -> Image:
    """Return a chessboard, stripes, a grid, dots or a code of squares."""
    rotation = np.exp(1j * rng.uniform(0, np.pi) * rng.integers(2))
    coordinates = (
        np.add.outer(1j * np.arange(SIDE), np.arange(SIDE)) * rotation / (20 * 6 ** rng.random())
    )
    (column, x_phase), (row, y_phase) = (
        np.divmod(coordinates.real, 1),
        np.divmod(coordinates.imag, 1),
    )
    duty, code = rng.uniform(0.1, 0.6), rng.random((64, 64)) < 0.5
    foreground = [
        (row + column) % 2 > 0,
        x_phase < duty,
        np.minimum(x_phase, y_phase) < duty / 2,
        np.hypot(x_phase - 0.5, y_phase - 0.5) < 0.7 * duty,
        code[row.astype(int) % 64, column.astype(int) % 64],
    ][rng.integers(5)]
    levels = rng.permutation([rng.uniform(0.05, 0.35), rng.uniform(0.6, 0.95)])
    return np.where(foreground, *levels).astype(np.float32)


def draw_dead_leaves(coverage: float, rng: Generator) -> tuple[Image, Image]:
    """Return a dead-leaves image of shaded shapes and lines, and its coverage mask."""
    labels = Pillow.new("I", (SIDE, SIDE))
    draw, count, area = ImageDraw.Draw(labels), 0, 0.0
    smallest, line_probability, stretch = (
        2 * 8 ** rng.random(),
        rng.random() ** 2,
        3 ** rng.random(),
    )
    is_rectilinear, upright = rng.random() < 0.4, rng.uniform(0, np.pi)  # as walls and rigging are
    while area < coverage * SIDE**2 and count < 2500:
        count += 1
        radius = min(smallest * rng.random() ** -0.6, SIDE / 3)
        square = upright + rng.integers(2) * np.pi / 2 + rng.normal(0, 0.03)
        rotation = np.exp(1j * (square if is_rectilinear else rng.uniform(0, np.pi)))
        centre = complex(*rng.uniform(0, SIDE, 2))
        if rng.random() < line_probability:
            width, extent = 1 + int(rng.exponential(2.5)), min(6 * radius, SIDE)
            along, bend = np.linspace(-1, 1, 8), rng.normal(0, 0.3) * (not is_rectilinear)
            points = centre + rotation * extent * (along + 1j * bend * along**2)
            draw.line(points.view(float).tolist(), count, width)
            area += 6 * extent * width
        else:
            corners = 4 if is_rectilinear else rng.choice([3, 5, 24])
            angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
            aspect = stretch ** rng.random()
            lobes = (
                0.2 * rng.random() * np.sin(3 * angles + rng.uniform(0, 6)) * (not is_rectilinear)
            )
            outline = (aspect * np.cos(angles) + 1j * np.sin(angles) / aspect) * (1 + lobes)
            draw.polygon((centre + rotation * radius * outline).view(float).tolist(), count)
            area += 2.5 * radius**2
    label_image = np.asarray(labels)
    values = rng.normal(0.45, rng.uniform(0.1, 0.25), count + 1).clip(0.03, 0.95)[label_image]
    for cells in (6, 24, 80):
        strengths = rng.normal(0, rng.uniform(0, 0.09), count + 1)
        values += strengths[label_image] * sample_smooth_field(label_image.shape, cells, rng)
    return values.astype(np.float32), (label_image > 0).astype(np.float32)
