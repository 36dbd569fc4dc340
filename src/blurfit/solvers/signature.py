"""Reading a plug-in's parameters, whose annotations may name what only a type checker imports."""

import inspect
from annotationlib import Format, ForwardRef
from collections.abc import Callable
from typing import Any


def get_parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Return the function's parameters, with each annotation evaluated, or else `Any`."""

    def resolve_hint(hint: Any) -> Any:
        if isinstance(hint, str):
            module = inspect.getmodule(getattr(function, "func", function))  # through a partial
            namespace = getattr(module, "__dict__", {})
            hint = ForwardRef(hint).evaluate(globals=namespace, format=Format.FORWARDREF)
        return Any if isinstance(hint, ForwardRef) else hint

    found = inspect.signature(function, annotation_format=Format.FORWARDREF).parameters
    return {name: p.replace(annotation=resolve_hint(p.annotation)) for name, p in found.items()}
