"""`select`: a search proposes parameters, a criterion scores them, and every trial is recorded."""

import math
import time
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blurfit.arrays import Image, Mask
from blurfit.criteria.cross_validation import holdout
from blurfit.criteria.score import Criterion, Score, Scorer
from blurfit.operators.convolution import Blur
from blurfit.operators.inpainting import inpaint_biharmonic
from blurfit.psf import gaussian
from blurfit.search import Range, grid
from blurfit.search.space import Parameters, Ranges, Search, find_edge_parameters
from blurfit.solvers.fit import Fit, Solver, run_solver
from blurfit.solvers.gapg_inpaint import gapg
from blurfit.solvers.signature import get_parameters

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
Family = Callable[..., Image]


KERNEL_SUM_TOLERANCE = 1e-3


class SearchError(RuntimeError):
    """Every candidate failed. `rows` holds each one's error."""

    def __init__(self, rows: list[Row]) -> None:
        super().__init__(f"every candidate failed, the first with {rows[0]['error']}")
        self.rows = rows


class Minimum(NamedTuple):
    """The lowest-scoring candidate of a search. The fields are those of `Selection`."""

    best: Parameters
    score: float
    at_edge: list[str]
    rows: list[Row]
    blur: Blur


@dataclass(frozen=True)
class Selection:
    """The result of `select`.

    Attributes
    ----------
    best : dict
        The parameters with the lowest score, fixed ones included.
    score : float
        Their score, averaged over masks.
    at_edge : list of str
        The parameters whose best value is at an end of their range, and so is only a bound.
    rows : list of dict
        The rows of `trials`.
    blur : Blur
        The blur of `best`.
    refit : callable
        Returns the `Fit` of `best` to every pixel, with none held out.
    """

    best: Parameters
    score: float
    at_edge: list[str]
    rows: list[Row]
    blur: Blur
    refit: Callable[[], Fit]

    @property
    def trials(self) -> pd.DataFrame:
        """One row per candidate and mask, in the order of evaluation."""
        import pandas as pd  # slow to import, and searching does not need it

        return pd.DataFrame(self.rows)


@dataclass(frozen=True)
class Method:
    """The arguments of `select` that define a method, for `restore(image, method=...)`.

    Parameters
    ----------
    space, psf, solver, criterion, search
        As in `select`.

    Examples
    --------
    >>> from blurfit import Range, criteria, search, solvers
    >>> space = {"psf_sigma": Range(0.5, 8, log=True), "solver_lam": Range(1e-6, 10, log=True)}
    >>> gcv = Method(space, solver=solvers.wiener, criterion=criteria.gcv, search=search.continuous)
    >>> gcv.psf.__name__
    'gaussian'
    """

    space: Mapping[str, Any]
    psf: Family = gaussian
    solver: Solver = gapg
    criterion: Criterion = holdout
    search: Search = grid


def select(
    y: ArrayLike,
    space: Mapping[str, Any],
    *,
    psf: Family = gaussian,
    solver: Solver = gapg,
    criterion: Criterion = holdout,
    search: Search = grid,
    kept: Mask | None = None,
    measure: Callable[[Score], Row] | None = None,
    known: MutableMapping[str, list[Row]] | None = None,
    on_trial: Callable[[], object] = lambda: None,
    record_errors: bool = False,
) -> Selection:
    """Choose the PSF and the regularisation parameters of one image plane or volume.

    The defaults are Tierney's pixel hold-out cross-validation [1]_.

    Parameters
    ----------
    y : array_like of shape (height, width) or (depth, height, width)
        The blurred, noisy image, with values from about 0 to 1. A volume requires a 3-D `psf`
        and a solver such as `solvers.poisson`, which takes photon counts.
    space : mapping
        Maps `psf_NAME` and `solver_NAME` to a fixed value, a list of candidates or a `Range`.
    psf : callable
        The PSF family, `(**parameters) -> kernel`.
    solver : callable
        `(y, kept, blur, **weights) -> image or Fit`.
    criterion, search : callable
        From `blurfit.criteria` and `blurfit.search`. Set their options with `functools.partial`.
    kept : ndarray of bool, optional
        The pixels that are data. Other pixels, and non-finite ones, are never read.
    measure : callable, optional
        `(Score) -> dict` of further columns for each trial.
    known : mutable mapping, optional
        A cache of this problem's trials. Those in it are not repeated, and new ones are added.
    on_trial : callable, optional
        Called after each new trial.
    record_errors : bool
        If true, a candidate that raises or scores NaN becomes a row with an `error` and no score,
        and the search goes on. `SearchError` is raised if every candidate fails.

    Returns
    -------
    Selection
        The best parameters, every trial, and the fit to all pixels.

    References
    ----------
    .. [1] S. Tierney, "Single Image Blind Parameter Recovery".

    Examples
    --------
    >>> from skimage import data
    >>> from blurfit import solvers
    >>> blurred = Blur(gaussian(2.0))(data.camera()[100:228, 200:328] / 255)
    >>> y = np.random.default_rng(0).normal(blurred, 0.01)
    >>> space = {"psf_sigma": [1.0, 2.0, 3.0], "solver_lam": 5e-4}
    >>> select(y, space, solver=solvers.smooth_tv).best["psf_sigma"]
    2.0
    """
    image = np.asarray(y)
    if image.ndim not in (2, 3):
        raise ValueError(
            f"y must be one plane or volume; got shape {image.shape}. See blurfit.restore"
        )
    usable = np.isfinite(image) & (True if kept is None else np.asarray(kept, dtype=bool))
    observed = np.where(usable, image, 0).astype(np.result_type(image, np.float32))
    # Binding can be slow, and is not needed if every trial is in `known`.
    bind_criterion = cache(lambda: criterion(observed.copy(), usable.copy(), solver))
    minimum = minimise_score(
        lambda blur, **weights: bind_criterion()(blur, **weights),
        space,
        psf=psf,
        search=search,
        measure=measure,
        known=known,
        on_trial=on_trial,
        record_errors=record_errors,
    )

    def refit() -> Fit:
        weights = extract_prefixed_parameters("solver", minimum.best)
        y = inpaint_biharmonic(observed, usable)
        return run_solver(solver, y, usable, minimum.blur, **weights)

    return Selection(*minimum, refit)


