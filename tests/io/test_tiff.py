"""What TIFF files hold besides one plain array."""

import logging
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image

from blurfit.io.calibration import Channel
from blurfit.io.images import read_document, read_image

LEVELS = np.random.default_rng(0).integers(1, 2**16, (6, 50, 60), dtype="u2")
OUTPUTS = ("native.tif", "floats.tif")
OME = """<?xml version="1.0" encoding="UTF-8"?>
<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:uuid:{own}">
<Instrument ID="Instrument:0"><Objective ID="Objective:0" LensNA="1.4"/></Instrument>
<Image ID="Image:0" Name="cell"><ObjectiveSettings ID="Objective:0" RefractiveIndex="1.515"/>
<Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="uint16" SizeX="60" SizeY="50" SizeC="2"
 SizeZ="1" SizeT="1" PhysicalSizeX="0.108" PhysicalSizeY="0.108">
<Channel ID="Channel:0:0" Name="DAPI" EmissionWavelength="461"/>
<Channel ID="Channel:0:1" Name="&#945;-tubulin"/>
<TiffData FirstC="0" PlaneCount="1"><UUID FileName="0.ome.tif">urn:uuid:0</UUID></TiffData>
<TiffData FirstC="1" PlaneCount="1"><UUID FileName="1.ome.tif">urn:uuid:1</UUID></TiffData>
<Plane TheC="1" TheZ="0" TheT="0" ExposureTime="0.05"/></Pixels></Image></OME>"""


@pytest.fixture(params=["logging", "no logging"])
def logging_state(request):
    logging.disable(logging.CRITICAL if request.param == "no logging" else logging.NOTSET)
    yield
    logging.disable(logging.NOTSET)


@pytest.fixture
def ome_set(tmp_path):
    for i in (0, 1):
        options = {"description": OME.format(own=i), "metadata": None}
        tifffile.imwrite(tmp_path / f"{i}.ome.tif", LEVELS[i], **options)
    return tmp_path / "0.ome.tif"


def test_multi_file_ome_set_becomes_one_file_with_all_its_metadata(ome_set, rewrite, tmp_path):
    calibration = rewrite(ome_set, lambda pixels: pixels // 2).images[0].calibration
    assert calibration.channels == (Channel("DAPI", 0.461), Channel("α-tubulin"))
    assert (calibration.numerical_aperture, calibration.refractive_index) == (1.4, 1.515)
    for name in OUTPUTS:
        with tifffile.TiffFile(tmp_path / name) as file:
            np.testing.assert_array_equal(file.asarray(), LEVELS[:2] // 2)
            plane = ElementTree.fromstring(file.ome_metadata).find(".//{*}Plane")
        assert plane.get("ExposureTime") == "0.05"
        assert read_image(tmp_path / name).calibration == calibration


def test_incomplete_ome_set_is_refused(ome_set, logging_state):
    ome_set.with_name("1.ome.tif").unlink()
    with pytest.raises(ValueError, match="1 of its 2 planes are missing"):
        read_image(ome_set)


@pytest.mark.parametrize("metadata", [None, {}])
def test_stack_cut_between_pages_is_refused(metadata, logging_state, tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, LEVELS, compression="zlib", metadata=metadata)
    with tifffile.TiffFile(path) as file:
        fourth_page = file.pages[3].offset
    path.write_bytes(path.read_bytes()[:fourth_page])
    with pytest.raises(ValueError, match="truncated"):
        read_image(path)


@pytest.mark.parametrize("is_ome", [False, True])
def test_every_series_is_kept(is_ome, rewrite, tmp_path):
    arrays = [LEVELS, LEVELS[0, :20].astype("u1")]
    with tifffile.TiffWriter(tmp_path / "a.tif", ome=is_ome) as writer:
        for array in arrays:
            writer.write(array)
    rewrite(tmp_path / "a.tif")
    for name in OUTPUTS:
        for index, array in enumerate(arrays):
            np.testing.assert_array_equal(tifffile.imread(tmp_path / name, series=index), array)


@pytest.mark.parametrize("metadata", [None, {}])
@pytest.mark.parametrize("is_flagged", [0, 1])
def test_leading_thumbnail_is_not_the_image(is_flagged, metadata, rewrite, tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.btf", bigtiff=True) as writer:
        writer.write(LEVELS[0, ::5, ::5], subfiletype=is_flagged, metadata=metadata)
        writer.write(LEVELS[0], metadata=metadata)
    rewrite(tmp_path / "a.btf")
    np.testing.assert_array_equal(read_image(tmp_path / "native.btf").pixels, LEVELS[0])
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "floats.tif"), LEVELS[0])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{}, {"photometric": "rgb", "planarconfig": "separate"}])
def test_fourth_unlabelled_plane_is_not_alpha(options, rewrite, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", LEVELS[:4], **options)
    rewrite(tmp_path / "a.tif", lambda pixels: pixels // 2)
    for name in OUTPUTS:
        np.testing.assert_array_equal(tifffile.imread(tmp_path / name), LEVELS[:4] // 2)


@pytest.mark.parametrize("metadata", [{}, {"axes": "YXC"}])
def test_trailing_band_axis_is_channels(metadata, rewrite, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", stored := np.moveaxis(LEVELS, 0, -1), metadata=metadata)
    np.testing.assert_array_equal(rewrite(tmp_path / "a.tif").images[0].pixels, LEVELS)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "floats.tif"), stored)


def test_16_bit_palette_keeps_every_bit(rewrite, tmp_path):
    indices, colormap = LEVELS[0].astype("u1"), LEVELS[:3].reshape(3, -1)[:, :256]
    tifffile.imwrite(tmp_path / "a.tif", indices, colormap=colormap)
    assert "palette" in rewrite(tmp_path / "a.tif").warnings[0]
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "native.tif"), colormap.T[indices])


