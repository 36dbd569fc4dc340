"""Hashes of settings and of files."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

_ENCODER = json.JSONEncoder(sort_keys=True)


def hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def hash_values(*parts: Any) -> str:
    return hash_bytes(_ENCODER.encode(parts).encode())


def hash_file(path: str | Path) -> str:
    """Return the SHA-256 of a file, or an empty string if it cannot be read."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


hash_file_once = cache(hash_file)  # for planning, which must see one version of each file
