"""Turning a resolved case into functions."""

from collections.abc import Callable, Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np

from blurfit.config.case import Case, Component
from blurfit.operators.convolution import Blur
from blurfit.search import Range
from blurfit.selection import Method, bind_voxel_size, build_blur
from blurfit.solvers.signature import get_parameters


def load_function(component: Component | None) -> Any:
    """Return the component's function, or None if it has none."""
    return resolve_name(component.target) if component and component.target else None


def bind_function(component: Component | None, **factories: Callable[[], Any]) -> Any:
    """Return the function with its values, and with the output of each factory that it names."""
    if not component:
        return None
    function = load_function(component)
    supplied = {
        name: make() for name, make in factories.items() if name in get_parameters(function)
    }
    return partial(function, **component.values, **supplied)


def build_true_blur(blur: Component | None, voxel_size: Sequence[float] | None) -> Blur:
    return build_blur(bind_voxel_size(bind_function(blur), voxel_size), {})


def build_space(case: Case) -> dict[str, Any]:
    """Return the `space` argument of `select`."""
    return {
        f"{key}_{name}": Range(**value) if isinstance(value, dict) and "low" in value else value
        for key in ("psf", "solver")
        for name, value in case.get_values(key).items()
    }


def list_sources(case: Case) -> dict[str, str]:
    """Return the experiment that each `{from: NAME}` parameter names."""
    return {
        f"{key}_{name}": value["from"]
        for key in ("psf", "solver")
        for name, value in case.get_values(key).items()
        if isinstance(value, dict) and "from" in value
    }


def build_method(case: Case, search_seed: int = 0, **factories: Callable[[], Any]) -> Method:
    """Return the case's method. `factories` supply the keywords that its criterion names."""

    def bind_criterion(*arguments: Any) -> Any:
        return bind_function(case.criterion, **factories)(*arguments)

    search = bind_function(case.search, seed=lambda: np.random.default_rng(search_seed))
    functions = load_function(case.psf), load_function(case.solver)
    return Method(build_space(case), *functions, bind_criterion, search)


def build_restore_options(case: Case) -> dict[str, Any]:
    """Return the keywords of `restore` for a case."""
    geometry = {"voxel_size": case.voxel_size, "dimensions": case.dimensions}
    if case.is_automatic:
        functions = {"psf": load_function(case.psf), "solver": load_function(case.solver)}
        return geometry | functions | {"space": build_space(case)}
    return geometry | {"method": build_method(case), "restorer": bind_function(case.restorer)}
