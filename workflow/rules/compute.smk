# A job's name is the hash of all that it depends on, and the driver removes the receipt of any job
# that must run again, so the age of an input means nothing.


rule warm_up:
    output:
        layout.locate_receipt(plan.warm_up),
    params:
        spec=layout.locate_spec(plan.warm_up),
    localrule: True
    shell:
        RUN_JOB


rule degrade:
    output:
        temp(str(layout.locate_scenes("{job}"))),
    params:
        spec=str(layout.locate_spec("{job}")),
    localrule: True
    shell:
        RUN_JOB


rule solve:
    input:
        ancient(lambda wildcards: session.list_inputs(wildcards.job)),
        ancient(layout.locate_receipt(plan.warm_up)),
    output:
        layout.locate_receipt("{job}"),
    params:
        spec=str(layout.locate_spec("{job}")),
    priority: lambda wildcards: session.critical_path_seconds[wildcards.job]
    threads: lambda wildcards: plan.jobs[wildcards.job].resources.threads
    resources:
        gpu=lambda wildcards: plan.jobs[wildcards.job].resources.gpus,
        runtime=lambda wildcards, attempt: session.estimate_minutes(wildcards.job, attempt),
        mem_mb=lambda wildcards, attempt: session.estimate_megabytes(wildcards.job, attempt),
    shell:
        RUN_JOB
