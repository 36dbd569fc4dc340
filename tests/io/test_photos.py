"""The metadata of PNG, JPEG, WebP, BMP and GIF files."""

import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from blurfit.io.images import read_image
from tests.support import load_photograph

GREY = (200 * load_photograph()[:50, 100:160]).astype("u1")
PHOTO = Image.fromarray(np.dstack([GREY, GREY // 2, 200 - GREY]))
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_exif_profile_and_resolution_are_kept(suffix, rewrite, tmp_path):
    exif = Image.Exif()
    exif.update({271: "Maker", 274: 6, 0x8769: {33434: 0.5}, 0x8825: {1: "N"}})
    PHOTO.save(path := tmp_path / f"a{suffix}", exif=exif, icc_profile=PROFILE, dpi=(300, 300))
    rewrite(path, lambda pixels: pixels + 20)
    with Image.open(path) as before, Image.open(tmp_path / f"native{suffix}") as after:
        for key in ("exif", "icc_profile", "dpi"):
            assert after.info.get(key) == before.info.get(key)
        expected, actual = (np.int16(ImageOps.exif_transpose(i)) for i in (before, after))
    assert np.abs(actual - expected - 20).mean() < 1
    with tifffile.TiffFile(tmp_path / "floats.tif") as file:
        assert (file.pages[0].tags["Make"].value, file.pages[0].iccprofile) == ("Maker", PROFILE)
        np.testing.assert_array_equal(file.asarray(), expected + 20)


@pytest.mark.parametrize("name", ["L.bmp", "RGB.bmp", "P.gif", "L.jpg", "CMYK.jpg", "RGBA.webp"])
def test_native_output_has_the_mode_and_colours(name, rewrite, tmp_path):
    mode, suffix = name.split(".")
    source = PHOTO.convert(mode)
    if mode == "RGBA":
        source.putalpha(128)
    source.save(tmp_path / name)
    rewrite(tmp_path / name)
    with Image.open(tmp_path / name) as before, Image.open(tmp_path / f"native.{suffix}") as after:
        assert after.mode == mode
        assert np.abs(np.int16(after.convert("RGBA")) - before.convert("RGBA")).mean() < 1


def test_png_text_and_a_profile_over_1_mb_are_kept(rewrite, tmp_path):
    text, profile = PngImagePlugin.PngInfo(), PROFILE + bytes(2**21)
    text.add_text("Author", "Someone")
    PHOTO.save(tmp_path / "a.png", icc_profile=profile, pnginfo=text)
    rewrite(tmp_path / "a.png")
    assert read_image(tmp_path / "native.png").icc_profile == profile
    assert b"Author\0Someone" in (tmp_path / "native.png").read_bytes()


def test_content_decides_the_format(rewrite, tmp_path):
    PHOTO.save(tmp_path / "a.tif", "PNG")
    rewrite(tmp_path / "a.tif")
    np.testing.assert_array_equal(Image.open(tmp_path / "native.png"), PHOTO)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
@pytest.mark.parametrize("exif", [b"garbage!", b"II*\0\xff\xff\0\0", b"II*\0\x08\0\0\0\xff", b"II"])
def test_damaged_exif_is_not_refused(exif, suffix, rewrite, tmp_path):
    PHOTO.save(tmp_path / f"a{suffix}", exif=b"Exif\0\0" + exif)
    assert rewrite(tmp_path / f"a{suffix}").images[0].pixels.shape == (50, 60, 3)


def test_reading_and_importing_change_no_global_setting(tmp_path):
    PHOTO.save(tmp_path / "a.jpg")
    script = """
import sys, matplotlib, PIL.Image
PIL.Image.MAX_IMAGE_PIXELS, expected = 9999, dict.copy(matplotlib.rcParams)
import blurfit.cli.restore, blurfit.io.images, blurfit.plots.general
blurfit.io.images.read_image("a.jpg")
assert PIL.Image.MAX_IMAGE_PIXELS == 9999 and dict.copy(matplotlib.rcParams) == expected
assert "astropy" not in sys.modules and "scipy.io" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
