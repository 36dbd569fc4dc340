"""Resolving layers of settings into a `Case`."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from blurfit.config.case import CASE_KEYS, Case, Component, Resources
from blurfit.config.composition import Catalogue, Settings, flatten_settings
from blurfit.config.keys import GROUPS, SettingError, find_path, list_options, require_known
from blurfit.config.signatures import accepts_keyword, list_keywords, validate_arguments
from blurfit.config.values import validate_value
from blurfit.quantities import Positive

# The keys of an option's file that are not arguments of its function.
RESERVED_KEYS = (
    "_target_",
    "_partial_",
    "with",
    "cost",
    "resources",
    "requires",
    "lower_is_better",
)
# When each of these settings has no effect.
INACTIVE_REASONS = {
    "blur": "the images are observed, and psf is not `truth`",
    "noise": "the images are observed",
    "borders": "the images are observed, so their borders are unknown",
    "search": "criterion=auto has its own search; name a criterion, such as criterion=gcv",
    "restorer": "it needs a named criterion, such as criterion=gcv, and refit=true",
    "metrics": "it needs a ground truth and refit=true",
    "alignment": "it needs a dataset and refit=true",
}

UsedKeys = dict[str, frozenset[str]]  # by the part of each key before its first dot


class Resolver:
    """Records which keys some case used, so that a key which none used can be reported."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.defaults = flatten_settings("config.yaml", catalogue.load_defaults()["set"])
        self.keywords: set[str] = set()  # such as `psf.sigma`, of every function that was chosen
        self._used_keys: set[str] = set()
        self._fields: dict[str, tuple[Any, frozenset[str]]] = {}

    def resolve_case(self, settings: Settings, truth: str | None = None) -> tuple[Case, UsedKeys]:
        """Return the case for the defaults, then the criterion's `with`, then `settings`."""
        criterion = settings.get("criterion", self.defaults["criterion"])
        option = self.catalogue.load_option("criterion", criterion)
        merged = self.defaults | option.get("with", {}) | settings
        parts: dict[str, Settings] = {key: {} for key in CASE_KEYS}
        for key, value in merged.items():
            if (head := key.partition(".")[0]) not in parts:
                require_known("setting", key, CASE_KEYS)
            parts[head][key] = value
        is_automatic = option.get("_target_") is None
        inactive = _list_inactive_keys(merged, is_automatic, truth is not None)
        fields: dict[str, Any] = {}
        used: UsedKeys = {}
        for key, part in parts.items():
            if key == "psf" and part["psf"] == "truth":
                fields[key], used[key] = fields["blur"], frozenset([key])
            else:
                fields[key], used[key] = self._resolve_once(
                    key, part, is_automatic, key in inactive
                )
        self._used_keys.add("psf")
        case = Case(**fields, truth=truth)
        _require_complete(case, option.get("requires", {}))
        return case, used

    def require_used(self, keys: Iterable[str]) -> None:
        """Raise for the first key that has had no effect on any case."""
        for key in keys:
            if key not in self._used_keys:
                head = key.partition(".")[0]
                if head in INACTIVE_REASONS and not any(k.startswith(head) for k in self.keywords):
                    raise SettingError(f"{key} has no effect: {INACTIVE_REASONS[head]}")
                known = [keyword for keyword in self.keywords if keyword.startswith(f"{head}.")]
                require_known("setting", key, known or [head])
                raise SettingError(f"{key} has no effect on any search")

    def require_usable(self, keys: Iterable[str]) -> None:
        """Raise for a keyword that no option accepts, before the rest of a study is composed."""
        for key in keys:
            head, *rest = key.split(".")
            if rest and key not in self._used_keys and not self._is_keyword(head, rest[0]):
                self.require_used([key])

    def _is_keyword(self, key: str, keyword: str) -> bool:
        for name in list_options(GROUPS[key], self.catalogue.config_dir) if key in GROUPS else ():
            with suppress(SettingError):  # a broken plug-in matters only to a case that uses it
                target = self.catalogue.load_option(GROUPS[key], name).get("_target_")
                if target and accepts_keyword(key, target, keyword):
                    return True
        return False

    def _resolve_once(
        self, key: str, settings: Settings, is_automatic: bool, is_inactive: bool
    ) -> tuple[Any, frozenset[str]]:
        """Return a field's value and the keys that it used. Cases share equal components."""
        if (cache_key := repr((settings, is_automatic, is_inactive))) not in self._fields:
            choice, used = settings[key], {key}
            if key == "metrics":
                names = [] if choice is None else choice if isinstance(choice, list) else [choice]
                metrics = [self._build_component(key, "metric", name, {})[0] for name in names]
                value: Any = [] if is_inactive else metrics
            elif key not in GROUPS:
                value = validate_value(key, Case.__annotations__[key], choice)
            elif choice is None or is_inactive:
                value = None
            else:
                value, used = self._build_component(
                    key, GROUPS[key], choice, settings, is_automatic
                )
            if is_inactive and choice not in (None, "crop"):  # which say what happens anyway
                used = set()
            self._used_keys |= used
            self._fields[cache_key] = value, frozenset(used)
        return self._fields[cache_key]

    def _build_component(
        self, key: str, group: str, name: Any, settings: Settings, is_automatic: bool = False
    ) -> tuple[Component, set[str]]:
        option, source, used = (
            self.catalogue.load_option(group, name),
            f"{group}/{name}.yaml",
            {key},
        )
        if "_target_" not in option:
            raise SettingError(f"{source} needs a _target_")
        target, cost = option["_target_"], option.get("cost", 1)
        validate_value(f"{source}: cost", Positive, cost)
        if target is None:
            return Component(name, None, cost, {}), used
        validate_value(f"{source}: _target_", str, target)
        self.keywords.update(f"{key}.{keyword}" for keyword in list_keywords(key, target))
        values = {k: value for k, value in option.items() if k not in RESERVED_KEYS}
        given = set()
        for dotted_key, value in settings.items():
            _, *names = dotted_key.split(".", 2)
            if names and accepts_keyword(key, target, keyword := names[0]):
                if len(names) > 1:
                    base = values.get(keyword)
                    value = (base if isinstance(base, dict) else {}) | {names[1]: value}
                values[keyword] = value
                given.add(keyword)
                used.add(dotted_key)
        has_own_ranges = is_automatic and key in ("psf", "solver") and target.startswith("blurfit.")
        if has_own_ranges and "file" not in list_keywords(key, target):
            values = {k: values[k] for k in values if k in given}  # it fits its ranges to the image
        else:
            has_own_ranges = False
        if values.get("file"):
            values["file"] = self._find_files(f"{key}.file", values["file"])
        values = validate_arguments(key, target, values, complete=not has_own_ranges)
        if key == "restorer" and any(isinstance(value, dict) for value in values.values()):
            raise SettingError(f"restorer: its keywords must be single values; got {values}")
        try:
            resources = msgspec.convert(option.get("resources"), Resources | None)
            lower_is_better = msgspec.convert(option.get("lower_is_better", False), bool)
        except msgspec.ValidationError as error:
            raise SettingError(f"{source}: resources or lower_is_better: {error}") from None
        return Component(name, target, cost, values, resources, lower_is_better), used

    def _find_files(self, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._find_files(key, one) for one in value]
        return str(find_path(key, value, self.catalogue.config_dir))


