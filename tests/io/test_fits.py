"""What FITS files hold besides one plain array."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS, DistortionLookupTable

from blurfit.io.images import read_image

LEVELS = np.random.default_rng(0).integers(1, 30_000, (50, 60), dtype="i2")
OUTPUTS = ("native.fits", "floats.fits")


def test_science_images_are_replaced_and_other_hdus_copied(rewrite, tmp_path):
    flags = 4 * (LEVELS < 1000).astype("u2")
    hdus = [
        fits.PrimaryHDU(header=fits.Header({"EXPTIME": 300.0})),
        fits.ImageHDU(LEVELS, name="SCI"),
        fits.ImageHDU(LEVELS**0.5, name="ERR"),
        fits.ImageHDU(flags, name="DQ"),
        fits.ImageHDU(LEVELS[::-1], name="SCI", ver=2),
        fits.BinTableHDU.from_columns([fits.Column("FLUX", "E", array=[1.5])], name="CAT"),
    ]
    fits.HDUList(hdus).writeto(tmp_path / "a.fits", checksum=True)
    document = rewrite(tmp_path / "a.fits", lambda pixels: pixels // 2)
    assert [image.name for image in document.images] == ["SCI,1", "SCI,2"]
    np.testing.assert_array_equal(document.images[0].missing, flags != 0)
    assert document.images[1].missing is None
    assert "ERR, DQ" in document.warnings[0]
    for name in OUTPUTS:
        with fits.open(tmp_path / name) as output:
            assert output[0].header["EXPTIME"] == 300
            for before, after in zip(hdus[1:], output[1:], strict=True):
                assert after.verify_checksum() == 1
                expected = before.data // 2 if before.name == "SCI" else before.data
                np.testing.assert_array_equal(after.data, expected)


def test_wcs_with_distortion_tables_is_kept(rewrite, tmp_path):
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.cdelt = ["RA---TAN", "DEC--TAN"], [-0.1 / 3600, 0.1 / 3600]
    wcs.wcs.pc = [[0.6, -0.8], [0.8, 0.6]]
    table = (LEVELS[:8, :8] / 3e4).astype("f4")
    wcs.cpdis1, wcs.cpdis2 = (DistortionLookupTable(table, (1, 1), (1, 1), (8, 8)) for _ in "xy")
    hdus = wcs.to_fits()
    hdus[0].data = LEVELS
    hdus.writeto(tmp_path / "a.fits")
    (image,) = rewrite(tmp_path / "a.fits").images
    assert image.calibration.pixel_size == (0.1, "arcsec")
    for name in OUTPUTS:
        with fits.open(tmp_path / name) as output:
            actual = WCS(output[0].header, output).all_pix2world([[20, 30]], 0)
        np.testing.assert_allclose(actual, wcs.all_pix2world([[20, 30]], 0), atol=1e-10)


@pytest.mark.parametrize(("scale", "zero"), [(0.5, 100), (1, 32768)])
def test_scaling_and_blank_pixels_are_kept(scale, zero, rewrite, tmp_path):
    hdu = fits.PrimaryHDU(np.where(LEVELS < 1000, np.int16(-32768), LEVELS))
    hdu.header.update(BSCALE=scale, BZERO=zero, BLANK=-32768)
    hdu.writeto(tmp_path / "a.fits")
    expected = np.where(LEVELS < 1000, np.nan, scale * LEVELS.astype(float) + zero + 3)
    rewrite(tmp_path / "a.fits", lambda pixels: pixels + 3)
    assert fits.getheader(tmp_path / "native.fits")["BITPIX"] == 16
    for name in OUTPUTS:
        np.testing.assert_array_equal(read_image(tmp_path / name).pixels, expected)


@pytest.mark.parametrize("dtype", ["i2", "u2", "f4"])
def test_tile_compression_is_kept(dtype, rewrite, tmp_path):
    hdu = fits.CompImageHDU(LEVELS.astype(dtype), fits.Header({"FILTER": "r"}))
    fits.HDUList([fits.PrimaryHDU(), hdu]).writeto(tmp_path / "a.fz")
    (image,) = rewrite(tmp_path / "a.fz", lambda pixels: pixels + 2000).images
    with fits.open(tmp_path / "native.fz") as native:
        assert isinstance(native[1], fits.CompImageHDU)
        assert native[1].data.dtype == dtype
        quantisation = LEVELS.std() / 16 if dtype == "f4" else 0
        np.testing.assert_allclose(native[1].data, image.pixels + 2000, atol=quantisation)
    pixels, header = fits.getdata(tmp_path / "floats.fits", header=True)
    np.testing.assert_array_equal(pixels, image.pixels + 2000)
    assert header["FILTER"] == "r"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("key", ["OBJECT", "COMMENT"])
def test_tab_in_a_card_becomes_a_space(key, rewrite, tmp_path):
    fits.writeto(path := tmp_path / "a.fits", LEVELS, fits.Header([(key, "M~51")]))
    path.write_bytes(path.read_bytes().replace(b"M~51", b"M\t51"))
    rewrite(path)
    for name in OUTPUTS:
        assert str(fits.getheader(tmp_path / name)[key]) == "M 51"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("removed_bytes", [4000, 10_000])
def test_file_cut_within_a_later_hdu_is_refused(removed_bytes, tmp_path):
    hdus = fits.HDUList([fits.PrimaryHDU(LEVELS), fits.ImageHDU(LEVELS, name="ERR")])
    hdus.writeto(path := tmp_path / "a.fits")
    path.write_bytes(path.read_bytes()[:-removed_bytes])
    with pytest.raises(ValueError, match="truncated"):
        read_image(path)
