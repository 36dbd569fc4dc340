"""Reading a file of any supported format. A format's library is imported only for that format."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from blurfit.arrays import Image
from blurfit.io.calibration import Calibration
from blurfit.io.image_file import ArrayShape, Document, ImageFile, check_size
from blurfit.operators.measured_psf import PreparedPsf, prepare_psf

# The files that a directory stands for.
SUFFIXES = (
    *(".tif", ".tiff", ".btf", ".fits", ".fit", ".fts", ".fits.gz", ".fz", ".npy", ".mat"),
    *(".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif"),
)


def read_document(path: str | Path) -> Document:
    """Return every image in a file, or raise a ValueError with the cause in one line."""
    path = Path(path)
    try:
        if not path.is_file():
            raise ValueError("it is a directory" if path.is_dir() else "no such file")
        if read := _import_reader(path):
            return read(path)
    except Exception as error:  # decoders raise many types for a damaged file
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ValueError(f"{path}: cannot be read: {cause}") from None
    raise ValueError(f"{path}: not a PNG, JPEG, TIFF, FITS, WebP, BMP, GIF, NPY or MAT file")


def read_shapes(path: Path) -> list[ArrayShape]:
    """Return the shapes in a file's header, without decoding it. An unreadable file has none."""
    shapes: list[ArrayShape] = []

    def record_shapes(*arrays: ArrayShape) -> None:
        check_size(*arrays)
        shapes.extend(arrays)
        raise InterruptedError  # which stops the reader

    with suppress(Exception):
        if path.is_file() and (read := _import_reader(path)):
            read(path, record_shapes)
    return shapes


def list_image_files(directory: Path) -> list[Path]:
    """Return the files that a directory stands for, by name. Hidden ones are left out."""
    paths = (path for path in sorted(directory.iterdir()) if not path.name.startswith("."))
    return [path for path in paths if path.name.lower().endswith(SUFFIXES) and not path.is_dir()]


def read_image(path: str | Path, name: str | None = None) -> ImageFile:
    """Return a file's largest image, or the one called `name`, such as a MATLAB variable."""
    images = read_document(path).images
    if name is not None and name not in (names := [image.name for image in images]):
        raise ValueError(f"{path}: has no image named {name!r}, only {', '.join(names)}")
    return max((i for i in images if name in (None, i.name)), key=lambda image: image.pixels.size)


def load_measured_psf(file: str, target: Calibration) -> PreparedPsf:
    """Return the PSF in a file, resampled to `target`'s pixel size if both sizes are known."""
    image = read_document(Path(file).expanduser()).images[0]
    pixels = image.pixels.mean(axis=-1) if "S" in image.axes else image.pixels
    leading = [side for side in pixels.shape[:-2] if side > 1]
    if len(leading) > 1 or (leading and image.axes[pixels.shape.index(leading[0])] in "CT"):
        raise ValueError(
            f"{file}: a measured PSF must be one plane or one z-stack; "
            f"got axes {image.axes} of shape {pixels.shape}"
        )
    zoom = image.calibration.compute_zoom(target, "ZYX" if leading else "YX")
    return prepare_psf(pixels.reshape(*leading, *pixels.shape[-2:]), zoom)


def read_measured_psf(file: str) -> Image:
    """Return the kernel in an image file: see `psf.normalised`."""
    return load_measured_psf(file, Calibration()).kernel


def _import_reader(path: Path) -> Callable[..., Document] | None:
    """Return the reader for a file's first bytes, since files are often misnamed."""
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith((b"II*\0", b"II+\0", b"MM\0*", b"MM\0+")):
        from blurfit.io.tiff import read_tiff as read
    elif start.startswith(b"\x89PNG"):
        from blurfit.io.png import read_png as read
    elif start.startswith((b"\xff\xd8\xff", b"BM", b"GIF8")) or start[8:12] == b"WEBP":
        from blurfit.io.photo import read_photo as read
    elif start.startswith((b"SIMPLE", b"\x1f\x8b")):
        from blurfit.io.fits import read_fits as read
    elif start.startswith(b"\x93NUMPY"):
        from blurfit.io.npy import read_npy as read
    elif start.startswith(b"MATLAB "):
        from blurfit.io.mat import read_mat as read
    else:
        return None
    return read
