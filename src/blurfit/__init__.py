"""Recover the blur and the regularisation parameter from one image, with no ground truth."""

# Names load on first use, so that `blurfit --help` does not wait for numba.
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
