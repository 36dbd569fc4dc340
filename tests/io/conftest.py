import pytest

from blurfit.io.images import read_document


@pytest.fixture
def rewrite(tmp_path):
    """Return a function that writes a file's outputs, with `change` applied to its pixels."""

    def write_outputs(path, change=lambda pixels: pixels):
        document = read_document(path)
        arrays = [change(image.pixels.astype("f4")) for image in document.images]
        document.write_native(tmp_path / f"native{document.suffix}", arrays)
        for suffix, write in document.float_writers.items():
            write(tmp_path / f"floats{suffix}", arrays)
        return document

    return write_outputs
