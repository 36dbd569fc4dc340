"""Expanding an experiment's merged layers into labelled cases."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Interval

from blurfit.config import columns
from blurfit.config.case import Case, Component
from blurfit.config.composition import Settings
from blurfit.config.definition import Definition, Design, Experiment, Labels, Options
from blurfit.config.design import parse_design, sample_design
from blurfit.config.image_files import InputImage, choose_image_labels, list_input_images
from blurfit.config.keys import SettingError, is_path_key, require_known
from blurfit.config.layers import Axis, MergedLayers
from blurfit.config.resolver import Resolver
from blurfit.config.signatures import validate_arguments
from blurfit.config.values import validate_value

MAX_CASES = 200_000
DESIGN_AXIS = "design_point"
DERIVED_METRICS = ("abs_width_error", "psnr_gain")

FigureWidth = Literal["column", "page"] | Annotated[float, Interval(ge=40, le=600)]  # millimetres


def expand_experiment(layers: MergedLayers, resolver: Resolver, earlier_count: int) -> Experiment:
    """Return the experiment. `earlier_count` cases of others count towards the limit."""
    options = Options(
        validate_value("baseline", str | None, layers.options.get("baseline")),
        validate_value("figure_width", FigureWidth, layers.options.get("figure_width", "page")),
    )
    if layers.simulation:
        values = dict(layers.simulation)
        target = validate_value("simulation._target_", str, values.pop("_target_", None))
        simulation = Component(
            layers.name, target, 1, validate_arguments("simulation", target, values)
        )
        return Experiment(
            Definition(products=layers.products, options=options, simulation=simulation), []
        )
    axes = dict(layers.axes)
    if layers.options.get("design"):
        options.design = parse_design(layers.options["design"])
        _require_case_count(earlier_count + options.design.point_count)
        axes = {k: a for k, a in axes.items() if a.is_group or k not in options.design.factors}
        axes[DESIGN_AXIS] = _build_design_axis(options.design, layers, resolver)
    _require_case_count(earlier_count + math.prod(len(axis.points) for axis in axes.values()))
    cases = _Expansion(layers, axes, resolver, earlier_count).list_cases()
    options.metrics = {m.option: 1 - 2 * m.lower_is_better for _, c in cases for m in c.metrics}
    reserved = columns.list_reserved_columns(resolver.keywords)
    if clashes := reserved & set(options.metrics):
        raise SettingError(f"metrics: {min(clashes)} is a built-in column; rename its file")
    for metric in options.design.metrics if options.design else ():
        require_known("design: metric", metric, {*reserved, *options.metrics, *DERIVED_METRICS})
    swept = [
        "image",
        *(_get_axis_column(k, a, reserved) for k, a in axes.items() if k != DESIGN_AXIS),
    ]
    swept = [c for c in dict.fromkeys(swept) if len({labels.get(c) for labels, _ in cases}) > 1]
    sweep = {
        k: a.points if a.is_group else [s[k] for s in a.points.values()]
        for k, a in layers.axes.items()
    }
    return Experiment(Definition(layers.settings, sweep, swept, layers.products, options), cases)


class _Expansion:
    def __init__(
        self, layers: MergedLayers, axes: dict[str, Axis], resolver: Resolver, earlier_count: int
    ) -> None:
        self._layers, self._axes, self._resolver = layers, axes, resolver
        self._earlier_count = earlier_count
        # Later layers win; within a layer, a sweep wins over `set`.
        steps: list[tuple[int, bool, Any]] = [(a.layer, True, name) for name, a in axes.items()]
        for index, keys in itertools.groupby(layers.settings, layers.setting_layers.__getitem__):
            steps.append((index, False, {key: layers.settings[key] for key in keys}))
        self._steps = [step for *_, step in sorted(steps, key=lambda step: step[:2])]
        self._inputs: dict[str, list[InputImage]] = {}

    def list_cases(self) -> list[tuple[Labels, Case]]:
        """Return the cases image by image. Points that differ only in unused keys are one case."""
        by_image: dict[int, dict[str, tuple[InputImage, Labels, Case]]] = {}
        count = self._earlier_count
        for point in itertools.product(*(axis.points for axis in self._axes.values())):
            labels = dict(zip(self._axes, point, strict=True))
            settings, origins = self._merge_settings(labels)
            inputs = self._list_inputs(settings)
            _require_case_count(count := count + len(inputs))
            for image in inputs:
                case, used = self._resolver.resolve_case(settings | image.settings, image.truth)
                applied = {}
                for name, label in labels.items():
                    axis = self._axes[name]
                    if (
                        axis.is_group
                        or name == "dataset"
                        or (origins[name] == name and name in used[name.partition(".")[0]])
                    ):
                        applied[name] = label
                by_image.setdefault(id(image), {}).setdefault(repr(applied), (image, applied, case))
        entries = [entry for group in by_image.values() for entry in group.values()]
        names = choose_image_labels([image for inputs in self._inputs.values() for image in inputs])
        reserved = columns.list_reserved_columns(self._resolver.keywords)
        return [
            (dict(self._iter_labels(image, applied, reserved)) | {"image": names[case.image]}, case)
            for image, applied, case in entries
        ]

    def _merge_settings(self, labels: Labels) -> tuple[Settings, dict[str, str | None]]:
        """Return a point's settings in order of precedence, and the axis that set each."""
        settings: Settings = {}
        origins: dict[str, str | None] = {}
        for step in self._steps:
            origin = step if isinstance(step, str) else None
            for key, value in (self._axes[step].points[labels[step]] if origin else step).items():
                settings.pop(key, None)
                settings[key], origins[key] = value, origin
        return settings, origins

    def _list_inputs(self, settings: Settings) -> list[InputImage]:
        """Remove `image` and `dataset` from the settings, and return their files."""
        defaults = self._resolver.defaults
        sources = settings.pop("image", defaults["image"]), settings.pop("dataset", None)
        if (key := repr(sources)) not in self._inputs:
            self._inputs[key] = list_input_images(*sources, self._resolver.catalogue.config_dir)
        return self._inputs[key]

    def _iter_labels(
        self, image: InputImage, applied: Labels, reserved: set[str]
    ) -> Iterator[tuple[str, Any]]:
        for name, label in image.labels.items():
            yield columns.get_label_column(name, reserved | set(self._axes)), label
        for name, label in applied.items():
            axis = self._axes[name]
            yield _get_axis_column(name, axis, reserved), _format_label(name, label)
            if name == DESIGN_AXIS:
                for key, value in axis.points[label].items():
                    yield columns.get_column_name(key), _format_label(key, value)


