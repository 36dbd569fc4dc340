"""The OME-XML metadata of OME-TIFF files."""

import math
from typing import Any
from xml.dom import minidom

import numpy as np

from blurfit.io.calibration import Calibration, Channel, Quantity

PIXEL_TYPES = {"float32": "float", "float64": "double", "bool": "bit"}  # others have NumPy's name


def read_optics(xml: str) -> list[dict[str, Any]]:
    """Return each image's fields of `Calibration`, other than `spacing`."""
    root = minidom.parseString(xml)
    objectives = {
        element.getAttribute("ID"): element for element in _find_elements(root, "Objective")
    }
    optics = []
    for image in _find_elements(root, "Image"):
        channels = (
            Channel(
                element.getAttribute("Name") or None,
                _read_wavelength(element, "EmissionWavelength"),
                _read_wavelength(element, "ExcitationWavelength"),
            )
            for element in _find_elements(image, "Channel")
        )
        fields: dict[str, Any] = {"channels": tuple(channels)}
        for settings in _find_elements(image, "ObjectiveSettings"):
            fields["refractive_index"] = _read_number(settings, "RefractiveIndex")
            if objective := objectives.get(settings.getAttribute("ID")):
                fields["numerical_aperture"] = _read_number(objective, "LensNA")
        optics.append(fields)
    return optics


def rewrite_xml(xml: str, arrays: list[tuple[np.ndarray, str]]) -> bytes:
    """Return `xml` for one file that holds `arrays`, given with their axes, in consecutive pages.

    Only the pixel types and the page references change, so every other element is kept.
    """
    document, first_page = minidom.parseString(xml), 0
    for pixels, (array, axes) in zip(_find_elements(document, "Pixels"), arrays, strict=True):
        pixel_type = PIXEL_TYPES.get(array.dtype.name, array.dtype.name)
        if pixels.getAttribute("Type") != pixel_type:
            pixels.setAttribute("Type", pixel_type)
            if pixels.hasAttribute("SignificantBits"):
                pixels.removeAttribute("SignificantBits")
        if "S" in axes:
            pixels.setAttribute("Interleaved", str(axes.endswith("S")).lower())
        page_count = math.prod(n for n, a in zip(array.shape, axes, strict=True) if a not in "YXS")
        references = _find_elements(pixels, "TiffData")
        reference = document.createElementNS(references[0].namespaceURI, references[0].tagName)
        reference.setAttribute("IFD", str(first_page))
        reference.setAttribute("PlaneCount", str(page_count))
        pixels.insertBefore(reference, references[0])
        for element in references:
            pixels.removeChild(element)
        first_page += page_count
    root = _find_elements(document, "OME")[0]
    if root.hasAttribute("UUID"):  # it identifies the input
        root.removeAttribute("UUID")
    return b'<?xml version="1.0" encoding="UTF-8"?>' + root.toxml().encode(
        "ascii", "xmlcharrefreplace"
    )


def build_metadata(calibration: Calibration) -> dict[str, Any]:
    """Return the keys with which tifffile writes a calibration's spacing as OME-XML."""
    metadata: dict[str, Any] = {}
    for axis, step in calibration.spacing.items():
        key, unit = ("TimeIncrement", "s") if axis == "T" else (f"PhysicalSize{axis}", "µm")
        if step.to_base_unit().unit == unit:
            metadata |= {key: step.value, f"{key}Unit": step.unit}
    return metadata


def _find_elements(parent: minidom.Document | minidom.Element, name: str) -> list[minidom.Element]:
    """Return the descendants of this name in the root's namespace, which annotations lack."""
    document: Any = parent.ownerDocument or parent
    return list(parent.getElementsByTagNameNS(document.documentElement.namespaceURI, name))


def _read_number(element: minidom.Element, name: str) -> float | None:
    try:
        value = float(element.getAttribute(name))
    except ValueError:
        return None
    return value if 0 < value < math.inf else None


def _read_wavelength(channel: minidom.Element, name: str) -> float | None:
    value, unit = _read_number(channel, name), channel.getAttribute(f"{name}Unit") or "nm"
    return value and round(Quantity(value, unit).to_base_unit().value, 9)
