"""The jobs that the Snakefile runs. Each module has `run_job(spec, context)`."""
