"""Validating one value against an annotation."""

import inspect
import math
import re
from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from blurfit.config.keys import SettingError


def validate_value(key: str, annotation: Any, value: Any) -> Any:
    """Return `value` in the type of `annotation`, or raise a SettingError that names `key`."""
    if isinstance(value, float) and not math.isfinite(value):  # JSON cannot hold it
        raise SettingError(f"{key}: {value!r} should be a finite number")
    try:
        return _build_adapter(annotation).validate_python(value)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].replace("Input should", "should")
        if isinstance(value, str) and re.fullmatch(r"[-\d.,e]+", value):
            cause += "; write decimals with a point, and no quotes"
        raise SettingError(f"{key}: {value!r} {cause}") from None


def is_valid(annotation: Any, value: Any) -> bool:
    return bool(_build_adapter(annotation).validator.isinstance_python(value))


@cache
def _build_adapter(annotation: Any) -> TypeAdapter[Any]:
    config = ConfigDict(strict=True, arbitrary_types_allowed=True, allow_inf_nan=False)
    return TypeAdapter(Any if annotation is inspect.Parameter.empty else annotation, config=config)
