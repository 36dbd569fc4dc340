"""Naming a file's directory of results STEM, STEM-2 and so on: nothing is ever overwritten."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path


def get_stem(path: Path) -> str:
    stem = Path(path.stem).stem if path.suffix.lower() in (".gz", ".fz") else path.stem
    return stem if stem.strip(".") else "image"


def iter_directory_names(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}-{count}" for count in itertools.count(2))


def move_to_unused_name(directory: Path, parent: Path, names: Iterable[str]) -> Path:
    """Move `directory` to the first of `names` that does not exist in `parent`, and return it."""
    for target in (parent / name for name in names):
        try:
            if not os.path.lexists(target):
                return directory.rename(target)
        except OSError:
            if not os.path.lexists(target):  # or else another process has just taken the name
                raise
    raise FileExistsError(f"every name is taken in {parent}")
