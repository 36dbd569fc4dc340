"""`blurfit restore --slurm`: restoring files in batch jobs, through Snakemake."""
