"""Solvers: plain functions `(y, kept, blur, **weights) -> image or Fit`."""

from blurfit.solvers.defaults import photograph
from blurfit.solvers.denoiser_prior import plug_and_play
from blurfit.solvers.fit import Fit
from blurfit.solvers.gapg_inpaint import gapg
from blurfit.solvers.linear import wiener
from blurfit.solvers.multi_wiener import sure_let
from blurfit.solvers.photon_counts import poisson, richardson_lucy
from blurfit.solvers.point_sources import stars
from blurfit.solvers.variational import fista, points, smooth_tv, tv

__all__ = [
    "Fit",
    "fista",
    "gapg",
    "photograph",
    "plug_and_play",
    "points",
    "poisson",
    "richardson_lucy",
    "smooth_tv",
    "stars",
    "sure_let",
    "tv",
    "wiener",
]