def test_imagej_inverting_lut_affects_only_the_display(rewrite, tmp_path):
    options = {"description": "ImageJ=1.54f\n", "photometric": "miniswhite", "metadata": None}
    tifffile.imwrite(tmp_path / "a.tif", LEVELS[0], **options)
    np.testing.assert_array_equal(rewrite(tmp_path / "a.tif").images[0].pixels, LEVELS[0])
    with tifffile.TiffFile(tmp_path / "native.tif") as file:
        assert file.pages[0].photometric.name == "MINISWHITE"
        np.testing.assert_array_equal(file.asarray(), LEVELS[0])


def test_imagej_colour_keeps_its_calibration_in_floats(rewrite, tmp_path):
    options = {"imagej": True, "resolution": (4, 4), "metadata": {"unit": "um"}}
    tifffile.imwrite(tmp_path / "a.tif", np.dstack(LEVELS[:3]).astype("u1"), **options)
    rewrite(tmp_path / "a.tif")
    for name in OUTPUTS:
        assert read_image(tmp_path / name).calibration.pixel_size == (0.25, "µm")


def test_geotiff_keeps_its_tags_and_its_no_data_pixels(rewrite, tmp_path):
    stored = LEVELS[0] * (LEVELS[1] > 5000)
    tags = [
        (33550, "d", 3, (30.0, 30.0, 0.0)),
        (33922, "d", 6, (0.0, 0.0, 0.0, 5e5, 4e6, 0.0)),
        (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, 32633, 3076, 0, 1, 9001)),
        (42113, "s", 0, "0"),
    ]
    tifffile.imwrite(tmp_path / "a.tif", stored, extratags=tags, metadata=None)
    (image,) = rewrite(tmp_path / "a.tif", lambda p: np.where(p, p - 2e4, 0)).images
    np.testing.assert_array_equal(image.missing, stored == 0)
    assert image.calibration.pixel_size.to_base_unit() == (30e6, "µm")
    for name in OUTPUTS:
        with Image.open(tmp_path / name) as output:
            assert [output.tag_v2[tag[0]] for tag in tags] == [tag[3] for tag in tags]
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "native.tif") == 0, stored == 0)


@pytest.mark.parametrize("mode", ["1", "CMYK", "LA"])
def test_pillow_reads_back_its_own_mode_and_tags(mode, rewrite, tmp_path):
    source = Image.fromarray(np.dstack(LEVELS[:3]).astype("u1")).convert(mode)
    tags = {270: "a description", 274: 6, 315: "An artist", 318: (0.25, 0.5)}
    source.save(tmp_path / "a.tif", dpi=(300, 150), tiffinfo=tags)
    rewrite(tmp_path / "a.tif")
    with Image.open(tmp_path / "a.tif") as before, Image.open(tmp_path / "native.tif") as after:
        assert (after.mode, after.info["dpi"]) == (mode, (300, 150))
        assert {code: after.tag_v2[code] for code in tags} == tags
        np.testing.assert_array_equal(after, before)
    with tifffile.TiffFile(tmp_path / "floats.tif") as file:
        assert (file.pages[0].shape[:2], file.pages[0].resolution) == ((60, 50), (150, 300))


def test_packed_samples_are_clipped_to_their_bit_depth(rewrite, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", LEVELS[0] >> 4, bitspersample=12)
    rewrite(tmp_path / "a.tif", lambda pixels: 2 * pixels - 100)
    expected = (2 * (LEVELS[0] >> 4).astype(int) - 100).clip(0, 4095)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "native.tif"), expected)


def test_damaged_exif_directory_is_not_refused(tmp_path):
    Image.fromarray(LEVELS[0]).save(tmp_path / "a.tif", tiffinfo={34665: {33434: 0.5}})
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        offset = file.pages[0].tags[34665].offset
    with (tmp_path / "a.tif").open("r+b") as file:
        file.seek(offset + 8)
        file.write((10**7).to_bytes(4, "little"))
    np.testing.assert_array_equal(read_document(tmp_path / "a.tif").images[0].pixels, LEVELS[0])


def test_descriptions_of_later_pages_are_named_as_lost(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for index, plane in enumerate(LEVELS):
            writer.write(plane, description=f"time {index}", metadata=None)
    assert "descriptions of later pages" in read_document(tmp_path / "a.tif").warnings[0]


@pytest.mark.parametrize("text", ["-9999", "nan", "none"])
def test_no_data_value_outside_the_data_type_masks_nothing(text, rewrite, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", LEVELS[0] // 9000, extratags=[(42113, "s", 0, text)])
    assert rewrite(tmp_path / "a.tif").images[0].missing is None
