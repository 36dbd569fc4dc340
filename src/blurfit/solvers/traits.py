"""What callers may assume about a solver, declared as data on the function."""

from collections.abc import Callable
from typing import Any, NamedTuple

from blurfit.solvers.fit import Solver


class SolverTraits(NamedTuple):
    """The defaults assume nothing, and apply to every solver that declares no traits."""

    has_gradient_prior: bool = False  # unbounded, with `lam` times TV of values that span 0-1
    has_point_prior: bool = False  # with `lam` as a threshold on the flux of point sources
    predictor: Solver | None = None  # for cross-validation, if the result is no plain fit
    models_photons: bool = False  # y is a photon count, and the solver adds its own hidden margin


def declare_traits[F: Solver](traits: SolverTraits) -> Callable[[F], F]:
    """Return a decorator that attaches `traits` to a solver."""

    def attach_traits(solver: F) -> F:
        vars(solver)["traits"] = traits
        return solver

    return attach_traits


def get_traits(solver: Solver | None) -> SolverTraits:
    """Return the traits of a solver, or of the function that a `partial` wraps."""
    return getattr(getattr(solver, "func", solver), "traits", SolverTraits())


def get_bound_parameters(solver: Solver | None) -> dict[str, Any]:
    """Return the keyword arguments that a `partial` binds."""
    return dict(getattr(solver, "keywords", {}))
