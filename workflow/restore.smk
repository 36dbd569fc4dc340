# `blurfit restore --slurm` plans the jobs, and then runs this file. See docs/cluster.md.
import os
import sys

from blurfit.cli.cluster.plan import RUN_VARIABLE, Plan, RunDirectory, read_record
from blurfit.pipeline.session import should_emit_log_record
from blurfit.pipeline.slurm import compute_time_request

logger.addFilter(should_emit_log_record)
run_directory = RunDirectory(os.environ[RUN_VARIABLE])
plan = read_record(run_directory.plan, Plan)
PYTHON = sys.executable


def estimate_minutes(wildcards, attempt):
    seconds = sum(task.seconds for task in plan.jobs[int(wildcards.job)])
    return compute_time_request(seconds, attempt)


def estimate_megabytes(wildcards, attempt):
    megabytes = max(task.megabytes for task in plan.jobs[int(wildcards.job)])
    return attempt * max(megabytes, plan.resources.mem_mb)


envvars:
    RUN_VARIABLE,


rule all:
    input:
        [run_directory.locate_marker(job) for job in range(len(plan.jobs))],
    localrule: True


rule restore:
    output:
        touch(str(run_directory.locate_marker("{job}"))),
    threads: plan.resources.threads
    resources:
        gpu=plan.resources.gpus,
        runtime=estimate_minutes,
        mem_mb=estimate_megabytes,
    shell:
        # PYTHON_CPU_COUNT sizes the thread pools where Slurm does not bind a job to its cores.
        "PYTHON_CPU_COUNT={threads} {PYTHON:q} -P -m blurfit.cli.cluster {wildcards.job}"
