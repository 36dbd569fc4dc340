"""Resolving a run's settings, which the driver and every job do alike."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from blurfit.cli.cluster.plan import Settings
from blurfit.cli.restore import build_restorer
from blurfit.cli.restorers import Restorer
from blurfit.config.case import Resources
from blurfit.config.keys import is_path_key, split_override
from blurfit.config.restore_options import resolve_restore_settings
from blurfit.pipeline.fingerprint import hash_file, hash_values
from blurfit.pipeline.plan import merge_resources
from blurfit.pipeline.sources import find_sources, is_plugin_module


class ResolvedSettings(NamedTuple):
    restorer: Restorer
    hash: str  # of the values, the contents of the files that they name, and plug-ins' code
    resources: Resources
    has_criterion: bool = False


def resolve_settings(settings: Settings) -> ResolvedSettings:
    """Return what the settings stand for, or raise a SettingError."""
    if settings.like or not settings.overrides:
        like = Path(settings.like) if settings.like else None
        checksum = like and hash_file(like / "result.json" if like.is_dir() else like)
        return ResolvedSettings(build_restorer({}, like), hash_values(checksum), Resources())
    config_dir = Path(settings.config_dir) if settings.config_dir else None
    case, keywords = resolve_restore_settings(settings.overrides, config_dir)
    given = {k: v for k, v in map(split_override, settings.overrides) if not is_path_key(k)}
    components, parts = case.list_components(), []
    for component in components:
        values = component.values | {"file": [*map(hash_file, component.list_files())]}
        target = component.target
        code = find_sources(target).hash if target and is_plugin_module(target) else None
        parts.append([target, msgspec.to_builtins(values), code])
    return ResolvedSettings(
        build_restorer(keywords, None),
        hash_values(given, parts),
        merge_resources(components),
        not case.is_automatic,
    )
