"""Merging an experiment's layers of settings: its file, the study's, and the command line."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from blurfit.config.case import CASE_KEYS
from blurfit.config.composition import Settings, flatten_settings
from blurfit.config.keys import GROUPS, OPTION_KEYS, SettingError, require_known
from blurfit.config.signatures import require_distinct

LAYER_KEYS = ("set", "sweep", "figures", "tables", "simulation", "dataset", "metrics", *OPTION_KEYS)
SETTING_KEYS = (*CASE_KEYS, "dataset")
EXCLUSIVE_KEYS = {"image": "dataset", "dataset": "image"}  # the later layer's replaces the other


class Axis(NamedTuple):
    """The points of one sweep: a label for each, and the settings that it stands for."""

    points: dict[Any, Settings]
    layer: int
    is_group: bool  # of named settings, as opposed to the values of one setting

    def list_keys(self) -> set[str]:
        return set().union(*self.points.values())


@dataclass
class MergedLayers:
    name: str
    settings: Settings = field(default_factory=dict)
    setting_layers: dict[str, int] = field(default_factory=dict)  # the index of each key's layer
    axes: dict[str, Axis] = field(default_factory=dict)
    products: dict[str, dict[str, str]] = field(default_factory=dict)  # kind, name, function
    simulation: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    layer_count: int = 0

    def add_layer(self, layer: Any, source: str) -> None:
        """Merge one file's settings, or the command line's, over the earlier layers."""
        layer = flatten_settings(source, layer)
        for key in layer:
            require_known(f"{source}: key", key, LAYER_KEYS)
        settings = flatten_settings(f"{source}: set", layer.get("set"))
        settings |= {
            key: layer[key] for key in ("dataset", "metrics", *OPTION_KEYS) if key in layer
        }
        axes = _parse_sweep(layer.get("sweep") or {}, self.layer_count, f"{source}: sweep")
        if {"image", "dataset"} <= {key for key in settings if settings[key]} | set(axes):
            raise SettingError(f"{source}: give image or dataset, not both")
        for key in [*settings, *axes]:
            if key in EXCLUSIVE_KEYS and settings.get(key, True):
                self._remove_key(EXCLUSIVE_KEYS[key])
        for key, value in settings.items():
            head, _, rest = key.partition(".")
            if head == "design" and rest:
                self.options["design"] = (self.options.get("design") or {}) | {rest: value}
            elif key in OPTION_KEYS:
                self.options[key] = value
            else:
                require_known(
                    f"{source}: setting", key if head not in GROUPS else head, SETTING_KEYS
                )
                self._remove_key(key)
                self.settings[key], self.setting_layers[key] = value, self.layer_count
        self.axes |= axes
        for kind in ("figures", "tables"):
            if targets := flatten_settings(f"{source}: {kind}", layer.get(kind)):
                self.products[kind] = self.products.get(kind, {}) | targets
        self.simulation |= flatten_settings(f"{source}: simulation", layer.get("simulation"))
        self.layer_count += 1

    def list_keys(self) -> set[str]:
        """Return every key that a layer sets or sweeps."""
        return set(self.settings).union(*(axis.list_keys() for axis in self.axes.values()))

    def list_sources(self) -> list[str]:
        """Return the experiments that a `{from: NAME}` names."""
        points = [self.settings, *(s for axis in self.axes.values() for s in axis.points.values())]
        values = (value for settings in points for value in settings.values())
        return [str(v["from"]) for v in values if isinstance(v, dict) and "from" in v]

    def _remove_key(self, key: str) -> None:
        self.settings.pop(key, None)
        if key in self.axes and (not self.axes[key].is_group or key == "method"):
            del self.axes[key]


def _parse_sweep(sweep: Any, layer: int, source: str) -> dict[str, Axis]:
    if not isinstance(sweep, dict):
        raise SettingError(f"{source} must be lines of KEY: [VALUES]; got {sweep!r}")
    axes: dict[str, Axis] = {}
    for key, values in ((str(key), values) for key, values in sweep.items()):
        if isinstance(values, list):
            require_known(f"{source}: setting", key.partition(".")[0], SETTING_KEYS)
            require_distinct(key, values)
            points = {str(v) if isinstance(v, list | dict) else v: {key: v} for v in values}
            axes[key] = Axis(points, layer, False)
        elif not isinstance(values, dict) or not values:
            raise SettingError(
                f"{source}: {key} must be a list, such as [{values}], or named groups"
            )
        elif key in GROUPS and all(isinstance(inner, list) for inner in values.values()):
            axes |= _parse_sweep({f"{key}.{k}": v for k, v in values.items()}, layer, source)
        else:
            points = {k: flatten_settings(f"{source}: {key}: {k}", v) for k, v in values.items()}
            if key == "method":
                points = {label: settings | {key: str(label)} for label, settings in points.items()}
            axes[key] = Axis(points, layer, True)
    owners: dict[str, str] = {}
    for name, axis in axes.items():
        for key in axis.list_keys():
            if owners.setdefault(key, name) != name:
                raise SettingError(f"{source}: both {owners[key]} and {name} set {key}")
    return axes
