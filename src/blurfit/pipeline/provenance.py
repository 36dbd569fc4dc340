"""The record of what produced a study. It holds no absolute path and no environment value."""

import json
import platform
import re
import subprocess
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec
from msgspec.structs import replace

from blurfit.config.case import Case, Component
from blurfit.config.definition import Definition, Experiment, Study
from blurfit.config.keys import METHOD_KEYS, ROOT
from blurfit.io.storage import get_library_versions, read_json
from blurfit.pipeline.fingerprint import hash_file_once
from blurfit.pipeline.layout import Layout
from blurfit.pipeline.sources import find_sources, get_import_path, is_installed, locate_module
from blurfit.pipeline.specs import Product

Provenance = dict[str, Any]

DIRECTORIES = re.compile(r"""(?<![^=,\['"])(?:~\w*|[A-Za-z]:)?[/\\][^,=]*[/\\](?=[^/\\,])""")


def get_input_name(path: str) -> str:
    """Return a file's name in provenance and in an archive."""
    return f"inputs/{hash_file_once(path)[:12]}/{Path(path).name}"


def map_input_files(case: Case, rename: Callable[[str], str]) -> Case:
    """Return the case with the path of each input file replaced."""

    def map_component(component: Any) -> Any:
        if not (isinstance(component, Component) and (file := component.values.get("file"))):
            return component
        renamed = [*map(rename, file)] if isinstance(file, list) else rename(file)
        return replace(component, values=component.values | {"file": renamed})

    fields = {key: map_component(getattr(case, key)) for key in ("blur", "noise", *METHOD_KEYS)}
    fields |= {"metrics": [*map(map_component, case.metrics)], "image": rename(case.image)}
    return replace(case, **fields, truth=case.truth and rename(case.truth))


def strip_directories(value: Any) -> Any:
    """Return settings with each absolute path cut to its last component."""
    if isinstance(value, dict):
        return {strip_directories(key): strip_directories(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [*map(strip_directories, value)]
    return DIRECTORIES.sub("", value) if isinstance(value, str) else value


def describe_study(
    study: Study, products: list[list[Product]]
) -> tuple[Provenance, dict[str, str]]:
    """Return what planning knows of the provenance, and the path of each file by its SHA-256."""
    cases = [case for experiment in study.experiments.values() for _, case in experiment.cases]
    components = [component for case in cases for component in case.list_components()]
    components += [s for e in study.experiments.values() if (s := e.definition.simulation)]
    inputs = dict.fromkeys(path for case in cases for path in (case.image, case.truth) if path)
    inputs |= dict.fromkeys(path for component in components for path in component.list_files())
    targets = {c.target for c in components} | {p.target for group in products for p in group}
    sources = [
        find_sources(t) for t in sorted(filter(None, targets)) if not t.startswith("blurfit.")
    ]
    distributions = sorted(frozenset().union(*(one.distributions for one in sources)))
    plugins = {
        name: path
        for one in sources
        for name, path in sorted(one.files.items())
        if not name.startswith("blurfit/") and not (one.distributions and is_installed(path))
    }
    description = {
        "study": study.name,
        "overrides": strip_directories(study.overrides),
        "experiments": {name: _describe_experiment(e) for name, e in study.experiments.items()},
        "inputs": {get_input_name(path): hash_file_once(path) for path in inputs},
        "plugins": {name: _describe_plugin_file(path) for name, path in plugins.items()},
        "versions": {name: metadata.version(name) for name in distributions},
    }
    files: list[str | Path] = [*inputs, *plugins.values()]
    return description, {hash_file_once(path): str(Path(path).absolute()) for path in files}


def complete_description(description: Provenance, imported_modules: Iterable[str]) -> Provenance:
    """Return it with the platform, and with the plug-in modules that only a running job found."""
    paths = {name: path for name in sorted(imported_modules) if (path := locate_module(name))}
    plugins = {get_import_path(name, p): _describe_plugin_file(p) for name, p in paths.items()}
    return description | {
        "plugins": description["plugins"] | plugins,
        "versions": get_library_versions() | description["versions"],
        "commit": _find_commit(),
        "python": platform.python_version(),
        "platform": platform.platform(),
    }


def merge_stored(description: Provenance, layout: Layout, experiments: list[str]) -> Provenance:
    """Return it with the stored provenance of the experiments that this run leaves alone."""
    with suppress(OSError, ValueError, KeyError):
        stored = read_json(layout.provenance)
        stored["experiments"] = {k: v for k, v in stored["experiments"].items() if k in experiments}
        keys = "experiments", "inputs", "plugins"
        return description | {key: stored.get(key, {}) | description[key] for key in keys}
    return description


def read_definitions(description: Provenance) -> dict[str, Definition]:
    return msgspec.convert(description["experiments"], dict[str, Definition])


def _describe_experiment(experiment: Experiment) -> dict[str, Any]:
    """Return its definition, and each method's as in its first search, with every default."""
    cases = {case.method or case.criterion.option: case for _, case in reversed(experiment.cases)}
    methods = {
        label: {key: _describe_component(getattr(case, key)) for key in METHOD_KEYS}
        for label, case in reversed(cases.items())
    }
    definition = msgspec.to_builtins(experiment.definition)
    return dict(
        strip_directories(json.loads(json.dumps(definition | {"methods": methods}, default=str)))
    )


def _describe_component(component: Component | None) -> dict[str, Any] | None:
    from blurfit.solvers.signature import get_parameters  # slow to import, and planning has done so

    if not component:
        return None
    parameters = get_parameters(resolve_name(component.target)) if component.target else {}
    defaults = {
        name: parameter.default
        for name, parameter in parameters.items()
        if isinstance(parameter.default, int | float | str | None) and name != "seed"
    }
    values = defaults | component.values
    return {"option": component.option, "_target_": component.target, "values": values}


def _describe_plugin_file(path: Path) -> dict[str, str]:
    description = {"sha256": hash_file_once(path)}
    if path.suffix == ".py":
        with suppress(UnicodeDecodeError):
            description["source"] = path.read_bytes().decode()
    return description


def _find_commit() -> str | None:
    """Return blurfit's commit, ending in `-dirty` if its checkout has been edited."""
    if (ROOT / ".git").exists():
        command = [
            "git",
            "-C",
            str(ROOT),
            "describe",
            "--always",
            "--dirty",
            "--abbrev=40",
            "--exclude=*",
        ]
        with suppress(OSError):
            return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    origin = json.loads(metadata.distribution("blurfit").read_text("direct_url.json") or "{}")
    commit: str | None = origin.get("vcs_info", {}).get("commit_id")
    return commit
