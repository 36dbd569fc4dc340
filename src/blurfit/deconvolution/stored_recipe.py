"""Validating the recipe in a result file, which may be damaged or come from anyone."""

from typing import Any

import numpy as np
from pydantic import Base64Bytes, BaseModel, ConfigDict, PositiveFloat, PositiveInt, ValidationError

from blurfit import solvers
from blurfit.operators.convolution import Blur


class StoredVolume(BaseModel):  # from format 3
    shape: tuple[PositiveInt, PositiveInt, PositiveInt]
    base64: Base64Bytes


class StoredRecipe(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    kernel: list[list[float]] | StoredVolume
    solver: str | None
    weights: dict[str, bool | int | float | str | None] | None
    offset: float
    scale: PositiveFloat
    grain: PositiveFloat | None
    linear_light: bool = False  # from format 2
    reference: tuple[float, PositiveFloat, PositiveFloat] | None = None  # from format 3


def parse_recipe(stored: object) -> dict[str, Any]:
    """Return the keyword arguments of `Recipe`. Only a built-in solver may be named."""
    try:
        fields = dict(StoredRecipe.model_validate(stored))
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(["recipe", *(str(part) for part in first["loc"] if "[" not in str(part))])
        raise ValueError(f"{key} is invalid: {first['msg']}; got {first['input']!r:.40}") from None
    name, kernel = fields.pop("solver"), fields.pop("kernel")
    if isinstance(kernel, StoredVolume):
        kernel = np.frombuffer(kernel.base64, "<f4").reshape(kernel.shape)
    if name and (name not in solvers.__all__ or not name.islower()):
        raise ValueError(f"solver {name!r} is a plug-in; give its settings instead")
    return fields | {"blur": Blur(kernel), "solver": getattr(solvers, name) if name else None}
