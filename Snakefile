# Hydra says what each run is; this file says which jobs exist. See docs/design.md.
import sys

from blurfit.pipeline import slurm
from blurfit.pipeline.session import PLAN_VARIABLE, Session, should_emit_log_record

logger.addFilter(should_emit_log_record)
session = Session.open_workflow(workflow)
plan, layout = session.plan, session.layout
PYTHON = sys.executable
RUN_JOB = "{PYTHON:q} -P -m blurfit.pipeline {params.spec:q}"


envvars:
    PLAN_VARIABLE,


report: "workflow/report/study.rst"


wildcard_constraints:
    job="[0-9a-f]+",


rule all:
    input:
        session.list_targets(),
    localrule: True


include: "workflow/rules/compute.smk"
include: "workflow/rules/publish.smk"


onstart:
    if workflow.executor_plugin.name == "slurm":
        slurm.cancel_orphaned_jobs(layout.root)


onsuccess:
    if not session.driver.finish_run():
        print("blurfit: no search has a result", file=sys.stderr)
        sys.exit(1)


onerror:
    session.driver.report_crashes()
