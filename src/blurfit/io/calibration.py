"""The physical scale and the channels of an image, whatever format recorded them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

# Each unit's size in µm, arcseconds or seconds.
UNIT_SIZES = {
    "µm": {"pm": 1e-6, "Å": 1e-4, "nm": 1e-3, "µm": 1.0, "mm": 1e3, "cm": 1e4, "m": 1e6},
    "arcsec": {"arcsec": 1.0},
    "s": {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0},
}


class Quantity(NamedTuple):
    value: float
    unit: str

    def to_base_unit(self) -> Quantity:
        """Return the quantity in µm, arcsec or s, or unchanged if its unit is unknown."""
        for base, sizes in UNIT_SIZES.items():
            if self.unit in sizes:
                return Quantity(self.value * sizes[self.unit], base)
        return self


class Channel(NamedTuple):
    name: str | None = None
    emission_wavelength: float | None = None  # µm
    excitation_wavelength: float | None = None  # µm


@dataclass(frozen=True)
class Calibration:
    """`spacing` maps the axis letters X, Y, Z and T to the step along that axis, where known."""

    spacing: dict[str, Quantity] = field(default_factory=dict)
    channels: tuple[Channel, ...] = ()
    numerical_aperture: float | None = None
    refractive_index: float | None = None  # of the immersion medium

    @property
    def pixel_size(self) -> Quantity | None:
        """The side of a pixel, if it is known and the pixel is square to within 1%."""
        if not {"X", "Y"} <= self.spacing.keys():
            return None
        width, height = (self.spacing[axis].to_base_unit() for axis in "XY")
        is_square = width.unit == height.unit and abs(height.value / width.value - 1) < 0.01
        return self.spacing["X"] if is_square else None

    @property
    def voxel_size(self) -> tuple[float, ...] | None:
        """The steps along Z, Y and X in µm, if all are known."""
        steps = [self.spacing[axis].to_base_unit() for axis in "ZYX" if axis in self.spacing]
        sizes = tuple(step.value for step in steps if step.unit == "µm")
        return sizes if len(sizes) == 3 else None

    def compute_zoom(self, target: Calibration, axes: str) -> tuple[float, ...]:
        """Return this step over `target`'s along each axis, or one where not comparable."""
        ratios = {}
        for axis in self.spacing.keys() & target.spacing.keys():
            own, other = (c.spacing[axis].to_base_unit() for c in (self, target))
            if own.unit == other.unit:
                ratios[axis] = own.value / other.value
        return tuple(ratios.get(axis, 1) if {"X", "Y"} <= ratios.keys() else 1 for axis in axes)

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "spacing": {axis: step._asdict() for axis, step in self.spacing.items()},
            "channels": [channel._asdict() for channel in self.channels],
        }
