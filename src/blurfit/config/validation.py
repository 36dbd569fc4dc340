"""Checks that need a whole case, or that call its PSF. They run before any job."""

from collections.abc import Iterator
from operator import itemgetter
from pkgutil import resolve_name
from typing import Any

from blurfit.config.binding import build_space, build_true_blur, list_sources, load_function
from blurfit.config.case import Case, Component
from blurfit.config.keys import SettingError
from blurfit.search.space import count_grid_points
from blurfit.selection import build_blur, split_space
from blurfit.solvers.signature import get_parameters


def validate_cases(cases: list[Case]) -> None:
    """Raise a SettingError for a grid past the limit, or a kernel that cannot be built."""
    methods = {(id(c.psf), id(c.solver), id(c.criterion), c.has_truth): c for c in cases}
    for case in methods.values():
        target = case.criterion.target
        if target and not case.has_truth and "clean" in get_parameters(resolve_name(target)):
            raise SettingError(f"criterion={case.criterion.option} needs a ground truth")
        try:
            if not list_sources(case):
                count_grid_points(split_space(build_space(case))[1])
        except ValueError as error:
            raise SettingError(str(error)) from None
    for case in {(id(c.blur), id(c.psf), repr(c.voxel_size)): c for c in cases}.values():
        if case.blur and "voxel_size" in get_parameters(load_function(case.blur)):
            try:
                build_true_blur(case.blur, case.voxel_size)
            except ValueError as error:
                raise SettingError(f"blur={case.blur.option}: {error}") from None
    for key in "blur", "psf":
        by_target: dict[str, dict[int, Component]] = {}
        for case in cases:
            if (component := getattr(case, key)) and component.target:
                by_target.setdefault(component.target, {})[id(component)] = component
        for target, components in by_target.items():
            _probe_family(key, target, list(components.values()))


def _probe_family(key: str, target: str, components: list[Component]) -> None:
    """Build the extreme kernels. A searched plug-in may fail at some, as failed trials."""
    family, errors = resolve_name(target), []
    required = {n for n, p in get_parameters(family).items() if p.default is p.empty}
    probes = [values for values in _iter_extreme_values(components) if required <= set(values)]
    for values in probes:
        try:
            build_blur(family, {f"psf_{name}": value for name, value in values.items()})
        except Exception as error:  # a plug-in can raise anything
            settings = ", ".join(f"{key}.{name}={value}" for name, value in values.items())
            errors.append(f"{settings or key}: {error}")
    if errors and (key == "blur" or target.startswith("blurfit.") or len(errors) == len(probes)):
        raise SettingError(errors[0])


def _iter_extreme_values(components: list[Component]) -> Iterator[dict[str, Any]]:
    """Yield candidates with each number's lowest and highest value, and each other value."""
    extremes: dict[tuple[str, str], tuple[Any, Component]] = {}
    for component in components:
        for name, value in component.values.items():
            for candidate in _list_candidates(value):
                if isinstance(candidate, int | float):
                    for end, choose in ("low", min), ("high", max):
                        current = extremes.get((name, end), (candidate, component))
                        extremes[name, end] = choose(
                            current, (candidate, component), key=itemgetter(0)
                        )
                else:
                    extremes[name, repr(candidate)] = candidate, component
    if not extremes:
        yield {}
    for (name, _), (candidate, component) in extremes.items():
        others = {k: c[0] for k, v in component.values.items() if (c := _list_candidates(v))}
        yield others | {name: candidate}


def _list_candidates(value: Any) -> list[Any]:
    if isinstance(value, dict):
        ends = [value[end] for end in ("low", "high") if end in value]
        return [*map(int, ends)] if value.get("integer") else ends
    return value if isinstance(value, list) else [value]
