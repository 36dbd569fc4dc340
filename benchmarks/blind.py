"""`restore`, fully blind, beside peers that are given the blur."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Pillow

import blurfit
from benchmarks import peers
from benchmarks.solvers import KERNELS, measure_peer_seconds
from benchmarks.timing import (
    load_photograph,
    measure_min_seconds,
    measure_process,
    simulate_observation,
)
from blurfit.arrays import Image
from blurfit.simulation.shake import generate_shake_kernel

LARGE_KERNELS = {
    "Gaussian": blurfit.psf.gaussian(2.0),
    "disc of radius 8": blurfit.psf.disc(8),
    "disc of radius 25": blurfit.psf.disc(25),
    "motion blur of 40 px": blurfit.psf.motion(40, 30),
    "camera shake of 40 px": generate_shake_kernel(40, seed=0),
}
RICHARDSON_LUCY = """
import numpy as np
from skimage import io, restoration
y = io.imread("image.png").astype(np.float32) / 255
x = restoration.richardson_lucy(y, np.load("kernel.npy"))
io.imsave("restored.tif", x)
"""


def save_inputs(directory: str, shape: tuple[int, int], kernel: Image, colour: bool) -> None:
    np.save(Path(directory) / "kernel.npy", kernel.astype(np.float32))
    names = ["coffee", "chelsea", "rocket"] if colour else ["coffee"]
    planes = [load_photograph(name, shape) for name in names]
    mixed = [
        simulate_observation(0.8 * planes[0] + 0.2 * p, kernel, seed)
        for seed, p in enumerate(planes)
    ]
    levels = np.clip(255 * np.dstack(mixed) + 0.5, 0, 255).astype(np.uint8).squeeze()
    Pillow.fromarray(levels).save(Path(directory) / "image.png", compress_level=1)


def run_benchmarks() -> Iterator[dict[str, Any]]:
    for name, kernel in KERNELS.items():
        own_seconds = measure_min_seconds(
            partial(
                blurfit.restore, simulate_observation(load_photograph("camera", (512, 512)), kernel)
            )
        )
        peer_seconds = measure_peer_seconds(peers.build_scico_admm, name, 512)
        yield {
            "work": f"blurfit.restore, {name}, 512², beside one SCICO solve",
            "s": own_seconds,
            "peer (s)": peer_seconds,
            "ratio": peer_seconds / own_seconds,
        }
    with tempfile.TemporaryDirectory() as directory:
        restore = partial(
            measure_process, "-m", "blurfit", "restore", "image.png", "-o", "out", cwd=directory
        )
        save_inputs(directory, (512, 512), LARGE_KERNELS["Gaussian"], colour=False)
        own_seconds, peak = min(restore() for _ in range(5))
        yield {"work": "blurfit restore, Gaussian, 512² grey", "s": own_seconds, "GB": peak}
        for name, kernel in LARGE_KERNELS.items():
            save_inputs(directory, (3000, 4000), kernel, colour=False)
            (own_seconds, peak), (peer_seconds, _) = (
                restore(),
                measure_process("-c", RICHARDSON_LUCY, cwd=directory),
            )
            yield {
                "work": f"blurfit restore, {name}, 12 MP grey, beside richardson_lucy",
                "s": own_seconds,
                "peer (s)": peer_seconds,
                "ratio": peer_seconds / own_seconds,
                "GB": peak,
            }
        for shape in (2000, 3000), (3000, 4000), (4000, 6000):
            save_inputs(directory, shape, LARGE_KERNELS["Gaussian"], colour=True)
            own_seconds, peak = restore()
            yield {
                "work": f"blurfit restore, {np.prod(shape) / 1e6:.0f} MP colour",
                "s": own_seconds,
                "GB": peak,
            }
        for arguments, status in (
            (["--help"], 0),
            (["restore", "image.png", "-o", "out", "psf=dsic"], 2),
            (["restore", "image.png", "-o", "out", "psf=disc", "psf.raduis=4"], 2),
            (["run", "noise.sd=-1"], 2),
        ):
            seconds = min(
                measure_process("-m", "blurfit", *arguments, cwd=directory, status=status)[0]
                for _ in range(5)
            )
            yield {"work": f"blurfit {' '.join(arguments)}", "s": seconds}
