"""Receipts, from which a later run sees that a directory of results is finished and current.

A receipt is written inside its directory before that is renamed, so no kill can separate the two.
"""

import os
import re
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import msgspec

from blurfit.cli.cluster.plan import read_record, write_record
from blurfit.cli.directory_names import get_stem
from blurfit.pipeline.fingerprint import hash_file

RECEIPT_NAME = ".receipt.json"


class Input(msgspec.Struct):
    path: str  # absolute
    sha256: str
    state: tuple[int, int, int]  # from `get_file_state`


class Receipt(msgspec.Struct):
    input: Input
    settings_hash: str
    diverged: bool
    file_sizes: dict[str, int]


def get_file_state(path: Path) -> tuple[int, int, int]:
    """Return the size and the times. Every write changes the ctime, even if it keeps the mtime."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def describe_input(path: Path) -> Input:
    state = get_file_state(path)
    return Input(str(path.absolute()), hash_file(path), state)


def write_receipt(directory: Path, source: Input, settings_hash: str, diverged: bool) -> None:
    sizes = {file.name: file.stat().st_size for file in directory.iterdir()}
    write_record(directory / RECEIPT_NAME, Receipt(source, settings_hash, diverged, sizes))


class ResultIndex:
    """The intact results in an output directory that have one `settings_hash`."""

    def __init__(self, output: Path, settings_hash: str) -> None:
        self.names = set(os.listdir(output))  # noqa: PTH208 (only the names are needed)
        self._output, self._settings_hash = output, settings_hash
        self._names_by_stem: dict[str, list[str]] = {}
        self._read_receipt = cache(self._read_current_receipt)
        for name in sorted(self.names):
            for stem in {name, re.sub(r"-\d+\Z", "", name)}:
                self._names_by_stem.setdefault(stem, []).append(name)

    def find_result(self, path: Path) -> tuple[Path, Receipt] | None:
        """Return the result of a file with this name and content, if there is one.

        Reading the file is slow, so that is done only if it was touched, copied or moved.
        """
        names = self._names_by_stem.get(get_stem(path), [])
        results = [(self._output / n, receipt) for n in names if (receipt := self._read_receipt(n))]
        results = [pair for pair in results if Path(pair[1].input.path).name == path.name]
        if not results or not path.is_file():
            return None
        state, get_checksum = get_file_state(path), cache(partial(hash_file, path))
        for directory, receipt in results:
            if (receipt.input.path, receipt.input.state) == (str(path.absolute()), state):
                return directory, receipt
        for directory, receipt in results:
            if receipt.input.state[0] == state[0] and receipt.input.sha256 == get_checksum():
                return directory, receipt
        return None

    def _read_current_receipt(self, name: str) -> Receipt | None:
        directory = self._output / name
        with suppress(OSError, ValueError, msgspec.ValidationError):
            receipt = read_record(directory / RECEIPT_NAME, Receipt)
            if receipt.settings_hash == self._settings_hash and all(
                (directory / file).stat().st_size == size
                for file, size in receipt.file_sizes.items()
            ):
                return receipt
        return None
