"""The records that the planner writes and the jobs read."""

from typing import Any

from msgspec import Struct

from blurfit.config.case import Case, Component, Resources
from blurfit.io.storage import FORMAT_VERSION


class SceneSpec(Struct):
    """How to make one observed image."""

    key: str
    noise_seed: int
    shape: tuple[int, ...]  # before any margin is dropped
    image: str
    truth: str | None
    size: int | None
    is_colour: bool
    is_cropped: bool
    blur: Component | None
    noise: Component | None  # None if the image is observed
    voxel_size: list[float] | None


class Task(Struct, omit_defaults=True):
    """One search."""

    id: str
    experiment: str
    labels: dict[str, Any]
    case: Case
    scene: str  # the key of its SceneSpec
    seed: int  # the setting, or what it was derived as
    noise_seed: int
    size: int | None  # the setting, or the image's longer side if that is less
    problem: str  # the hash of all that a trial depends on, besides its parameters
    refit_hash: str  # of the restorer, the metrics and the alignment
    solve_count: int
    seconds: float
    sources: dict[str, tuple[str, str]] = {}  # the job and task that find each `{from: NAME}`
    grid_slice: tuple[int, int] | None = None  # index and count, if it scans part of a grid


class Product(Struct):
    """A figure or a summary table."""

    kind: str
    name: str
    target: str
    caption: str
    experiment: str | None  # None for a table of every experiment that sets `option`
    option: str | None = None


# A spec's tag names its module in `jobs`.


class WarmUpSpec(Struct, tag="warm_up"):
    pass


class DegradeSpec(Struct, tag="degrade"):
    scenes: list[SceneSpec]


class SolveSpec(Struct, tag="solve"):
    tasks: list[Task]
    scene_jobs: dict[str, str]
    input_names: dict[str, str]  # each input file's portable name


class SimulateSpec(Struct, tag="simulate"):
    simulation: Component


class GatherSpec(Struct, tag="gather"):
    solve_jobs: list[str]
    simulation_jobs: dict[str, str]
    provenance: dict[str, Any]
    skipped_experiments: list[str]  # whose stored rows are kept


class RenderSpec(Struct, tag="render"):
    products: list[Product]
    gather_job: str


Spec = WarmUpSpec | DegradeSpec | SolveSpec | SimulateSpec | GatherSpec | RenderSpec


class SpecFile(Struct):
    directory: str
    config_dir: str | None
    file_hashes: dict[str, str]  # of every source and input file that the job reads
    code_hashes: list[str]  # which also cover installed packages
    spec: Spec
    format_version: int = FORMAT_VERSION


class Job(Struct):
    """What Snakemake needs to schedule a job."""

    seconds: float
    pixel_count: int
    resources: Resources
    needs: list[str]
    scene_jobs: list[str]


class Plan(Struct):
    directory: str
    warm_up: str
    scene_jobs: list[str]
    gather: str
    tables: list[str]
    renders: dict[str, list[Product]]
    jobs: dict[str, Job]  # each after those that it needs
    format_version: int = FORMAT_VERSION