def _list_inactive_keys(settings: Settings, is_automatic: bool, is_paired: bool) -> set[str]:
    """Return the keys of `INACTIVE_REASONS` that have no effect on this case."""
    is_observed, is_refitted = settings["observed"], settings["refit"] or settings["keep_images"]
    conditions = {
        "blur": is_observed and not is_paired and settings["psf"] != "truth",
        "noise": is_observed,
        "borders": is_observed,
        "search": is_automatic,
        "restorer": is_automatic or not is_refitted,
        "metrics": not is_refitted or (is_observed and not is_paired),
        "alignment": not (is_refitted and is_paired),
    }
    return {key for key, is_inactive in conditions.items() if is_inactive}


def _require_complete(case: Case, requirements: dict[str, str]) -> None:
    criterion = f"criterion={case.criterion.option}"
    if not case.psf:
        raise SettingError("psf needs a value; psf=truth needs a blur, or a dataset with kernels")
    keys = [] if case.is_automatic else ["psf", "solver", "search"]
    for key in keys + ([] if case.observed else ["blur", "noise"]):
        if not ((component := getattr(case, key)) and component.target):
            raise SettingError(f"{key}: {criterion} needs a named {key}")
    for key, target in requirements.items():
        if (component := getattr(case, key, None)) and component.target != target:
            raise SettingError(f"{key}={component.option}: {criterion} works only with {target}")
