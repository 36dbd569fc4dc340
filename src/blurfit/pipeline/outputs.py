"""A study's lists of files: its outputs with their checksums, and where its inputs were."""

import json
import re
from contextlib import suppress
from importlib.resources.abc import Traversable

import msgspec

from blurfit.io.storage import FORMAT_VERSION, write_bytes
from blurfit.pipeline.layout import CHECKSUMS_NAME, Layout

OUTPUT_NAME = re.compile(r"(figures|tables)/\w[\w.-]*|provenance\.json")


class Output(msgspec.Struct):
    experiment: str | None  # None if it covers the whole study
    sha256: str = ""  # empty until a run has finished with it


class _Checksums(msgspec.Struct):
    outputs: dict[str, Output]
    format_version: int = FORMAT_VERSION


def read_outputs(root: Traversable) -> dict[str, Output]:
    """Return the outputs by path, or none if the list is missing or damaged."""
    try:
        outputs = msgspec.json.decode((root / CHECKSUMS_NAME).read_bytes(), type=_Checksums).outputs
    except OSError, ValueError, msgspec.DecodeError:
        return {}
    return {name: output for name, output in outputs.items() if OUTPUT_NAME.fullmatch(name)}


def write_outputs(layout: Layout, outputs: dict[str, Output]) -> None:
    content = msgspec.json.encode(_Checksums(outputs), order="sorted")
    write_bytes(layout.root / CHECKSUMS_NAME, msgspec.json.format(content))


def read_input_paths(layout: Layout) -> dict[str, str]:
    """Return where each input file was, by its SHA-256. Provenance itself holds no paths."""
    with suppress(OSError, ValueError, AttributeError):
        return {
            k: v for k, v in json.loads(layout.input_paths.read_bytes()).items() if type(v) is str
        }
    return {}
