"""Composing a study from its YAML files and the command line."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from blurfit.config.composition import Catalogue, Settings, Sweep, parse_overrides
from blurfit.config.definition import Experiment, Study
from blurfit.config.keys import RUN_KEYS, SettingError, list_options, require_known, require_utf8
from blurfit.config.layers import MergedLayers
from blurfit.config.resolver import Resolver
from blurfit.config.values import validate_value
from blurfit.quantities import Positive

# The paper's figures assume these; a study that changes one gets the general figures.
FIGURE_ASSUMPTIONS = {
    *("psf", "solver", "criterion", "search", "observed", "psf.sigma", "solver.lam"),
    *("dataset", "design"),
}
# On the command line, these can leave any setting of a file without effect.
CONTROLLING_KEYS = {"criterion", "observed", "dataset", "refit", "keep_images"}


def compose_study(*overrides: str) -> Study:
    """Return the study with every case resolved, or raise a SettingError."""
    for override in overrides:
        require_utf8("setting", override)
    given = parse_overrides(overrides)
    run = {key: given.pop(key) for key in RUN_KEYS if key in given}
    config_dir = validate_value("config_dir", str | None, run.get("config_dir"))
    catalogue = Catalogue(Path(config_dir).expanduser() if config_dir else None)
    run = catalogue.load_defaults() | run
    study_name = validate_value("study", str, run["study"])
    study, source = dict(catalogue.load_option("study", study_name)), f"study/{study_name}.yaml"
    listed = study.pop("experiments", None)
    entries = _parse_experiment_list(listed, source) if listed else {study_name: {}}
    files = list_options("experiment", catalogue.config_dir) if listed else []

    def merge_layers(name: str) -> MergedLayers:
        require_known("experiment", name, {*entries, *files})
        layers = MergedLayers(validate_file_name("experiment", name))
        if entries.get(name) is None or name in files:
            layers.add_layer(catalogue.load_option("experiment", name), f"experiment/{name}.yaml")
        layers.add_layer(study, source)
        layers.add_layer(entries.get(name), f"{source}: {name}")
        _add_command_line(layers, given)
        return layers

    chosen = run["experiment"]
    names = chosen.values if isinstance(chosen, Sweep) else [chosen] if chosen else list(entries)
    resolver = Resolver(catalogue)
    experiments: dict[str, Experiment] = {}
    file_keys: set[str] = set()
    command_keys = [key for key in given if _is_case_key(key)]
    merged = list(_sort_by_dependency(names, merge_layers, set()))
    # These import the numerical libraries, which a misspelt key need not wait for.
    from blurfit.config.experiment import expand_experiment
    from blurfit.config.validation import validate_cases

    for layers in merged:
        count = sum(len(experiment.cases) for experiment in experiments.values())
        experiments[layers.name] = experiment = expand_experiment(layers, resolver, count)
        if experiment.cases:
            resolver.require_usable(command_keys)
            design = experiment.definition.options.design
            file_keys |= layers.list_keys()
            command_keys += list(design.factors) if design else []
    # A file's keys lapse when the command line chooses something that they do not apply to.
    file_keys = set() if CONTROLLING_KEYS & set(given) or chosen else file_keys
    file_keys = {key for key in file_keys if _is_case_key(key) and key.split(".")[0] not in given}
    resolver.require_used([*command_keys, *sorted(file_keys)])
    validate_cases([case for experiment in experiments.values() for _, case in experiment.cases])
    _assign_baselines(experiments)
    name = validate_file_name("name", study_name if run["name"] is None else run["name"])
    return Study(
        name,
        Path(validate_value("results_dir", str, run["results_dir"])).expanduser() / name,
        validate_value("batch_seconds", Positive, run["batch_seconds"]),
        catalogue.config_dir,
        list(overrides),
        experiments,
        [name for name in entries if name not in experiments],
    )


def validate_file_name(key: str, name: object) -> str:
    """Return the name, which must be text that is safe as a file's name."""
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]{0,99}", name)):
        raise SettingError(
            f"{key}: {name!r} names a file, so use up to 100 letters, digits, _, - and ., "
            "in quotes if YAML could take them for a number"
        )
    return name


def _is_case_key(key: str) -> bool:
    return key.partition(".")[0] not in ("dataset", "baseline", "figure_width", "design")


def _parse_experiment_list(listed: Any, source: str) -> dict[str, Any]:
    if not isinstance(listed, list | dict):
        raise SettingError(f"{source}: experiments must be a list or a mapping; got {listed!r}")
    names = [validate_file_name(f"{source}: experiments", name) for name in listed]
    return listed if isinstance(listed, dict) else dict.fromkeys(names)


def _add_command_line(layers: MergedLayers, given: Settings) -> None:
    fixed = {key: value for key, value in given.items() if not isinstance(value, Sweep)}
    swept = {key: value.values for key, value in given.items() if isinstance(value, Sweep)}
    file_axes = set(layers.axes)
    placeholders = {"dataset"} & set(layers.settings)  # its products were written for a dataset
    layers.add_layer({"set": fixed, "sweep": swept}, "the command line")
    assumed = (FIGURE_ASSUMPTIONS | file_axes) - {"replicate", "image", *swept, *placeholders}
    if not layers.simulation and (set(layers.axes) - file_axes or assumed & set(given)):
        layers.products.clear()


def _sort_by_dependency(
    names: list[str],
    merge_layers: Callable[[str], MergedLayers],
    visited: set[str],
    chain: tuple[str, ...] = (),
) -> Iterator[MergedLayers]:
    """Yield experiments in an order where each `{from: NAME}` comes after NAME."""
    for name in names:
        if name in chain:
            raise SettingError(f"experiments depend on each other: {' → '.join((*chain, name))}")
        if name not in visited:
            visited.add(name)
            layers = merge_layers(name)
            yield from _sort_by_dependency(
                layers.list_sources(), merge_layers, visited, (*chain, name)
            )
            yield layers


def _assign_baselines(experiments: dict[str, Experiment]) -> None:
    """Keep each `baseline` only in the experiments that compare it with another method."""
    methods_by_baseline: dict[str, set[str]] = {}
    compared = set()
    for experiment in experiments.values():
        options = experiment.definition.options
        if options.baseline is not None:
            methods = {case.method or case.criterion.option for _, case in experiment.cases}
            methods_by_baseline.setdefault(options.baseline, set()).update(methods)
            if options.baseline in methods and len(methods) > 1:
                compared.add(options.baseline)
            else:
                options.baseline = None
    for baseline in methods_by_baseline.keys() - compared:
        require_known("baseline: method", baseline, methods_by_baseline[baseline])
        raise SettingError(f"baseline={baseline} needs an experiment that sweeps other methods too")
