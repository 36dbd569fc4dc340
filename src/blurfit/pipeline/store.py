"""Every trial ever computed for a problem, so that none is computed twice."""

import json
import re
import time
from collections import UserDict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from blurfit.io.storage import encode_json, write_bytes
from blurfit.pipeline.fingerprint import hash_bytes
from blurfit.pipeline.guard import are_imports_current

FLUSH_SECONDS = 2.0  # the most finished work that a kill can lose
FILE_NAME = re.compile(r"[0-9a-f]{20}\.(json|npz)")


class Store(UserDict[str, list[dict[str, Any]]]):
    """Each file is named by the hash of its content, so damage shows, and jobs need no lock.

    A failed trial is kept only in memory, so that the next run tries it again.
    """

    def __init__(self, directory: Path, check_sources: Callable[[], dict[str, str]] = dict) -> None:
        super().__init__()
        self.directory, self._check_sources = directory, check_sources
        self.paths: set[Path] = set()  # the files that have been read or written
        self._unsaved: dict[str, list[dict[str, Any]]] = {}
        self._flush_time = time.monotonic()
        for path in sorted(directory.glob("*.json")):
            if content := self.read_file(path.name):
                chunk = json.loads(content)
                if are_imports_current(chunk["imports"]):
                    self.data |= chunk["entries"]

    def __setitem__(self, key: str, rows: list[dict[str, Any]]) -> None:
        self.data[key] = rows
        if "error" not in rows[-1]:
            self._unsaved[key] = rows
        if time.monotonic() - self._flush_time > FLUSH_SECONDS:
            self.flush_entries()

    def flush_entries(self) -> None:
        entries, self._unsaved = self._unsaved, {}
        if entries:
            chunk = {"imports": self._check_sources(), "entries": entries}
            self.add_file(encode_json(chunk), ".json")
        self._flush_time = time.monotonic()

    def add_file(self, content: bytes, suffix: str) -> str:
        """Store the content, and return its name."""
        write_bytes(path := self.directory / (hash_bytes(content) + suffix), content)
        self.paths.add(path)
        return path.name

    def read_file(self, name: str) -> bytes | None:
        """Return the content, or None if the file is missing or damaged."""
        if content := read_stored_file(self.directory, name):
            self.paths.add(self.directory / name)
        return content


def read_stored_file(directory: Path, name: str) -> bytes | None:
    """Return the content of a file that `Store.add_file` wrote, unless it is missing or damaged."""
    if not (FILE_NAME.fullmatch(name) and (path := directory / name).is_file()):
        return None
    return content if hash_bytes(content := path.read_bytes()) == path.stem else None
