"""Everything that touches Hydra: its config groups and its override grammar."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from blurfit.config.keys import (
    GROUPS,
    ROOT,
    TEXT_KEYS,
    SettingError,
    add_plugin_directory,
    is_path_key,
    list_options,
    require_known,
    split_override,
)

INTEGER_KEYS = (
    "replicate",
    "seed",
    "size",
    "masks",
    "guard",
    "quality",
    "points",
    "iterations",
    "steps",
)
MAX_SWEEP_VALUES = 1_000_000

Settings = dict[str, Any]  # keys as on the command line: `psf`, `psf.sigma`, `psf.sigma.low`


@dataclass(frozen=True)
class Sweep:
    values: list[Any]


class Catalogue:
    """The user's YAML files, which take precedence, and the shipped ones."""

    def __init__(self, config_dir: Path | None = None) -> None:
        self.config_dir = config_dir.resolve() if config_dir else None
        self._loaded: dict[tuple[str, str], dict[str, Any]] = {}
        if config_dir and not config_dir.is_dir():
            raise SettingError(f"config_dir: {config_dir} is not a directory")
        if self.config_dir:
            add_plugin_directory(self.config_dir)

    def load_defaults(self) -> dict[str, Any]:
        """Return the shipped `config.yaml`, overlaid with the user's if there is one."""
        defaults = self._compose_file("config", is_shipped=True)
        if self.config_dir and (self.config_dir / "config.yaml").exists():
            own = self._compose_file("config")
            for key in own:
                require_known("config.yaml: key", key, defaults)
            defaults |= own | {"set": defaults["set"] | flatten_settings("set", own.get("set"))}
        return defaults

    def load_option(self, group: str, name: Any) -> dict[str, Any]:
        if not isinstance(name, str) or (group, name) not in self._loaded:
            require_known(group, name, list_options(group, self.config_dir))
            loaded = self._compose_file(f"{group}/{name}")
            if not (content := loaded.get(group, loaded)) or not isinstance(content, dict):
                raise SettingError(f"{group}/{name}.yaml is empty, or not lines of KEY: VALUE")
            self._loaded[group, name] = content
        return self._loaded[group, name]

    def _compose_file(self, name: str, is_shipped: bool = False) -> dict[str, Any]:
        directories, label = [ROOT / "config"], f"{name}.yaml"
        if self.config_dir:  # Hydra expects the file itself in the first directory
            is_users = not is_shipped and (self.config_dir / label).exists()
            directories.insert(not is_users, self.config_dir)
        others = [QuotedString(f"file://{d}", Quote.single).with_quotes() for d in directories[1:]]
        try:
            # Composing takes 60 ms, and matters only with a defaults list or an interpolation.
            config = OmegaConf.load(directories[0] / label)
            if re.search(r"defaults|\$\{", str(config)):
                with initialize_config_dir(str(directories[0]), version_base="1.3"):
                    config = compose(name, [f"hydra.searchpath=[{','.join(others)}]"])
            content: Any = OmegaConf.to_container(config, resolve=True)
        except (HydraException, OmegaConfBaseException, YAMLError, ValueError, OSError) as error:
            raise SettingError(f"{label}: {' '.join(str(error).split())}") from None
        if not isinstance(content, dict):
            raise SettingError(f"{label} must be lines of KEY: VALUE; got {content!r}")
        return content


def flatten_settings(source: str, settings: Any) -> Settings:
    """Return the settings with `noise: {sd: 0.01}` written as `noise.sd: 0.01`."""
    if not isinstance(settings or {}, Mapping):
        raise SettingError(f"{source} must be lines of KEY: VALUE; got {settings!r}")
    flat: Settings = {}
    for key, value in (settings or {}).items():
        if key in GROUPS and isinstance(value, Mapping):
            flat |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            flat[str(key)] = value
    return flat


def parse_overrides(overrides: Iterable[str]) -> Settings:
    """Return each key's value. `key=a,b` and `key=range(3)` are Sweeps; `key=[a,b]` is a list."""
    parsed: Settings = {}
    for key, text in map(split_override, overrides):
        parsed.pop(key, None)  # so that a repeated key is applied last
        parsed[key] = _parse_value(key, text)
    return parsed


def _parse_value(key: str, text: str) -> Any:
    is_path = is_path_key(key)
    # Names and paths may look like numbers, or hold anything that Hydra's grammar forbids.
    if (is_path or key in TEXT_KEYS) and text != "null":
        if is_path and Path(text).exists():
            return text
        if not re.match(r"""['"\[]|choice\(""", text):
            return Sweep(text.split(",")) if "," in text and "_dir" not in key else text
    if re.fullmatch(r"-?\d+,\d+(e-?\d+)?", text) and not key.endswith(INTEGER_KEYS):
        first, second = text.split(",")
        raise SettingError(
            f"{key}={text} is ambiguous: write {first}.{second} for one number, "
            f"or choice({first},{second}) to sweep two"
        )
    try:
        override = OverridesParser.create().parse_override(f"key={text}")
        if not override.is_sweep_override():
            return override.value()
        values = list(islice(override.sweep_iterator(), MAX_SWEEP_VALUES + 1))
    except (HydraException, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise SettingError(f"{key}={text}: cannot read this value: {cause}") from None
    if len(values) > MAX_SWEEP_VALUES:
        raise SettingError(f"{key}={text} exceeds the limit of {MAX_SWEEP_VALUES:,} values")
    return Sweep([v.text if isinstance(v, QuotedString) else v for v in values])
