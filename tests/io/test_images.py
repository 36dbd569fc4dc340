"""Reading image files."""

import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from astropy.io import fits
from PIL import Image, ImageOps
from scipy.io import savemat

from blurfit.io import images
from tests.support import load_photograph

LEVELS = np.random.default_rng(0).integers(0, 2**16, (3, 20, 30), dtype="u2")
RGB = np.moveaxis(LEVELS, 0, -1).copy()


@pytest.mark.parametrize(
    ("stored", "options", "expected", "axes"),
    [
        (LEVELS[0], {"compression": "lzw"}, LEVELS[0], "YX"),
        (LEVELS[0], {"byteorder": ">"}, LEVELS[0], "YX"),
        (65535 - LEVELS[0], {"photometric": "miniswhite"}, LEVELS[0], "YX"),
        (LEVELS, {"photometric": "rgb", "planarconfig": "separate"}, RGB, "YXS"),
        (LEVELS, {"imagej": True, "metadata": {"axes": "ZYX"}}, LEVELS, "ZYX"),
        (LEVELS, {"ome": True, "metadata": {"axes": "CYX"}}, LEVELS, "CYX"),
        (LEVELS, {"photometric": "minisblack", "metadata": None}, LEVELS, "IYX"),
        (RGB[..., :2], {"photometric": "minisblack", "extrasamples": [2]}, LEVELS[0], "YX"),
    ],
)
def test_tiff_keeps_every_bit(stored, options, expected, axes, tmp_path):
    tifffile.imwrite(tmp_path / "a.TIF", stored, **options)
    image = images.read_image(tmp_path / "a.TIF")
    assert image.axes == axes
    np.testing.assert_array_equal(image.pixels, expected)


def test_16_bit_colour_png_and_fits_keep_every_bit(tmp_path):
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(RGB))
    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(LEVELS)]).writeto(tmp_path / "a.fits")
    np.testing.assert_array_equal(images.read_image(tmp_path / "a.png").pixels, RGB)
    np.testing.assert_array_equal(images.read_image(tmp_path / "a.fits").pixels, LEVELS)


@pytest.mark.parametrize("name", ["P.png", "P.tif", "P.gif", "CMYK.jpg", "CMYK.tif", "RGBA.png"])
def test_colours_are_kept(name, tmp_path):
    Image.fromarray((RGB >> 8).astype("u1")).convert(name[:-4]).save(tmp_path / name)
    expected = Image.open(tmp_path / name).convert("RGB")
    np.testing.assert_allclose(images.read_image(tmp_path / name).pixels, expected, atol=1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_undone(orientation, tmp_path):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray((RGB >> 8).astype("u1")).save(tmp_path / "a.jpg", exif=exif)
    upright = ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg"))
    np.testing.assert_array_equal(images.read_image(tmp_path / "a.jpg").pixels, upright)


@pytest.mark.filterwarnings("ignore")
def test_a_huge_header_is_refused_before_decoding(tmp_path):
    png = imagecodecs.png_encode(RGB)
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + png[24:29]
    (tmp_path / "a.png").write_bytes(
        png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    )
    tifffile.imwrite(tmp_path / "a.tif", LEVELS[0], metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength"):
            file.pages[0].tags[tag].overwrite(60_000)
    for name in ("a.png", "a.tif"):
        with pytest.raises(ValueError, match="limit"):
            images.read_image(tmp_path / name)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.fits"])
@pytest.mark.filterwarnings("ignore")
def test_a_truncated_file_is_refused(name, tmp_path):
    path, pixels = tmp_path / name, (255 * load_photograph()).astype("u1")
    fits.writeto(path, pixels) if name == "a.fits" else Image.fromarray(pixels).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match=f"{name}: cannot be read"):
        images.read_image(path)


def test_pickled_array_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{}, {}]] * 2), allow_pickle=True)
    with pytest.raises(ValueError, match=r"cannot be read.*objects"):
        images.read_image(tmp_path / "a.npy")


def test_matlab_variable_is_selected_by_size_or_name(tmp_path):
    savemat(tmp_path / "a.mat", {"f": np.eye(3), "y": LEVELS[0]})
    assert images.read_image(tmp_path / "a.mat").name == "y"
    np.testing.assert_array_equal(images.read_image(tmp_path / "a.mat", "f").pixels, np.eye(3))
    with pytest.raises(ValueError, match="no image named 'x', only f, y"):
        images.read_image(tmp_path / "a.mat", "x")
