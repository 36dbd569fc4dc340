"""A case: the resolved settings of one search, as plain data."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from blurfit.quantities import Count, VoxelSize, Whole


class Resources(Struct, frozen=True, forbid_unknown_fields=True):
    """What a job that runs a plug-in needs."""

    threads: Annotated[int, Meta(ge=1)] = 1
    mem_mb: Annotated[int, Meta(ge=0)] = 0  # at least
    gpus: Annotated[int, Meta(ge=0)] = 0


class Component(Struct, frozen=True, omit_defaults=True):
    """One option of a config group: a function's import path and its keyword arguments."""

    option: str
    target: str | None = field(name="_target_")  # None selects the default method
    cost: int | float  # run time, relative to `gapg` or `holdout`
    values: dict[str, Any]
    resources: Resources | None = None
    lower_is_better: bool = False  # of a metric

    def list_files(self) -> list[str]:
        """Return the paths that a keyword called `file` names."""
        paths = self.values.get("file") or []
        return paths if isinstance(paths, list) else [paths]


class Case(Struct, frozen=True):
    """The annotations of the scalar fields are what their settings are validated against."""

    image: str
    observed: bool
    size: Count | None
    borders: Literal["mirror", "crop"]
    seed: Whole | None
    blur: Component | None
    noise: Component | None
    psf: Component
    solver: Component | None
    criterion: Component
    search: Component | None
    restorer: Component | None
    method: str | None
    replicate: Whole
    refit: bool
    keep_images: bool
    draws: Literal["independent", "shared"]
    colour: bool | None
    alignment: Literal["auto", "levin", "koehler", "none"]
    metrics: list[Component]
    voxel_size: VoxelSize | None
    dimensions: Literal[2, 3, "auto"] | None
    truth: str | None = None  # the file that a manifest pairs with `image`

    @property
    def is_automatic(self) -> bool:
        """Whether the case uses the default method, which has no single criterion."""
        return self.criterion.target is None

    @property
    def is_grid(self) -> bool:
        return bool(self.search and self.search.target == "blurfit.search.grid")

    @property
    def has_truth(self) -> bool:
        return not self.observed or self.truth is not None

    def list_components(self) -> list[Component]:
        components = self.blur, self.noise, self.psf, self.solver, self.criterion, self.search
        return [c for c in (*components, self.restorer, *self.metrics) if c]

    def list_files(self) -> list[str]:
        """Return the path of every input file."""
        files = [file for component in self.list_components() for file in component.list_files()]
        return [self.image, *filter(None, [self.truth]), *files]

    def get_values(self, key: str) -> dict[str, Any]:
        """Return the keyword arguments of the component `key`, or none if it is null."""
        component: Component | None = getattr(self, key)
        return component.values if component else {}


CASE_KEYS = tuple(key for key in Case.__struct_fields__ if key != "truth")