def minimise_score(
    scorer: Scorer,
    space: Mapping[str, Any],
    *,
    psf: Family,
    search: Search,
    measure: Callable[[Score], Row] | None = None,
    known: MutableMapping[str, list[Row]] | None = None,
    on_trial: Callable[[], object] = lambda: None,
    record_errors: bool = False,
) -> Minimum:
    """Return the minimum of `scorer(blur, **weights)` over `space`. The options are `select`'s."""
    fixed, ranges = split_space(space)
    stored = {} if known is None else known
    evaluated: dict[str, tuple[float, Parameters]] = {}

    def evaluate(candidate: Parameters) -> float:
        parameters = fixed | candidate
        key = format_trial_key(parameters)
        if key not in stored:
            try:
                stored[key] = _run_trial(scorer, psf, parameters, measure)
            except Exception as error:
                if not record_errors or isinstance(error, MemoryError):
                    error.add_note(f"at {key}")
                    raise
                stored[key] = [parameters | {"error": describe_error(error)}]
            on_trial()
        score = float(sum(row.get("score", math.inf) for row in stored[key]) / len(stored[key]))
        evaluated[key] = score, parameters
        return score

    (search if ranges else grid)(evaluate, ranges)
    if not evaluated:
        raise ValueError(f"the search must evaluate a candidate; {search!r} evaluated none")
    score, best = min(evaluated.values(), key=lambda entry: entry[0])
    rows = [row for key in evaluated for row in stored[key]]
    if score == math.inf:
        raise SearchError(rows)
    return Minimum(best, score, find_edge_parameters(best, ranges), rows, build_blur(psf, best))


def build_blur(psf: Family, parameters: Parameters) -> Blur:
    """Return the blur for the `psf_` parameters, or raise if its kernel does not sum to one."""
    blur = Blur(psf(**extract_prefixed_parameters("psf", parameters)))
    if abs((total := blur.kernel.sum()) - 1) > KERNEL_SUM_TOLERANCE:
        raise ValueError(f"a PSF must sum to 1; got {total:.6g}")
    return blur


def bind_voxel_size(family: Family, voxel_size: Sequence[float] | None) -> Family:
    """Return the family with `voxel_size` bound, if it has such a parameter with no default."""
    parameter = get_parameters(family).get("voxel_size")
    if parameter is None or parameter.default is not parameter.empty:
        return family
    if voxel_size is None:
        raise ValueError("the PSF requires voxel_size=[Z,Y,X], in µm; got none")
    return partial(family, voxel_size=voxel_size)


def describe_error(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())


def _run_trial(
    scorer: Scorer, psf: Family, parameters: Parameters, measure: Callable[[Score], Row] | None
) -> list[Row]:
    """Return one candidate's rows, one per mask."""
    start_time = time.perf_counter()
    weights = extract_prefixed_parameters("solver", parameters)
    result = scorer(build_blur(psf, parameters), **weights)
    scores = result if isinstance(result, list) else [result]
    seconds = (time.perf_counter() - start_time) / len(scores)
    rows = []
    for mask, score in enumerate(s if isinstance(s, Score) else Score(s) for s in scores):
        if not math.isfinite(score.value):
            raise FloatingPointError(f"the criterion's score must be finite; got {score.value}")
        row = {**parameters, "mask": mask, "score": float(score.value), **score.details}
        row |= {"iterations": score.fit.iterations if score.fit else 0, "seconds": seconds}
        rows.append(row | (measure(score) if measure else {}))
    return rows


def split_space(space: Mapping[str, Any]) -> tuple[Parameters, Ranges]:
    """Return the fixed parameters, and the ranges to search."""
    fixed: Parameters = {}
    ranges: dict[str, Range | Sequence[Any]] = {}
    for name, value in space.items():
        if not name.startswith(("psf_", "solver_")):
            raise ValueError(f"names in space must start with psf_ or solver_; got {name!r}")
        value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        if isinstance(value, list | tuple | range):
            choices = list(dict.fromkeys(value))
            if not choices:
                raise ValueError(f"space[{name!r}] needs a candidate; got {value!r}")
            if len(choices) > 1:
                ranges[name] = choices
            else:
                fixed[name] = choices[0]
        elif isinstance(value, Range):
            ranges[name] = value
        else:
            fixed[name] = value
    return fixed, ranges


def choose_start(space: Mapping[str, Any]) -> Parameters:
    """Return the fixed parameters, with each range's middle and each list's first candidate."""
    fixed, ranges = split_space(space)
    return fixed | {k: r.to_value(0.5) if isinstance(r, Range) else r[0] for k, r in ranges.items()}


def extract_prefixed_parameters(prefix: str, parameters: Mapping[str, Any]) -> Parameters:
    """Return one function's keywords: for `prefix="psf"`, `psf_sigma` becomes `sigma`."""
    start = prefix + "_"
    return {k.removeprefix(start): value for k, value in parameters.items() if k.startswith(start)}


def format_trial_key(parameters: Parameters) -> str:
    return " ".join(f"{name}={parameters[name]}" for name in sorted(parameters))
