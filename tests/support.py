"""Images, metrics and command-line wrappers that the tests share."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

from blurfit import Blur, psf
from blurfit.simulation import datasets
from blurfit.simulation.specimens import generate_specimen


@cache
def load_photograph(name="camera", size=256):
    return datasets.load_grey_image(datasets.list_bundled_images()[name], size)


def simulate_observation(clean, kernel=None, sd=0.01, seed=0):
    """Blur, crop and add noise. Returns the observation and the clean image that it shows."""
    blur = Blur(psf.gaussian(2.0) if kernel is None else kernel)
    inside = tuple(slice(r, n - r) for r, n in zip(blur.radii, clean.shape, strict=True))
    noise = sd * np.random.default_rng(seed).standard_normal(clean[inside].shape)
    return blur(clean)[inside] + noise, clean[inside]


def compute_psnr(image, clean):
    return -10 * np.log10(np.mean((image - clean) ** 2))


def build_command(*arguments):
    return [sys.executable, "-m", "blurfit", *map(str, arguments)]


def run_blurfit(directory, *arguments, status=0):
    """Run the command line, and return all that it printed."""
    done = subprocess.run(
        build_command(*arguments),
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def drop_time_columns(table):
    return table.drop(columns=[name for name in table if name.endswith("seconds")])


def run_pdflatex(directory, source):
    """Compile `source`, and return the PDF's text. Content that does not fit is a failure."""
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", source]
    log = subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout
    assert "Overfull" not in log.stdout and "Float too large" not in log.stdout, log.stdout
    return subprocess.check_output(
        ["pdftotext", f"{Path(source).stem}.pdf", "-"], cwd=directory, text=True
    )


def compile_latex(directory, body):
    """Return the text of a document that has `body` and only the documented packages."""
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (directory / "main.tex").write_text(rf"{preamble}{body}\end{{document}}", encoding="utf-8")
    return run_pdflatex(directory, "main.tex")


VOXEL_SIZE = (0.3, 0.1, 0.1)


@cache
def simulate_volume(kind="beads", shape=(16, 48, 48), peak=1000, seed=0, **optics):
    """Return a camera's z-stack of a specimen that continues past it, the truth and the kernel."""
    optics = {"numerical_aperture": 1.35, "wavelength": 0.52, "refractive_index": 1.518} | optics
    kernel = psf.widefield(**optics, voxel_size=VOXEL_SIZE, depth=15, size=33)
    rng, blur = np.random.default_rng(seed), Blur(kernel)
    scene = generate_specimen(kind, tuple(np.add(shape, kernel.shape) - 1), VOXEL_SIZE, rng)
    inside = tuple(slice(radius, -radius) for radius in blur.radii)
    blurred = blur(scene)[inside].clip(0)
    photons = peak / blurred.max()
    observed = rng.normal(2 * rng.poisson(photons * blurred) + 100, 2)
    return observed.round().astype(np.uint16), 2 * photons * scene[inside] + 100, kernel
