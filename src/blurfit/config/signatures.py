"""Validating settings against the signature of the function that receives them."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import Any

from blurfit.config.keys import SettingError, require_known
from blurfit.config.values import is_valid, validate_value

# How many leading arguments each kind of function is given by its caller.
POSITIONAL_COUNTS = {
    "noise": 2,
    "solver": 3,
    "restorer": 3,
    "criterion": 3,
    "search": 2,
    "metrics": 2,
}
SUPPLIED_KEYWORDS = {
    "criterion": ("seed", "clean", "cropped", "protocol"),
    "search": ("seed",),
    "psf": ("voxel_size",),
    "blur": ("voxel_size",),
}  # by the pipeline
RANGE_TARGET = "blurfit.search.Range"


@cache
def load_target(key: str, target: str) -> Callable[..., Any]:
    try:
        function: Callable[..., Any] = resolve_name(target)
    except Exception as error:  # importing runs the user's code
        raise SettingError(f"{key}._target_: cannot load {target}: {error}") from None
    if not callable(function):
        raise SettingError(f"{key}._target_: {target} is not a function")
    return function


@cache
def list_keywords(key: str, target: str) -> dict[str, inspect.Parameter]:
    from blurfit.solvers.signature import get_parameters  # its package imports numba

    parameters = list(get_parameters(load_target(key, target)).values())
    parameters = parameters[POSITIONAL_COUNTS.get(key, 0) :]
    parameters = [p for p in parameters if p.kind is not p.VAR_POSITIONAL]
    return {p.name: p for p in parameters if p.name not in SUPPLIED_KEYWORDS.get(key, ())}


def accepts_keyword(key: str, target: str, name: str) -> bool:
    known = list_keywords(key, target)
    return name in known or any(p.kind is p.VAR_KEYWORD for p in known.values())


def validate_arguments(
    key: str, target: str, values: Mapping[str, Any], *, complete: bool = True
) -> dict[str, Any]:
    """Return the values in the types of the function's annotations."""
    known, result = list_keywords(key, target), {}
    for name, value in values.items():
        if not accepts_keyword(key, target, name):
            require_known(f"{key}'s setting", name, known)
        annotation = known[name].annotation if name in known else Any
        if key in ("psf", "solver") and isinstance(value, list | dict):
            result[name] = _validate_candidates(f"{key}.{name}", annotation, value)
        elif key == "blur" and isinstance(value, list | dict):
            raise SettingError(f"blur.{name} must be one value; sweep it to try several")
        else:
            result[name] = validate_value(f"{key}.{name}", annotation, value)
    for name, parameter in known.items():
        required = parameter.default is parameter.empty and parameter.kind != parameter.VAR_KEYWORD
        if complete and required and name not in result:
            raise SettingError(f"{key}.{name} needs a value")
    return result


def require_distinct(key: str, values: list[Any]) -> None:
    if not values:
        raise SettingError(f"{key}: the list is empty")
    if len(set(map(repr, values))) < len(values):
        raise SettingError(f"{key}: {values} repeats a value; write decimals with a point")


def _validate_candidates(key: str, annotation: Any, value: list[Any] | dict[str, Any]) -> Any:
    if isinstance(value, list):
        require_distinct(key, value)
        return [validate_value(key, annotation, one) for one in value]
    if "from" in value:
        if len(value) > 1:
            raise SettingError(f"{key}: `from` takes no other keys; got {value}")
        return {"from": validate_value(f"{key}.from", str, value["from"])}
    limits = validate_arguments(key, RANGE_TARGET, value)
    if not is_valid(annotation, limits["low"]) and type(value["low"]) is int:
        limits["integer"] = True
    try:
        load_target(key, RANGE_TARGET)(**limits)
    except ValueError as error:
        raise SettingError(f"{key}: {error}") from None
    for end in ("low", "high"):
        validate_value(f"{key}.{end}", annotation, value[end])
    return limits
