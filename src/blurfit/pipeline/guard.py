"""A job's check that the files which it reads are those that it was planned with."""

import sys
import time
from pathlib import Path

from blurfit.pipeline.fingerprint import hash_file
from blurfit.pipeline.sources import is_installed, is_plugin_module, locate_module


class SourceChangedError(RuntimeError):
    def __init__(self, path: object) -> None:
        super().__init__(f"{path} changed during the run, so nothing that used it was stored")


class SourceGuard:
    """Create it before the job imports anything. An edit that is undone still changes a ctime."""

    def __init__(self, planned_hashes: dict[str, str]) -> None:
        self._start_time = time.time_ns()
        self._states = {path: _get_state(path) for path in planned_hashes}
        self._inspected = set(sys.modules)
        self._imports: dict[str, str] = {}
        for path, planned in planned_hashes.items():
            if hash_file(path) != planned:
                raise SourceChangedError(path)

    def check_sources(self) -> dict[str, str]:
        """Raise if a file has changed. Return the hashes of plug-in modules that the plan missed.

        Those were imported by a computed name, so whatever is stored must record them itself.
        """
        for name in sys.modules.keys() - self._inspected:
            self._inspected.add(name)
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if not file or file in self._states or is_installed(Path(file)):
                continue
            if is_plugin_module(name) and locate_module(name) == Path(file):
                self._states[file], self._imports[name] = _get_state(file), hash_file(file)
                if self._states[file][0] > self._start_time:
                    raise SourceChangedError(file)
        for path, state in self._states.items():
            if _get_state(path) != state:
                raise SourceChangedError(path)
        return dict(self._imports)


def are_imports_current(imports: dict[str, str]) -> bool:
    """Return whether each module that `check_sources` reported still has its hash."""
    return all(hash_file(locate_module(name) or "") == imports[name] for name in imports)


def _get_state(path: str) -> tuple[int, ...]:
    try:
        status = Path(path).stat()
    except OSError:
        raise SourceChangedError(path) from None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
