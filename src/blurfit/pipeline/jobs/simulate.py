"""The simulate job: call an experiment's `simulation`, which returns the rows of a table."""

from blurfit.config.binding import bind_function
from blurfit.io.storage import write_json
from blurfit.pipeline.jobs.context import JobContext, JobResult
from blurfit.pipeline.specs import SimulateSpec


def run_job(spec: SimulateSpec, context: JobContext) -> JobResult:
    context.set_activity(f"in experiment {spec.simulation.option}")
    path = context.layout.locate_output(context.job)
    write_json(path, {"rows": bind_function(spec.simulation)()})
    return JobResult([path])
