"""The records that describe a composed study."""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct, field

from blurfit.config.case import Case, Component

Labels = dict[str, Any]  # the columns that say which point of the sweep a case is


class Design(Struct, forbid_unknown_fields=True):
    factors: Annotated[dict[str, Any], Meta(min_length=1)]  # a range or a list for each
    method: Literal["sobol", "morris", "latin_hypercube"] = "sobol"
    samples: Annotated[int, Meta(ge=2)] = 64
    metrics: list[str] = field(default_factory=lambda: ["psnr"])
    seed: Annotated[int, Meta(ge=0)] = 0

    @property
    def point_count(self) -> int:
        count = len(self.factors)
        return self.samples * {"sobol": count + 2, "morris": count + 1}.get(self.method, 1)


class Options(Struct):
    """How an experiment is analysed."""

    baseline: str | None = None
    figure_width: str | float = "page"
    metrics: dict[str, int] = {}  # the user's: 1 if higher is better, −1 if lower is
    design: Design | None = None


class Definition(Struct):
    """An experiment without its cases, as provenance records it."""

    set: dict[str, Any] = {}
    sweep: dict[str, Any] = {}
    axes: list[str] = []  # the columns that it sweeps
    products: dict[str, dict[str, str]] = {}
    options: Options = field(default_factory=Options)
    simulation: Component | None = None


class Experiment(Struct):
    definition: Definition
    cases: list[tuple[Labels, Case]]


class Study(NamedTuple):
    name: str
    directory: Path
    batch_seconds: float
    config_dir: Path | None
    overrides: list[str]
    experiments: dict[str, Experiment]
    skipped_experiments: list[str]  # those of the study that `experiment=` leaves out
