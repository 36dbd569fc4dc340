"""The shipped workflow's directory and the names of its settings. Fast to import."""

import difflib
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the Snakefile, config and workflow inside the package.
ROOT = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]

# Settings reach the Snakefile in the environment: --config mangles dotted keys, lists and `$`.
OVERRIDES_VARIABLE = "BLURFIT_OVERRIDES"

# Each setting that chooses a function, and the config group that it chooses from.
GROUPS = {
    "blur": "psf",
    "noise": "noise",
    "psf": "psf",
    "solver": "solver",
    "criterion": "criterion",
    "search": "search",
    "restorer": "solver",
}
METHOD_KEYS = ("psf", "solver", "criterion", "search", "restorer")
RESTORE_KEYS = (*METHOD_KEYS, "voxel_size", "dimensions")
RUN_KEYS = ("study", "experiment", "name", "batch_seconds", "config_dir", "results_dir")
OPTION_KEYS = ("baseline", "figure_width", "design")  # of an experiment's analysis
PATH_KEYS = ("image", "dataset", "config_dir", "results_dir")  # and every keyword called `file`
TEXT_KEYS = ("study", "experiment", "name", "method", "baseline")  # 1.10 is not a number here


class SettingError(ValueError):
    """An invalid setting. The message names the key."""


def require_known(description: str, name: object, known: Iterable[str]) -> None:
    choices = sorted(known)
    if name not in choices:
        matches = difflib.get_close_matches(str(name), choices, 1)
        hint = f"did you mean {matches[0]}?" if matches else f"choose from {', '.join(choices)}"
        raise SettingError(f"{description} {name!r} is not known; {hint}")


def list_options(group: str, config_dir: Path | None) -> list[str]:
    directories = [ROOT / "config", *([config_dir] if config_dir else [])]
    return [path.stem for directory in directories for path in (directory / group).glob("*.yaml")]


def add_plugin_directory(directory: str | Path) -> None:
    """Make the modules beside the user's YAML importable."""
    sys.path.insert(0, str(directory))
    sys.dont_write_bytecode = True  # a .pyc misses an edit of the same size within one second


def is_path_key(key: str) -> bool:
    return key in PATH_KEYS or key.endswith(".file")


def find_path(key: str, text: object, config_dir: Path | None) -> Path:
    """Return the path, which may be relative to the working directory or to `config_dir`."""
    require_utf8(key, str(text))
    path = Path(os.path.expanduser(str(text)))  # noqa: PTH111 (it leaves an unknown ~name alone)
    for candidate in path, (config_dir or Path()) / path:
        if candidate.exists():
            return candidate
    raise SettingError(f"{key}: {str(text)!r} is no file or directory")


def require_utf8(key: str, text: str) -> None:
    if re.search("[\ud800-\udfff]", text):
        raise SettingError(f"{key}: {text!a} is not valid UTF-8, which tables need; rename it")


def split_override(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise SettingError(f"{text!r} is not a setting; write KEY=VALUE")
    return key.lstrip("+"), value
