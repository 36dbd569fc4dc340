"""Any array, axis order and calibration that a format can hold survives reading and writing."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from astropy.io import fits
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import loadmat, savemat

from blurfit.io.images import read_document

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
DTYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]
steps = st.floats(1e-3, 1e3).map(lambda value: float(f"{value:.4g}"))


@st.composite
def draw_array(draw, axes, dtypes, sample_counts=(2, 3, 4, 6)):
    sizes = {"Y": st.integers(5, 9), "X": st.integers(5, 9), "S": st.sampled_from(sample_counts)}
    shape = [draw(sizes.get(axis, st.integers(2, 5))) for axis in axes]
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    if dtype.kind == "f":
        return np.where(rng.random(shape) < 0.05, np.nan, rng.normal(0, 1e3, shape)).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def draw_axes(letters):
    return st.lists(st.sampled_from(letters), unique=True).map("".join)


@pytest.fixture(scope="module")
def create_directory(tmp_path_factory):
    return lambda: tmp_path_factory.mktemp("round-trip")


def check_round_trip(path, stored, load, y_axis):
    """Unchanged pixels come back exactly, and flipped ones come back flipped along Y."""
    document = read_document(path)
    (image,) = document.images
    native, flipped = (path.with_name(name + document.suffix) for name in ("native", "flipped"))
    floats = path.with_name("floats.tif")
    document.write_native(native, [image.pixels.astype("f4")])
    document.float_writers[".tif"](floats, [image.pixels.astype("f4")])
    np.testing.assert_array_equal(load(native), stored)
    assert load(native).dtype.name == stored.dtype.name
    again = read_document(floats).images[0]
    np.testing.assert_array_equal(again.pixels, image.pixels.astype("f4"))
    if image.alpha is None:
        document.write_native(flipped, [np.flip(image.pixels, image.axes.index("Y")).astype("f8")])
        np.testing.assert_allclose(load(flipped), np.flip(stored, y_axis), rtol=1e-12)
    assert read_document(native).images[0].calibration == image.calibration
    return image, again


@seeded
@given(st.data(), draw_axes("TZC").flatmap(lambda axes: st.permutations(axes + "YX")).map("".join))
def test_tiff_with_any_axis_order(create_directory, data, axes):
    stored, path = data.draw(draw_array(axes, DTYPES)), create_directory() / "a.tif"
    options = {"byteorder": data.draw(st.sampled_from("<>")), "bigtiff": data.draw(st.booleans())}
    options["compression"] = data.draw(st.sampled_from([None, "lzw", "zlib"]))
    metadata = {"axes": axes, "note": "é"}
    tifffile.imwrite(path, stored, photometric="minisblack", metadata=metadata, **options)
    image, _ = check_round_trip(path, stored, tifffile.imread, axes.index("Y"))
    np.testing.assert_array_equal(image.pixels, stored.transpose([*map(axes.index, image.axes)]))
    for name in ("native.tif", "floats.tif"):
        with tifffile.TiffFile(path.with_name(name)) as file:
            assert (file.series[0].axes, file.shaped_metadata[0]["note"]) == (axes, "é")


@seeded
@given(st.data(), st.sampled_from(["YXS", "SYX", "ZYXS", "ZSYX"]), st.booleans())
def test_tiff_with_any_samples(create_directory, data, axes, is_rgb):
    stored = data.draw(draw_array(axes, ["u1", "u2", "f4"], range(2 + is_rgb, 7)))
    count = stored.shape[axes.index("S")] - (3 if is_rgb else 1)
    tifffile.imwrite(
        path := create_directory() / "a.tif",
        stored,
        photometric="rgb" if is_rgb else "minisblack",
        planarconfig="contig" if axes.endswith("S") else "separate",
        extrasamples=[data.draw(st.sampled_from([0, 2])) * (i == 0) for i in range(count)],
        metadata={"axes": axes},
    )
    image, again = check_round_trip(path, stored, tifffile.imread, axes.index("Y"))
    np.testing.assert_array_equal(again.alpha, image.alpha)
    alpha_size = 0 if image.alpha is None else stored.size // stored.shape[axes.index("S")]
    assert image.pixels.size + alpha_size == stored.size


@seeded
@given(st.data(), draw_axes("TZC"), st.sampled_from(["", "S"]), steps, steps, steps)
def test_ome_tiff_with_any_calibration(create_directory, data, leading, samples, x, z, t):
    axes, unit = leading + "YX" + samples, data.draw(st.sampled_from(["nm", "µm", "mm"]))
    stored = data.draw(draw_array(axes, [*DTYPES[:6], "f4", "f8"], [3]))
    metadata = {"PhysicalSizeX": x, "PhysicalSizeXUnit": unit, "PhysicalSizeZ": z, "axes": axes}
    metadata |= {"TimeIncrement": t, "TimeIncrementUnit": "ms"}
    photometric, path = "rgb" if samples else "minisblack", create_directory() / "a.ome.tif"
    tifffile.imwrite(path, stored, photometric=photometric, metadata=metadata)
    image, again = check_round_trip(path, stored, tifffile.imread, axes.index("Y"))
    assert (again.axes, again.calibration) == (axes, image.calibration)
    expected = x * {"nm": 1e-3, "µm": 1, "mm": 1e3}[unit]
    assert image.calibration.spacing["X"].to_base_unit() == (pytest.approx(expected), "µm")


@seeded
@given(st.data(), draw_axes("TZC"), steps, steps, steps)
def test_imagej_tiff_with_any_calibration(create_directory, data, leading, x, z, t):
    axes = "".join(sorted(leading, key="TZC".index)) + "YX"
    stored, path = data.draw(draw_array(axes, ["u1", "u2", "f4"])), create_directory() / "a.tif"
    metadata = {"unit": "µm", "spacing": z, "zunit": "nm", "finterval": t, "tunit": "ms"}
    options = {"imagej": True, "resolution": (1 / x, 1 / x), "metadata": metadata | {"axes": axes}}
    tifffile.imwrite(path, stored, **options)
    image, again = check_round_trip(path, stored, tifffile.imread, axes.index("Y"))
    assert (again.axes, again.calibration) == (axes, image.calibration)
    assert image.calibration.pixel_size == (pytest.approx(x, rel=1e-5), "µm")
    for name in ("native.tif", "floats.tif"):
        with tifffile.TiffFile(path.with_name(name)) as file:
            assert file.imagej_metadata.items() >= metadata.items()


@seeded
@given(st.data(), st.sampled_from(["YX", "QYX", "QQYX"]), st.sampled_from(["", ".gz"]), steps)
def test_fits_with_any_data_type(create_directory, data, axes, suffix, scale):
    stored, path = data.draw(draw_array(axes, DTYPES)), create_directory() / f"a.fits{suffix}"
    header = fits.Header({"CDELT1": -scale, "CDELT2": scale, "CUNIT1": "arcsec"})
    fits.writeto(path, stored, header)
    image, _ = check_round_trip(path, stored, fits.getdata, -2)
    assert image.calibration.pixel_size == (scale, "arcsec")


@seeded
@given(st.data(), st.sampled_from(["YX", "YXS"]))
def test_png_with_any_samples(create_directory, data, axes):
    stored = data.draw(draw_array(axes, ["u1", "u2"], [2, 3, 4]))
    (path := create_directory() / "a.png").write_bytes(imagecodecs.png_encode(stored))
    check_round_trip(path, stored, imagecodecs.imread, 0)


@seeded
@given(st.data(), st.sampled_from(["YX", "YXS", "QYXS", "QQYX"]))
def test_npy_with_any_data_type(create_directory, data, axes):
    stored = data.draw(draw_array(axes, [*DTYPES, "f2"], [2, 3, 4]))
    np.save(path := create_directory() / "a.npy", stored)
    check_round_trip(path, stored, np.load, axes.index("Y"))


@seeded
@given(st.data(), st.sampled_from(["YX", "YXQ", "YXSQ"]))
def test_mat_with_any_data_type(create_directory, data, axes):
    stored = data.draw(draw_array(axes, DTYPES, [3]))
    savemat(path := create_directory() / "a.mat", {"y": stored, "sigma": 2.5, "note": "text"})
    check_round_trip(path, stored, lambda path: loadmat(path)["y"], 0)
    copied = loadmat(path.with_name("native.mat"))
    assert (copied["sigma"].item(), copied["note"].item()) == (2.5, "text")