def _get_axis_column(name: str, axis: Axis, reserved: set[str]) -> str:
    if axis.is_group and name not in ("method", DESIGN_AXIS):
        return columns.get_label_column(name, reserved)
    return columns.get_column_name(name)


def _format_label(key: str, value: Any) -> Any:
    if is_path_key(key) and isinstance(value, str) and Path(value).is_absolute():
        return "/".join(Path(value).parts[-2:])
    return str(value) if isinstance(value, list | dict) or key == "method" else value


def _build_design_axis(design: Design, layers: MergedLayers, resolver: Resolver) -> Axis:
    first_points = [next(iter(axis.points.values())) for axis in layers.axes.values()]
    base = {k: v for s in (layers.settings, *first_points) for k, v in s.items() if k != "dataset"}

    def needs_integer(key: str, low: Any) -> bool:
        try:
            resolver.resolve_case(base | {"image": "", key: float(low)})
        except SettingError as error:
            return type(low) is int and "integer" in str(error)
        return False

    points = sample_design(design, needs_integer)
    for key in design.factors:
        if layers.setting_layers.get(key) == layers.layer_count - 1:
            raise SettingError(
                f"{key} is a factor of the design, so the command line cannot set it"
            )
    return Axis(dict(enumerate(points)), layers.layer_count, True)


def _require_case_count(count: int) -> None:
    if count > MAX_CASES:
        raise SettingError(f"the study has at least {count:,} searches; the limit is {MAX_CASES:,}")
