"""Expanding the settings `image` and `dataset` into input files."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from blurfit.config.composition import Settings
from blurfit.config.keys import ROOT, SettingError, find_path, require_utf8
from blurfit.config.manifest import read_manifest
from blurfit.io import images
from blurfit.simulation.datasets import list_bundled_images


class InputImage(NamedTuple):
    name: str
    settings: Settings  # `image`, and whatever a manifest implies
    truth: str | None = None
    labels: Mapping[str, Any] = MappingProxyType({})


def list_input_images(image: Any, dataset: Any, config_dir: Path | None) -> list[InputImage]:
    """Return the files of a manifest or, without one, of a name, file, directory or list."""
    if dataset is not None:
        return [
            InputImage(
                row.name,
                {"image": str(row.observed), "observed": True}
                | (
                    {"blur": "measured", "blur.file": str(row.kernel)}
                    if row.kernel
                    else {"blur": None}
                ),
                str(row.truth),
                row.labels,
            )
            for row in read_manifest(find_path("dataset", dataset, config_dir))
        ]
    entries = image if isinstance(image, list) else [image]
    if not entries or not all(isinstance(entry, str) and entry for entry in entries):
        raise SettingError(
            f"image needs a name or a path, in quotes if it is a number; got {image!r}"
        )
    return [
        InputImage(name, {"image": str(p)})
        for e in entries
        for name, p in _find_files(e, config_dir)
    ]


def choose_image_labels(inputs: list[InputImage]) -> dict[str, str]:
    """Return a label for each path: its name, with as many directories as tell it from others."""
    names = {image.settings["image"]: image.name for image in inputs}
    labels = dict(names)
    for depth in range(2, 64):
        counts = Counter(labels.values())
        if not (repeated := [path for path, label in labels.items() if counts[label] > 1]):
            break
        labels |= {path: "/".join(Path(path).parts[-depth:]) for path in repeated}
    return labels


def _find_files(entry: str, config_dir: Path | None) -> Iterator[tuple[str, Path]]:
    bundled = list_bundled_images() | {p.stem: p for p in (ROOT / "config/specimen").iterdir()}
    try:
        path = find_path("image", entry, config_dir)
    except SettingError as error:
        if entry not in bundled:
            raise SettingError(f"{error}, nor one of {', '.join(sorted(bundled))}") from None
        yield entry, bundled[entry]
        return
    if entry in bundled:
        raise SettingError(
            f"image={entry} is both a bundled sample and your {path.resolve()}; "
            f"write image=./{entry} for yours, or rename it"
        )
    files = images.list_image_files(path) if path.is_dir() else [path]
    if not files:
        raise SettingError(f"image: the directory {entry!r} holds no image files")
    for file in files:
        require_utf8("image", file.name)
        yield file.name, file
