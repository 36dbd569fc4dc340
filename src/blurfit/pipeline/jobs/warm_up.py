"""The warm-up job: fill numba's cache once, before jobs start concurrently."""

import numpy as np

from blurfit import psf, solvers
from blurfit.operators.convolution import Blur
from blurfit.pipeline.jobs.context import JobContext, JobResult
from blurfit.pipeline.specs import WarmUpSpec


def run_job(spec: WarmUpSpec, context: JobContext) -> JobResult:
    y, blur = np.ones((64, 64), np.float32), Blur(psf.gaussian(1.0))
    for solver in (solvers.gapg, solvers.smooth_tv):
        blur(solver(y, y > 0, blur, lam=1e-3, max_iterations=1).image)
    return JobResult([])
