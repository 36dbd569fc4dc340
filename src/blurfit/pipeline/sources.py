"""The code behind a function: the files that it imports, and the installed packages."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import machinery, metadata, util
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from packaging.requirements import Requirement

from blurfit.config.keys import PACKAGE
from blurfit.io.storage import NUMERICAL_LIBRARIES
from blurfit.pipeline.fingerprint import hash_file_once, hash_values

NUMERICAL_PACKAGES = {"numpy", "scipy", "numba", "skimage", "PIL"}  # every hash has their versions
WEIGHT_SUFFIXES = (".npz", ".npy", ".pt", ".pth", ".safetensors", ".onnx", ".h5", ".pkl")


class Sources(NamedTuple):
    hash: str
    files: dict[str, Path]  # by path from the import root
    distributions: frozenset[str]


@cache
def find_sources(target: str, excluded: str = "") -> Sources:
    """Return all that a function's or module's imports reach, except through `excluded`.

    Source files are parsed, not imported. An installed package counts by its files' checksums.
    """
    function = resolve_name(target) if not _is_own_module(target) else None
    function = getattr(function, "func", function)
    pending = [getattr(function, "__module__", None) or target]
    if not _is_own(target):  # also where the user wrapped or re-exported it
        pending += _list_parents(target.replace(":", ".")) + _list_parents(pending[0])
    visited, distributions = {excluded}, set[str]()
    files: dict[str, Path] = {}
    while pending:
        if (name := pending.pop()) not in visited:
            visited.add(name)
            module_files, imports, names = _inspect_module(name)
            files |= module_files
            pending += imports
            distributions.update(names)
    hashes = {name: hash_file_once(path) for name, path in files.items()}
    installed = {name: _hash_distribution(name) for name in distributions}
    return Sources(hash_values(hashes, installed, list_versions()), files, frozenset(distributions))


@cache
def list_versions() -> list[str]:
    return [metadata.version(name) for name in NUMERICAL_LIBRARIES]


def locate_module(name: str) -> Path | None:
    """Return a module's file without importing it or its parents, which would run them."""
    top, *rest = name.split(".")
    if not all(part.isidentifier() for part in (top, *rest)):
        return None
    try:
        spec = util.find_spec(top)  # which also asks the finder of an editable install
    except ImportError, ValueError:
        return None
    if not spec or not rest:
        return Path(spec.origin) if spec and spec.origin and spec.has_location else None
    stems = [Path(root, *rest) for root in spec.submodule_search_locations or ()]
    paths = [stem / "__init__.py" for stem in stems]
    paths += [Path(f"{stem}{suffix}") for stem in stems for suffix in machinery.all_suffixes()]
    return next(filter(Path.is_file, paths), None)


def is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def is_plugin_module(name: str) -> bool:
    """Return whether a module is neither blurfit's, Python's nor a numerical library's."""
    top = name.partition(".")[0]
    return not (top == "blurfit" or top in NUMERICAL_PACKAGES or top in sys.stdlib_module_names)


def get_import_path(name: str, path: Path) -> str:
    """Return the path of a module's file from its import root."""
    parts = name.split(".")
    return "/".join([*(parts if path.name == "__init__.py" else parts[:-1]), path.name])


def _is_own(name: str) -> bool:
    return name.partition(".")[0] == "blurfit"


def _is_own_module(name: str) -> bool:
    return _is_own(name) and locate_module(name) is not None


def _list_parents(name: str) -> list[str]:
    """Return the packages above a plug-in's module, whose `__init__` runs before it."""
    parts = [] if _is_own(name) else name.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts))]


@cache
def _inspect_module(name: str) -> tuple[dict[str, Path], list[str], set[str]]:
    """Return a module's own files, the modules that it imports, and its distributions."""
    if name == "blurfit":  # its names load lazily, from the stub
        imports = list(_iter_imports(PACKAGE / "__init__.pyi", name))
        return {}, [other for other in imports if ".pipeline." not in other], set()
    if not (_is_own(name) or is_plugin_module(name)) or not (path := locate_module(name)):
        return {}, [], set()
    import_path = Path(get_import_path(name, path))
    if _is_own(name):
        data = _list_data_files(path.parent)
    else:
        data = [p for suffix in WEIGHT_SUFFIXES if (p := path.with_suffix(suffix)).is_file()]
    files = {import_path.with_name(file.name).as_posix(): file for file in (path, *data)}
    if not _is_own(name) and is_installed(path) and (names := _list_distributions(name)):
        return files, [], names
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    imports = list(_iter_imports(path, package)) if path.suffix == ".py" else []
    if _is_own(name):
        return files, [other for other in imports if other.startswith("blurfit.")], set()
    return files, [n for other in imports for n in (other, *_list_parents(other))], set()


@cache
def _list_data_files(directory: Path) -> list[Path]:
    return sorted(path for path in directory.iterdir() if path.suffix in (".csv", ".json", ".npz"))


def _iter_imports(path: Path, package: str) -> Iterator[str]:
    pending: list[ast.AST] = []
    with suppress(SyntaxError, ValueError):  # then importing it fails too, if that ever happens
        pending += ast.parse(path.read_bytes()).body
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
            yield from ("blurfit" for alias in node.names if _is_own(alias.name))
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = util.resolve_name("." * node.level + (node.module or ""), package)
            if _is_own(base) or is_plugin_module(base):
                for name in (f"{base}.{alias.name}" for alias in node.names):
                    yield name if locate_module(name) else base
        for block in "body", "orelse", "finalbody", "handlers", "cases":
            pending += getattr(node, block, ())


_map_packages = cache(metadata.packages_distributions)


def _list_distributions(module: str) -> set[str]:
    """Return the installed distribution of a module, and those that it requires."""
    names, pending = set[str](), list(_map_packages().get(module.partition(".")[0], []))
    while pending:
        name = pending.pop().lower().replace("_", "-")
        if name not in {*names, *NUMERICAL_LIBRARIES, "blurfit"}:
            with suppress(metadata.PackageNotFoundError):
                requirements = map(Requirement, metadata.requires(name) or ())
                pending += [r.name for r in requirements if not r.marker or r.marker.evaluate()]
                names.add(name)
    return names


@cache
def _hash_distribution(name: str) -> str:
    """Return a hash of its installer's checksums, which a reinstall of other code changes."""
    distribution = metadata.distribution(name)
    lines = (distribution.read_text("RECORD") or "").splitlines()
    code = [line for line in lines if "sha256=" in line and not line.startswith("..")]
    return hash_values(distribution.version, sorted(c for c in code if ".dist-info/" not in c))
