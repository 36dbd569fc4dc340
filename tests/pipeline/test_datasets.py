"""Paired data from a manifest."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from blurfit import Blur, psf
from blurfit.config.keys import SettingError
from blurfit.config.manifest import read_manifest
from blurfit.simulation.alignment import PROTOCOLS, align_images
from blurfit.simulation.datasets import list_bundled_images, load_images
from blurfit.simulation.degradation import map_channels
from blurfit.simulation.metrics import compare_kernels, compute_mse
from tests.support import load_photograph

MANIFEST = "observed,truth,kernel,exposure\ndata/y.npy,data/x.png,data/k.npy,0.5\n"


@pytest.fixture
def manifest(project):
    (directory := project.directory / "data").mkdir()
    levels = (255 * load_images(list_bundled_images()["astronaut"], None, 120, True)[0]).round()
    Image.fromarray(levels.astype("u1")).save(directory / "x.png")
    blurred = map_channels(Blur(kernel := psf.disc(3.0)), np.roll(levels, (3, -2), (0, 1)))
    np.save(directory / "y.npy", np.random.default_rng(0).normal(blurred, 1))
    np.save(directory / "k.npy", 7 * kernel)
    (path := project.directory / "manifest.csv").write_text(MANIFEST)
    return path


def test_a_shifted_colour_pair_is_aligned_scored_and_labelled(manifest, project):
    study = (
        "dataset: manifest.csv\nset: {solver: wiener, solver.lam: 0.003, keep_images: true}\n"
        "sweep: {method: {known: {psf: truth}, wrong: {psf.sigma: 1.0}}}\n"
        "tables: {t: drawing.count}"
    )
    project.write_files({"study/mine.yaml": study})
    project.count_solves()
    known, wrong = project.read_table("estimates").to_dict("records")
    y, x = load_images(
        project.directory / "data/y.npy", project.directory / "data/x.png", None, True
    )
    error = (np.roll(y, (-3, 2), (0, 1)) - x)[15:-15, 15:-15]
    assert known["input_psnr"] == pytest.approx(-10 * np.log10(np.mean(error**2)), abs=1e-3)
    assert known["psnr"] > known["input_psnr"] + 3
    assert (known["error_ratio"], known["kernel_similarity"]) == pytest.approx((1, 1))
    assert wrong["error_ratio"] == pytest.approx(10 ** ((known["psnr"] - wrong["psnr"]) / 10))
    assert 0.5 < wrong["kernel_similarity"] < 0.9
    assert (known["exposure"], known["image"], known["alignment"]) == (0.5, "data/y.npy", "levin")
    assert set(project.read_table("images")["channels"]) == {3}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + MANIFEST.replace("\n", "\r\n"),
        MANIFEST.replace(",", ";").replace("0.5", "0,5"),
        MANIFEST.replace(",", "\t").replace("/", "\\"),
        "My images,,,\n,,,\n"
        + MANIFEST.replace("observed,truth", '"Observed", TRUTH ')
        + ",,,\n\n",
        MANIFEST.replace("\n", ",,\n"),
    ],
)
def test_a_manifest_reads_as_spreadsheets_save_it(text, manifest):
    expected = read_manifest(manifest)
    manifest.write_bytes(text.encode())
    assert read_manifest(manifest) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MANIFEST.replace("x.png", "z.png").encode(), "line 2: the truth file 'data/z.png'"),
        (MANIFEST.replace("0.5", "0,5").encode(), "line 2 has more cells"),
        (MANIFEST.replace("truth", "sharp").encode(), "with truth"),
        (MANIFEST.encode("utf-16"), "CSV UTF-8"),
        (b"observed,truth\n", "lists no images"),
    ],
)
def test_a_bad_manifest_is_explained(content, message, manifest):
    manifest.write_bytes(content)
    with pytest.raises(SettingError, match=message):
        read_manifest(manifest)


def test_levins_protocol_finds_a_quarter_pixel_shift():
    image = load_photograph()
    truth = ndimage.shift(image, (2.25, -4.5), order=1)
    assert compute_mse(image, truth, PROTOCOLS["levin"]) < 1e-20
    assert align_images(image, truth, PROTOCOLS["levin"])[1].shape == (226, 226)


def test_koehlers_protocol_finds_a_large_shift_and_a_gain():
    image = load_photograph()
    assert compute_mse(0.8 * np.roll(image, (31, -40), (0, 1)), image, PROTOCOLS["koehler"]) < 1e-20


def test_koehlers_shift_may_exceed_its_border():
    truth = np.pad(load_photograph(), 80)
    assert compute_mse(np.roll(truth, 70, 0), truth, PROTOCOLS["koehler"]) < 1e-20


def test_kernel_similarity_ignores_a_shift_but_not_a_direction():
    kernel = psf.motion(11, 30)
    assert compare_kernels(np.pad(kernel, ((5, 0), (0, 3))), kernel) == pytest.approx(1)
    assert compare_kernels(psf.motion(11, 120), kernel) < 0.2
